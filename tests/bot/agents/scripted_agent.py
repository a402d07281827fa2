"""A real Agent Framework agent with a scripted chat client.

As a process, `python -m tests.projects.scripted_agent PROJECT` reads turns from standard input and prints, for each,
what the client was given besides the request.
"""

import asyncio
import json
import sys
from dataclasses import dataclass, field

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    Message,
    ResponseStream,
)

from bot.agents import ProjectMemory
from bot.agents.framework import ProjectMemoryProvider


def deploy(region: str, api_key: str = "") -> str:
    """Deploy the service."""
    if region == "centralindia":
        raise RuntimeError(f"quota exceeded in {region}")
    return f"revision 7 is live in {region}"


@dataclass
class Turn:
    """`call` has the arguments with which the client calls `deploy` before it replies."""

    request: str
    reply: str = "OK."
    call: dict = field(default_factory=dict)


class ScriptedClient(FunctionInvocationLayer, BaseChatClient):
    turn, instructions, messages = Turn(""), "", ()

    def _inner_get_response(self, *, messages, stream, options, **_):
        content = Content.from_text(self.turn.reply)
        if messages[-1].role != "tool":
            self.instructions, self.messages = options.get("instructions") or "", [one.text for one in messages[:-1]]
            if self.turn.call:
                content = Content.from_function_call("call-1", "deploy", arguments=self.turn.call)

        async def whole():
            return ChatResponse(messages=[Message("assistant", [content])])

        async def updates():
            yield ChatResponseUpdate(role="assistant", contents=[content])

        return ResponseStream(updates(), finalizer=ChatResponse.from_updates) if stream else whole()


class ScriptedAgent:
    def __init__(self, memory, **options):
        self.client = ScriptedClient()
        self.agent = Agent(self.client, tools=[deploy], context_providers=[ProjectMemoryProvider(memory, **options)])

    async def given(self, request, reply="OK.", call=None, *, session=None, stream=False):
        """Runs one turn, and returns all that the client was given besides the request."""
        self.client.turn = Turn(request, reply, call or {})
        run = self.agent.run(request, session=session, stream=stream)
        response = await (run.get_final_response() if stream else run)
        assert response.text == reply
        return "\n".join(filter(None, [self.client.instructions, *self.client.messages]))


async def main(project):
    async with ProjectMemory(project) as memory:
        agent = ScriptedAgent(memory, timeout=60)
        json.dump([await agent.given(*turn) for turn in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
