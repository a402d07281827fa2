"""Large ledgers for the benchmark, written in bulk. The rows are those that an import or the bot would have stored."""

from collections.abc import Iterable, Mapping

from bot.measure import invented
from memory.ledger import Ledger, articles, contacts, imports, now, schema
from memory.ledger.articles import Section
from memory.ledger.pacing import batches
from memory.values import Customer, identifiers
from memory.values.people import Contact

CONTACTS_EACH = 5
_BATCH = 5_000
_THREAD_LENGTH = 5
_LONG_AGO = 1_700_000_000


async def add_customers(ledger: Ledger, rows: Iterable[Mapping[str, str]]) -> None:
    for batch in batches(rows, _BATCH):
        details = [{name: row[name] for name in row.keys() - {"customer_id", "preferences"}} for row in batch]
        made = [Customer(_key(row), row["customer_id"], **its) for row, its in zip(batch, details, strict=True)]  # type: ignore[arg-type]
        saved = [(one, dict.fromkeys(identifiers.aliases_of(one, ledger.region), False)) for one in made]
        async with ledger.write() as tx:
            await imports.save_customers(tx, saved)


async def add_accounts(ledger: Ledger, count: int) -> None:
    """Companies with their contacts, and an article of one section for every ten of them."""
    await add_customers(ledger, invented.accounts(count))
    for batch in batches(enumerate(invented.contacts(invented.accounts(count), CONTACTS_EACH)), _BATCH):
        made = [Contact(f"contact-{at}", _key(row), row["name"], row["email"]) for at, row in batch]
        saved = [(one, identifiers.contact_aliases(one, ledger.region)) for one in made]
        async with ledger.write() as tx:
            await contacts.save(tx, saved, by=imports.AUTHOR)
    for cases in batches(enumerate(invented.cases(count // 10, seed=3)), 100):
        async with ledger.write() as tx:
            for at, (problem, fix) in cases:
                await articles.save(tx, f"bulk-{at}", problem, "", [Section("", fix)], at=now(), by=imports.AUTHOR)


async def add_messages(ledger: Ledger, channel: str, author: str, count: int) -> None:
    """Short threads that were dealt with long ago."""
    texts, same = invented.remarks(100), {"channel": channel, "author": author, "stored_at": now()}
    for numbers in batches(range(count), _BATCH):
        rows = [
            same
            | dict.fromkeys(("ts", "version", "handled"), _ts(number))
            | {"thread_ts": _ts(number - number % _THREAD_LENGTH), "text": texts[number % len(texts)]}
            for number in numbers
        ]
        async with ledger.write() as tx:
            await tx.run(schema.messages.insert(), rows)


def _key(row: Mapping[str, str]) -> str:
    return f"bulk-{row['customer_id'].lower()}"


def _ts(number: int) -> str:
    return f"{_LONG_AGO + number}.000000"
