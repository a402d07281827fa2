"""Project memory as a context provider for Microsoft Agent Framework. Needs the `agents` extra."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from typing import Any

try:
    from agent_framework import AgentSession, Content, ContextProvider, Message, SessionContext, SupportsAgentRun
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("This needs Microsoft Agent Framework: pip install 'supportmind[agents]'") from missing

from bot.agents import briefing, lessons
from bot.agents.connection import Connection
from bot.agents.project_memory import Memory, ProjectMemory
from bot.understand.decisions import statements
from memory.ledger.rows import clean
from memory.values.understanding import Statement

__all__ = ["ProjectMemoryProvider"]

log = logging.getLogger(__name__)

_MOST_MEMORIES = 10
_MOST_TOOL_CALLS = 50
_WRITE_SECONDS = 0.1


class ProjectMemoryProvider(ContextProvider):
    """Gives each run the memories that bear on it, and keeps its decisions and the outcomes of its tool calls.

    `max_tokens` bounds all that is added to a run. After `timeout` seconds the run goes on without memory.
    """

    def __init__(
        self, memory: ProjectMemory, *, max_tokens: int = 600, timeout: float = 3.0, source_id: str = "project_memory"
    ) -> None:
        if max_tokens < briefing.LEAST_BUDGET:
            raise ValueError(f"max_tokens must be at least {briefing.LEAST_BUDGET}, which one memory needs.")
        if not timeout > 0:
            raise ValueError("timeout must be above 0.")
        super().__init__(source_id)
        self._memory = memory
        self._max_tokens = max_tokens
        self._timeout = timeout

    async def before_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        """Memories come as a message of data. Only our own fixed sentences ever join the instructions."""
        self._memory._connection  # noqa: B018 - a memory that was never opened is a mistake, not an outage
        request = clean(_words(context.input_messages, "user")[:4000])
        if statements.stands_alone(request):
            state["request"] = request
        try:
            async with asyncio.timeout(self._timeout):
                memories = await self._memory._recall_now(state.get("request", request), _MOST_MEMORIES)
        except Exception as error:  # noqa: BLE001 - whatever is wrong with memory, the run goes on
            log.warning("a run goes on without project memory: %s", type(error).__name__)
            context.extend_instructions(self.source_id, briefing.UNREACHABLE)
            return
        context.metadata[self.source_id] = memories
        if records := briefing.within_budget(memories, self._max_tokens):
            context.extend_instructions(self.source_id, briefing.INSTRUCTION)
            context.extend_messages(self, [Message("user", [records])])

    async def after_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        """One write to the ledger, which goes on in the background if it is slow. Hindsight is never waited for."""
        memories: Sequence[Memory] = context.metadata.get(self.source_id, [])
        current, replaced = [one.text for one in memories], [old.text for one in memories for old in one.replaces]
        response = context.response.messages if context.response else []
        said = lessons.from_words(
            _words(context.input_messages, "user"), _words(response, "assistant"), current, replaced
        )
        for call, result in list(_tool_calls(context, response))[-_MOST_TOOL_CALLS:]:
            said += lessons.from_tool(
                call.name or "", call.arguments, str(result.result or ""), result.exception, current
            )
        if said:
            connection = self._memory._connection
            await asyncio.wait([connection.in_background(_keep(connection, said))], timeout=_WRITE_SECONDS)


async def _keep(connection: Connection, said: Sequence[Statement]) -> None:
    try:
        await connection.keep(said, asked=False)
    except Exception as error:  # noqa: BLE001 - the run has its answer, and must not fail now
        log.error("%d memories of a run could not be kept: %s", len(said), type(error).__name__)


def _words(messages: Sequence[Message], role: str) -> str:
    """A workflow may hand one agent's whole context to the next, our records included."""
    texts = (message.text for message in messages if message.role == role)
    return "\n".join(text for text in texts if text and not text.startswith(briefing.HEADING))


def _tool_calls(context: SessionContext, response: Sequence[Message]) -> Iterator[tuple[Content, Content]]:
    """Each result of this run with its call, which is in an earlier run if it waited for approval."""
    calls = {}
    given = [(content, False) for message in context.get_messages(include_input=True) for content in message.contents]
    for content, is_new in given + [(content, True) for message in response for content in message.contents]:
        call = content if content.type == "function_call" else content.function_call
        if call is not None:
            calls[call.call_id] = call
        elif is_new and content.type == "function_result" and content.call_id in calls:
            yield calls[content.call_id], content
