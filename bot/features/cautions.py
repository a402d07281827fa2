"""A fix's caveat and risk: attaching them to what was recalled, and keeping an unapproved risk out of the steps."""

from collections.abc import Sequence
from dataclasses import replace

from bot.understand.risks import risk_of
from memory.ledger import Transaction, doubts, fixes
from memory.values import Answer, Briefing, Caution, Evidence, EvidenceKind, Fix, Removal, Reply, Step, SubjectKind
from memory.values.phrasing import covers

_MOST_TOLD = 3
_UNAPPROVED = "risky, and not approved by a lead"


def of_fix(fix: Fix) -> Caution:
    """The risk is read from the words each time, so a fix is held back before any job has listed it for review."""
    return Caution(fix.caveat, fix.marked_risk or risk_of(fix.text), fix.approved)


async def marked(tx: Transaction, items: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """Each with the caution of its fix. Whatever is remembered of a customer's ticket has that of the ticket's."""
    own = {item.ticket_id for item in items if item.bank is SubjectKind.CUSTOMER and item.ticket_id}
    endings = await doubts.of_endings(tx, own) if own else {}
    ids = {fix_id for fix_id in (*(item.fix_id for item in items), *(one for one, _ in endings.values())) if fix_id}
    known = await fixes.many(tx, ids) if ids else {}

    def caution(item: Evidence) -> Caution:
        if item.bank is not SubjectKind.CUSTOMER:
            return of_fix(known[item.fix_id]) if item.fix_id in known else Caution()
        fix_id, caveat = endings.get(item.ticket_id or "", (None, ""))
        found = of_fix(known[fix_id]) if fix_id in known else Caution(caveat)
        own_words = item.text if item.kind is EvidenceKind.OBSERVATION else item.fix
        return replace(found, risk=found.risk or risk_of(own_words))

    return tuple(replace(item, caution=caution(item)) for item in items)


async def in_briefing(tx: Transaction, briefing: Briefing) -> Briefing:
    items = await marked(tx, briefing.evidence + briefing.maybe)
    own, sure = len(briefing.history), len(briefing.evidence)
    return replace(briefing, history=items[:own], playbook=items[own:sure], maybe=items[sure:])


def for_steps(briefing: Briefing) -> Briefing:
    """What steps may be written from."""
    history, playbook = (
        tuple(item for item in items if not item.caution.holds_back) for items in (briefing.history, briefing.playbook)
    )
    return replace(briefing, history=history, playbook=playbook)


def worth_telling(briefing: Briefing, earlier: Sequence[Answer]) -> set[int]:
    """The numbers of the held-back fixes that would have been steps, less those that the thread was told of."""
    told = {item.fix_id or item.fix for one in earlier for item in one.briefing.evidence if item.cited}
    found: dict[str, int] = {}
    for item in briefing.evidence:
        if item.related and item.worked and item.caution.holds_back:
            found.setdefault(item.fix_id or item.fix, item.number)
    return set([number for fix, number in found.items() if fix not in told][:_MOST_TOLD])


def checked(reply: Reply, briefing: Briefing) -> Reply:
    """Without the risky steps that a model thought of itself."""
    if reply.model is None or briefing.project:
        return reply

    def is_allowed(step: Step) -> bool:
        cited = [item for item in briefing.evidence if item.number in step.cites]
        risk = risk_of(step.text)
        keeps_a_promise = any(risk_of(one.text) is risk or covers(step.text, one.text) for one in briefing.promises)
        return risk is None or keeps_a_promise or any(item.fix or item.caution.approved for item in cited)

    removed = tuple(Removal(step.text, _UNAPPROVED) for step in reply.steps if not is_allowed(step))
    return replace(reply, steps=tuple(filter(is_allowed, reply.steps)), removed=reply.removed + removed)
