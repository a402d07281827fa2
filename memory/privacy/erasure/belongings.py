"""The rows that are the customer's own, which go whole."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Table, and_, false, func, or_, select

from memory.ledger import Transaction, answers, incidents, jobs, new_id, now, posts, replacements, reports, schema
from memory.ledger.documents import DocumentKind, touch
from memory.ledger.jobs import Priority
from memory.ledger.posts import POST
from memory.ledger.schema import documents, entries, messages, preferences, promises, subjects, tickets
from memory.privacy import names as naming
from memory.privacy.erasure import receipt, tombstones
from memory.privacy.erasure.person import Person
from memory.privacy.erasure.receipt import Part
from memory.values import SubjectKind
from memory.values.identifiers import id_key
from memory.values.records import is_direct

Thread = tuple[str, str]

_IN_THREAD = (tickets.c.channel == messages.c.channel) & (tickets.c.thread_ts == messages.c.thread_ts)
_DETAILS = ("account_id", "name", "phone", "email", "city", "area", "plan", "router", "status", "domain", "role")


async def loose_threads(tx: Transaction, person: Person) -> list[Thread]:
    """Threads that were never linked to anyone, and open with them or had them as the only candidate."""
    unlinked = ~select(tickets.c.id).where(_IN_THREAD, tickets.c.subject_key.is_not(None)).exists()
    openers = select(*messages.c["channel", "thread_ts", "text"]).where(messages.c.ts == messages.c.thread_ts, unlinked)
    found = set()
    async with tx.connection.stream(openers) as rows:
        async for channel, thread_ts, text in rows:
            if person.may_be_in(text) and _opens_with(person, text):
                found.add((channel, thread_ts))
    offered = or_(*(schema.answers.c.body.contains(key) for key in person.keys))
    pickers = (
        select(schema.answers.c.id, tickets.c.channel, tickets.c.thread_ts)
        .join(tickets, tickets.c.id == schema.answers.c.ticket_id)
        .where(schema.answers.c.subject_key.is_(None), tickets.c.subject_key.is_(None), offered)
    )
    for row in await tx.rows(pickers):
        answer = await answers.get(tx, row["id"])
        if answer and row["channel"] and {one.key for one in answer.candidates} <= person.keys:
            found.add((row["channel"], row["thread_ts"]))
    return sorted(found)


def _opens_with(person: Person, text: str) -> bool:
    """A message that starts "A Stranger: same as Asha's" is about the stranger."""
    first = next((span for span in person.spans(text) if span.alone), None)
    label = naming.label(text)
    if first is None or not label.istitle():
        return first is not None
    return bool(person.spans(label))


async def claim_threads(tx: Transaction, person: Person, threads: Collection[Thread]) -> None:
    """Their tickets become the person's, to go with the rest; what was said there goes now."""
    unlinked = tickets.update().where(in_threads(tickets, threads), tickets.c.subject_key.is_(None))
    await tx.run(unlinked.values(subject_key=person.key))
    linked = select(*tickets.c["channel", "thread_ts"]).where(
        in_threads(tickets, threads), tickets.c.subject_key != person.key
    )
    meanwhile = {(row["channel"], row["thread_ts"]) for row in await tx.rows(linked)}
    await _drop_threads(tx, person, set(threads) - meanwhile)


async def copies(tx: Transaction, person: Person, loose: Collection[Thread]) -> list[str]:
    """The entries that projects made of messages in their threads, when someone asked for one to be remembered."""
    notebooks = select(subjects.c.key).where(subjects.c.kind == SubjectKind.PROJECT)
    kept = await tx.rows(select(*entries.c["id", "origin"]).where(entries.c.ticket_id.in_(notebooks)))
    if not kept:
        return []
    place = select(messages.c.channel + "/" + messages.c.ts)
    said = set(await tx.column(place.join(tickets, _IN_THREAD).where(tickets.c.subject_key.in_(person.keys))))
    said.update(await tx.column(place.where(in_threads(messages, loose))))
    return [row["id"] for row in kept if row["origin"].partition("#")[0] in said]


async def claim_copies(tx: Transaction, person: Person, entry_ids: Collection[str]) -> None:
    """Put them on a ticket of the person's, so that they and the evidence made of them go as their own entries do."""
    chosen, holder = entries.c.id.in_(entry_ids), new_id()
    for row in await tx.rows(select(*entries.c["id", "ticket_id"]).where(chosen)):
        await touch(tx, row["ticket_id"], DocumentKind.ENTRY, [row["id"]])  # A notebook has its project's key.
    await tx.run(
        tickets.insert().values(id=holder, ref=holder, ref_key=holder, subject_key=person.key, opened_at=now())
    )
    await tx.run(entries.update().where(chosen).values(ticket_id=holder, origin=entries.c.id))
    await receipt.note(tx, person.key, {Part.TICKETS: -1})  # which is no ticket of theirs


async def lay_tombstones(tx: Transaction, key: str, chosen: ColumnElement[bool]) -> list[Thread]:
    """For these tickets. Returns their threads."""
    rows = await tx.rows(select(*tickets.c["id", "ref", "channel", "thread_ts"]).where(chosen))
    threads = [(row["channel"], row["thread_ts"]) for row in rows if row["channel"]]
    names = [name for row in rows for name in (f"ticket:{id_key(row['ref'])}", tombstones.of_record(row["id"]))]
    await tombstones.lay(tx, key, [*names, *(tombstones.of_thread(*thread) for thread in threads)])
    return threads


async def drop_tickets(tx: Transaction, person: Person, ticket_ids: Collection[str]) -> None:
    """With all that hangs on them. The playbook must have been unlinked from them first."""
    await _drop_threads(tx, person, await lay_tombstones(tx, person.key, tickets.c.id.in_(ticket_ids)))
    await withdraw(tx, person, schema.posts.c.ticket_id.in_(ticket_ids))
    await drop_answers(tx, person, schema.answers.c.ticket_id.in_(ticket_ids))
    said = select(entries.c.id).where(entries.c.ticket_id.in_(ticket_ids))
    earlier_banks = await tx.column(select(documents.c.subject_key).distinct().where(documents.c.id.in_(said)))
    await reports.follow(tx, ticket_ids)
    await refresh(tx, person, incidents.showing(ticket_ids))
    corrections = schema.corrections
    batches = select(corrections.c.batch).where(corrections.c.source_id.in_(said))
    await refresh(tx, person, schema.posts.c.ref.in_(batches))
    await refresh(tx, person, schema.posts.c.ref.in_(said) | schema.posts.c.ref.in_(replacements.later_than(said)))
    await tx.run(corrections.delete().where(corrections.c.source_id.in_(said)))
    counts = {
        Part.ENTRIES: await tx.run(entries.delete().where(entries.c.ticket_id.in_(ticket_ids))),
        Part.TICKETS: await tx.run(tickets.delete().where(tickets.c.id.in_(ticket_ids))),
    }
    await receipt.note(tx, person.key, counts, banks=set(earlier_banks) - person.keys)


async def drop_answers(tx: Transaction, person: Person, chosen: ColumnElement[bool]) -> None:
    ids = select(schema.answers.c.id).where(chosen)
    await withdraw(tx, person, schema.posts.c.ref.in_(ids))
    await receipt.note(tx, person.key, {Part.ANSWERS: await tx.run(schema.answers.delete().where(chosen))})


async def drop_the_rest(tx: Transaction, person: Person) -> None:
    """What hangs on the customer and on no ticket of theirs, such as the answers in a thread that was moved away."""
    keys, post = person.keys, schema.posts.c
    await drop_answers(tx, person, schema.answers.c.subject_key.in_(keys))
    await withdraw(tx, person, post.ref.in_(select(promises.c.id).where(promises.c.subject_key.in_(keys))))
    await withdraw(tx, person, post.subject_key.in_(keys) & post.ticket_id.is_(None))
    in_others_threads = post.subject_key.in_(keys) & ~post.withdrawn
    await refresh(tx, person, in_others_threads | post.ticket_id.in_(person.moved_away))
    await tx.run(schema.posts.update().where(in_others_threads).values(subject_key=None))
    await tx.run(schema.mentions.delete().where(schema.mentions.c.subject_key.in_(keys)))
    counts = {
        part: await tx.run(table.delete().where(table.c.subject_key.in_(keys)))
        for part, table in ((Part.PROMISES, promises), (Part.PREFERENCES, preferences))
    }
    await receipt.note(tx, person.key, counts)


async def drop_identity(tx: Transaction, person: Person) -> None:
    """Last of all, since nothing can be searched for afterwards."""
    await tx.run(schema.aliases.delete().where(schema.aliases.c.subject_key.in_(person.keys)))
    blank = dict.fromkeys(_DETAILS, "")
    await tx.run(
        subjects.update()
        .where(subjects.c.key.in_(person.keys))
        .values(**blank, status_on=None, fields=(), account_key=None)
    )


async def count(tx: Transaction, person: Person, loose: Collection[Thread] = ()) -> dict[Part, int]:
    """How many rows are theirs, with those of their `loose` threads."""

    async def rows(table: Table, condition: ColumnElement[bool]) -> int:
        return int(await tx.value(select(func.count()).select_from(table).where(condition)))

    keys, post = person.keys, schema.posts.c
    theirs = tickets.c.subject_key.in_(keys) | in_threads(tickets, loose)
    ids = select(tickets.c.id).where(theirs)
    answered = schema.answers.c.subject_key.in_(keys) | schema.answers.c.ticket_id.in_(ids)
    posted = or_(
        post.ticket_id.in_(ids),
        post.ref.in_(select(schema.answers.c.id).where(answered)),
        post.subject_key.in_(keys) & post.ticket_id.is_(None),
        ids.where(tickets.c.channel == post.channel, tickets.c.thread_ts == post.thread_ts).exists(),
        in_threads(schema.posts, loose),
    )
    stored = select(tickets.c.id).where(_IN_THREAD, theirs).exists() | in_threads(messages, loose)
    return {
        Part.TICKETS: await rows(tickets, theirs),
        Part.ENTRIES: await rows(entries, entries.c.ticket_id.in_(ids)) + len(await copies(tx, person, loose)),
        Part.MESSAGES: await rows(messages, stored),
        Part.ANSWERS: await rows(schema.answers, answered),
        Part.PROMISES: await rows(promises, promises.c.subject_key.in_(keys)),
        Part.PREFERENCES: await rows(preferences, preferences.c.subject_key.in_(keys)),
        Part.POSTS: await rows(schema.posts, posted & ~post.withdrawn & post.ts.is_not(None)),
    }


async def withdraw(tx: Transaction, person: Person, chosen: ColumnElement[bool]) -> None:
    """Have these posts deleted from Slack. Until the erasure is finished, their rows bear the person's key."""
    found = await posts.where(tx, chosen)
    await tx.run(schema.posts.update().where(chosen).values(withdrawn=True, subject_key=person.key))
    for post in found:
        if not post.withdrawn:
            await jobs.enqueue(tx, POST, post.id, priority=Priority.BACKGROUND)
    if shown := sum(bool(post.ts) and not post.withdrawn for post in found):
        await receipt.note(tx, person.key, {Part.POSTS: shown})


async def refresh(tx: Transaction, person: Person, chosen: ColumnElement[bool]) -> None:
    """Have other people's posts rendered again: those that Slack has, or that are on their way there."""
    post = schema.posts.c
    on_its_way = select(schema.jobs.c.key).where(schema.jobs.c.key == f"{POST}:" + post.id).exists()
    ids = await tx.column(select(post.id).where(chosen, ~post.withdrawn, post.ts.is_not(None) | on_its_way))
    for post_id in ids:
        await jobs.enqueue(tx, POST, post_id, priority=Priority.BACKGROUND)
    if ids:
        await receipt.note(tx, person.key, posts=ids)


def in_threads(table: Table, threads: Collection[Thread]) -> ColumnElement[bool]:
    return or_(
        false(),
        *(
            and_(table.c.channel == channel, table.c.thread_ts.in_([ts for where, ts in threads if where == channel]))
            for channel in {channel for channel, _ in threads}
        ),
    )


async def _drop_threads(tx: Transaction, person: Person, threads: Collection[Thread]) -> None:
    if not threads:
        return
    # In a direct message, what is one thread here may be several in Slack.
    direct = in_threads(messages, [thread for thread in threads if is_direct(thread[0])])
    joined = [(row["channel"], row["ts"]) for row in await tx.rows(select(*messages.c["channel", "ts"]).where(direct))]
    await tombstones.lay(tx, person.key, [tombstones.of_thread(*thread) for thread in (*threads, *joined)])
    await withdraw(tx, person, in_threads(schema.posts, threads))
    dropped = await tx.run(messages.delete().where(in_threads(messages, threads)))
    await receipt.note(tx, person.key, {Part.MESSAGES: dropped})
