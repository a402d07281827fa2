"""Prose that Hindsight writes from one bank. It can't be checked line by line, so the bank must be clean."""

import asyncio
from dataclasses import dataclass
from http import HTTPStatus

from memory.ledger import Ledger, Transaction, attempts, documents
from memory.search import evidence, relevance
from memory.search.banks import Banks, MemoryUnreachable, Recalled
from memory.values import Evidence, SubjectKind

_CATCH_UP_SECONDS = 10.0
_WRITING_SECONDS = 60.0
_POLL_SECONDS = 0.25

_NO_MODEL = "This needs a model. Set GROQ_API_KEY, and leave SUPPORTMIND_LEARNING on."
_MODEL_FAILED = "Hindsight's model gave no answer. Try again in a minute."
_BEHIND = "Memory is still catching up with a change. Try again in a moment."
_NOTHING = "Nothing is remembered here yet."


class CannotReflect(Exception):
    """The message says why, and is fit to show."""


@dataclass(frozen=True)
class Reflection:
    text: str
    sources: tuple[Evidence, ...]


async def reflect(ledger: Ledger, banks: Banks, subject_key: str, question: str) -> Reflection:
    """Hindsight's answer to a question about one bank, with the checked memories that it rests on.

    Waits a little while the bank holds anything changed or retracted. Raises `CannotReflect` or `MemoryUnreachable`.
    """
    if not (query := relevance.search_text(question)):
        raise CannotReflect("Ask a question in words.")
    kind = await _clean_bank(ledger, banks, subject_key, changes_only=True)
    try:
        text, memories = await banks.reflect(subject_key, query)
    except MemoryUnreachable as error:
        raise _explained(error) from None
    async with ledger.read() as tx:
        sources = await _checked(tx, subject_key, kind, memories)
        if sources is None or await documents.is_behind(tx, subject_key, changes_only=True):
            raise CannotReflect(_BEHIND)
    if not text.strip():
        raise CannotReflect(_MODEL_FAILED)
    return Reflection(text, tuple(dict.fromkeys(sources)))


async def mental_model(ledger: Ledger, banks: Banks, subject_key: str, question: str) -> str:
    """Hindsight's standing answer to `question`, written on first use and again after any change to the bank.

    Raises `CannotReflect` or `MemoryUnreachable`. Writing goes on after a time-out, and a later call finds it.
    """
    await _clean_bank(ledger, banks, subject_key, changes_only=False)
    model_id = await _model_id(ledger, subject_key, question)
    try:
        if (text := await banks.mental_model(subject_key, model_id)) is None:
            await _start_writing(banks, subject_key, model_id, question)
        async with asyncio.timeout(_WRITING_SECONDS):
            while not text:
                await asyncio.sleep(_POLL_SECONDS)
                if (text := await banks.mental_model(subject_key, model_id)) is None:
                    raise CannotReflect(_MODEL_FAILED)
    except TimeoutError:
        raise CannotReflect("Hindsight is still writing this. Try again in a minute.") from None
    except MemoryUnreachable as error:
        raise _explained(error) from None
    if await _model_id(ledger, subject_key, question) != model_id:
        raise CannotReflect(_BEHIND)
    return text


async def _start_writing(banks: Banks, subject_key: str, model_id: str, question: str) -> None:
    await banks.delete_mental_models(subject_key)
    try:
        await banks.create_mental_model(subject_key, model_id, question)
    except MemoryUnreachable:
        if await banks.mental_model(subject_key, model_id) is None:  # Otherwise someone asked at the same moment.
            raise


async def _model_id(ledger: Ledger, subject_key: str, question: str) -> str:
    """Named after the state of the bank, so that one written before a change is never found."""
    async with ledger.read() as tx:
        return f"brief-{await documents.version(tx, subject_key)}-{documents.digest(question)}"


async def _clean_bank(ledger: Ledger, banks: Banks, subject_key: str, *, changes_only: bool) -> SubjectKind:
    if await banks.learning() == "off":
        raise CannotReflect(_NO_MODEL)
    for _ in range(int(_CATCH_UP_SECONDS / _POLL_SECONDS)):
        async with ledger.read() as tx:
            kind = await documents.live_kind(tx, subject_key)
            behind = await documents.is_behind(tx, subject_key)
            stored = await documents.has_bank(tx, subject_key)
            if kind is None or not (stored or behind):
                raise CannotReflect(_NOTHING)
            if stored and not await documents.is_behind(tx, subject_key, changes_only=changes_only):
                return kind
        await asyncio.sleep(_POLL_SECONDS)
    await banks.check()
    raise CannotReflect(_BEHIND)


async def _checked(tx: Transaction, key: str, kind: SubjectKind, memories: list[Recalled]) -> list[Evidence] | None:
    """The memories as evidence, or None if even one of them fails the check."""
    if kind is SubjectKind.PLAYBOOK:
        sources = [source for _, source in await evidence.check_sources(tx, memories)]
        records = await attempts.records(tx, {source.fix_id for source in sources})
        found = [evidence.of_fix(source, records[source.fix_id]) for source in sources]
    else:
        found = [evidence.of_memory(one, kind) for one in await evidence.check_entries(tx, key, memories)]
    return found if len(found) == len(memories) else None


def _explained(error: MemoryUnreachable) -> Exception:
    if error.status == HTTPStatus.BAD_REQUEST:
        return CannotReflect("This needs a model, and Hindsight has none.")
    return CannotReflect(_MODEL_FAILED) if error.status == HTTPStatus.INTERNAL_SERVER_ERROR else error
