"""Speed, as ratios to baselines that take turns with the bot on the same questions."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from itertools import cycle, repeat

from pydantic import SecretStr

from bot.desk import Desk
from bot.measure import invented
from bot.measure.evaluation import Progress
from bot.measure.scratch import scratch_desk, scratch_home
from bot.measure.speed_report import Speed
from bot.measure.timed_bot import TimedBot, timed_bot
from bot.settings import Settings
from bot.wiring import open_ledger
from bot.writer.prompts import DATA_TOKENS, reply_prompt, tokens, within_reach
from memory import backup
from memory.jobs.sync import catch_up
from memory.ledger import customers, documents
from memory.search.baseline import PlainBanks, plain_banks, plain_tickets
from memory.values import Answer
from seed.load import import_customers, import_tickets

FEW_CUSTOMERS = 15
_TICKETS_EACH = 3
_WARM_UP = 3


@dataclass(frozen=True)
class Load:
    """`cases` are problems with their fixes. The long history is measured against one a tenth as long."""

    cases: Sequence[tuple[str, str]]
    questions: Sequence[str]
    customers: int
    history: int


async def measure(settings: Settings, load: Load, progress: Progress) -> Speed:
    """Runs in scratch homes and without a model; the team's own data is untouched."""
    *askers, short, long, others = [row["customer_id"] for row in invented.customers(FEW_CUSTOMERS)]
    owners = [*askers * _TICKETS_EACH, *repeat(others, len(load.cases))]
    owned = list(zip(owners, load.cases, strict=False))
    for account_id, count in ((short, load.history // 10), (long, load.history)):
        owned += [(account_id, (problem, "")) for (problem, _), _ in zip(cycle(load.cases), range(count))]
    async with AsyncExitStack() as stack:
        few, many = (stack.enter_context(scratch_home(settings)) for _ in range(2))
        desk = await stack.enter_async_context(scratch_desk(few, lambda stage: progress(stage, 0, 0)))
        await import_customers(desk.ledger, invented.saved(few.home / "c.csv", invented.customers(FEW_CUSTOMERS)))
        file = invented.saved(few.home / "t.csv", invented.tickets(owned))
        await import_tickets(desk.ledger, file, progress=partial(progress, "Importing tickets"))
        keys = await _remember(desk, [*askers, short, long], progress)
        plain = await stack.enter_async_context(plain_banks(desk.banks.url, desk.banks.api_key))
        same = [desk.ledger.installation.playbook_key, *(keys[asker] for asker in askers)]
        await plain.fill(
            {key: await plain_tickets(desk.ledger, key) for key in same},
            partial(progress, "Filling the baseline's banks"),
        )
        async with open_ledger(many) as ledger:
            await backup.copy(desk.ledger, ledger)
        async with open_ledger(many) as ledger:
            file = invented.saved(many.home / "c.csv", invented.customers(load.customers))
            await import_customers(ledger, file, progress=partial(progress, "Importing customers"))
        server = {"hindsight_url": desk.banks.url, "hindsight_api_key": SecretStr(desk.banks.api_key or "")}
        small, large = [
            await stack.enter_async_context(timed_bot(one.model_copy(update=server))) for one in (few, many)
        ]

        race = _Race(desk, plain)
        asked = list(zip([*load.questions[:_WARM_UP], *load.questions], cycle(askers)))
        for done, (question, asker) in enumerate(asked):
            if done == len(asked) - len(load.questions):
                race.seconds.clear()
            await race.lap(
                question,
                keys[asker],
                reply=(small, asker),
                many_customers=(large, asker),
                short_history=(small, short),
                long_history=(small, long),
            )
            progress("Asking", done + 1, len(asked))
        sizes = {"tickets": len(load.cases), "customers": load.customers, "history": load.history}
        return Speed(sizes, race.seconds, race.prompts, max(small.most_bytes, large.most_bytes))


async def _remember(desk: Desk, account_ids: Sequence[str], progress: Progress) -> dict[str, str]:
    """Fill the playbook and these customers' banks. Returns their keys, by account ID."""
    async with desk.ledger.write() as tx:
        keys = {id_: found.key for id_ in account_ids if (found := await customers.by_account_id(tx, id_))}
        await documents.give_up_all_but(tx, {*keys.values(), desk.ledger.installation.playbook_key})
    await catch_up(desk.ledger, desk.banks, partial(progress, "Remembering"))
    return keys


class _Race:
    def __init__(self, desk: Desk, plain: PlainBanks) -> None:
        self._desk = desk
        self._plain = plain
        self._chance = random.Random(0)
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.prompts: dict[str, list[int]] = defaultdict(list)

    async def lap(self, question: str, customer_key: str, **bots: tuple[TimedBot, str]) -> None:
        """Put one question to each contestant, in a new order each time so that none always meets warm caches."""
        keys = customer_key, self._desk.ledger.installation.playbook_key
        plain = [partial(self._plain.recall, key, question) for key in keys]
        ours = [partial(self._plain.recall_from, self._desk.banks.bank_id(key), question) for key in keys]
        runs: dict[str, Callable[[], Awaitable[float]]] = {
            "together": partial(_timed, [plain]),
            "in_turn": partial(_timed, [plain[:1], plain[1:]]),
            "our_banks": partial(_timed, [ours]),
        }
        runs |= {name: partial(self._ask, name, bot, f"{asker}: {question}") for name, (bot, asker) in bots.items()}
        for name in self._chance.sample(list(runs), len(runs)):
            self.seconds[name].append(await runs[name]())

    async def _ask(self, name: str, bot: TimedBot, text: str) -> float:
        seconds, answer = await bot.ask(text)
        self.prompts[name].append(_prompt_tokens(answer))
        return seconds


async def _timed(rounds: Sequence[Sequence[Callable[[], Awaitable[object]]]]) -> float:
    started = time.perf_counter()
    for together in rounds:
        await asyncio.gather(*(call() for call in together))
    return time.perf_counter() - started


def _prompt_tokens(answer: Answer) -> int:
    """What a model would have been sent for this answer."""
    prompt = reply_prompt(within_reach(answer.briefing), DATA_TOKENS)
    return tokens(prompt.system) + tokens(prompt.user)
