"""This week's figures beside last week's."""

from collections.abc import Callable

from bot.features import figures
from handlers.slack.blocks import context, header, section
from handlers.slack.screens import LONG_PAGE, Names, Page, listed
from handlers.slack.text import Json, day, dotted, duration, line, mrkdwn
from memory.ledger.figures import Figures, Gap


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part:,} of {whole:,})" if whole else "n/a"


_FIGURES: dict[str, Callable[[Figures], str]] = {
    "Questions": lambda week: f"{week.questions:,}",
    "Answered from memory": lambda week: _share(week.from_memory, week.questions),
    "Confirmed as helpful": lambda week: _share(week.confirmed_helpful, week.questions),
    "Repeat contacts": lambda week: f"{week.repeat_contacts:,}",
    "Median time to resolve": lambda week: "n/a" if week.time_to_resolve is None else duration(week.time_to_resolve),
    "Fixes reused": lambda week: f"{week.fixes_reused:,}",
    "Reused fixes that worked": lambda week: _share(week.fixes_worked, week.fixes_reused),
    "Promises kept on time": lambda week: _share(week.promises_on_time, week.promises_due),
    "Nothing in the playbook": lambda week: _share(week.playbook_gaps, week.questions),
}


async def figures_section(page: Page) -> list[Json]:
    this, last, listing = await figures.two_weeks(page.bot.desk, page.window(LONG_PAGE))
    gaps, names = page.show(listing)
    rows = [gap_row(one, names) for one in gaps]
    return figure_blocks(this, last) + listed("The playbook had nothing for these", rows)


def figure_blocks(this: Figures, last: Figures) -> list[Json]:
    fields = [mrkdwn(f"{name}\n*{told(this)}* · last week: {told(last)}") for name, told in _FIGURES.items()]
    return [
        header(f"This week so far, from {day(this.monday)}"),
        {"type": "section", "fields": fields},
        context("`supportmind report` gives these for earlier weeks, as CSV."),
    ]


def gap_row(gap: Gap, names: Names) -> Json:
    return section(dotted(f"“{line(gap.question, 200)}”", names.ticket(gap.ticket_id), day(gap.at, names.zone)))
