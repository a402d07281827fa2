"""Where a customer's thread stands: its problem, what was tried, promised and already said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.features import attempts
from bot.features.attempts import Tried
from bot.features.notices import PostKind
from bot.understand.stored import Said
from bot.writer.words import repeats
from memory.ledger import Transaction, answers, posts
from memory.ledger import attempts as verdicts
from memory.values import Answer, Form, MemoryState, Ticket
from memory.values.understanding import Kind, Noted, Result, Understanding


@dataclass(frozen=True)
class Case:
    """`problem` is empty while the thread has only asked for facts.

    `shown` are the answers that the thread has seen under its present customer and memory setting, oldest first.
    `suggested` are their steps, and `untried` those of them, by number, that nobody has reported on.
    """

    problem: str = ""
    details: tuple[str, ...] = ()
    tried: tuple[Tried, ...] = ()
    promised: tuple[Noted, ...] = ()
    is_fixed: bool = False
    has_failed: bool = False
    shown: tuple[Answer, ...] = ()
    suggested: tuple[str, ...] = ()
    untried: Mapping[int, str] = field(default_factory=dict)

    @property
    def has_card(self) -> bool:
        return any(one.form is Form.CARD for one in self.shown)


async def of_thread(tx: Transaction, ticket: Ticket, said: Sequence[Said]) -> Case:
    read = [one.understanding for one in said]
    opening = next((one for one in read if one.brings_a_problem), None)
    shown = await _shown(tx, ticket)
    steps = attempts.steps_of(shown)
    offered = list(steps.values())
    tried = await attempts.tried_in(tx, said)
    judged = await verdicts.on_ticket(tx, ticket.id) if offered else {}
    reported = [one for one in offered if any(repeats(one.text, step.text) for step in tried)]
    tried += [Tried(one.text, judged[one.fix_id]) for one in offered if one.fix_id in judged and one not in reported]
    outcomes = [Kind.FIXED in one.kinds for one in read if one.kinds & {Kind.FIXED, Kind.FAILED}]
    details = [one.problem for one in read if one is not opening and _is_a_detail(one)]
    return Case(
        problem=opening.problem if opening else "",
        details=tuple(details),
        tried=tuple(tried),
        promised=tuple(noted for one in read for noted in one.promises),
        is_fixed=ticket.resolved_at is not None or outcomes[-1:] == [True],
        has_failed=False in outcomes,
        shown=tuple(shown),
        suggested=tuple(one.text for one in offered),
        untried={number: one.text for number, one in steps.items() if one not in reported and one.fix_id not in judged},
    )


def _is_a_detail(read: Understanding) -> bool:
    """What was checked and found in order is one too, so that a colleague doesn't check it again."""
    only_adds = read.kinds <= {Kind.DETAIL, Kind.PROBLEM} and read.stands_alone
    return (only_adds or Result.MOOT in read.results) and not read.tried


async def _shown(tx: Transaction, ticket: Ticket) -> list[Answer]:
    written = await answers.on_ticket(tx, ticket.id)
    sent = await posts.of_ticket(tx, ticket.id) if written else []
    gone = {one.ref for one in sent if one.kind == PostKind.ANSWER and one.withdrawn}
    state, shown = MemoryState.OK if ticket.memory_on else MemoryState.OFF, list[Answer]()
    for answer in written:
        about = answer.briefing.customer.key if answer.briefing.customer else None
        if (about, answer.briefing.memory) != (ticket.subject_key, state):
            shown = []
        elif answer.id not in gone:
            shown.append(answer)
    return shown
