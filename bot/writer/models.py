"""The call to Groq, or to any OpenAI-style server: one model, then the other, inside one deadline."""

import asyncio
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Generic, TypeVar

import groq
from pydantic import BaseModel

from bot.writer.prompts import DATA_TOKENS, Prompt, tokens

log = logging.getLogger(__name__)
Shape = TypeVar("Shape", bound=BaseModel)

_GROQ = "https://api.groq.com"
_GROQ_PATH = "/openai/v1"
_FIRST_MODELS_SHARE = 0.6  # of the deadline, so that a model that hangs leaves time for the fallback
_QUICK_SHARE = 0.25
_MOST_CALLS = 4  # to one model for one request


@dataclass(frozen=True)
class ModelOptions:
    """A `base_url` that ends in `/v1`, other than Groq's `/openai/v1`, is a plain OpenAI-style server."""

    api_key: str = field(default="", repr=False)
    base_url: str = ""
    model: str = "openai/gpt-oss-120b"
    fallback_model: str = "openai/gpt-oss-20b"
    deadline: float = 20.0


class Trouble(StrEnum):
    """Why a model gave nothing, in words fit for Slack. Groq's own messages can hold its account's ID."""

    SLOW = "the model took too long"
    BUSY = "the model's rate limit is used up for now"
    TOO_LARGE = "the request is larger than the model's plan allows"
    GONE = "the model is retired or unknown (check SUPPORTMIND_MODEL)"
    KEY = "the model's server refused the key (check GROQ_API_KEY)"
    BLOCKED = "the account may not use this model (check Model Permissions in Groq's console, or SUPPORTMIND_MODEL)"
    FORBIDDEN = "the model's server denied access (check the account's permissions, and any proxy on the way)"
    CAPPED = "the account has reached its spending limit (raise it under Spend Limits in Groq's console)"
    ADDRESS = "no model is served at that address (check GROQ_BASE_URL; a local server's ends in /v1)"
    DOWN = "the model's server could not be reached"
    REFUSED = "the model's server refused the request"
    GARBLED = "the model's answer was empty or unreadable"


class NoAnswer(Exception):
    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


@dataclass(frozen=True)
class Written(Generic[Shape]):
    value: Shape
    model: str
    fell_back: bool


@dataclass(frozen=True)
class ModelCheck:
    """Whether the configured models can be used. `warnings` are sentences for whoever runs the bot."""

    reachable: bool = False
    available: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    tokens_per_minute: int | None = None
    requests_per_day: int | None = None


@dataclass(frozen=True)
class _Attempt:
    data_tokens: int
    answer_tokens: int
    basic: bool = False  # only the parameters that every server takes
    second_chance: bool = False


class Models:
    """The configured models behind one client."""

    def __init__(self, options: ModelOptions) -> None:
        self._deadline = options.deadline
        self._names = tuple(dict.fromkeys(filter(None, (options.model, options.fallback_model))))
        base = (options.base_url or _GROQ).rstrip("/").removesuffix(_GROQ_PATH)
        self._on_groq = not options.base_url.rstrip("/").endswith("/v1") or base != options.base_url.rstrip("/")
        self._client = groq.AsyncGroq(
            api_key=options.api_key.strip() or "none",
            base_url=base,
            max_retries=0,
            timeout=options.deadline,
            http_client=groq.DefaultAsyncHttpxClient(
                event_hooks={"request": [] if self._on_groq else [_drop_groq_path]}
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def write(
        self, prompt: Callable[[int], Prompt], shape: type[Shape], answer_tokens: int = 1000, *, quick: bool = False
    ) -> Written[Shape]:
        """The first valid answer, or `NoAnswer` by the deadline. `prompt` is told how many tokens its data may take."""
        clock = asyncio.get_running_loop().time
        end = clock() + self._deadline * (_QUICK_SHARE if quick else 1)
        troubles: list[Trouble] = []
        for name in self._names[-1:] if quick else self._names:
            allowed = (end - clock()) * (1 if name == self._names[-1] else _FIRST_MODELS_SHARE)
            try:
                async with asyncio.timeout(allowed):
                    value = await self._persist(name, prompt, shape, _Attempt(DATA_TOKENS, answer_tokens))
                return Written(value, name, fell_back=bool(troubles))
            except TimeoutError:
                troubles.append(Trouble.SLOW)
            except NoAnswer as failure:
                troubles.append(failure.trouble)
            log.warning("No answer from %s: %s", name, troubles[-1])
        raise NoAnswer(next((trouble for trouble in troubles if trouble is not Trouble.GONE), Trouble.GONE))

    async def _persist(
        self, name: str, prompt: Callable[[int], Prompt], shape: type[Shape], attempt: _Attempt
    ) -> Shape:
        """Ask one model, and ask again only where a changed request can do better."""
        for _ in range(_MOST_CALLS):
            asked = prompt(attempt.data_tokens)
            try:
                return await self._call(self._request(name, asked, shape, attempt), shape)
            except NoAnswer as failure:
                trouble = failure.trouble
            if trouble is Trouble.TOO_LARGE:
                smaller = min(attempt.data_tokens, tokens(asked.user)) // 2
                attempt = replace(attempt, data_tokens=smaller, answer_tokens=attempt.answer_tokens * 2 // 3)
            elif trouble is Trouble.GARBLED and not attempt.second_chance:
                # The usual cause is thinking that used up the answer's tokens.
                attempt = replace(attempt, answer_tokens=attempt.answer_tokens * 2, second_chance=True)
            elif trouble is Trouble.REFUSED and not attempt.basic:
                attempt = replace(attempt, basic=True)
            else:
                break
        raise NoAnswer(trouble)

    def _request(self, name: str, prompt: Prompt, shape: type[BaseModel], attempt: _Attempt) -> dict[str, Any]:
        schema = _strict(shape.model_json_schema())
        request: dict[str, Any] = {"model": name, "temperature": 0.2}
        request["max_completion_tokens" if self._on_groq else "max_tokens"] = attempt.answer_tokens
        if self._on_groq and not attempt.basic:
            request |= _reasoning(name)
        system = prompt.system
        if attempt.basic or (self._on_groq and "gpt-oss" not in name):
            request["response_format"] = {"type": "json_object"}
            system += f"\nAnswer with one JSON object that follows this schema: {json.dumps(schema)}"
        else:
            named = {"name": re.sub(r"\W", "", shape.__name__), "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
            system += "\nAnswer in JSON."
        request["messages"] = [{"role": "system", "content": system}, {"role": "user", "content": prompt.user}]
        return request

    async def _call(self, request: dict[str, Any], shape: type[Shape]) -> Shape:
        try:
            response = await self._client.chat.completions.with_raw_response.create(**request)
        except groq.APIError as error:
            raise NoAnswer(_trouble(error)) from None
        # The SDK validates nothing: a proxy's HTML page would arrive as a successful completion.
        try:
            content = json.loads(await response.read())["choices"][0]["message"]["content"]
            answer = content.rpartition("</think>")[2].partition("<think>")[0]
            return shape.model_validate_json(answer[answer.index("{") : answer.rindex("}") + 1])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise NoAnswer(Trouble.GARBLED) from None

    async def check(self, *, probe: bool) -> ModelCheck:
        try:
            async with asyncio.timeout(min(self._deadline, 10)):
                listing = await self._client.models.with_raw_response.list()
                served = {
                    model["id"] for model in json.loads(await listing.read())["data"] if model.get("active", True)
                }
        except (groq.APIError, TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
            trouble = Trouble.SLOW if isinstance(error, TimeoutError) else Trouble.ADDRESS
            trouble = _trouble(error) if isinstance(error, groq.APIError) else trouble
            return ModelCheck(warnings=(f"The models could not be listed: {trouble}.",))
        available = tuple(name for name in self._names if {name, f"{name}:latest"} & served)
        gone = tuple(name for name in self._names if name not in available)
        meanwhile = f"Replies use {available[0]}." if available else "Replies are written without a model."
        warnings = tuple(
            f"The model {name} is retired or unknown. {meanwhile} Set "
            f"{'SUPPORTMIND_MODEL' if name == self._names[0] else 'SUPPORTMIND_FALLBACK_MODEL'} to one that is served."
            for name in gone
        )
        found = ModelCheck(reachable=True, available=available, gone=gone, warnings=warnings)
        return await self._with_limits(found) if probe and available and self._on_groq else found

    async def _with_limits(self, found: ModelCheck) -> ModelCheck:
        """Groq tells a plan's limits only in the headers of a completion."""
        try:
            response = await self._client.chat.completions.with_raw_response.create(
                model=found.available[0], messages=[{"role": "user", "content": "Say OK."}], max_completion_tokens=16
            )
            headers = response.headers
        except groq.RateLimitError as error:
            headers = error.response.headers
        except groq.APIError as error:
            return replace(found, warnings=(*found.warnings, f"A test call failed: {_trouble(error)}."))
        per_minute, per_day = (headers.get(f"x-ratelimit-limit-{what}", "") for what in ("tokens", "requests"))
        return replace(
            found,
            tokens_per_minute=int(per_minute) if per_minute.isdecimal() else None,
            requests_per_day=int(per_day) if per_day.isdecimal() else None,
        )


async def _drop_groq_path(request: Any) -> None:
    """The SDK appends Groq's path to every base URL."""
    request.url = request.url.copy_with(path=request.url.path.replace(_GROQ_PATH, "", 1))


def _reasoning(name: str) -> dict[str, Any]:
    """Each family refuses the other's way of keeping its thinking short and out of the answer."""
    if "gpt-oss" in name:
        return {"reasoning_effort": "low", "include_reasoning": False}
    return {"reasoning_effort": "none", "reasoning_format": "hidden"} if "qwen" in name else {}


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema as strict mode wants it: every property required, and no others allowed."""
    strict = {key: value for key, value in schema.items() if key not in ("title", "default")}
    for key in strict.keys() & {"properties", "$defs"}:
        strict[key] = {name: _strict(part) for name, part in strict[key].items()}
    for key in strict.keys() & {"anyOf", "allOf", "prefixItems"}:
        strict[key] = [_strict(part) for part in strict[key]]
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict


def _trouble(error: groq.APIError) -> Trouble:
    if not isinstance(error, groq.APIStatusError):
        return Trouble.SLOW if isinstance(error, groq.APITimeoutError) else Trouble.DOWN
    status, said = error.status_code, str(error.body).lower()
    if "json_validate_failed" in said:
        return Trouble.GARBLED
    if "blocked_api_access" in said:
        return Trouble.CAPPED
    if status == 403:
        return Trouble.BLOCKED if "model" in said else Trouble.FORBIDDEN
    if status == 413 or (status in (400, 429) and re.search(r"too large|context[ _](?:length|size|window)", said)):
        return Trouble.TOO_LARGE
    if "model_decommissioned" in said or (status == 404 and re.search(r"(?<!/)model(?!s)", said)):
        return Trouble.GONE
    by_status = {401: Trouble.KEY, 404: Trouble.ADDRESS, 429: Trouble.BUSY}
    return by_status.get(status, Trouble.REFUSED if status in (400, 422) else Trouble.DOWN)
