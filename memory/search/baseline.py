"""Hindsight as it comes, for the baselines that our figures are measured against. Answers never use this."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from http import HTTPStatus

from hindsight_client import Hindsight

from memory.ledger import Ledger, new_id, recallable
from memory.ledger.pacing import batches
from memory.search.bank_requests import Lane, MemoryUnreachable
from memory.search.banks import Banks, Document

_BATCH, _BANKS_AT_ONCE = 32, 4
_UNANSWERABLE = (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)


@dataclass(frozen=True)
class PlainTicket:
    ref: str
    text: str
    at: datetime


class PlainBanks:
    """Banks with the server's own settings, but for storing text as it is. Each ticket is one document."""

    def __init__(self, client: Hindsight) -> None:
        self._client = client
        self._lane = Lane(client, width=6, seconds=300)
        self._prefix = f"sm-plain-{new_id()}"
        self._filled: set[str] = set()

    async def fill(
        self, tickets: Mapping[str, Sequence[PlainTicket]], progress: Callable[[int, int], object] | None = None
    ) -> None:
        """Store each subject's tickets in a bank of its own. Returns when they can be recalled."""
        done, total = 0, sum(map(len, tickets.values()))
        for key, theirs in tickets.items():
            bank = f"{self._prefix}-{key}"
            self._filled.add(bank)
            as_text = {"retain_extraction_mode": "chunks", "enable_observations": False}
            await self._lane.send(partial(self._client.aupdate_bank_config, bank, **as_text))  # type: ignore[arg-type]
            for start in range(0, len(theirs), _BATCH):
                batch = theirs[start : start + _BATCH]
                items = [{"document_id": one.ref, "content": one.text, "timestamp": one.at} for one in batch]
                await self._lane.send(partial(self._client.aretain_batch, bank, items))
                done += len(batch)
                if progress:
                    progress(done, total)

    async def recall(self, subject_key: str, question: str) -> list[str]:
        """The tickets of the first 8 results at budget mid and 2,048 tokens, in Hindsight's order."""
        return await self.recall_from(f"{self._prefix}-{subject_key}", question)

    async def recall_from(self, bank: str, question: str) -> list[str]:
        try:
            found = await self._lane.send(partial(self._client.arecall, bank, question, budget="mid", max_tokens=2048))
        except MemoryUnreachable as error:
            if error.status in _UNANSWERABLE:
                return []
            raise
        return list(dict.fromkeys(result.document_id for result in found.results[:8] if result.document_id))

    async def delete(self) -> None:
        while self._filled:
            await self._lane.send(partial(self._client.adelete_bank, self._filled.pop()))


@asynccontextmanager
async def plain_banks(url: str, api_key: str | None) -> AsyncIterator[PlainBanks]:
    """The banks are deleted on leaving."""
    client = Hindsight(url, api_key or None)
    banks = PlainBanks(client)
    try:
        yield banks
    finally:
        with suppress(MemoryUnreachable):
            await banks.delete()
        await client.aclose()  # type: ignore[no-untyped-call]


async def plain_tickets(ledger: Ledger, subject_key: str) -> list[PlainTicket]:
    """The text that our own bank for this subject has, with each ticket's problem and fix as one text."""
    async with ledger.read() as tx:
        if subject_key == ledger.installation.playbook_key:
            sources = await recallable.all_sources(tx)
            return [PlainTicket(one.ticket_ref or one.id, f"{one.problem}\nFix: {one.fix}", one.at) for one in sources]
        entries = await recallable.newest_entries(tx, subject_key, limit=None, but=None)
    tickets: dict[str, PlainTicket] = {}
    for entry in reversed(entries):
        earlier = [tickets[entry.ticket_ref].text] if entry.ticket_ref in tickets else []
        tickets[entry.ticket_ref] = PlainTicket(
            entry.ticket_ref, "\n".join([*earlier, entry.bank_text]), entry.opened_at
        )
    return list(tickets.values())


async def texts_by_bank(ledger: Ledger, subject_keys: Collection[str]) -> dict[str, list[Document]]:
    """The texts that these subjects' banks embed."""
    async with ledger.read() as tx:
        said = {key: await recallable.newest_entries(tx, key, limit=None, but=None) for key in subject_keys}
        sources = await recallable.all_sources(tx)
    texts = {key: [Document(one.id, one.bank_text, "", one.at, "") for one in its] for key, its in said.items()}
    playbook = [Document(one.id, one.problem, "", one.at, one.fix) for one in sources]
    return {ledger.installation.playbook_key: playbook} | {key: its for key, its in texts.items() if its}


async def send_straight(banks: Banks, texts: Mapping[str, Sequence[Document]]) -> None:
    """Store them in new banks with our settings, a few banks at once, past the ledger and Hindsight's queue."""
    at_once = asyncio.Semaphore(_BANKS_AT_ONCE)

    async def fill(key: str, documents: Sequence[Document]) -> None:
        async with at_once:
            await banks.set_up(key, learns=False)
            for batch in batches(documents, _BATCH):
                await banks.retain_now(key, batch)

    await asyncio.gather(*(fill(f"straight-{key}", documents) for key, documents in texts.items()))
