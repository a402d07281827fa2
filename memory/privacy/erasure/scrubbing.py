"""Taking a customer out of the ledger: searched for without the write lock, changed in short turns, safe to repeat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select

from memory.ledger import Transaction, contacts, documents, jobs, now
from memory.ledger.pacing import Turns, batches
from memory.ledger.schema import aliases, subjects, tickets
from memory.privacy import companies
from memory.privacy.erasure import belongings, frozen, mentioned, playbook, receipt, tombstones
from memory.privacy.erasure.person import Person, aliases_of, contacts_of, load, records_of
from memory.privacy.erasure.receipt import Part
from memory.privacy.places import refresh_homes
from memory.privacy.scrubbing import lexicon
from memory.values import Customer, SubjectState, identifiers

MOST_ROUNDS = 4
_ROWS_A_TURN = 20


@dataclass(frozen=True)
class Preview:
    """What an erasure would do, as of now."""

    counts: dict[Part, int]
    doubtful: int


async def preview(tx: Transaction, key: str) -> Preview:
    person = await load(tx, key)
    places, doubtful = await mentioned.find(tx, person)
    counts = {
        Part.RECORDS: len(person.records) + len(person.contacts),
        **await belongings.count(tx, person, await belongings.loose_threads(tx, person)),
        Part.MENTIONS: sum(len(keys) for _, keys in places) + len(await mentioned.in_fields(tx, person)),
        Part.OTHERS_ANSWERS: len(await frozen.drew_on(tx, person)),
        Part.FIXES: len(await playbook.taught(tx, person)),
    }
    return Preview(counts, doubtful)


async def shut_out(tx: Transaction, key: str) -> int:
    """From this commit on nothing finds, recalls, imports or stores them. Returns how many records they had."""
    records = await records_of(tx, key)
    keys = {key, *(record.key for record in records)}
    people = await contacts_of(tx, records)
    everyone = keys | {one.key for one in people}
    await tx.run(subjects.update().where(subjects.c.key.in_(everyone)).values(state=SubjectState.ERASED))
    theirs = await aliases_of(tx, records, people)
    unique = [one for one in theirs if one.startswith(("id:", "mail:", "tel:", "domain:"))]
    if account_key := await tx.value(select(subjects.c.account_key).where(subjects.c.key == key)):
        # Their company may have learnt their address from a ticket.
        learnt = (aliases.c.subject_key == account_key) & aliases.c.extra
        await tx.run(aliases.delete().where(learnt, aliases.c.value.in_(unique)))
        unique.append(contacts.name_mark(account_key, records[0].name))
        unique += [tombstones.at_work(account_key, one) for one in theirs if one.startswith("part:")]
    names = [*(one for one in theirs if one.startswith("name:")), *([] if account_key else _single_names(records))]
    await tombstones.lay(tx, key, [*unique, *map(tombstones.of_name, names), *map(tombstones.of_record, everyone)])
    await belongings.lay_tombstones(tx, key, tickets.c.subject_key.in_(keys))
    for one in keys:
        await jobs.enqueue(tx, documents.SYNC, one)
    return len(records) + len(people)


def _single_names(records: Iterable[Customer]) -> Iterator[str]:
    """The aliases of the words that mean them alone, as "Logistics" doesn't mean Acme Logistics."""
    for record in records:
        words = identifiers.name_words(record.name)
        if len(words) == 1 or not companies.is_company(record.name, record.domain):
            yield from map(identifiers.part_alias, words)
        elif words and not (lexicon().is_word(words[0]) or lexicon().is_name(words[0])):
            yield identifiers.part_alias(words[0])


async def scrub(turns: Turns, key: str) -> bool:
    """Repeat until a whole search finds nothing; only then is the name dropped. False if new mentions kept coming."""
    for _ in range(MOST_ROUNDS):
        person, changed = await _claim_strays(turns, key)
        changed |= await _clear_others(turns, person)
        changed |= await _clear_own(turns, person)
        if changed:
            continue
        async with turns.write() as tx:
            await belongings.drop_the_rest(tx, person)
            await belongings.drop_identity(tx, person)
            await refresh_homes(tx)
            await receipt.note(tx, key, scrubbed_at=now())
        return True
    return False


async def _claim_strays(turns: Turns, key: str) -> tuple[Person, bool]:
    async with turns.read() as tx:
        person = await load(tx, key)
        threads = await belongings.loose_threads(tx, person)
        copies = await belongings.copies(tx, person, threads)
    if not (threads or copies):
        return person, False
    if copies:
        async with turns.write() as tx:
            await belongings.claim_copies(tx, person, copies)
    for some in batches(threads, _ROWS_A_TURN):
        async with turns.write() as tx:
            await belongings.claim_threads(tx, person, some)
    async with turns.read() as tx:
        return await load(tx, key), True


async def _clear_others(turns: Turns, person: Person) -> bool:
    """The playbook goes first, so that no answer written meanwhile can take their words from it."""
    async with turns.read() as tx:
        fix_ids = await playbook.taught(tx, person)
    for some in batches(fix_ids, _ROWS_A_TURN):
        await playbook.scrub_taught(turns, person, some)
        async with turns.write() as tx:
            await playbook.unlink(tx, person, some)
    async with turns.read() as tx:
        answer_ids = await frozen.drew_on(tx, person)
    for some in batches(answer_ids, _ROWS_A_TURN):
        async with turns.write() as tx:
            await frozen.take_out(tx, person, some)
    async with turns.read() as tx:
        places, doubtful = await mentioned.find(tx, person)
    for place, keys in places:
        for rows in batches(keys, _ROWS_A_TURN):
            async with turns.write() as tx:
                await mentioned.mask(tx, person, place, rows)
    async with turns.read() as tx:
        described = await mentioned.in_fields(tx, person)
    await turns.each(described, partial(mentioned.mask_fields, person))
    if person.aliases:
        async with turns.write() as tx:
            await receipt.note(tx, person.key, doubtful=doubtful)
    return bool(fix_ids or answer_ids or places or described)


async def _clear_own(turns: Turns, person: Person) -> bool:
    for some in batches(sorted(person.ticket_ids), _ROWS_A_TURN):
        async with turns.write() as tx:
            still = select(tickets.c.id).where(tickets.c.id.in_(some), tickets.c.subject_key.in_(person.keys))
            ticket_ids = await tx.column(still)
            await playbook.unlink(tx, person, await playbook.taught(tx, person))  # a Resolve that came meanwhile
            await playbook.unlink_attempts(tx, ticket_ids)
            await belongings.drop_tickets(tx, person, ticket_ids)
    async with turns.write() as tx:
        await belongings.drop_the_rest(tx, person)
    return bool(person.ticket_ids)
