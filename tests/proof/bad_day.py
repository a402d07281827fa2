"""A busy day on which everything goes wrong, and what it cost.

    python -m tests.proof.bad_day [--questions 1000] [--at-once 50] [--replicas 1]

Fifty agents' threads at a time over 20 channels, under Slack's rate limits; a fifth end in Resolve. Events come twice
and out of order, the model answers 429 to a third of its calls, Hindsight is down for a while, and the bot is killed
five times. Once more it stays away for longer than Slack retries, while people go on asking, editing and deleting.
More than one replica runs on PostgreSQL. Exits 1 if anything was late, lost, doubled or leaked.
"""

import argparse
import asyncio
import math
import random
import re
import sys
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import asyncpg
from sqlalchemy import select
from yarl import URL

from bot.cli.running import progress
from bot.manifest import read_manifest
from bot.measure import invented
from bot.sandbox import RefusedError, Sandbox
from bot.sandboxed import in_sandbox
from bot.settings import Settings
from bot.wiring import open_desk
from memory.embedded import ServerOptions, embedded_hindsight, processes
from memory.jobs.sync import catch_up
from memory.ledger import schema
from seed.load import import_customers, import_tickets
from tests.support.groq import GroqStandIn, Refusal
from tests.support.team import bot_process, idle
from tests.support.workspace import Workspace, eventually

CHANNELS, CUSTOMERS, KILLS = 20, 100, 5
OUTAGE_SECONDS, RETRY_SECONDS, ACK_SECONDS, PATIENCE = 20, 25, 3, 240
MARKER = re.compile(r"marker\d+x")
# Each has a marker in an old ticket and in a promise, which no one else's answer may show.
PEOPLE = [row | {"marker": f"marker{number}x"} for number, row in enumerate(invented.customers(CUSTOMERS))]


@dataclass
class Case:
    customer: dict
    problem: str
    fix: str
    thread: object = None
    seconds: float = math.inf
    resolved: bool = False

    @property
    def answers(self):
        return [reply for reply in self.thread.bot_replies if "Show memories" in reply.buttons]


@dataclass
class Day:
    slack: Workspace
    cases: list
    channels: list
    missed: list
    edits: list = field(default_factory=list)
    deletions: list = field(default_factory=list)
    kills: list = field(default_factory=list)
    outage: tuple = ()

    @property
    def answered(self):
        return sum(case.seconds < math.inf for case in self.cases)


async def prepare(desk, home):
    await import_customers(desk.ledger, invented.saved(home / "c.csv", invented.customers(CUSTOMERS)))
    old = [
        (one["customer_id"], (f"{problem} {one['marker']}", ""))
        for one, (problem, _) in zip(PEOPLE, invented.cases(CUSTOMERS), strict=True)
    ]
    rows = [
        row | {"promise": f"Refund {one['marker']}"} for row, one in zip(invented.tickets(old), PEOPLE, strict=True)
    ]
    await import_tickets(desk.ledger, invented.saved(home / "t.csv", rows))
    await catch_up(desk.ledger, desk.banks)


async def until(check):
    """Polls gently, since fifty of these share the machine with the bot."""
    deadline = time.monotonic() + PATIENCE
    while not (found := check()) and time.monotonic() < deadline:
        await asyncio.sleep(0.2)
    return found


async def ask(day, number, case):
    mention = f"{day.slack.mention} " if number % 2 else ""
    text = f"{mention}{case.customer['customer_id']}: {case.problem}"
    case.thread = await day.slack.say(text, channel=day.channels[number % CHANNELS])


async def work(day, waiting):
    for number, case in waiting:
        await ask(day, number, case)
        if await until(lambda case=case: case.answers):
            case.seconds = float(case.answers[0].ts) - float(case.thread.ts)
            if case.fix:
                await resolve(case)


async def resolve(case):
    """An agent clicks again if Slack says that the app didn't respond, and never after a click was taken."""
    await case.thread.say(f"{case.fix} for {case.customer['name']}, working now")
    offers = await until(lambda: [reply for reply in case.thread.bot_replies if "Sounds fixed" in reply.text])
    while offers and not case.resolved:
        try:
            await offers[0].click("Resolve")
        except RefusedError:
            await asyncio.sleep(1)
            case.resolved = "Resolve" not in offers[0].buttons
        else:
            case.resolved = True


async def stay_away(day, bots):
    """Only Slack's history tells of what happens here. The notes name a colleague, so the bot doesn't reply to them."""
    delivery = day.slack.sandbox.delivery
    threads = [case.thread for case in day.cases if case.seconds < math.inf and not case.fix][: len(day.missed)]
    notes = [[await one.say(f"@Imran Shaik see port {tag}{n}x") for tag in "ED"] for n, one in enumerate(threads)]
    await until(lambda: delivery.connected)
    await asyncio.sleep(2 * ACK_SECONDS)
    while bots:
        bots.pop().kill()
    day.kills.append(time.monotonic())
    await until(lambda: not delivery.connected)
    for number, case in enumerate(day.missed):
        await ask(day, number, case)
    for number, (edited, deleted) in enumerate(notes):
        await edited.edit(f"@Imran Shaik see port N{number}x")
        await deleted.delete()
        day.edits.append(f"port N{number}x")
        day.deletions += [f"port E{number}x", f"port D{number}x"]
    await asyncio.sleep(RETRY_SECONDS + 5)


async def break_things(day, stack, settings, replicas):
    bots = [await stack.enter_async_context(bot_process(settings)) for _ in range(replicas)]
    for step in range(1, KILLS + 3):
        await eventually(lambda step=step: day.answered >= step * len(day.cases) / (KILLS + 3), within=3600)
        await day.slack.connected(replicas, within=PATIENCE)
        if step == KILLS // 2 + 1:
            progress(f"{day.answered} answered; stopping Hindsight")
            started = time.time()
            processes.find(f"supportmind-hindsight:{settings.home.resolve() / 'hindsight'}").kill()
            await asyncio.sleep(OUTAGE_SECONDS)
            await stack.enter_async_context(embedded_hindsight(settings.home, ServerOptions()))
            day.outage = started, time.time()
        elif step == KILLS:
            progress(f"{day.answered} answered; the bot goes away")
            await stay_away(day, bots)
            bots += [await stack.enter_async_context(bot_process(settings)) for _ in range(replicas)]
        else:
            progress(f"{day.answered} answered; killing the bot")
            bots.pop(0).kill()
            day.kills.append(time.monotonic())
            bots.append(await stack.enter_async_context(bot_process(settings)))


async def live_through(questions, at_once, replicas, stack):
    home = Path(stack.enter_context(TemporaryDirectory(prefix="supportmind-proof-")))
    server = await stack.enter_async_context(embedded_hindsight(home, ServerOptions(), progress))
    sandbox = await stack.enter_async_context(Sandbox(manifest=read_manifest(), rate_limits=True))
    sandbox.delivery.duplicate_share, sandbox.delivery.jitter_seconds = 0.2, 0.5
    sandbox.delivery.gives_up_after = RETRY_SECONDS
    groq, chance = stack.enter_context(GroqStandIn()), random.Random(0)
    groq.always(lambda _: Refusal(429, "rate_limit_exceeded", retry_after=1) if chance.random() < 1 / 3 else None)
    channels = [sandbox.add_channel(f"support-{number}") for number in range(CHANNELS)]
    settings = Settings(
        _env_file=None,
        **in_sandbox(Settings(_env_file=None), sandbox).model_dump()
        | {"supportmind_home": home, "supportmind_channels": channels, "supportmind_learning": "off"}
        | {"hindsight_url": server.url, "hindsight_api_key": server.api_key}
        | {"groq_api_key": groq.api_key, "groq_base_url": groq.url}
        | {"database_url": await new_database(server) if replicas > 1 else ""},
    )
    desk = await stack.enter_async_context(open_desk(settings))
    await prepare(desk, home)
    cases = [
        Case(chance.choice(PEOPLE), problem, "" if number % 5 else f"Changed the line profile to P{number}Q")
        for number, (problem, _) in enumerate(invented.cases(questions, seed=1))
    ]
    missed = [Case(chance.choice(PEOPLE), problem, "") for problem, _ in invented.cases(questions // 20 + 2, seed=2)]
    day, waiting = Day(Workspace(sandbox), cases, channels, missed), iter(enumerate(cases))
    breaking = asyncio.create_task(break_things(day, stack, settings, replicas))
    await day.slack.connected(replicas, within=PATIENCE)
    started = time.monotonic()
    await asyncio.gather(*(work(day, waiting) for _ in range(at_once)))
    seconds = time.monotonic() - started
    await asyncio.wait_for(breaking, 2 * PATIENCE)
    await day.slack.connected(replicas, within=PATIENCE)
    await until(lambda: all(case.answers for case in missed))
    with suppress(AssertionError):  # what is still undone is counted below
        await idle(day.slack, desk.ledger, within=4 * PATIENCE)
    if "Traceback" in (log := (home / "bot.log").read_text()):
        progress(log)
    return day, desk, groq, seconds


async def new_database(server):
    connection = await asyncpg.connect(server.database_url)
    await connection.execute("CREATE DATABASE ledger")
    await connection.close()
    return str(URL(server.database_url).with_path("ledger"))


async def faults(day, desk, groq):
    async with desk.ledger.read() as tx:
        fixes = " ".join(await tx.column(select(schema.fixes.c.text)))
        sources = await tx.column(select(schema.fix_sources.c.id))
        said = " ".join(
            [text for table in (schema.messages, schema.entries) for text in await tx.column(select(table.c.text))]
        )
        unreachable = await tx.rows(select(schema.answers).where(schema.answers.c.memory == "unreachable"))
    playbook = desk.ledger.installation.playbook_key
    late = [one for one in day.slack.sandbox.delivery.envelopes if is_late(one, day.kills)]
    taught = Counter(re.findall(r"P\d+Q", fixes))
    fixed = [case for case in day.cases if case.fix]
    (began, ended), cases = day.outage, [*day.cases, *day.missed]
    return {
        "Events not acknowledged within 3 s while the bot was up": len(late),
        "Questions unanswered": sum(not case.answers for case in day.cases),
        "Questions answered twice": sum(len(case.answers) > 1 for case in cases),
        "Questions asked while the bot was away, unanswered": sum(not case.answers for case in day.missed),
        "Edits made meanwhile, lost": sum(words not in said for words in day.edits),
        "Words edited out or deleted meanwhile, kept": sum(words in said for words in day.deletions),
        "Fixes lost from the ledger": sum(not taught[case.fix.split()[-1]] for case in fixed),
        "Fixes lost from the playbook's bank": sum([not await desk.banks.remembers(playbook, id_) for id_ in sources]),
        "Fixes taught twice": max(len(sources) - len(fixed), 0),
        "Answers without their own customer's marker": sum(
            case.customer["marker"] not in answer.text for case in cases for answer in case.answers
        ),
        "Answers with another customer's marker or name": sum(map(leaks, cases)),
        "Prompts with two customers' markers": sum(len(set(MARKER.findall(one.text))) > 1 for one in groq.requests),
        '"Unreachable" for a recall made while Hindsight was up': sum(
            not began <= row["at"].timestamp() <= ended + Settings().supportmind_model_deadline for row in unreachable
        ),
    }, len(unreachable)


def is_late(envelope, kills):
    """One that was never acknowledged is excused only by a kill within its three seconds."""
    if envelope.ack_seconds is not None:
        return envelope.ack_seconds > ACK_SECONDS
    return not any(-0.5 < kill - envelope.sent_at < ACK_SECONDS for kill in kills)


def leaks(case):
    shown = " ".join(reply.text for reply in case.thread.bot_replies)
    return any(one["marker"] in shown or one["name"] in shown for one in PEOPLE if one != case.customer)


async def main(questions, at_once, replicas):
    async with AsyncExitStack() as stack:
        day, desk, groq, seconds = await live_through(questions, at_once, replicas, stack)
        counted, unreachable = await faults(day, desk, groq)
    sandbox = day.slack.sandbox
    acks = [one.ack_seconds for one in sandbox.delivery.envelopes if one.ack_seconds is not None]
    waits = [case.seconds for case in day.cases]
    facts = {
        "Questions, resolves": f"{questions:,}, {sum(case.resolved for case in day.cases)} in {seconds:.0f} s",
        "Deliveries; slowest acknowledgement": f"{len(acks):,}; {max(acks):.2f} s",
        "Wait for an answer: median, longest": f"{median(waits):.1f} s, {max(waits):.0f} s",
        "429s from Slack, from the model": f"{sum(call.error == 'ratelimited' for call in sandbox.calls)}, "
        f"{sum(call.status == 429 for call in groq.requests)}",
        "Hindsight down; answers that said so": f"{day.outage[1] - day.outage[0]:.0f} s; {unreachable}",
        "Kills": len(day.kills),
        "While away: questions, edits, deletions": f"{len(day.missed)}, {len(day.edits)}, {len(day.edits)}",
        "Deliveries that Slack gave up on": sandbox.delivery.given_up,
    }
    sys.stdout.writelines(f"| {name} | {value} |\n" for name, value in (facts | counted).items())
    return any(counted.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--at-once", type=int, default=50)
    parser.add_argument("--replicas", type=int, default=1)
    given = parser.parse_args()
    sys.exit(asyncio.run(main(given.questions, given.at_once, given.replicas)))
