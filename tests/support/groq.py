"""A scripted stand-in for Groq's server, on loopback. It refuses what Groq is documented to refuse.

    with GroqStandIn() as groq:                 # runs on its own thread, so any event loop or process can call it
        groq.script(RATE_LIMITED, reply(("Restart it", [1])))    # the bot's next two calls
        groq.always(Refusal(503), kind="consolidation")          # every call of one kind
        ...
        groq.calls("reply")[-1].data["question"]

Unscripted calls get the canned answers of `groq_answers`. They say nothing of a real model's quality.
"""

import asyncio
import contextlib
import json
from collections import defaultdict, deque
from dataclasses import dataclass

import pytest
from aiohttp import web
from anyio.from_thread import start_blocking_portal

from tests.support.groq_answers import HINDSIGHT_KINDS, Call, canned

SERVED = ("openai/gpt-oss-120b", "openai/gpt-oss-20b", "qwen/qwen3.8-27b")
FREE_PLAN_TOKENS = 8000


@dataclass(frozen=True)
class Refusal:
    status: int
    code: str = ""
    message: str = "Refused"
    retry_after: int | None = None


@dataclass(frozen=True)
class Delay:
    """Wait, then give `then` (by default, the canned answer)."""

    seconds: float
    then: object = None


@dataclass(frozen=True)
class Raw:
    """A 200 whose body is not a completion."""

    body: str
    content_type: str = "text/html"


RATE_LIMITED = Refusal(
    429, "rate_limit_exceeded", "Rate limit reached in organization `org_01standin`", retry_after=300
)
TOO_LARGE = Refusal(
    413, "rate_limit_exceeded", "Request too large in organization `org_01standin` on tokens per minute"
)
DECOMMISSIONED = Refusal(400, "model_decommissioned", "The model has been decommissioned")
INVALID_JSON = Refusal(400, "json_validate_failed", "Failed to generate JSON")


def reply(*steps, summary=""):
    """What a model might write to a question. A step is its text, or (text, evidence numbers)."""
    pairs = [(step, []) if isinstance(step, str) else step for step in steps]
    return {"summary": summary, "steps": [{"text": text, "evidence": list(cites)} for text, cites in pairs]}


class GroqStandIn:
    """`url` is what GROQ_BASE_URL takes. With `local`, it is a keyless OpenAI-style server under /v1 instead.

    `token_limit` bounds prompt plus requested answer, as the free plan does. It holds for the bot's own calls, and
    for Hindsight's too when `limit_hindsight` is set.
    """

    def __init__(self, *, local=False):
        self.local = local
        self.api_key = "" if local else "gsk_stand_in"
        self.url = ""
        self._stack = contextlib.ExitStack()
        self.reset()

    def reset(self):
        """Forget all requests and scripts."""
        self.requests: list[Call] = []
        self.models = list(SERVED)
        self.token_limit = FREE_PLAN_TOKENS
        self.limit_hindsight = False
        self._queued = defaultdict(deque)
        self._standing = {}

    def script(self, *answers, kind=None):
        """Answers for the next calls of this kind; without a kind, for the bot's own calls and never Hindsight's.

        An answer is a dict (sent as JSON), a string (sent as it is), a `Refusal`, a `Delay`, a `Raw`, None (the canned
        answer), or a function from the `Call` to one of those.
        """
        self._queued[kind].extend(answers)

    def always(self, answer, kind=None):
        """The answer for every such call once the script has run out."""
        self._standing[kind] = answer

    def calls(self, kind):
        return [call for call in self.requests if call.kind == kind]

    @property
    def everything_sent(self):
        return "\n".join(call.text for call in self.requests)

    def __enter__(self):
        portal = self._stack.enter_context(start_blocking_portal())
        self._stack.enter_context(portal.wrap_async_context_manager(self._serving()))
        return self

    def __exit__(self, *_):
        self._stack.close()

    @contextlib.asynccontextmanager
    async def _serving(self):
        prefix = "/v1" if self.local else "/openai/v1"
        app = web.Application(client_max_size=2**24)
        app.add_routes(
            [web.get(f"{prefix}/models", self._list), web.post(f"{prefix}/chat/completions", self._complete)]
        )
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}{prefix if self.local else ''}"
        try:
            yield
        finally:
            await runner.cleanup()

    def _wrong_key(self, request):
        if not self.local and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return Refusal(401, "invalid_api_key", "Invalid API Key")
        return None

    async def _list(self, request):
        if refusal := self._wrong_key(request):
            return self._refuse(refusal)
        return web.json_response({"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]})

    async def _complete(self, request):
        call = Call(await request.json())
        self.requests.append(call)
        answer = self._wrong_key(request) or self._objection(call) or self._next(call)
        while callable(answer) or isinstance(answer, Delay):
            if isinstance(answer, Delay):
                await asyncio.sleep(answer.seconds)
            answer = answer(call) if callable(answer) else answer.then
        if isinstance(answer, Refusal):
            call.status = answer.status
            return self._refuse(answer)
        call.status = 200
        if isinstance(answer, Raw):
            return web.Response(text=answer.body, content_type=answer.content_type)
        answer = canned(call) if answer is None else answer
        content = answer if isinstance(answer, str) else json.dumps(answer)
        message = {"role": "assistant", "content": content}
        used = {"prompt_tokens": call.tokens, "completion_tokens": len(content) // 4}
        completion = {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": call.model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop" if content else "length"}],
            "usage": {**used, "total_tokens": sum(used.values())},
        }
        return web.json_response(completion, headers=self._limits())

    def _next(self, call):
        kinds = [call.kind] if call.kind in HINDSIGHT_KINDS else [call.kind, None]
        for kind in kinds[:1] if call.kind in ("reading", "choice") else kinds:  # They precede a script's call.
            if self._queued[kind]:
                return self._queued[kind].popleft()
        return next((self._standing[kind] for kind in kinds if kind in self._standing), None)

    def _objection(self, call):
        if call.model not in self.models:
            return Refusal(404, "model_not_found", f"The model `{call.model}` does not exist")
        if self.local:
            unknown = call.body.keys() & {"include_reasoning", "reasoning_format", "service_tier"}
            return Refusal(400, message=f"Unknown parameters: {sorted(unknown)}") if unknown else None
        if problem := next((problem for problem, found in _mistakes(call).items() if found), None):
            return Refusal(400, message=problem)
        limited = self.token_limit and (self.limit_hindsight or call.kind not in HINDSIGHT_KINDS)
        return TOO_LARGE if limited and call.tokens + call.answer_tokens > self.token_limit else None

    def _limits(self):
        if self.local or not self.token_limit:
            return {}
        return {"x-ratelimit-limit-tokens": str(self.token_limit), "x-ratelimit-limit-requests": "1000"}

    def _refuse(self, refusal):
        kind = "tokens" if refusal.code == "rate_limit_exceeded" else "invalid_request_error"
        headers = self._limits() | ({"retry-after": str(refusal.retry_after)} if refusal.retry_after else {})
        error = {"message": refusal.message, "type": kind, "code": refusal.code or None}
        return web.json_response({"error": error}, status=refusal.status, headers=headers)


def _mistakes(call):
    body, gpt_oss = call.body, "gpt-oss" in call.model
    shape = body.get("response_format") or {}
    strict = shape.get("json_schema", {}).get("strict")
    efforts = {None, "low", "medium", "high"} | (set() if gpt_oss else {"none", "default"})
    return {
        "`reasoning_effort` is not one that this model takes": body.get("reasoning_effort") not in efforts,
        "`reasoning_format` is not supported with this model": gpt_oss and "reasoning_format" in body,
        "`include_reasoning` excludes `reasoning_format`": {"include_reasoning", "reasoning_format"} <= body.keys(),
        "raw reasoning cannot be used with JSON mode": shape and body.get("reasoning_format") == "raw",
        "a strict schema must be closed, with every property required": strict and not _closed(call.schema),
        "structured output cannot be used with streaming or tools": strict
        and (body.get("stream") or body.get("tools")),
        "`messages` must contain the word json": shape.get("type") == "json_object" and "json" not in call.text.lower(),
        "`messages[].name` is not supported": any("name" in message for message in body["messages"]),
        "logprobs, logit_bias and n are not supported": body.get("logprobs")
        or body.get("logit_bias")
        or body.get("n", 1) > 1,
        "the output limit is above this model's": call.answer_tokens > (65_536 if gpt_oss else 16_384),
    }


def _closed(node):
    if isinstance(node, list):
        return all(map(_closed, node))
    if not isinstance(node, dict):
        return True
    if node.get("type") == "object" and (
        node.get("additionalProperties") is not False
        or set(node.get("required", ())) != set(node.get("properties", ()))
    ):
        return False
    return all(map(_closed, node.values()))


@pytest.fixture(scope="session")
def groq_server():
    with GroqStandIn() as server:
        yield server


@pytest.fixture
def groq(groq_server):
    """The session's stand-in, with nothing scripted and nothing recorded."""
    groq_server.reset()
    return groq_server
