"""The banks: one in Hindsight for each subject. Every method raises `MemoryUnreachable` when Hindsight fails."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import Any, Literal, TypeVar

from hindsight_client import Hindsight

from memory.search.bank_requests import Lane, MemoryUnreachable
from memory.search.relevance import CANDIDATES
from memory.search.scale import Scale

__all__ = ["Banks", "Document", "Learning", "MemoryUnreachable", "Origin", "Progress", "Recalled"]

T = TypeVar("T")
Learning = Literal["observations", "off", "facts"]

_RAW = "raw"
_OBSERVATION = "observation"
# Above any keyword score: the keyword search then adds nothing, as its finds have no closeness to judge them by.
_NO_KEYWORDS = 1e9
# The number of candidates bounds a recall; this only keeps Hindsight from cutting them short.
_ALL_TOKENS = 250_000
_PAGE = 100
_AHEAD_SECONDS = 3
_SETTINGS_OFF = "Hindsight doesn't take bank settings. Set HINDSIGHT_API_ENABLE_BANK_CONFIG_API=true on the server."
_SETTINGS_REFUSED: dict[int | None, str] = {
    HTTPStatus.NOT_FOUND: _SETTINGS_OFF,
    HTTPStatus.BAD_REQUEST: "Hindsight refused our bank settings. Allow this key the fields in docs/operations.md.",
}


@dataclass(frozen=True)
class Document:
    """What is sent for one ledger row. Only `text` is embedded; `digest` comes back with every memory made from it."""

    id: str
    text: str
    digest: str
    at: datetime
    context: str
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Origin:
    """The document that a memory was made from, and the digest of its text at that time."""

    id: str
    digest: str


@dataclass(frozen=True)
class Recalled:
    """One memory, not yet checked. `origins` is empty where Hindsight can't account for all of it."""

    text: str
    origins: tuple[Origin, ...]
    closeness: float = 0.0
    observation: bool = False


class Progress(StrEnum):
    RUNNING = "running"
    COMPLETE = "complete"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Banks:
    """`learning` is what a server with a model is asked to build; unless `has_model`, the server says if it has one.

    Imported tickets are learned from only with `learns_imports`, or once their customer writes again.
    """

    def __init__(
        self,
        url: str,
        api_key: str | None,
        prefix: str,
        learning: Learning,
        *,
        has_model: bool = False,
        learns_imports: bool = False,
    ) -> None:
        self.url = url
        self.api_key = api_key
        self.learns_imports = learns_imports
        # What `calibration` last read from the ledger and checked.
        self.scale: Scale | None = None
        self.scale_expires = 0.0
        self.calibrating = asyncio.Lock()
        self._learning = learning
        self._has_model: bool | None = has_model or None  # None: the server has yet to say.
        self._prefix = prefix
        self.runbooks_key: str | None = None  # As the last recall read it, for the next one's head start.
        self._ahead: dict[tuple[str, str, bool], asyncio.Task[list[Recalled] | None]] = {}
        self._client = Hindsight(url, api_key or None, user_agent="supportmind")
        self._reads = Lane(self._client, width=6, seconds=90)
        self._writes = Lane(self._client, width=6, seconds=120)
        self._thoughts = Lane(self._client, width=2, seconds=180)

    async def close(self) -> None:
        while self._ahead:
            self._ahead.popitem()[1].cancel()
        await self._client.aclose()  # type: ignore[no-untyped-call]

    def bank_id(self, subject_key: str) -> str:
        return f"{self._prefix}-{subject_key}"

    async def check(self) -> None:
        """Return if Hindsight is there, accepts our key and takes bank settings."""
        version = await self._reads.send(self._client.aget_version)
        await self.exists("check")
        if not version.features.bank_config_api:
            raise MemoryUnreachable(_SETTINGS_OFF, status=HTTPStatus.NOT_FOUND)

    async def learning(self) -> Learning:
        """Hindsight Cloud, or a server of the team's own, may have a model although the bot has no key."""
        if self._has_model is None and self._learning != "off":
            self._has_model = (await self._reads.send(self._client.aget_version)).features.observations
        return self._learning if self._has_model else "off"

    async def exists(self, subject_key: str) -> bool:
        request = partial(self._client.banks.get_bank_config, self.bank_id(subject_key))
        return await _unless_missing(self._reads, request) is not None

    async def subject_keys(self) -> list[str]:
        """Whose banks Hindsight has, of this installation's."""
        start = self.bank_id("")
        keys: list[str] = []
        for offset in count(0, _PAGE):
            page = await self._reads.send(partial(self._client.banks.list_banks, q=start, limit=_PAGE, offset=offset))
            keys += [bank.bank_id.removeprefix(start) for bank in page.banks if bank.bank_id.startswith(start)]
            if len(page.banks) < _PAGE:
                break
        return keys

    async def set_up(self, subject_key: str, *, learns: bool, later: bool = False) -> None:
        """Create the bank, or bring its settings up to date. A bank that doesn't learn never calls a model.

        With `later`, what it is sent waits to be consolidated until it is set up without.
        """
        learning = await self.learning() if learns else "off"
        request = partial(
            self._client.aupdate_bank_config,
            self.bank_id(subject_key),
            retain_extraction_mode="concise" if learning == "facts" else "chunks",
            retain_strategies={_RAW: {"retain_extraction_mode": "chunks"}},
            enable_observations=learning != "off",
            enable_auto_consolidation=not later,
            # `relevance` does the ranking, so the searches that only feed Hindsight's own order are off.
            enable_graph_retrieval=False,
            enable_temporal_retrieval=False,
            enable_reranking=False,
            recall_budget_function="fixed",
            recall_budget_fixed_low=CANDIDATES,
        )
        try:
            await self._writes.send(request)
        except MemoryUnreachable as error:
            if reason := _SETTINGS_REFUSED.get(error.status):
                raise MemoryUnreachable(reason, status=error.status, undelivered=True) from None
            raise

    async def retain(self, subject_key: str, documents: Sequence[Document], operation_id: str, *, raw: bool) -> None:
        """Start replacing these documents; `progress` tells how it goes. `raw` skips fact extraction."""
        bank, items = self.bank_id(subject_key), [_item(document, raw=raw) for document in documents]
        await self._writes.send(
            partial(self._client.aretain_batch, bank, items, retain_async=True, operation_id=operation_id)
        )

    async def retain_now(self, subject_key: str, documents: Sequence[Document]) -> None:
        """Store a few documents as they are, past Hindsight's queue. Returns when they can be recalled."""
        items = [_item(document, raw=True) for document in documents]
        await self._writes.send(partial(self._client.aretain_batch, self.bank_id(subject_key), items))

    async def progress(self, subject_key: str, operation_id: str) -> Progress:
        """How an operation stands. One that has ended is removed, because its record holds the text that was sent."""
        bank = self.bank_id(subject_key)
        operations = self._client.operations
        found = await _unless_missing(self._writes, partial(operations.get_operation_status, bank, operation_id))
        if found is None or found.status == "not_found":
            return Progress.UNKNOWN
        parts = {part.operation_id: part.status for part in found.child_operations or []} | {operation_id: found.status}
        if running := [part for part, status in parts.items() if status in ("pending", "processing")]:
            if await self.learning() == "facts":
                await self._give_up_retries(bank, running)
            return Progress.RUNNING
        for ended in parts:
            await _unless_missing(self._writes, partial(operations.delete_operation, bank, ended))
        return Progress.COMPLETE if found.status == "completed" else Progress.FAILED

    async def _give_up_retries(self, bank: str, operation_ids: Sequence[str]) -> None:
        """Hindsight would retry a failed extraction for minutes, during which the text couldn't be recalled."""
        operations = self._client.operations
        for operation_id in operation_ids:
            found = await self._writes.send(partial(operations.get_operation_status, bank, operation_id))
            if found.status == "pending" and found.retry_count:
                await _unless_missing(self._writes, partial(operations.cancel_operation, bank, operation_id))

    async def remembers(self, subject_key: str, document_id: str) -> bool:
        """Whether any memory came of this document."""
        request = partial(self._client.documents.get_document, self.bank_id(subject_key), document_id)
        found = await _unless_missing(self._writes, request)
        return found is not None and found.memory_unit_count > 0

    async def delete(self, subject_key: str, document_id: str) -> None:
        """Remove a document, with the observations built on it."""
        request = partial(self._client.documents.delete_document, self.bank_id(subject_key), document_id)
        await _unless_missing(self._writes, request)

    async def delete_bank(self, subject_key: str) -> None:
        await _unless_missing(self._writes, partial(self._client.banks.delete_bank, self.bank_id(subject_key)))

    async def recall(
        self, subject_key: str, query: str, *, learns: bool, deep: bool = False, keywords: bool = False
    ) -> list[Recalled] | None:
        """The closest `CANDIDATES` of each kind (more if `deep`), closest first; None if there is no such bank.

        `keywords` adds the memories that share a word with the query.
        """
        if not (deep or keywords) and (started := self._ahead.pop((subject_key, query, learns), None)):
            return await started
        return await self._recall(subject_key, query, learns=learns, deep=deep, keywords=keywords)

    def recall_ahead(self, subject_key: str, query: str, *, learns: bool) -> None:
        """Start a recall that is about to be asked for. It is given out once, and dropped if that isn't soon."""
        if (key := (subject_key, query, learns)) in self._ahead:
            return
        started = self._ahead[key] = asyncio.create_task(self._recall(subject_key, query, learns=learns))
        started.add_done_callback(lambda task: task.cancelled() or task.exception())  # It is for its taker to report.
        asyncio.get_running_loop().call_later(_AHEAD_SECONDS, self._drop_ahead, key, started)

    def _drop_ahead(self, key: tuple[str, str, bool], started: asyncio.Task[Any]) -> None:
        if self._ahead.get(key) is started:
            self._ahead.pop(key).cancel()

    async def _recall(
        self, subject_key: str, query: str, *, learns: bool, deep: bool = False, keywords: bool = False
    ) -> list[Recalled] | None:
        observations = learns and await self.learning() != "off"
        request = partial(
            self._client.arecall,
            self.bank_id(subject_key),
            query,
            types=["world", *(["experience"] if learns else []), *([_OBSERVATION] if observations else [])],
            budget="mid" if deep else "low",
            max_tokens=_ALL_TOKENS,
            include_source_facts=observations,
            max_source_facts_tokens=_ALL_TOKENS,
            prefer_observations=False,
            min_scores={"semantic": 0.0} if keywords else {"semantic": 0.0, "keyword": _NO_KEYWORDS},
        )
        response = await _unless_missing(self._reads, request)
        if response is None:
            return None
        facts = response.source_facts or {}
        recalled = []
        for result in response.results:
            observation = result.type == _OBSERVATION
            made_from = [facts.get(fact_id) for fact_id in result.source_fact_ids or []] if observation else [result]
            origins = [_origin(fact.document_id, fact.metadata) if fact else None for fact in made_from]
            closeness = result.scores.semantic if result.scores else None
            recalled.append(Recalled(result.text, _all_or_none(origins), closeness or 0.0, observation))
        return sorted(recalled, key=lambda memory: -memory.closeness)

    async def observations(self, subject_key: str) -> list[str]:
        """All that Hindsight has inferred about the subject, unchecked."""
        listing = partial(self._client.memory.list_memories, self.bank_id(subject_key), type=_OBSERVATION, limit=_PAGE)
        texts: list[str] = []
        while page := await _unless_missing(self._reads, partial(listing, offset=len(texts))):
            texts += [item.text or "" for item in page.items]
            if len(page.items) < _PAGE:
                break
        return texts

    async def reflect(self, subject_key: str, question: str) -> tuple[str, list[Recalled]]:
        """Hindsight's answer, and the memories that it rests on."""
        bank = self.bank_id(subject_key)
        response = await self._thoughts.send(
            partial(self._client.areflect, bank, question, include_facts=True, exclude_mental_models=True)
        )
        sources = []
        for memory in (response.based_on and response.based_on.memories) or []:
            observation = memory.type == _OBSERVATION
            if not observation and (origin := _origin(memory.document_id, memory.metadata)):
                sources.append(Recalled(memory.text, (origin,)))
            else:
                sources.append(Recalled(memory.text, await self._trace(bank, memory.id), observation=observation))
        return response.text, sources

    async def _trace(self, bank: str, memory_id: str | None) -> tuple[Origin, ...]:
        request = partial(self._client.memory.get_memory, bank, memory_id or "")
        found: Any = await _unless_missing(self._reads, request) if memory_id else None
        if not found:
            return ()
        if found["type"] != _OBSERVATION:
            return _all_or_none([_origin(found.get("document_id"), found.get("metadata"))])
        traces = [await self._trace(bank, source) for source in found.get("source_memory_ids") or []]
        return _all_or_none([trace[0] if trace else None for trace in traces])

    async def mental_model(self, subject_key: str, model_id: str) -> str | None:
        """Its text: "" while it is being written, None if there is no such model or writing it failed."""
        request = partial(self._client.mental_models.get_mental_model, self.bank_id(subject_key), model_id, "full")
        found = await _unless_missing(self._reads, request)
        if found is None:
            return None
        if found.reflect_response:
            return found.content or None
        return None if found.last_refresh_failed_at else ""

    async def create_mental_model(self, subject_key: str, model_id: str, question: str) -> None:
        """Start writing one. It is never refreshed unasked: that would spend the model's quota on every message."""
        await self._writes.send(
            partial(
                self._client.acreate_mental_model,
                self.bank_id(subject_key),
                name="Brief",
                source_query=question,
                id=model_id,
                max_tokens=600,
                trigger={"refresh_after_consolidation": False, "exclude_mental_models": True},
            )
        )

    async def delete_mental_models(self, subject_key: str) -> None:
        bank = self.bank_id(subject_key)
        models = self._client.mental_models
        found = await _unless_missing(self._writes, partial(models.list_mental_models, bank))
        for model in found.items if found else []:
            await _unless_missing(self._writes, partial(models.delete_mental_model, bank, model.id))


async def _unless_missing(lane: Lane, request: Callable[[], Awaitable[T]]) -> T | None:
    try:
        return await lane.send(request)
    except MemoryUnreachable as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise


def _item(document: Document, *, raw: bool) -> dict[str, Any]:
    return {
        "document_id": document.id,
        "content": document.text,
        "timestamp": document.at,
        "context": document.context,
        "tags": list(document.tags),
        "metadata": {"digest": document.digest},
        "observation_scopes": "shared",
        "strategy": _RAW if raw else None,
    }


def _origin(document_id: str | None, metadata: Mapping[str, Any] | None) -> Origin | None:
    return Origin(document_id, str((metadata or {}).get("digest", ""))) if document_id else None


def _all_or_none(origins: Sequence[Origin | None]) -> tuple[Origin, ...]:
    known = [origin for origin in origins if origin]
    return tuple(dict.fromkeys(known)) if len(known) == len(origins) else ()
