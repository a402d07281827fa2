"""Unlinking the playbook from a customer. The fix and its record stay; the problem, which was their words, doesn't."""

import json
import re
from collections.abc import Collection

from sqlalchemy import select

from memory.ledger import Transaction, documents
from memory.ledger.documents import DocumentKind
from memory.ledger.schema import attempts, corrections, fix_sources, fixes, tickets
from memory.privacy.erasure import receipt
from memory.privacy.erasure.person import Person
from memory.privacy.erasure.receipt import Part
from memory.values import State
from memory.values.phrasing import key_words

MOST_TERMS = 12

# Only what is listed survives, so nothing about a person can: a list of what to remove would always miss something.
_FAULT_TERMS = frozenset(
    key_words(
        """access activation adapter alarm app audio authentication band bandwidth battery bill billing blinking blocked
        broadband broken browser browsing buffering cable call camera cancel card cast certificate channel charge
        charged connect connection console coverage crash cut data delay device dhcp dial disconnect disconnection
        discount dns double down download drop duplicate email error ethernet expired extender fail failure fibre fiber
        firewall firmware freeze frozen game gaming hang hdmi high install installation intermittent internet invoice ip
        ipv6 jitter lag lan landline laptop latency light limit line link load lock login los loss lost low mesh missing
        mobile modem network no noise not offline ont order ott outage overheating packet page password payment pc phone
        ping plan poor port power pppoe printer range reboot recharge red refund renewal reset restart roaming router
        screen server service setup signal sim site slow sms sound speed spike ssid stream streaming stuck subscription
        suspended sync timeout tone tv twice unable unstable update upgrade upload upstairs video voice vpn wan weak
        website wifi wired wireless wrong"""
    )
)


def terms(problem: str, fix: str) -> str:
    """The words of a problem that only name the fault: everyday support terms, and those that its fix has too."""
    allowed = _FAULT_TERMS.union(key_words(fix))
    words = re.findall(
        r"[^\W_]+", re.sub(r"\[[a-z -]+\]", " ", problem.casefold()).replace("wi-fi", "wifi").replace("n't", " not")
    )
    kept = [word for word in words if allowed.intersection(key_words(word))]
    return " ".join(list(dict.fromkeys(kept))[:MOST_TERMS])


async def taught(tx: Transaction, person: Person) -> list[str]:
    """The IDs of the fixes that their tickets taught or confirmed."""
    theirs = select(tickets.c.id).where(tickets.c.subject_key.in_(person.keys))
    return await tx.column(select(fix_sources.c.fix_id).distinct().where(fix_sources.c.ticket_id.in_(theirs)))


async def unlink(tx: Transaction, person: Person, fix_ids: Collection[str]) -> None:
    theirs = select(tickets.c.id).where(tickets.c.subject_key.in_(person.keys))
    playbook = tx.installation.playbook_key
    for fix in await tx.rows(select(fixes).where(fixes.c.id.in_(fix_ids))):
        of_fix = fix_sources.c.fix_id == fix["id"]
        sources = await tx.rows(select(fix_sources).where(of_fix, fix_sources.c.ticket_id.in_(theirs)))
        if not sources:
            continue
        for source in sources:
            anonymous = {"ticket_id": None, "problem": terms(source["problem"], fix["text"])}
            await tx.run(fix_sources.update().where(fix_sources.c.id == source["id"]).values(anonymous))
        ids = [source["id"] for source in sources]
        await documents.touch(tx, playbook, DocumentKind.FIX_SOURCE, ids)
        others = select(fix_sources.c.id).where(of_fix, fix_sources.c.id.not_in(ids)).limit(1)
        if fix["state"] == State.DELETED and not await tx.value(others):  # undone, so nobody ever stood behind it
            gone = {"problem": "", "text": "", "state": State.ERASED}
            await tx.run(fixes.update().where(fixes.c.id == fix["id"]).values(gone))
        elif not await tx.value(others.where(fix_sources.c.problem == fix["problem"])):
            await tx.run(
                fixes.update().where(fixes.c.id == fix["id"]).values(problem=terms(fix["problem"], fix["text"]))
            )
        await _forget_earlier_problems(tx, fix["id"], fix["text"])
        await receipt.note(tx, person.key, {Part.FIXES: 1}, banks=[playbook])


async def unlink_attempts(tx: Transaction, ticket_ids: Collection[str]) -> None:
    await tx.run(attempts.update().where(attempts.c.ticket_id.in_(ticket_ids)).values(ticket_id=None))


async def _forget_earlier_problems(tx: Transaction, fix_id: str, fix: str) -> None:
    """Or a lead's Undo would put their words back."""

    def reduced(fields: dict[str, object]) -> dict[str, object]:
        problem = fields.get("problem")
        return fields | {"problem": terms(problem, fix)} if isinstance(problem, str) else fields

    for row in await tx.rows(select(corrections).where(corrections.c.source_id == fix_id, corrections.c.before != "")):
        before = json.dumps(json.loads(row["before"], object_hook=reduced))
        await tx.run(corrections.update().where(corrections.c.id == row["id"]).values(before=before))
