"""Projects in Slack: an answer's memories, the list, the form that asks which one, and the bot's fixed replies."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from enum import StrEnum

from bot.features.projects.evidence import replaced_words
from handlers.slack.blocks import Rendered, button, context, field, modal, option, quoted, section, select
from handlers.slack.text import Json, day, dotted, escape, fit, line
from memory.values import Answer, Entry, Project

MOST_LISTED = 100
_PER_SECTION = 10

USAGE = (
    "`/supportmind project new NAME` makes a project, `link NAME` gives it this channel, `unlink` takes that back, "
    "and `list` shows them all."
)
NONE_YET = "There are no projects yet. `/supportmind project new NAME` makes one."
TAKEN = "This thread is already about something else, and a thread has one subject. Ask that in a new thread."
GREETING = (
    "I'm here. I keep this project's decisions and outcomes, and speak only when I'm mentioned. Ask me what was "
    "decided, or begin with “remember that” to have anything else kept."
)


class ProjectAction(StrEnum):
    """Posted messages keep these for ever, so a value never changes."""

    REMEMBER = "project.remember"
    REMEMBER_FORM = "project.remember.form"
    LINK = "project.link"


def notice(text: str) -> Rendered:
    return Rendered(text, [section(escape(text))])


def memory_blocks(answer: Answer, zone: tzinfo) -> list[Json]:
    """The model's words, if any, and then the memories. What replaced what is printed from the ledger alone."""
    history, reply = answer.briefing.history, answer.reply
    records: list[str] = []
    for item in history:
        dated = f"({day(item.at, zone)}) [{item.number}]"
        if records and (old := replaced_words(item)):
            records[-1] += f"\n↳ _Replaces:_ {line(old, 200)} {dated}"
        else:
            records.append(f"• {line(item.text, 200 if reply.model else 500)} {dated}")
    if reply.model is None:
        return [section(record) for record in records]
    gone = {item.number for item in history if replaced_words(item)}
    steps = [
        f"• {line(step.text, 300)} {''.join(f'[{number}]' for number in step.cites) or '_(general advice)_'}"
        for step in reply.steps
        if not (step.cites and gone.issuperset(step.cites))
    ]
    words = "\n".join(filter(None, [line(reply.summary, 400), *steps]))
    return [*([section(words)] if words else []), context("*From this project*"), *map(context, records)]


def kept_message(project: Project, replaced: Sequence[Entry], zone: tzinfo) -> Rendered:
    earlier = [f"↳ _Replaces:_ {line(one.bank_text, 200)} ({day(one.at, zone)})" for one in replaced[:5]]
    return Rendered("Kept", [section("\n".join([f"Kept in project *{line(project.name)}*.", *earlier]))])


def made_blocks(project: Project, *, is_new: bool) -> list[Json]:
    name = line(project.name)
    return [
        section(
            f"Project *{name}* {'is ready' if is_new else 'already exists'}. "
            f"Mention me with `project {name}` to tie a thread to it, or give it this whole channel.",
            button("Link this channel", ProjectAction.LINK, project.key),
        )
    ]


def linked(project: Project) -> Rendered:
    return notice(
        f"This channel now belongs to project {project.name}. I keep its decisions, settings and outcomes, and speak "
        "only when I'm mentioned. “Remember this”, in a message's menu, keeps anything else. "
        "`/supportmind project unlink` undoes this."
    )


def list_blocks(sizes: Mapping[Project, int], channels: Mapping[str, str], total: int) -> list[Json]:
    """`channels` has each linked channel's project key."""
    lines = [
        dotted(
            f"*{line(project.name)}*",
            f"{size:,} {'memory' if size == 1 else 'memories'}",
            " ".join([f"<#{channel}>" for channel, key in channels.items() if key == project.key][:5]),
        )
        for project, size in sizes.items()
    ]
    blocks = [section("\n".join(lines[at : at + _PER_SECTION])) for at in range(0, len(lines), _PER_SECTION)]
    more = f"And {total - len(lines):,} more. " if total > len(lines) else ""
    return [*blocks, context(more + USAGE)]


def which_project(projects: Sequence[Project], text: str, source: str) -> Json:
    """`source` is the message's `channel/ts`."""
    options = [option(project.name, project.key) for project in projects]
    choice = select("Choose a project", "value", options, projects[0].key if len(projects) == 1 else None)
    blocks = [quoted(fit(text, 600)), field("project", "Project", choice)]
    return modal("Remember this", blocks, form=ProjectAction.REMEMBER_FORM, submit="Remember", metadata=source)
