"""The leads' queue of fixes, under Review in App Home."""

from collections.abc import Mapping, Sequence

from bot.features import cautions, corrections, doubts
from handlers.cautions import with_caution
from handlers.corrections.views import APPROVE_FIXES, CORRECT, seen
from handlers.slack.access import Role
from handlers.slack.blocks import actions, button, section
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Route, Router, Work
from handlers.slack.screens import SHORT_PAGE, Page, headline, listed, paged
from handlers.slack.text import Json, day, dotted, line, plain
from memory.ledger.doubts import Doubt, Reason
from memory.ledger.fixes import ASSESS
from memory.ledger.jobs import Job
from memory.values.phrasing import contradicts

FILTER_REASON = "home.filter.reason"
KEEP_ALL = "fixes.keep_all"
MERGE_FIXES = "fixes.merge"
RETIRE_FIX = "fixes.retire"

_WORDS = {
    Reason.RISKY: ("Risky", "Approve"),
    Reason.TWIN: ("Near twins", "Keep both"),
    Reason.UNCONFIRMED: ("Unconfirmed", "Confirm"),
    Reason.UNUSED: ("Unused for a year", "Keep"),
}


def register(router: Router) -> None:
    router.jobs[ASSESS] = Work(assess, live=1, periodic=True)
    for action, handle in {APPROVE_FIXES: keep, KEEP_ALL: keep_all, MERGE_FIXES: merge, RETIRE_FIX: retire}.items():
        router.actions[action] = Route(handle, Role.LEAD, changes_home=True)


async def assess(bot: Bot, _: Job) -> float:
    return await doubts.assess(bot.desk)


async def keep(asked: Interaction) -> None:
    reason, *shown = asked.value.split(",")
    await doubts.keep(asked.bot.desk, Reason(reason), list(map(paged, shown)), by=asked.user)
    if asked.surface == "modal":
        await asked.tell("Approved. It is offered as a step from now on.")


async def keep_all(asked: Interaction) -> None:
    await doubts.keep_all(asked.bot.desk, Reason(asked.value), by=asked.user)


async def merge(asked: Interaction) -> None:
    gone, kept = map(paged, asked.value.split(","))
    await doubts.merge(asked.bot.desk, gone, kept, by=asked.user)


async def retire(asked: Interaction) -> None:
    await corrections.retire(asked.bot.desk, asked.value, by=asked.user)


async def queue_section(page: Page) -> list[Json]:
    only = Reason(page.place.reason) if page.place.reason in _WORDS else None
    listing, counts = await doubts.queue(page.bot.desk, only, page.window(SHORT_PAGE))
    shown, names = page.show(listing)
    rows = [block for one in shown for block in doubt_row(one, day(one.fix.created_at, names.zone))]
    filters = [
        button(
            f"{_WORDS[reason][0]} ({count:,})", FILTER_REASON, *(("all", "primary") if reason is only else (reason,))
        )
        for reason, count in counts.items()
    ]
    together = _together(shown, counts)
    return listed("Fixes to review", rows + ([actions(*together)] if together else []), above=[actions(*filters)])


def doubt_row(doubt: Doubt, taught_on: str) -> list[Json]:
    fix, twin = doubt.fix, doubt.twin
    title = dotted(f"*{line(headline(fix.problem))}*", _WORDS[doubt.reason][0].removesuffix("s").lower(), taught_on)
    said = with_caution(f"{title}\n{line(fix.text, 900)}", cautions.of_fix(fix))
    buttons = [button(_WORDS[doubt.reason][1], APPROVE_FIXES, f"{doubt.reason},{seen(fix)}")]
    if twin:
        like = "*May be the opposite of:*" if contradicts(fix.text, twin.text) else "*Nearly the same as:*"
        said += "\n" + with_caution(f"{like} {line(twin.text, 600)}", cautions.of_fix(twin))
        buttons += [
            button("Merge, keep the first", MERGE_FIXES, f"{seen(twin)},{seen(fix)}"),
            button("Merge, keep the second", MERGE_FIXES, f"{seen(fix)},{seen(twin)}"),
        ]
    return [section(said), actions(*buttons, button("Edit", CORRECT, fix.id), button("Retire", RETIRE_FIX, fix.id))]


def _together(shown: Sequence[Doubt], counts: Mapping[Reason, int]) -> list[Json]:
    """One click for the rows on this page, and one for all that wait for the same reason, unless that is a risk."""
    buttons = []
    for reason, count in counts.items():
        name, verb = _WORDS[reason]
        name, verb = name.lower(), verb.split()[0]
        if len(here := [seen(one.fix) for one in shown if one.reason is reason]) > 1:
            buttons.append(button(f"{verb} these {len(here)} {name}", APPROVE_FIXES, ",".join([reason, *here])))
        if count > len(here) and reason is not Reason.RISKY:
            asks = {"title": plain("Without reading them?"), "text": plain("Risky fixes stay in the queue.")}
            sure = asks | {"confirm": plain(verb), "deny": plain("Cancel")}
            buttons.append(button(f"{verb} all {count:,} {name}", KEEP_ALL, reason) | {"confirm": sure})
    return buttons
