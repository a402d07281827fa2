"""Projects in Slack: `/supportmind project`, "Remember this", an answer's memories and the bot's fixed replies."""

from collections.abc import Sequence
from datetime import tzinfo

from bot.desk import Refusal
from bot.features.projects import capture, decisions, directory, notices, review
from bot.features.projects.decisions import Question
from bot.features.projects.directory import Listed
from bot.features.projects.evidence import replaced_words
from bot.features.projects.notices import ProjectNotice
from handlers.slack.access import Role
from handlers.slack.blocks import (
    Rendered,
    actions,
    button,
    context,
    field,
    modal,
    note,
    option,
    quoted,
    section,
    select,
)
from handlers.slack.bot import Bot
from handlers.slack.incoming import message_of
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router, Work
from handlers.slack.text import Json, day, dotted, escape, fit, line
from memory.ledger.posts import Post
from memory.ledger.replacements import COMPARE, Verdict
from memory.ledger.rows import clean
from memory.values import Answer, Entry, Project
from memory.values.records import is_direct

DECIDE = "project.decide"
LINK = "project.link"
REMEMBER = "project.remember"
REMEMBER_FORM = "project.remember.form"

_PER_SECTION = 10
_MOST_SHOWN = 5
_USAGE = (
    "`/supportmind project new NAME` makes a project, `link NAME` gives it this channel, `unlink` takes that back, "
    "and `list` shows them all."
)
_NONE_YET = "There are no projects yet. `/supportmind project new NAME` makes one."
_TAKEN = "This thread is already about something else, and a thread has one subject. Ask that in a new thread."
_GREETING = (
    "I'm here. I keep this project's decisions and outcomes, and ask if one may replace another. Ask me what was "
    "decided, or begin with “remember that” to have anything else kept."
)


def register(router: Router) -> None:
    purpose = "makes, lists or links projects, whose decisions I keep"
    router.commands["project"] = Command(Route(run_command), "project new|list|link|unlink NAME", purpose)
    router.actions[DECIDE] = Route(decide)
    router.actions[LINK] = Route(link_by_button)
    router.actions[REMEMBER] = Route(remember)
    router.forms[REMEMBER_FORM] = Route(remember_in_chosen)
    router.jobs[capture.JUDGE] = Work(lambda bot, job: review.judge(bot.desk, job), live=1)
    router.jobs[COMPARE] = Work(lambda bot, job: decisions.run_job(bot.desk, job))
    router.posts[notices.LINKED] = render_linked
    router.posts[notices.UNLINKED] = render_unlinked
    router.posts[decisions.QUESTION] = render_question
    router.posts[notices.NOTICE] = render_notice
    router.posts[capture.KEPT] = render_kept


async def run_command(asked: Interaction) -> None:
    desk = asked.bot.desk
    verb, name = [*asked.value.split(maxsplit=1), "", ""][:2]
    match verb.casefold():
        case "" | "list":
            listed, total = await directory.listing(desk)
            if not listed:
                raise Refusal(_NONE_YET)
            await asked.tell("Projects", _list_blocks(listed, total))
        case "unlink":
            await directory.unlink(desk, asked.channel or "", by=asked.user)
        case "new" | "link" if not name:
            raise Refusal(f"Give the project's name: `/supportmind project {verb.casefold()} NAME`.")
        case "new":
            project, is_new = await directory.create(desk, name, by=asked.user)
            await asked.tell(f"Project {project.name}", _made_blocks(project, is_new=is_new))
        case "link":
            await _link(asked, await directory.by_name(desk, name))
        case _:
            raise Refusal(_USAGE)


async def link_by_button(asked: Interaction) -> None:
    project = await directory.get(asked.bot.desk, asked.value)
    if project is None:
        raise Refusal("That project no longer exists.")
    await _link(asked, project)


async def _link(asked: Interaction, project: Project) -> None:
    desk, channel = asked.bot.desk, asked.channel or ""
    await asked.bot.access.require_channel(channel)
    if await directory.serves_customers(desk, channel):
        try:
            await asked.bot.access.require(asked.user, Role.LEAD)
        except Refusal as refusal:
            raise Refusal(f"Linking this channel would stop my answers about customers in it. {refusal}") from None
    await directory.link(desk, channel, project, by=asked.user)


async def remember(asked: Interaction) -> None:
    bot = asked.bot
    if asked.message.get("bot_id") == bot.bot_id:
        raise Refusal("I keep what people say, not my own replies. Say it in your words, and I'll remember that.")
    message = message_of({**asked.message, "channel": asked.channel}, bot.user_id, bot.bot_id)
    if message is None or not any(map(str.isalnum, message.text)):
        raise Refusal("That message has no words to remember, and I can't open files.")
    if project := await capture.store_message(bot.desk, message):
        await capture.remember_message(bot.desk, project.key, message.channel, message.ts, by=asked.user)
        await asked.tell(f"Kept in project {project.name}.")
    elif every := await directory.every(bot.desk):
        await asked.show(_which_project(every, clean(message.text), capture.source_of(message)))
    else:
        raise Refusal(_NONE_YET)


async def remember_in_chosen(asked: Interaction) -> Json:
    channel, _, ts = asked.metadata.partition("/")
    if not is_direct(channel):
        await asked.bot.access.require_channel(channel)
    project = await capture.remember_message(asked.bot.desk, asked.form["project"], channel, ts, by=asked.user)
    return note("Remember this", f"Kept in project {project.name}.")


async def decide(asked: Interaction) -> None:
    verdict, earlier_id, later_id = [*asked.value.split("/"), "", ""][:3]
    if verdict not in set(Verdict):
        raise Refusal("That button no longer works.")
    await decisions.answer(asked.bot.desk, earlier_id, later_id, Verdict(verdict), by=asked.user)


async def render_question(bot: Bot, post: Post) -> Rendered | None:
    questions = await decisions.questions_about(bot.desk, post.ref)
    blocks = [block for one in questions[:_MOST_SHOWN] for block in _question_blocks(one, bot.desk.timezone)]
    return Rendered("Does this replace an earlier decision?", blocks) if blocks else None


async def render_unlinked(bot: Bot, post: Post) -> Rendered | None:
    project = await directory.get(bot.desk, post.ref)
    return _unlinked(project) if project else None


async def render_linked(bot: Bot, post: Post) -> Rendered | None:
    project = await directory.get(bot.desk, post.ref)
    return _linked(project) if project else None


async def render_kept(bot: Bot, post: Post) -> Rendered | None:
    kept = await capture.kept_of(bot.desk, post.ticket_id or "", post.ref)
    return _kept_message(*kept, bot.desk.timezone) if kept else None


async def render_notice(bot: Bot, post: Post) -> Rendered:
    notice, _, ts = post.ref.partition("/")
    if notice == ProjectNotice.UNKNOWN:
        return _notice(await directory.unknown_in(bot.desk, post.channel, ts))
    return _notice(_TAKEN if notice == ProjectNotice.TAKEN else _GREETING)


def _notice(text: str) -> Rendered:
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


def _kept_message(project: Project, replaced: Sequence[tuple[Entry, Entry]], zone: tzinfo) -> Rendered:
    blocks = [
        section(f"↳ _Replaces:_ {_dated(earlier, zone)}", _choice("Both stand", Verdict.BOTH_STAND, earlier, later))
        for earlier, later in replaced[:_MOST_SHOWN]
    ]
    return Rendered("Kept", [section(f"Kept in project *{line(project.name)}*."), *blocks])


def _question_blocks(question: Question, zone: tzinfo) -> list[Json]:
    earlier, later, link = question.earlier, question.later, question.link
    both = f"*Later:* {_dated(later, zone)}\n*Earlier:* {_dated(earlier, zone)}"
    if link.verdict is not Verdict.MAYBE:
        found = "the later replaces the earlier" if link.verdict is Verdict.REPLACED else "both stand"
        return [section(f"<@{link.by}> says that {found}.\n{both}", _choice("Undo", Verdict.MAYBE, earlier, later))]
    choices = (("It replaces it", Verdict.REPLACED), ("Both stand", Verdict.BOTH_STAND))
    return [
        section(f"Does this replace an earlier decision? Until I know, I show both.\n{both}"),
        actions(*(_choice(label, verdict, earlier, later) for label, verdict in choices)),
    ]


def _choice(label: str, verdict: Verdict, earlier: Entry, later: Entry) -> Json:
    return button(label, DECIDE, f"{verdict}/{earlier.id}/{later.id}")


def _dated(entry: Entry, zone: tzinfo) -> str:
    return f"{line(entry.bank_text, 200)} ({day(entry.at, zone)})"


def _made_blocks(project: Project, *, is_new: bool) -> list[Json]:
    name = line(project.name)
    return [
        section(
            f"Project *{name}* {'is ready' if is_new else 'already exists'}. "
            f"Mention me with `project {name}` to tie a thread to it, or give it this whole channel.",
            button("Link this channel", LINK, project.key),
        )
    ]


def _linked(project: Project) -> Rendered:
    return _notice(
        f"This channel now belongs to project {project.name}. I keep its decisions, settings and outcomes, and speak "
        "only when I'm mentioned, or to ask whether a decision replaces another. "
        "“Remember this”, in a message's menu, keeps anything else. "
        "`/supportmind project unlink` undoes this."
    )


def _unlinked(project: Project) -> Rendered:
    return _notice(
        f"This channel no longer belongs to project {project.name}, so I keep nothing for it from new threads here. "
        "The project keeps its memories, and the threads that were already its own."
    )


def _list_blocks(listed: Sequence[Listed], total: int) -> list[Json]:
    lines = [
        dotted(
            f"*{line(one.project.name)}*",
            f"{one.memories:,} {'memory' if one.memories == 1 else 'memories'}",
            " ".join(f"<#{channel}>" for channel in one.channels[:5]),
        )
        for one in listed
    ]
    blocks = [section("\n".join(lines[at : at + _PER_SECTION])) for at in range(0, len(lines), _PER_SECTION)]
    more = f"And {total - len(lines):,} more. " if total > len(lines) else ""
    return [*blocks, context(more + _USAGE)]


def _which_project(projects: Sequence[Project], text: str, source: str) -> Json:
    """`source` is the message's `channel/ts`."""
    options = [option(project.name, project.key) for project in projects]
    choice = select("Choose a project", "value", options, projects[0].key if len(projects) == 1 else None)
    blocks = [quoted(fit(text, 600)), field("project", "Project", choice)]
    return modal("Remember this", blocks, form=REMEMBER_FORM, submit="Remember", metadata=source)
