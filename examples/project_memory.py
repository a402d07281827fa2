"""An agent that remembers between processes. Run it twice:

    python examples/project_memory.py "We decided to deploy on Azure because our logins are there. Deploy it."
    python examples/project_memory.py "Where do we deploy, and what went wrong?"

The chat client is a script, not a model, so that this needs no key. Any Agent Framework client can take its place.
"""

import asyncio
import sys

from agent_framework import Agent, BaseChatClient, ChatResponse, Content, FunctionInvocationLayer, Message

from bot.agents import ProjectMemory
from bot.agents.framework import ProjectMemoryProvider


def deploy(region: str) -> str:
    """Deploy the service to a region."""
    raise RuntimeError(f"quota exceeded in {region}")


class ScriptedClient(FunctionInvocationLayer, BaseChatClient):
    """Calls the tool when it is told to deploy, and otherwise prints what it was given."""

    async def _inner_get_response(self, *, messages: list[Message], **_: object) -> ChatResponse:
        if messages[-1].role == "tool":
            reply = "The deployment failed."
        elif messages[-1].text.endswith("Deploy it."):
            reply = Content.from_function_call("call-1", "deploy", arguments={"region": "centralindia"})
        else:
            reply = "\n".join(message.text for message in messages[:-1]) or "I was given no memories."
        return ChatResponse(messages=[Message("assistant", [reply])])


async def main(request: str) -> None:
    async with ProjectMemory("Status page") as memory:
        agent = Agent(ScriptedClient(), tools=[deploy], context_providers=[ProjectMemoryProvider(memory)])
        print((await agent.run(request)).text)  # noqa: T201


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "What have we decided?"))
