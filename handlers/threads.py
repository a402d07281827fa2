"""The jobs that follow a thread and answer in it."""

from bot.conversation import intake, replies, set_aside, threads
from bot.conversation.replies import TicketChanged
from handlers import history
from handlers.slack import progress, team
from handlers.slack.bot import Bot
from handlers.slack.router import Router, Work
from memory.jobs.failures import CrashError, JobError
from memory.ledger.answers import ANSWER, Request
from memory.ledger.jobs import Job
from memory.ledger.messages import THREAD


def register(router: Router) -> None:
    router.jobs[THREAD] = Work(follow, live=16, on_dead=give_up)
    router.jobs[set_aside.MESSAGE] = Work(lambda bot, job: set_aside.take_up(bot.desk, *job.ref.split("/")))
    router.jobs[ANSWER] = Work(answer, live=64, on_dead=lambda bot, job, _: replies.give_up(bot.desk, Request.of(job)))


async def follow(bot: Bot, job: Job) -> None:
    channel, _, thread_ts = job.ref.partition("/")
    agents, outsiders = await _authors(bot, channel, thread_ts)
    if await history.read_beginning(bot, channel, thread_ts, agents):
        agents, outsiders = await _authors(bot, channel, thread_ts)
    await threads.follow(bot.desk, channel, thread_ts, agents=agents, outsiders=outsiders, singly=job.failures > 0)


async def give_up(bot: Bot, job: Job, failure: JobError) -> None:
    channel, _, thread_ts = job.ref.partition("/")
    await set_aside.give_up(bot.desk, channel, thread_ts, str(failure) if isinstance(failure, CrashError) else None)


async def _authors(bot: Bot, channel: str, thread_ts: str) -> tuple[set[str], set[str]]:
    """The agents among them, and the rest."""
    authors = await intake.authors(bot.desk, channel, thread_ts)
    await team.meet(bot, authors)
    agents = {author for author in authors if await bot.access.role(author)}
    return agents, authors - agents


async def answer(bot: Bot, job: Job) -> float | None:
    asked = Request.of(job)
    try:
        if written := await progress.shown_during(bot, asked, replies.answer(bot.desk, asked)):
            bot.on_answer(written)
    except TicketChanged:
        return 0
    return None
