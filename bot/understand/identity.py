"""Whom is a message about? A wrong guess shows one customer's history under another's name, so doubt means asking."""

import re
from dataclasses import dataclass

from bot.desk import Refusal
from bot.understand import cues
from bot.understand.kinds import is_chatter, is_courtesy
from memory.ledger import Transaction, customers, mentions, workspace
from memory.ledger.mentions import By, Mention
from memory.privacy import names
from memory.values import Customer, identifiers

MOST_CANDIDATES = 5
_COMPARED = re.compile(r"\b(?:same (?:\w+ )?as|like|similar to|as (?:with|for)|unlike)\s+$", re.IGNORECASE)
_GREETING = re.compile(r"^\s*(?:hi|hey|hello|gm)(?: (?:team|all|guys|folks))?\s*[,!]", re.IGNORECASE)
_CUT = "\ue000"


@dataclass(frozen=True)
class Identity:
    """`named` says that the message is about some customer, though perhaps one whom we don't know."""

    customer: Customer | None = None
    candidates: tuple[Customer, ...] = ()
    named: bool = False


async def identify(tx: Transaction, text: str) -> Identity:
    found = await mentions.find(tx, text)
    compared = [one for one in found if _COMPARED.search(text[max(0, one.start - 30) : one.start])]
    label = names.label(text)
    found = [one for one in found if one not in compared]
    if label and (
        labelled := [one for one in found if one.by < By.NAME or one.start < text.find(label.split()[-1]) + 1]
    ):
        found = labelled  # "Asha: her neighbour Vik has it too" is about Asha
    elif label.istitle() and len(label.split()) > 1:
        found = []
    has_trouble = cues.sounds_like_trouble(text)
    if not found:
        return await _unknown(tx, text, label, has_trouble)
    if not has_trouble and _is_about_a_colleague(text, found):
        return Identity()
    teammates = await _teammates_names(tx) if any(one.by >= By.NAME for one in found) else set()
    sure = [one for one in found if one.sure and not _could_be_teammate(text, one, teammates)]
    if keys := _agreed(sure):
        people = await customers.many(tx, keys)
        people = [one for one in people if _city_is_named(one, text)] or people
        if len(people) == 1 and len(keys) < mentions.MOST_CANDIDATES:
            return Identity(people[0], named=True)
    else:
        people = await customers.many(tx, {key for one in sure or found for key in one.keys})
    near = await customers.spelled_like(tx, label, MOST_CANDIDATES) if not sure and label else []
    return Identity(candidates=tuple(dict.fromkeys(near + people))[:MOST_CANDIDATES], named=bool(sure) or has_trouble)


async def one_customer(tx: Transaction, text: str) -> Customer:
    """The customer that a command names, or a `Refusal` that lists whom it could mean."""
    if not text.strip():
        raise Refusal("Name a customer: an account ID, a phone, an e-mail or a name.")
    exact = await customers.named(tx, text)
    if len(exact) == 1:
        return exact[0]
    if likely := exact or await customers.search(tx, text, MOST_CANDIDATES):
        listed = ", ".join(" of ".join(filter(None, [one.label, one.city])) for one in likely[:MOST_CANDIDATES])
        raise Refusal(f"“{text[:80]}” doesn't name one customer for certain. Use an account ID: {listed}.")
    raise Refusal(f"No customer matches “{text[:80]}”. Try an account ID, a phone, an e-mail or a name.")


async def without_name(tx: Transaction, text: str, customer: Customer | None) -> str:
    """The question less the words that only say whom it is about, which would match every ticket of theirs."""
    own = [
        one
        for one in await mentions.find(tx, text)
        if customer and customer.key in one.keys and one.by is not By.TICKET
    ]
    for one in reversed(own):
        text = text[: one.start] + _CUT + re.sub(r"^(?:['\u2019]s|(?: ji| garu)?(?: k[aie])?)\b", "", text[one.end :])
    text = _GREETING.sub("", re.sub(rf" ?(?:[*_`(]*{_CUT}[*_`)]*[ ,/]*)+", " ", text))
    if not own and names.label(text).istitle() and len(names.label(text).split()) > 1 and ":" in text[:70]:
        text = text.partition(":")[2]
    return re.sub(r"^[\s:,()/\u2013\u2014-]+", "", text.replace(mentions.SOMEONE_ELSE, "").replace(cues.TEAMMATE, ""))


async def _unknown(tx: Transaction, text: str, label: str, has_trouble: bool) -> Identity:
    """Nobody was found as typed. The message may still be about someone: misspelt, cut short, or new to us."""
    near = await customers.many(tx, await mentions.by_bare_number(tx, text))
    if near:
        return Identity(candidates=tuple(near[:MOST_CANDIDATES]), named=True)
    near = await customers.spelled_like(tx, label or _opening_name(text), MOST_CANDIDATES)
    if not near and not label and (first := re.match(r"\W*([a-z]{5,})\b", text)) and not names.is_ordinary(first[1]):
        # Without a capital it is likelier a word than a name, so it must come closer.
        near = [one for one in await customers.spelled_like(tx, first[1]) if customers.likeness(first[1], one) >= 85]
    is_someone = bool(near) or label.istitle() or (has_trouble and await mentions.names_a_stranger(tx, text))
    return Identity(candidates=tuple(near), named=has_trouble and is_someone)


def _is_about_a_colleague(text: str, found: list[Mention]) -> bool:
    """ "Thanks Asha" and "Asha, can you take this?" are no contact by a customer called Asha."""
    if any(one.by is not By.FIRST_NAME for one in found):
        return False
    before, after = text[: found[0].start], text[found[0].end :]
    if after.startswith(":"):
        return False
    is_greeted = any(map(str.isalpha, before + after)) and is_courtesy(before + after)
    return is_greeted or is_chatter(text) or (after[:1] == "," and cues.hands_over(after))


def _agreed(sure: list[Mention]) -> set[str]:
    """Those whom the mentions agree on. An ID, a phone or an e-mail outweighs a first name, but not a full one."""
    weighty = [one for one in sure if one.by is not By.FIRST_NAME]
    cut_short = [one for one in sure if len(one.keys) == mentions.MOST_CANDIDATES]
    for group in (sure, weighty, [one for one in weighty if one not in cut_short]):
        if group and (keys := set.intersection(*(set(one.keys) for one in group))):
            return keys
    return set()


def _city_is_named(customer: Customer, text: str) -> bool:
    return bool(customer.city) and f"-{identifiers.id_key(customer.city)}-" in f"-{identifiers.id_key(text[:500])}-"


def _opening_name(text: str) -> str:
    """The capitalised words that a message starts with, which may be a misspelt name."""
    opening = re.match(r"\W*((?:[A-Z][a-z]{2,}\b ?){1,3})", text)
    return " ".join(word for word in opening[1].split() if not names.is_ordinary(word)) if opening else ""


async def _teammates_names(tx: Transaction) -> set[frozenset[str]]:
    return {frozenset(identifiers.name_words(one.name)) for one in (await workspace.team(tx)).values()}


def _could_be_teammate(text: str, mention: Mention, teammates: set[frozenset[str]]) -> bool:
    words = set(identifiers.name_words(text[mention.start : mention.end]))
    return mention.by >= By.NAME and any(words <= name for name in teammates)
