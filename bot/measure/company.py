"""Whole replies to an agent's questions, over a company's customers, contacts, tickets and articles in one folder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.conversation.replies import ask
from bot.desk import Desk
from bot.measure.records import Numbered, Unreadable, read_records
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from bot.wiring import Progress, open_ledger
from handlers.card import answer_blocks
from handlers.slack.text import text_of
from memory.jobs.sync import catch_up
from memory.ledger import Ledger, customers, ticket_numbers, tickets
from memory.ledger.database import clock_set_to
from memory.values.identifiers import id_key
from seed import load
from seed.faults import BadFile
from seed.sources.articles import ArticleFiles
from seed.sources.rows import Reading

QUESTIONS = "questions.jsonl"
_IMPORTS = {"customers": load.import_customers, "contacts": load.import_contacts, "tickets": load.import_tickets}


class Labelled(Numbered):
    """The reply must hold every `must` and no `never`. `customer` is an account ID, or null where none is named."""

    query: str = Field(min_length=1, description="the agent's message")
    type: str = "all"
    customer: str | None = Field(None, description="an account ID or null")
    must: tuple[str, ...] = Field((), description="a list of texts")
    never: tuple[str, ...] = Field((), description="a list of texts")


@dataclass(frozen=True)
class Scored:
    question: Labelled
    reply: str
    filed_under: str | None
    is_misfiled: bool

    @property
    def faults(self) -> list[str]:
        reply = " ".join(self.reply.casefold().split())
        found = [f"lacks “{text}”" for text in self.question.must if text.casefold() not in reply]
        found += [f"holds “{text}”" for text in self.question.never if text.casefold() in reply]
        return [*found, f"filed under {self.filed_under}"] if self.is_misfiled else found


@dataclass(frozen=True)
class CompanyReport:
    scored: Sequence[Scored]

    def as_json(self) -> dict[str, Any]:
        by_type = defaultdict(list)
        for one in self.scored:
            by_type[one.question.type].append(one)
        return {
            **_share(self.scored),
            "wrong_account": sum(one.is_misfiled for one in self.scored),
            "by_type": {name: _share(some) for name, some in by_type.items()},
            "questions": [
                {"id": one.question.id, "customer": one.filed_under, "faults": one.faults, "reply": one.reply}
                for one in self.scored
            ],
        }

    def as_text(self) -> str:
        figures = self.as_json()
        lines = [
            f"{one.question.id or f'line {one.question.line}'}: {'; '.join(one.faults)}"
            for one in self.scored
            if one.faults
        ]
        lines += [f"{name}: {share['right']} of {share['of']}" for name, share in figures["by_type"].items()]
        lines.append(f"Right: {figures['right']} of {figures['of']} ({figures['right'] / figures['of']:.0%}).")
        return "\n".join([*lines, f"Filed under a wrong account: {figures['wrong_account']}."])


async def evaluate_company(
    settings: Settings, folder: Path, today: date, progress: Progress, questions: Path | None = None
) -> CompanyReport:
    """In an empty home and with no model. Raises `BadFile` before Hindsight is started."""
    questions, asked = questions or folder / QUESTIONS, []
    for one in read_records(questions, Labelled, plural="questions", example='{"query": "...", "must": ["..."]}'):
        if isinstance(one, Unreadable):
            raise BadFile(f"{questions.name}, line {one.line}: {one.fault}")
        asked.append(one)
    evening = datetime.combine(today, time(18), settings.supportmind_timezone)
    with scratch_home(settings) as scratch, clock_set_to(evening):
        async with open_ledger(scratch) as ledger:
            await _import(ledger, folder, Reading(zone=settings.supportmind_timezone, keep_columns=True), progress)
        async with scratch_desk(scratch, progress) as desk:
            await catch_up(desk.ledger, desk.banks)
            return CompanyReport([await _score(desk, one) for one in asked])


async def _import(ledger: Ledger, folder: Path, reading: Reading, progress: Progress) -> None:
    files = {name: path for name in _IMPORTS for path in sorted(folder.glob(f"{name}.*"))[:1]}
    if not files:
        raise BadFile(f"{folder} has none of customers.csv, contacts.csv and tickets.csv.")
    for name, path in files.items():
        try:
            progress((await _IMPORTS[name](ledger, path, reading)).summary())
        except BadFile as error:
            raise BadFile(f"{path}: {error}") from error
    if (folder / "articles").is_dir():
        try:
            progress((await load.import_articles(ledger, ArticleFiles(folder / "articles"))).summary())
        except BadFile as error:
            raise BadFile(f"{folder / 'articles'}: {error}") from error


async def _score(desk: Desk, question: Labelled) -> Scored:
    """A question that names only a ticket has no `customer`, and may be filed under that ticket's."""
    answer = await ask(desk, question.query)
    filed, reply = answer.briefing.customer, text_of(answer_blocks(answer, desk.timezone))
    numbers = [id_key(word.strip("#?.,:;()")) for word in question.query.split() if any(map(str.isdigit, word))]
    async with desk.ledger.read() as tx:
        if question.customer:
            own = await customers.by_account_id(tx, question.customer)
            allowed = {own.key if own else None}
        else:
            named = [*await tickets.numbered(tx, numbers, ""), *await ticket_numbers.ending_in(tx, numbers)]
            allowed = {one.subject_key for one in named}
    return Scored(question, reply, filed.account_id if filed else None, filed is not None and filed.key not in allowed)


def _share(scored: Sequence[Scored]) -> dict[str, int]:
    return {"right": sum(not one.faults for one in scored), "of": len(scored)}
