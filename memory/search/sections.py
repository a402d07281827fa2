"""Which recalled sections of the runbooks answer a question."""

from collections.abc import Sequence
from dataclasses import replace

from memory.ledger import Transaction, articles, tickets
from memory.search import evidence, relevance
from memory.search.banks import Recalled
from memory.search.relevance import Candidate, Fit
from memory.values import Evidence, Recollection, SubjectKind

MAX_SECTIONS, _ON_SHORTLIST = 3, 5


async def chosen(
    tx: Transaction, key: str, query: str, memories: Sequence[Recalled], *, how_to: bool, shortlist: bool
) -> Recollection:
    """Best first. Like any memory, one that doesn't lead back to a live and unchanged entry is dropped."""
    checked: dict[str, evidence.Checked] = {}
    for one in await evidence.check_entries(tx, key, memories):
        checked.setdefault(one.entries[0].id, one)
    candidates = [Candidate(one.memory.closeness, one.entries[0].bank_text) for one in checked.values()]
    judged = zip(checked.values(), relevance.judge_sections(query, candidates, how_to=how_to), strict=True)
    near = sorted((pair for pair in judged if pair[1].fit is not Fit.NONE), key=lambda pair: -pair[1].score)
    items = [
        evidence.of_entry(one.entries[0], SubjectKind.ARTICLES, related=its.fit is Fit.MATCH)
        for one, its in near[:_ON_SHORTLIST]
    ]
    found = await as_sections(tx, items)
    return Recollection(
        articles=tuple(one for one in found if one.related)[:MAX_SECTIONS], shortlist=found if shortlist else ()
    )


async def as_sections(tx: Transaction, items: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """The runbooks' entries, each with its heading apart from its text, and its article's link."""
    links = {id_: one.url for id_, one in (await tickets.many(tx, {item.ticket_id or "" for item in items})).items()}
    sections = ((item, articles.section_in(item.text, item.ticket_ref)) for item in items)
    return tuple(
        replace(item, text=one.text, problem=one.heading, url=links.get(item.ticket_id or "", ""))
        for item, one in sections
    )
