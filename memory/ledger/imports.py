"""The importers' SQL: whole batches in a few statements, and what an import must leave alone."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, bindparam, exists, func, select

from memory.ledger import entries, fixes, mentions, preferences, resolutions
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import aliases, corrections, promises, subjects, tickets, tombstones
from memory.ledger.schema import preferences as preference_rows
from memory.values import Customer, State, SubjectKind, SubjectState, Ticket
from memory.values.identifiers import id_key

AUTHOR = "import"
CONTACT_AUTHOR = "import:contact"
"""Made a customer who was known only as a ticket's sender. A later file of customers may take that record over."""

_CHUNK = 5000
_BEARER = subjects.alias()
_BEARERS = (
    select(aliases.c.value, subjects)
    .join(_BEARER, (_BEARER.c.key == aliases.c.subject_key) & (_BEARER.c.state == SubjectState.LIVE))
    .join(subjects, subjects.c.key == func.coalesce(_BEARER.c.account_key, _BEARER.c.key))
    .where(aliases.c.value.in_(bindparam("values")), subjects.c.state == SubjectState.LIVE)
)


@dataclass(frozen=True)
class Known:
    customer: Customer
    is_contact: bool


@dataclass(frozen=True)
class Imported:
    """A stored ticket, with a digest of each part as the last import gave it."""

    ticket: Ticket
    moved: bool
    parts: Mapping[str, str]


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values, default=str).encode(), digest_size=8).hexdigest()


async def bearers(tx: Transaction, values: Iterable[str], *, only_contacts: bool = False) -> dict[str, list[Known]]:
    """The live customers who bear each of these aliases, or have a contact who does."""
    found: dict[str, list[Known]] = defaultdict(list)
    wanted = sorted(set(values))
    chosen = _BEARERS.where(subjects.c.created_by == CONTACT_AUTHOR) if only_contacts else _BEARERS
    for start in range(0, len(wanted), _CHUNK):
        for row in await tx.rows(chosen, {"values": wanted[start : start + _CHUNK]}):
            found[row["value"]].append(Known(as_value(Customer, row), row["created_by"] == CONTACT_AUTHOR))
    return found


async def has_contacts(tx: Transaction) -> bool:
    return bool(await tx.value(select(exists().where(subjects.c.created_by == CONTACT_AUTHOR))))


async def has_erased(tx: Transaction) -> bool:
    return await tx.row(select(tombstones).limit(1)) is not None


async def with_tickets(tx: Transaction, keys: Collection[str]) -> list[str]:
    chosen = select(tickets.c.subject_key).distinct().where(tickets.c.subject_key.in_(keys))
    return await tx.column(chosen) if keys else []


async def merged_ids(tx: Transaction, keys: Collection[str]) -> dict[str, set[str]]:
    """For each of these customers who took in other records, the `id_key` of each of those."""
    found: dict[str, set[str]] = defaultdict(set)
    survivors = {key: key for key in keys}
    pending = list(keys)
    while pending:
        rows = await tx.rows(select(subjects).where(subjects.c.merged_into.in_(pending)))
        pending = [row["key"] for row in rows if row["key"] not in survivors]
        for row in rows:
            survivors[row["key"]] = survivors[row["merged_into"]]
            found[survivors[row["key"]]].add(id_key(row["account_id"]))
    return found


async def aliases_by_customer(tx: Transaction, keys: Collection[str]) -> dict[str, dict[str, bool]]:
    """Each customer's aliases, and whether each is an extra one."""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for row in await tx.rows(select(aliases).where(aliases.c.subject_key.in_(keys))) if keys else ():
        found[row["subject_key"]][row["value"]] = row["extra"]
    return found


async def save_customers(tx: Transaction, saved: Sequence[tuple[Customer, Mapping[str, bool]]]) -> None:
    """Add or replace customers whose fields are already clean, each with all of their aliases."""
    if not saved:
        return
    made = {"kind": SubjectKind.CUSTOMER, "state": SubjectState.LIVE, "created_by": AUTHOR, "created_at": now()}
    insert = tx.insert(subjects)
    changed = {name: insert.excluded[name] for name in [*vars(saved[0][0]), "created_by"] if name != "key"}
    await tx.run(
        insert.on_conflict_do_update(index_elements=["key"], set_=changed), [vars(one) | made for one, _ in saved]
    )
    await tx.run(aliases.delete().where(aliases.c.subject_key.in_([one.key for one, _ in saved])))
    await tx.run(
        aliases.insert(),
        [
            {"value": value, "subject_key": one.key, "extra": extra}
            for one, own in saved
            for value, extra in own.items()
        ],
    )


async def add_alias(tx: Transaction, key: str, value: str) -> None:
    await tx.run(tx.insert(aliases).values(value=value, subject_key=key, extra=True).on_conflict_do_nothing())


async def naming_someone(tx: Transaction, texts: Collection[str]) -> set[str]:
    """Those of these one-line texts that name a customer, found in one search."""
    joined = "\n.\n".join(texts)
    found = await mentions.find(tx, joined) if texts else []
    return {joined[joined.rfind("\n", 0, one.start) + 1 :].partition("\n")[0] for one in found}


async def set_preferences(
    tx: Transaction, wanted: Mapping[str, Sequence[str]], to_mask: Collection[str], *, dry_run: bool
) -> set[str]:
    """Make each customer's imported preferences these, and return whose changed. What a person edited stays."""
    origins = {f"{AUTHOR}:{key}:{digest(text)}": (key, text) for key, texts in wanted.items() for text in texts}
    rows = await tx.rows(select(preference_rows).where(preference_rows.c.subject_key.in_(wanted))) if wanted else ()
    own = {row["origin"]: row for row in rows if (row["origin"] or "").startswith(f"{AUTHOR}:{row['subject_key']}:")}
    gone = [row for origin, row in own.items() if origin not in origins and not row["edited"]]
    new = {origin: pair for origin, pair in origins.items() if origin not in own}
    if not dry_run:
        await tx.run(
            preference_rows.delete().where(preference_rows.c.id == bindparam("gone")), [{"gone": r["id"]} for r in gone]
        )
        plain = {
            text: {"text": clean(text), **asdict(preferences.style_of(text))} for text in {t for _, t in new.values()}
        }
        made = {"made_by": AUTHOR, "made_at": now()}
        await tx.run(
            tx.insert(preference_rows).on_conflict_do_nothing(),
            [
                {"id": key[:6] + new_id()[6:], "subject_key": key, "origin": origin, **plain[text], **made}
                for origin, (key, text) in new.items()
                if text not in to_mask
            ],
        )
        for origin, (key, text) in new.items():
            if text in to_mask:
                await preferences.add(tx, key, text, by=AUTHOR, origin=origin)
    return {row["subject_key"] for row in gone} | {key for key, _ in new.values()}


async def by_ref(tx: Transaction, ref: str) -> Imported | None:
    return next(iter(await _imported(tx, tickets.c.ref_key == id_key(ref))), None)


async def by_thread(tx: Transaction, channel: str, thread_ts: str) -> Imported | None:
    return next(iter(await _imported(tx, (tickets.c.channel == channel) & (tickets.c.thread_ts == thread_ts))), None)


async def parts_by_ref(tx: Transaction, refs: Iterable[str]) -> dict[str, Mapping[str, str]]:
    """The digests of those of these tickets whose customer is live, by `id_key` of the ref."""
    is_live = exists().where(subjects.c.key == tickets.c.subject_key, subjects.c.state == SubjectState.LIVE)
    found = await _imported(tx, tickets.c.ref_key.in_([id_key(ref) for ref in refs]) & is_live)
    return {id_key(one.ticket.ref): one.parts for one in found}


async def is_erased(tx: Transaction, ticket: Ticket) -> bool:
    state = await tx.value(select(subjects.c.state).where(subjects.c.key == ticket.subject_key))
    return state in (None, SubjectState.ERASED)


async def _imported(tx: Transaction, condition: ColumnElement[bool]) -> list[Imported]:
    rows = await tx.rows(select(tickets).where(condition))
    return [Imported(as_value(Ticket, row), row["moved"], json.loads(row["import_digest"] or "{}")) for row in rows]


async def note_parts(tx: Transaction, ticket: Ticket, parts: Mapping[str, str], *, moved: bool) -> None:
    """`moved` is restated because only a person's move should hold against a later file."""
    await tx.run(tickets.update().where(tickets.c.id == ticket.id).values(import_digest=json.dumps(parts), moved=moved))


async def ending_was_reviewed(tx: Transaction, ticket: Ticket) -> bool:
    """Whether a person has resolved the ticket, or corrected or retracted its problem, its ending or its fix."""
    standing = await resolutions.of_ticket(tx, ticket.id)
    if standing and standing.by != AUTHOR:
        return True
    for origin in ("problem", resolutions.ORIGIN):
        entry = await entries.by_origin(tx, ticket.id, origin)
        if entry and (entry.corrected or entry.state in (State.RETRACTED, State.ERASED)):
            return True
    fix = await fixes.get(tx, standing.fix_id if standing else None)
    if fix is None:
        return False
    corrected = exists().where(corrections.c.source_id == fix.id, corrections.c.undone_at.is_(None))
    return fix.state is State.RETRACTED or bool(await tx.value(select(corrected)))


async def drop_promise(tx: Transaction, origin: str) -> None:
    await tx.run(promises.delete().where(promises.c.origin == origin, ~promises.c.edited))
