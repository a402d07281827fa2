"""Speed, as ratios to baselines that are measured in the same run."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import cycle, islice, repeat

from pydantic import SecretStr

from bot.desk import Desk
from bot.measure import bulk, chores, invented
from bot.measure.evaluation import Progress
from bot.measure.race import Contestant, Race, timed
from bot.measure.scratch import scratch_desk, scratch_home
from bot.measure.speed_report import Speed
from bot.measure.timed_bot import TimedBot, timed_bot
from bot.sandbox import AGENT, SUPPORT
from bot.settings import Settings
from bot.wiring import open_ledger
from memory import backup
from memory.jobs.sync import catch_up
from memory.ledger import articles, customers, documents
from memory.search import relevance
from memory.search.baseline import plain_banks, plain_tickets
from seed.demo import Company
from seed.load import import_customers, import_tickets, load_demo
from seed.sources.rows import Reading, TicketRows
from seed.values import Ticket

FEW_CUSTOMERS = 15
*_ASKERS, _SHORT, _LONG, _OTHERS = [row["customer_id"] for row in invented.customers(FEW_CUSTOMERS)]
_TICKETS_EACH = 3
_WARM_UP = 3
_HELP_RUNS = 10


class Part(StrEnum):
    REPLY = "reply"
    PLAIN = "plain"
    DIRECTORY = "directory"
    CHANNEL = "channel"
    HISTORY = "history"
    ACCOUNTS = "accounts"
    THREAD = "thread"
    IMPORT = "import"
    HELP = "help"


_BESIDE_A_REPLY = frozenset(Part) - {Part.ACCOUNTS, Part.IMPORT, Part.HELP}


@dataclass(frozen=True)
class Load:
    """`cases` are problems with their fixes. The long history is measured against one a tenth as long."""

    cases: Sequence[tuple[str, str]]
    questions: Sequence[str]
    customers: int
    history: int

    @property
    def sizes(self) -> dict[str, int]:
        return {
            "tickets": len(self.cases),
            "customers": self.customers,
            "messages": self.customers * 3 // 2,
            "accounts": self.customers // 10,
            "history": self.history,
            "thread": self.history // 2,
            "imported": self.history * 3 // 10,
        }


async def measure(settings: Settings, load: Load, parts: Collection[Part], progress: Progress) -> Speed:
    """Runs in scratch homes and without a model; the team's own data is untouched."""
    race, sizes = Race(), load.sizes
    if Part.HELP in parts:
        await race.run(chores.starting_up(), min(_HELP_RUNS, len(load.questions)), 1, partial(progress, "Starting up"))
    if set(parts) != {Part.HELP}:
        async with AsyncExitStack() as stack:
            home = stack.enter_context(scratch_home(settings))
            desk = await stack.enter_async_context(scratch_desk(home, lambda stage: progress(stage, 0, 0)))
            server = {"hindsight_url": desk.banks.url, "hindsight_api_key": SecretStr(desk.banks.api_key or "")}
            home = home.model_copy(update=server)
            if _BESIDE_A_REPLY.intersection(parts) or Part.ACCOUNTS in parts:
                async with AsyncExitStack() as bots:
                    await _Replies(bots, home, desk, load, race, progress).run(parts)
            if Part.THREAD in parts:
                progress("Catching up on a long thread, and moving it", 0, 0)
                race.seconds |= await chores.long_thread(home, sizes["thread"])
            if Part.IMPORT in parts:
                progress("Importing beside Hindsight alone", 0, 0)
                race.seconds |= await chores.ticket_import(home, list(islice(cycle(load.cases), sizes["imported"])))
    return Speed(sizes, race.seconds, race.prompts, max((bot.most_bytes for bot in race.bots), default=0))


@dataclass
class _Replies:
    """Bots on ledgers that differ in one thing each, and bare recalls. `desk` is the one on `home`."""

    stack: AsyncExitStack
    home: Settings
    desk: Desk
    load: Load
    race: Race
    progress: Progress

    async def run(self, parts: Collection[Part]) -> None:
        contestants = await self._usual(parts) if _BESIDE_A_REPLY.intersection(parts) else {}
        if Part.ACCOUNTS in parts:
            contestants |= await self._company("demo", 0) | await self._company("large", self.load.sizes["accounts"])
        laps, seconds = len(self.load.questions), self.race.seconds
        await self.race.run(contestants, laps, min(_WARM_UP, laps), partial(self.progress, "Asking"))
        for name in ("demo", "large") if Part.ACCOUNTS in parts else ():
            pairs = zip(seconds[name], seconds[f"{name}_recalls"], strict=True)
            seconds[f"our_part_{name}"] = [whole - recalls for whole, recalls in pairs]

    async def _usual(self, parts: Collection[Part]) -> dict[str, Contestant]:
        desk, race, questions = self.desk, self.race, self.load.questions
        keys = await self._fill(with_history=Part.HISTORY in parts)
        playbook = desk.ledger.installation.playbook_key
        plain = await self.stack.enter_async_context(plain_banks(desk.banks.url, desk.banks.api_key))

        def asker(lap: int) -> str:
            return _ASKERS[lap % len(_ASKERS)]

        def by_id(lap: int) -> str:
            return f"{asker(lap)}: {questions[lap]}"

        def banks(lap: int) -> tuple[str, str]:
            return keys[asker(lap)], playbook

        async def in_turn(lap: int) -> float:
            return sum([await timed(plain.recall(key, questions[lap])) for key in banks(lap)])

        found: dict[str, Contestant] = {}
        if Part.DIRECTORY in parts:
            bot = await self._on_a_copy(f"Adding {self.load.customers:,} customers", customers=self.load.customers)
            found |= race.asking("many_customers", bot, by_id)
            found |= race.asking(
                "bare_number", bot, lambda lap: f"account {by_id(lap).partition('-')[2]}", is_offered=True
            )
        if Part.CHANNEL in parts:
            bot = await self._on_a_copy("Adding messages", messages=self.load.sizes["messages"])
            found |= race.asking("many_messages", bot, by_id)
        if Part.PLAIN in parts:
            same = {key: await plain_tickets(desk.ledger, key) for key in (playbook, *map(keys.__getitem__, _ASKERS))}
            await plain.fill(same, partial(self.progress, "Filling the baseline's banks"))
            found["together"] = lambda lap: timed(*(plain.recall(key, questions[lap]) for key in banks(lap)))
            found["in_turn"] = in_turn
        if Part.REPLY in parts:
            found["our_banks"] = lambda lap: timed(
                *(plain.recall_from(desk.banks.bank_id(key), questions[lap]) for key in banks(lap))
            )
            found["own_recalls"] = lambda lap: _recalls(desk, questions[lap], *banks(lap))
        bot = await self._start(self.home)
        if Part.HISTORY in parts:
            found |= race.asking("short_history", bot, lambda lap: f"{_SHORT}: {questions[lap]}")
            found |= race.asking("long_history", bot, lambda lap: f"{_LONG}: {questions[lap]}")
        return found | race.asking("reply", bot, by_id)

    async def _fill(self, *, with_history: bool) -> dict[str, str]:
        """Fill the playbook and the banks that will be asked. Returns their customers' keys, by account ID."""
        ledger, load, folder = self.desk.ledger, self.load, self.home.home
        owners = [*_ASKERS * _TICKETS_EACH, *repeat(_OTHERS, len(load.cases))]
        owned = list(zip(owners, load.cases, strict=False))
        for account_id, count in ((_SHORT, load.history // 10), (_LONG, load.history)) if with_history else ():
            owned += [(account_id, (problem, "")) for problem, _ in islice(cycle(load.cases), count)]
        await import_customers(ledger, invented.saved(folder / "c.csv", invented.customers(FEW_CUSTOMERS)))
        file = invented.saved(folder / "t.csv", invented.tickets(owned))
        await import_tickets(ledger, file, progress=partial(self.progress, "Importing tickets"))
        return await self._remember(self.desk, [*_ASKERS, _SHORT, _LONG])

    async def _remember(self, desk: Desk, account_ids: Iterable[str]) -> dict[str, str]:
        async with desk.ledger.write() as tx:
            keys = {id_: found.key for id_ in account_ids if (found := await customers.by_account_id(tx, id_))}
            shared = desk.ledger.installation.playbook_key, documents.REPORTS, await articles.subject_key(tx) or ""
            await documents.give_up_all_but(tx, {*keys.values(), *shared})
        await catch_up(desk.ledger, desk.banks, partial(self.progress, "Remembering"))
        return keys

    async def _on_a_copy(self, stage: str, *, customers: int = 0, messages: int = 0) -> TimedBot:
        """A bot on the same banks, whose ledger has this much more."""
        self.progress(stage, 0, 0)
        home = self.stack.enter_context(scratch_home(self.home))
        async with open_ledger(home) as ledger:
            await backup.copy(self.desk.ledger, ledger)
            await bulk.add_customers(ledger, islice(invented.customers(customers), FEW_CUSTOMERS, None))
            await bulk.add_messages(ledger, SUPPORT, AGENT, messages)
        return await self._start(home)

    async def _company(self, name: str, accounts: int) -> dict[str, Contestant]:
        """The software demo with this many more accounts, asked its own tickets' problems by the account's name."""
        self.progress(f"Loading the demo company, with {accounts:,} more accounts", 0, 0)
        home = self.stack.enter_context(scratch_home(self.home))
        desk = await self.stack.enter_async_context(scratch_desk(home, lambda _: None))
        await load_demo(desk.ledger, Company.SOFTWARE)
        await bulk.add_accounts(desk.ledger, accounts)
        with closing(TicketRows(Company.SOFTWARE.folder / "tickets.csv", Reading())) as rows:
            tickets = (row for row in rows if isinstance(row, Ticket) and row.account_id and row.resolution)
            asked = list(islice(cycle(tickets), len(self.load.questions)))
        keys = await self._remember(desk, {one.account_id for one in asked})
        async with desk.ledger.read() as tx:
            names = {one.account_id: one.name for one in await customers.many(tx, list(keys.values()))}
            shared = desk.ledger.installation.playbook_key, await articles.subject_key(tx) or ""

        def text(lap: int) -> str:
            return f"{names[asked[lap].account_id]} ({asked[lap].account_id}): {asked[lap].problem}"

        return self.race.asking(name, await self._start(home), text) | {
            f"{name}_recalls": lambda lap: _recalls(desk, asked[lap].problem, keys[asked[lap].account_id], *shared)
        }

    async def _start(self, home: Settings) -> TimedBot:
        return await self.stack.enter_async_context(timed_bot(home))


async def _recalls(desk: Desk, question: str, customer_key: str, *shared_keys: str) -> float:
    """The first recalls that a reply makes, with the very same options."""
    recall = partial(desk.banks.recall, query=relevance.search_text(question))
    return await timed(recall(customer_key, learns=True), *(recall(key, learns=False) for key in shared_keys))
