"""Learning from a channel's past threads, by the rules that the bot follows in live ones."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from bot.understand import cues, endings
from bot.understand.identity import Identity, identify
from bot.understand.reader import Context, read_thread
from memory.ledger import Ledger, Transaction, customers, entries, imports, messages, resolutions, tickets, workspace
from memory.ledger.imports import AUTHOR, digest
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns, batches
from memory.ledger.rows import clean
from memory.privacy.masking import mask_reply
from memory.values import EntryKind, Message, Outcome, ResolutionDraft, Ticket, identifiers
from seed.faults import ERASED, BadRow, Unusable
from seed.report import Progress, Report
from seed.slack_export import Post, SlackExport, Thread

BATCH = 50
POSTS_THAT_NAME = 5


async def load_threads(ledger: Ledger, export: SlackExport, report: Report, progress: Progress) -> None:
    """Only threads that are surely about a known customer are kept: in any other, a name couldn't be masked."""
    turns, load = Turns.at(ledger, dry_run=report.dry_run), _Load(export.channel_id, report)
    if not report.dry_run:
        async with turns.write() as tx:
            known = await workspace.team(tx)
        await turns.each([one for one in export.authors if one.id not in known], workspace.meet)
    for batch in batches(export, BATCH):
        await turns.each(batch, load.store)
        progress(report.rows + load.chatter, export.total)
    if load.chatter:
        report.notes.append(f"Posts and threads that are about no customer, and were passed over: {load.chatter:,}.")
    if load.seen:
        report.notes.append(f"Threads that the bot had already seen, counted as unchanged: {load.seen:,}.")


class _Load:
    def __init__(self, channel: str, report: Report) -> None:
        self._channel, self._report = channel, report
        self.chatter = self.seen = 0

    async def store(self, tx: Transaction, thread: Thread | Unusable) -> None:
        report = self._report
        try:
            if isinstance(thread, Unusable):
                raise BadRow(thread.reason)
            is_a_ticket = await self._store(tx, thread)
        except BadRow as error:
            report.skip(thread.where, str(error))
            is_a_ticket = True
        report.rows += is_a_ticket
        self.chatter += not is_a_ticket

    async def _store(self, tx: Transaction, thread: Thread) -> bool:
        report, posts = self._report, _of_substance(thread.posts)
        stored = await imports.by_thread(tx, self._channel, thread.ts)
        if await self._was_erased(tx, thread, stored.ticket if stored else None):
            raise BadRow(ERASED)
        if stored and (not stored.parts or await messages.of_thread(tx, self._channel, thread.ts)):
            self.seen += 1
            report.unchanged += 1
            report.matched += stored.ticket.subject_key is not None
            return True
        key = stored.ticket.subject_key if stored else await _customer(tx, posts)
        if key is None:
            return False
        before = stored.parts if stored else {}
        changed = [post for post in posts if before.get(post.ts) != digest(post.text)]
        said = [Message(self._channel, one.ts, thread.ts, one.author, clean(one.text), one.ts) for one in thread.posts]
        read = await read_thread(tx, said, Context(UTC, key))
        cured = endings.confirmed_at(read, [index for index, one in enumerate(thread.posts) if one.ticked]) or 0
        problem, replies = endings.problem_and_replies(read[: cured + 1])
        ending = endings.ending_of(replies)
        cure = said[cured].ts if ending.text and ending.outcome is Outcome.FIXED else ""
        ends_otherwise = bool(cure) and cure != before.get("ending")
        report.count(new=stored is None, changed=bool(changed) or ends_otherwise)
        report.matched += 1
        report.with_fix += bool(cure)
        report.memories += len(changed) + ends_otherwise
        if report.dry_run or not (changed or ends_otherwise):
            return True
        first = posts[0]
        if stored:
            ticket = stored.ticket
        else:
            ticket = await tickets.open_thread(
                tx, self._channel, thread.ts, by=first.author, at=first.at, subject_key=key
            )
        for post in changed:
            kind = (
                EntryKind.PROBLEM if post is first and first.ts <= min(before, default=first.ts) else EntryKind.MESSAGE
            )
            await entries.put(
                tx, ticket, post.ts, kind, post.text, author=post.author, at=post.at, priority=Priority.BACKGROUND
            )
        if ends_otherwise and not await imports.ending_was_reviewed(tx, ticket):
            customer = await customers.get(tx, key)
            draft = ResolutionDraft(problem, ending.text, ticket.router or (customer.router if customer else ""))
            await resolutions.record(tx, ticket, draft, by=AUTHOR, at=said[cured].at, priority=Priority.BACKGROUND)
        parts = {**before, **{post.ts: digest(post.text) for post in posts}, **({"ending": cure} if cure else {})}
        await imports.note_parts(tx, ticket, parts, moved=bool(stored and stored.moved))
        return True

    async def _was_erased(self, tx: Transaction, thread: Thread, ticket: Ticket | None) -> bool:
        if ticket:
            return bool(ticket.subject_key) and await imports.is_erased(tx, ticket)
        if not await imports.has_erased(tx):
            return False
        text = "\n".join(post.text[:2000] for post in thread.posts[:POSTS_THAT_NAME])
        named = [identifiers.id_alias(token) for token in re.findall(r"[\w./@-]+", text)]
        named += map(identifiers.email_alias, identifiers.EMAIL.findall(text))
        named += [alias for *_, alias in identifiers.phones_in(text, tx.region)]
        return bool(await customers.erased(tx, [*named, f"thread:{self._channel}/{thread.ts}"]))


def _of_substance(posts: Sequence[Post]) -> list[Post]:
    """Without greetings, and without a bare code or password that answers the post before it."""
    earlier = ["", *(post.text for post in posts)]
    masked = [replace(post, text=mask_reply(post.text, text)) for post, text in zip(posts, earlier, strict=False)]
    return [post for post in masked if not cues.is_courtesy(post.text) and not cues.asks_for_quiet(post.text)]


async def _customer(tx: Transaction, posts: Sequence[Post]) -> str | None:
    """None for a thread about nobody. Raises BadRow where it is about somebody, but not certainly who."""
    doubt: Identity | None = None
    for post in posts[:POSTS_THAT_NAME]:
        identity = await identify(tx, post.text)
        # After a doubtful name, a later one settles it only if it is one of those meant: "same as Asha's" is not.
        if identity.customer and (doubt is None or identity.customer in doubt.candidates):
            return identity.customer.key
        doubt = doubt or (identity if identity.named else None)
    if doubt is None:
        return None
    if doubt.candidates:
        raise BadRow(f"it is not certain whom it is about ({', '.join(one.account_id for one in doubt.candidates)})")
    raise BadRow("it is about someone who is not in the directory; import the customers first")
