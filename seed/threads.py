"""Learning from a channel's past threads, by the rules that the bot follows in live ones."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from bot.features import resolutions as resolving
from bot.understand import cues
from bot.understand.identity import Identity, identify
from memory.ledger import Ledger, Transaction, customers, entries, imports, messages, resolutions, tickets, workspace
from memory.ledger.imports import AUTHOR, digest
from memory.ledger.jobs import Priority
from memory.ledger.pacing import Turns, batches
from memory.privacy.masking import mask_reply
from memory.values import EntryKind, Outcome, Ticket, identifiers
from seed.faults import ERASED, BadRow, Unusable
from seed.report import Progress, Report
from seed.slack_export import Post, SlackExport, Thread

BATCH = 50
POSTS_THAT_NAME = 5
_SUGGESTS = re.compile(r"\b(?:try|(?:did|have) (?:you|they|he|she) tr(?:y|ied)) (?:to )?([^?\n]+)\W*$", re.IGNORECASE)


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
        cure = _last_word_if_cured(thread.posts, posts)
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
            draft = await resolving.quote(tx, ticket, cure)
            draft = replace(draft, fix=draft.fix or _taken_up(posts, cure))
            if draft.fix and draft.outcome is Outcome.FIXED:
                at = next(post.at for post in thread.posts if post.ts == cure)
                await resolutions.record(tx, ticket, draft, by=AUTHOR, at=at, priority=Priority.BACKGROUND)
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


def _taken_up(posts: Sequence[Post], cured: str) -> str:
    """The step in "can you try a new cable?", if the very next post says that it works and names no other."""
    for asked, answered in pairwise(posts[1:]):
        found = _SUGGESTS.search(asked.text[:1000]) if answered.ts == cured else None
        confirms = found and cues.says_it_works(answered.text) and not cues.is_a_fix(answered.text)
        if found and confirms and cues.is_a_fix(step := found[1].strip(" .!")):
            return step
    return ""


def _last_word_if_cured(all_posts: Sequence[Post], posts: Sequence[Post]) -> str:
    """The timestamp at which the thread was cured, if it stayed so and a reply says by what."""
    cured = ""
    for post in all_posts[1:]:
        if cues.says_it_works(post.text) or (post.ticked and not cues.says_it_failed(post.text)):
            cured = cured or post.ts
        elif cues.says_it_failed(post.text):
            cured = ""
    replies = [post.text for post in posts[1:]]
    if all_posts[0].ticked and replies and not cues.says_it_failed(replies[-1]) and not cues.ending(replies[-1]):
        cured = cured or all_posts[-1].ts
    if _taken_up(posts, cured):
        return cured
    steps = [post for post in posts[1:] if post.ts <= cured and cues.is_a_fix(post.text)]
    told = [
        post
        for post in steps
        if cues.says_what_was_done(post.text) or (cues.explains_the_cure(post.text) and not cues.asks(post.text))
    ]
    # A step that was followed by "didn't help" is not what cured it, even if nothing else is named.
    since = [post.text for post in posts if told and told[-1].ts <= post.ts <= cured]
    return cured if told and not any(map(cues.says_it_failed, since)) else ""
