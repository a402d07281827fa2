"""The one door for words that other customers' threads will show: fixes, their problems, reasons and notes."""

import re
from collections.abc import Sequence

from sqlalchemy import bindparam, select

from memory.ledger import mentions
from memory.ledger.database import Transaction
from memory.ledger.mentions import By
from memory.ledger.rows import clean
from memory.ledger.schema import aliases, subjects
from memory.privacy.scrubbing import Directory, Keep, Particulars, lexicon, scrub_text, without_placeholders
from memory.privacy.scrubbing.particulars import TOKEN
from memory.privacy.spans import Labelled
from memory.values import SubjectKind, identifiers

_LABELS = {By.ID: "[account]", By.EMAIL: "[e-mail]", By.PHONE: "[phone]", By.DOMAIN: "[host]"}
_MOST_CONTACTS = 50
_CONTACTS = select(subjects).where(subjects.c.account_key == bindparam("key")).limit(_MOST_CONTACTS)
_MOST_JOINED = 100  # tokens of one text that are tried as two names run together


async def scrub(tx: Transaction, text: str, owner: str | None = None, keep: Keep = Keep.NOTHING) -> str:
    """`text` with a typed placeholder for each secret and each thing particular to one customer. It only reads.

    `owner` is the key of the customer whom the words are about.
    """
    (scrubbed,) = await scrub_all(tx, [text], owner, keep)
    return scrubbed


async def scrub_all(tx: Transaction, texts: Sequence[str], owner: str | None, keep: Keep = Keep.NOTHING) -> list[str]:
    """`scrub`, for several texts about one customer."""
    own, scrubbed = await particulars(tx, owner), []
    for text in map(clean, texts):
        directory = await _directory(tx, without_placeholders(text)) if text else Directory()
        scrubbed.append(scrub_text(text, own, directory, tx.region, keep))
    return scrubbed


async def particulars(tx: Transaction, key: str | None) -> Particulars:
    """All that the directory holds on who this customer is, also while they are being erased."""
    row = key and next(iter(await tx.matching(subjects, key=key, kind=SubjectKind.CUSTOMER)), None)
    if not row:
        return Particulars()
    # What is left of records that were merged into theirs.
    extra = [one["value"] for one in await tx.matching(aliases, subject_key=key, extra=True)]

    def further(*kinds: str) -> list[str]:
        return [value for kind, _, value in (alias.partition(":") for alias in extra) if kind in kinds]

    # A large company's further contacts are found as anyone in the directory is.
    people = await tx.rows(_CONTACTS, {"key": key})
    records = [row, *people]
    return Particulars(
        names=(*(one["name"] for one in records), *further("name", "part")),
        ids=(row["account_id"], *further("id")),
        phones=(*(one["phone"] for one in records), *further("tel")),
        emails=(*(found for one in records for found in identifiers.EMAIL.findall(one["email"])), *further("mail")),
        domains=(*identifiers.HOST.findall(row["domain"]), *further("domain")),
        places=(row["area"], row["city"]),
        things=(row["router"], row["plan"]),
    )


async def _directory(tx: Transaction, text: str) -> Directory:
    found = [one for one in await mentions.find(tx, text) if one.by is not By.TICKET]
    spans = [
        (one.start, one.end, _LABELS.get(one.by, "[customer]"))
        for one in found
        if one.by < By.NAME
        # "English" stays, though English Ltd is a customer.
        or (one.sure and one.bearers[0].is_company and not lexicon().is_word(text[one.start : one.end].lower()))
        or (one.by is By.NAME and not _is_prose(text[one.start : one.end]))
    ]
    pieces = identifiers.WORD.findall(identifiers.fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text) + " " + text))
    joined = _as_two_names(text)
    borne = {
        alias: word for word in pieces for alias in (identifiers.part_alias(word), identifiers.contact_part_alias(word))
    }
    known = await mentions.look_up(tx, {*borne, *(alias for *_, alias in joined)})
    spans += [(start, end, "[customer]") for start, end, alias in joined if alias in known]
    return Directory(spans, {word for alias, word in borne.items() if alias in known})


def _is_prose(name: str) -> bool:
    """Among enough customers, one is called "long page"."""
    words = identifiers.name_words(name)
    return name.islower() and all(map(lexicon().is_word, words)) and lexicon().everyday_given.isdisjoint(words)


def _as_two_names(text: str) -> list[Labelled]:
    """Each way to read a word that is in no dictionary as a full name's alias: `ashanair` as Asha Nair."""
    words = [
        (token, word)
        for token in TOKEN.finditer(text)
        for word in identifiers.WORD.findall(identifiers.fold(token[0]))
        if 7 <= len(word) <= 30 and not lexicon().is_word(word)
    ]
    return [
        (*token.span(), identifiers.name_alias([word[:cut], word[cut:]]))
        for token, word in words[:_MOST_JOINED]
        for cut in range(3, len(word) - 2)
        if not (token[0].islower() and _is_prose(f"{word[:cut]} {word[cut:]}"))
    ]
