"""Worked and Didn't work, under a suggested fix, in an answer's menu and in Show memories."""

from functools import partial

from bot.features import cautions, resolutions, verdicts
from bot.features.verdicts import Verdict
from handlers.cautions import with_caution
from handlers.resolutions import RESOLVE
from handlers.slack.blocks import Rendered, actions, button, context, section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router
from handlers.slack.text import Json, line
from memory.ledger.posts import Post
from memory.values import TrackRecord

WORKED_CHOICE = "worked"
FAILED_CHOICE = "failed"
FIX_WORKED = "fix.worked"
FIX_FAILED = "fix.failed"
RESOLVE_WITH_FIX = "verdict.resolve"


def register(router: Router) -> None:
    router.choices[WORKED_CHOICE] = router.actions[FIX_WORKED] = Route(partial(give, worked=True))
    router.choices[FAILED_CHOICE] = router.actions[FIX_FAILED] = Route(partial(give, worked=False))
    router.actions[RESOLVE_WITH_FIX] = Route(resolve)
    router.posts[verdicts.VERDICT] = render


async def give(asked: Interaction, *, worked: bool) -> None:
    answer_id, _, number = asked.value.partition("/")
    verdict = await verdicts.give(asked.bot.desk, answer_id, int(number), worked=worked, by=asked.user)
    if asked.surface != "message" or not verdict.posted:  # a modal hides the thread
        await asked.tell("Recorded", verdict_blocks(verdict))


async def resolve(asked: Interaction) -> None:
    ticket_id, _, fix_id = asked.value.partition("/")
    await verdicts.resolve_with(asked.bot.desk, ticket_id, fix_id, by=asked.user)


async def render(bot: Bot, post: Post) -> Rendered | None:
    verdict = await verdicts.current(bot.desk, post.ticket_id, post.ref.partition("/")[0])
    offered = await resolutions.offered(bot.desk, post.ticket_id) if verdict and verdict.worked else None
    return verdict_message(verdict, offered.shared.problem if offered else "") if verdict else None


def verdict_buttons(answer_id: str, number: int) -> list[Json]:
    """For the fix that is this evidence of the answer."""
    ref = f"{answer_id}/{number}"
    return [button("Worked", FIX_WORKED, ref), button("Didn't work", FIX_FAILED, ref)]


def verdict_message(verdict: Verdict, problem: str) -> Rendered:
    """`problem` is the thread's, as the playbook would have it."""
    ticket = verdict.ticket
    blocks = verdict_blocks(verdict)
    if verdict.worked and ticket.resolved_at is None:
        resolve = button("Resolve with this fix", RESOLVE_WITH_FIX, f"{ticket.id}/{verdict.fix.id}", "primary")
        blocks.append(context(f"Resolving adds this problem to the fix, for other customers: {line(problem, 600)}"))
        blocks.append(actions(resolve, button("Edit first", RESOLVE, ticket.id)))
    return Rendered("The fix worked" if verdict.worked else "The fix didn't work", blocks)


def verdict_blocks(verdict: Verdict) -> list[Json]:
    title = "✅ *Worked:*" if verdict.worked else "❌ *Didn't work:*"
    where = "for this customer" if verdict.ticket.subject_key else "in this thread"
    record = f"Recorded. This fix has now {track_record(verdict.record)}."
    return [
        section(with_caution(f"{title} {line(verdict.fix.text, 300)}", cautions.of_fix(verdict.fix))),
        context(record if verdict.worked else f"{record} I won't suggest it again {where}."),
    ]


def track_record(record: TrackRecord | None, ticket_ref: str = "") -> str:
    """`ticket_ref` is the ticket that the fix comes from."""
    if record and record.unconfirmed and not record.tried:
        return f"from ticket {line(ticket_ref, 40)}, unconfirmed" if ticket_ref else "from an import, unconfirmed"
    if record is None or not record.tried:
        return "not tried yet"
    if not record.tried_on_router:
        return _worked_of(record.worked, record.tried)
    here = f"{_worked_of(record.worked_on_router, record.tried_on_router)} on this {line(record.product, 30)}"
    return here if record.tried == record.tried_on_router else f"{here}, {record.worked} of {record.tried} in all"


def _worked_of(worked: int, tried: int) -> str:
    return f"worked {worked} of {tried} {'time' if tried == 1 else 'times'}"
