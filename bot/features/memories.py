"""Searching what is remembered, and asking Hindsight to reflect on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.desk import Desk, Refusal
from bot.features import cautions
from bot.features.lists import Labels, labels_for
from bot.features.projects import directory
from bot.understand.identity import identify, one_customer, without_name
from memory.ledger import (
    Transaction,
    articles,
    audit,
    customers,
    entries,
    fixes,
    mentions,
    projects,
    recallable,
    replacements,
    worklists,
)
from memory.ledger.rows import clean
from memory.ledger.scrubbing import scrub
from memory.privacy.scrubbing import Keep
from memory.search import reflection, sections
from memory.search.banks import MemoryUnreachable
from memory.search.recall import recall_subject
from memory.search.reflection import CannotReflect, Reflection
from memory.values import Customer, EntryKind, Evidence, EvidenceKind, MemoryState, SubjectKind
from memory.values.identifiers import MAX_NAME_WORDS

PAGE = 8
PLAYBOOK = "the playbook"


@dataclass(frozen=True)
class Found:
    """One page of a search in the bank that `label` names."""

    label: str
    items: tuple[Evidence, ...]
    has_more: bool
    state: MemoryState
    unreadable: bool
    labels: Labels


async def subject_and_words(desk: Desk, channel_id: str | None, text: str) -> tuple[str, str]:
    """The key of the project or customer whose memories are asked for, and the words to search for."""
    async with desk.ledger.read() as tx:
        project, words = await directory.meant(tx, channel_id, text)
        if project:
            return project.key, words
        customer, words = await _customer_and_words(tx, text)
    return customer.key, words


async def runbooks_key(desk: Desk) -> str:
    async with desk.ledger.read() as tx:
        if key := await articles.subject_key(tx):
            return key
    raise Refusal("There are no runbooks yet. An admin brings them in with `supportmind import articles PATH`.")


async def _customer_and_words(tx: Transaction, text: str) -> tuple[Customer, str]:
    """Splits "Asha Nair slow speed" at the end of the longest opening that names somebody."""
    words = text.split()
    for count in range(min(len(words), MAX_NAME_WORDS), 0, -1):
        opening = " ".join(words[:count]).rstrip(":,")
        # A phone number is read from its digits alone, and would swallow the words after it.
        runs_on = count > 1 and words[count - 1].isalpha() and any(map(str.isdigit, opening))
        if not runs_on and await customers.named(tx, opening):
            return await one_customer(tx, opening), " ".join(words[count:])
    return await one_customer(tx, text), ""


async def search(desk: Desk, subject_key: str, words: str, page: int, *, by: str) -> Found:
    """Without words, the newest first."""
    is_playbook = subject_key == desk.ledger.installation.playbook_key
    async with desk.ledger.write() as tx:
        label = PLAYBOOK if is_playbook else (await worklists.labels(tx, [subject_key])).get(subject_key, "")
        action = "playbook.browsed" if is_playbook else "memories.browsed"
        await audit.record(tx, by, action, subject_key=None if is_playbook else subject_key)
    end = (page + 1) * PAGE
    found = await recall_subject(desk.ledger, desk.banks, subject_key, clean(words), limit=end + 1)
    items = found.history + found.playbook
    async with desk.ledger.read() as tx:
        shown = await _with_endings_marked(tx, items[end - PAGE : end])
        shown = await _with_replaced_marked(tx, subject_key, await _as_edited(tx, shown) if is_playbook else shown)
        shown = await cautions.marked(tx, shown)
        if any(item.bank is SubjectKind.ARTICLES for item in shown):
            shown = await sections.as_sections(tx, shown)
        labels = await labels_for(tx, [item.ticket_id for item in shown])
    return Found(label, shown, len(items) > end, found.state, found.unreadable, labels)


async def _as_edited(tx: Transaction, items: Sequence[Evidence]) -> list[Evidence]:
    """A fix is found by any problem that it solved, and listed in the words that its Edit form has."""
    known = await fixes.many(tx, [item.fix_id for item in items if item.fix_id])
    return [
        replace(item, text=f"{fix.problem}\nFix: {fix.text}".strip(), problem=fix.problem, router=fix.router)
        for item in items
        if (fix := known.get(item.fix_id or ""))
    ]


async def _with_endings_marked(tx: Transaction, items: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """A ticket's ending leads to the playbook fix that it taught, since a lead may mean either."""
    said = await entries.many(tx, [source.id for item in items for source in item.sources])
    endings = {entry.id: entry.ticket_id for entry in said if entry.kind is EntryKind.RESOLUTION}
    solved = await recallable.solved_by(tx, list(endings.values()))
    return tuple(
        replace(item, text=f"Resolution: {item.text}", fix=item.text, fix_id=solved.get(ticket_id))
        if item.kind is EvidenceKind.FACT and (ticket_id := endings.get(item.sources[0].id))
        else item
        for item in items
    )


async def _with_replaced_marked(tx: Transaction, key: str | None, items: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """A project's old decision is still a memory, and must not read as the one that holds."""
    project = await projects.get(tx, key)
    replaced = (await replacements.standing(tx, project.key)).replaced_by if project else {}
    return tuple(
        replace(item, text=f"Replaced since: {item.text}")
        if item.kind is EvidenceKind.FACT and item.sources[0].id in replaced
        else item
        for item in items
    )


async def reflect(desk: Desk, channel_id: str | None, question: str, *, by: str) -> tuple[str, Reflection, Labels]:
    """On the project that is meant, the one customer who is named for certain, or else the playbook. Says which."""
    async with desk.ledger.read() as tx:
        key, label, question = await _subject_and_question(tx, channel_id, clean(question))
    try:
        reflected = await reflection.reflect(
            desk.ledger, desk.banks, key or desk.ledger.installation.playbook_key, question
        )
    except CannotReflect as error:
        raise Refusal(str(error)) from None
    except MemoryUnreachable:
        raise Refusal("Memory is unreachable. Try again in a minute.") from None
    async with desk.ledger.write() as tx:
        await audit.record(tx, by, "memory.reflected", subject_key=key)
        sources = await _with_replaced_marked(tx, key, await cautions.marked(tx, reflected.sources))
        labels = await labels_for(tx, [item.ticket_id for item in sources])
    return label, replace(reflected, sources=sources), labels


async def _subject_and_question(tx: Transaction, channel_id: str | None, question: str) -> tuple[str | None, str, str]:
    """The subject's key and label, and the question without anyone whom that bank may not hear of."""
    project, question = await directory.meant(tx, channel_id, question)
    if project:
        return project.key, f"project {project.name}", (await mentions.mask_others(tx, question, project.key))[0]
    identity = await identify(tx, question)
    if customer := identity.customer:
        if not any(map(str.isalnum, await without_name(tx, question, customer))):
            raise Refusal("Add a question after the customer, such as “what keeps going wrong?”")
        return customer.key, customer.label, (await mentions.mask_others(tx, question, customer.key))[0]
    if identity.named and identity.candidates:
        listed = ", ".join(one.label for one in identity.candidates)
        raise Refusal(f"I'm not sure which customer you mean. Use an account ID: {listed}.")
    return None, PLAYBOOK, await scrub(tx, question, keep=Keep.TEAM_CONTACTS)
