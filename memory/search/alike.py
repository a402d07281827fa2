"""Which open tickets and incidents are about the same problem. `docs/incidents.md` has the measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from statistics import fmean

from memory.ledger import Ledger, documents, reports
from memory.ledger.documents import REPORTS
from memory.ledger.reports import Report
from memory.search import calibration, relevance
from memory.search.banks import Banks

# Long texts are close to everything, and so is a text on a subject that the desk hears of all day. Both are taken off
# a pair's closeness. The nearest two are left out of that background, since they may be the incident itself.
_FOR_LENGTH, _OF_BACKGROUND = (0.0, 0.2), 0.5
_BACKGROUND, _QUIET_BACKGROUND = slice(2, 8), 0.15
_CROWDED = 0.45  # Above this, the background is itself one problem that many have.
SAME = 0.32
"""The least likeness at which the bot says, unasked, that a problem is an open incident's."""
# In a group it is known who may be the incident, so the background is the very nearest of all the others.
_FOR_LENGTH_IN_GROUP, _OF_OUTSIDERS, _OUTSIDERS, _CROWDED_OUTSIDE = (0.0, 0.25), 0.4, 3, 0.6
BELONGS = 0.255
"""The least that each report of a group must have in common with the rest, for an alarm."""
# An agent who asks can see at a glance that a ticket doesn't belong, and can't see one that was left out.
_WORTH_A_LOOK, _LEAST_CLOSENESS = 0.12, 0.34


@dataclass(frozen=True)
class Neighbours:
    """What the bank holds near one text: the closeness by document, and those documents that are still as sent."""

    text: str
    closeness: Mapping[str, float]
    reports: Mapping[str, Report]
    incidents: Mapping[str, str]

    def discount(self) -> float:
        ranked = sorted(self.closeness.values(), reverse=True)
        background = fmean((ranked + [_QUIET_BACKGROUND] * _BACKGROUND.stop)[_BACKGROUND])
        return relevance.by_length(_FOR_LENGTH, self.text) + _OF_BACKGROUND * min(background, _CROWDED)

    def likeness(self, id_: str) -> float:
        """From this text's side alone."""
        return self.closeness.get(id_, 0.0) - self.discount()

    def is_worth_a_look(self, id_: str) -> bool:
        return self.closeness[id_] >= _LEAST_CLOSENESS and self.likeness(id_) >= _WORTH_A_LOOK


async def near(ledger: Ledger, banks: Banks, text: str, *, but: str | None = None) -> Neighbours:
    """Without the ticket `but`. Raises `MemoryUnreachable`."""
    query = relevance.search_text(text)[: reports.LONGEST]
    async with ledger.read() as tx:
        query = query if await documents.has_bank(tx, REPORTS) else ""
    scale = await calibration.scale_of(ledger, banks) if query else None
    if scale is None or not (scale.multilingual or relevance.mostly_latin(query)):
        return Neighbours(query, {}, {}, {})
    recalled = await banks.recall(REPORTS, query, learns=False, deep=True) or []
    found = {origin: scale.as_usual(one.closeness, query) for one in reversed(recalled) for origin in one.origins}
    ids = [origin.id for origin in found]
    async with ledger.read() as tx:
        live, described = await reports.by_id(tx, ids), await reports.described(tx, ids)
    live = {id_: one for id_, one in live.items() if one.ticket_id != but}
    texts = {id_: one.text for id_, one in live.items()} | described
    closeness = {
        origin.id: value
        for origin, value in found.items()
        if origin.id in texts and documents.digest(texts[origin.id]) == origin.digest
    }
    return Neighbours(
        query,
        closeness,
        {id_: one for id_, one in live.items() if id_ in closeness},
        {id_: note for id_, note in described.items() if id_ in closeness},
    )


def likeness_of(group: Sequence[str], around: Mapping[str, Neighbours]) -> float:
    """That of the report that belongs least: a mean would let two that are much alike carry a stranger in."""

    def belonging(one: str) -> float:
        own = around[one]
        pairs = (max(own.closeness.get(it, 0.0), around[it].closeness.get(one, 0.0)) for it in group if it != one)
        outside = [value for id_, value in own.closeness.items() if id_ not in group]
        background = min(fmean(nlargest(_OUTSIDERS, outside + [_QUIET_BACKGROUND] * _OUTSIDERS)), _CROWDED_OUTSIDE)
        return fmean(pairs) - relevance.by_length(_FOR_LENGTH_IN_GROUP, own.text) - _OF_OUTSIDERS * background

    return min(map(belonging, group))
