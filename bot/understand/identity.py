"""Whom is a message about? A wrong guess shows one customer's history under another's name, so doubt means asking."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.desk import Refusal
from bot.understand import classifier, parts
from bot.understand.kinds import Meaning, meaning_of
from bot.understand.markup import TEAMMATE
from bot.understand.parts import Part
from memory.ledger import Transaction, contacts, customers, mentions, ticket_numbers, workspace
from memory.ledger.mentions import By, Mention
from memory.privacy import companies, names
from memory.privacy.scrubbing.lexicon import lexicon
from memory.values import Customer, Message, identifiers
from memory.values.people import Contact
from memory.values.understanding import Ask, Kind, Who

MOST_CANDIDATES = 5
_MOST_MENTIONS = 30
_NEEDS_SOMEONE = frozenset([Kind.PROBLEM, Kind.QUESTION, Kind.FAILED, Kind.NEXT, Kind.CORRECTION])
_OF_THE_PAST = frozenset([Ask.HISTORY, Ask.LAST_TICKET])
_OF_ANYONE = _OF_THE_PAST | {Ask.HOW_TO, Ask.OTHER, Ask.OTHERS, Ask.FIELD, Ask.TRIED, Ask.DRAFT, Ask.TICKET}
"""What may be asked without meaning a customer. Whoever asks for anything else has named one."""
_GREETING = re.compile(r"^\s*(?:hi|hey|hello|gm)(?: (?:team|all|guys|folks))?\s*[,!]", re.IGNORECASE)
_THEY = re.compile(r"\b(?:they|their|them)\b", re.IGNORECASE)
_DIGITS = re.compile(r"(?<!error )(?<!code )(?<!port )(?<![\w.,-])\d{3,12}(?![\w-]|[.,]\d)")
_CUT = "\ue000"


@dataclass(frozen=True)
class Identity:
    """`who`, with the records of those whom it names."""

    who: Who
    customer: Customer | None = None
    candidates: tuple[Customer, ...] = ()

    @property
    def named(self) -> bool:
        return self.who.named


async def identify(tx: Transaction, text: str, meaning: Meaning | None = None) -> Identity:
    """Without a `meaning`, the text is read as a thread's first message."""
    meaning = meaning or meaning_of(text, opens=True)
    found = (await mentions.find(tx, text))[:_MOST_MENTIONS]
    known = {one.key: one for one in await customers.many(tx, {key for one in found for key in one.keys})}
    places = [place for one in known.values() for place in (one.city, one.area)]
    played = parts.parts_of(text, found, places)
    about = [one for one in found if played[one] in (Part.SUBJECT, Part.DOUBTFUL)]
    if _is_talk_among_colleagues(text, about, meaning):
        played, about = dict.fromkeys(found, Part.COLLEAGUE), []
    denied = {one.keys[0] for one in found if played[one] is Part.DENIED and len(one.keys) == 1}
    if about:
        who = await _among(tx, text, meaning, {one: played[one] for one in about}, known, places)
    else:
        who = await _unknown(tx, text, meaning, guesses=not found)
        who = replace(who, from_colleague=not who.named and Part.COLLEAGUE in played.values())
    if who.customer in denied:
        who = Who(named=True)
    offered = tuple(key for key in who.candidates if key not in denied)[:MOST_CANDIDATES]
    aside = [key for one in found if one.by is not By.CONTACT_NAME for key in one.keys if key != who.customer]
    who = replace(
        who,
        candidates=offered,
        denied=tuple(sorted(denied)),
        mentioned=tuple(key for key in dict.fromkeys(aside) if key not in offered)[: mentions.MOST_CANDIDATES],
    )
    known |= {one.key: one for one in await customers.many(tx, {who.customer or "", *offered} - {"", *known})}
    return Identity(who, known.get(who.customer or ""), tuple(known[key] for key in offered if key in known))


async def after_edit(tx: Transaction, before: str, message: Message, who: Who, subject: str) -> Who:
    """`who` is `renamed` if the edit put someone else where the thread's customer stood, or into its first message."""
    if (
        not who.named
        or who.customer == subject
        or (subject in who.candidates and not who.stranger and len(who.candidates) == 1)
    ):
        return who
    was = (await identify(tx, before)).who
    has_changed = (was.customer, set(was.candidates), was.stranger) != (who.customer, set(who.candidates), who.stranger)
    stood_there = message.ts == message.thread_ts or subject in (was.customer, *was.candidates)
    return replace(who, renamed=has_changed and stood_there)


async def one_customer(tx: Transaction, text: str) -> Customer:
    """The customer that a command names, or a `Refusal` that lists whom it could mean."""
    if not text.strip():
        raise Refusal("Name a customer: an account ID, a phone, an e-mail or a name.")
    exact = await customers.named(tx, text, or_contact=True)
    if len(exact) == 1:
        return exact[0]
    if likely := exact or await customers.search(tx, text, MOST_CANDIDATES):
        listed = ", ".join(" of ".join(filter(None, [one.label, one.city])) for one in likely[:MOST_CANDIDATES])
        raise Refusal(f"“{text[:80]}” doesn't name one customer for certain. Use an account ID: {listed}.")
    raise Refusal(f"No customer matches “{text[:80]}”. Try an account ID, a phone, an e-mail or a name.")


async def one_person(tx: Transaction, text: str) -> Customer | Contact:
    """Whose data a command means. Here a contact stands for themselves, and an address never for its company."""
    if contact := await contacts.get(tx, text.strip()):
        return contact
    own, people = await customers.named(tx, text), await contacts.named(tx, text)
    if people and not await customers.by_account_id(tx, text):
        if len(people) == 1 and not own:
            return people[0]
        at = {one.key: one.label for one in await customers.many(tx, {one.account_key for one in people})}
        listed = [
            *(one.label for one in own),
            *(f"{one.key} for {one.label} at {at.get(one.account_key)}" for one in people),
        ]
        raise Refusal(f"“{text[:80]}” is more than one person. Give an ID: {'; '.join(listed)}.")
    customer = own[0] if len(own) == 1 else await one_customer(tx, text)
    if customer not in own:
        raise Refusal(f"No customer or contact has that. For all of {customer.label}, give the account ID.")
    return customer


async def without_name(tx: Transaction, text: str, customer: Customer | None) -> str:
    """The question less the words that only say whom it is about, which would match every ticket of theirs."""
    own = [
        one
        for one in (await mentions.find(tx, text) if customer else [])
        if customer and customer.key in one.keys and (one.by is not By.TICKET or "://" in text[one.start : one.end])
    ]
    for one in reversed(own):
        text = text[: one.start] + _CUT + re.sub(r"^(?:['\u2019]s|(?: ji| garu)?(?: k[aie])?)\b", "", text[one.end :])
    text = _GREETING.sub("", re.sub(rf" ?(?:[*_`(]{{0,4}}{_CUT}[*_`)]{{0,4}}[ ,/]*)+", " ", text))
    if not own and names.label(text).istitle() and len(names.label(text).split()) > 1 and ":" in text[:70]:
        text = text.partition(":")[2]
    return re.sub(r"^[\s:,()/\u2013\u2014-]+", "", text.replace(mentions.SOMEONE_ELSE, "").replace(TEAMMATE, ""))


async def _among(
    tx: Transaction,
    text: str,
    meaning: Meaning,
    about: Mapping[Mention, Part],
    known: Mapping[str, Customer],
    places: Sequence[str],
) -> Who:
    """Every mention that is sure must mean the same customer, and nobody else may be listed beside them."""
    longer = {one: parts.longer_name(text, one, places) for one in about}
    teammates = await _teammates_names(tx) if any(one.by >= By.NAME for one in about) else set()
    sure = [
        one
        for one, part in about.items()
        if (one.sure or _is_borne_out(text, one, meaning, list(about)))
        and part is Part.SUBJECT
        and not longer[one]
        and not _could_be_teammate(text, one, teammates)
    ]
    stranger = next((name for name in longer.values() if name and not _is_a_teammate(name, teammates)), "")
    label = names.label(text)
    if len(label.split()) > 1 and not any(one.start <= text.find(label.split()[-1]) for one in about):
        stranger = stranger or (parts.unknown_name(text) if label.istitle() else "")
        is_anothers = bool(stranger) and all(one.by >= By.NAME and not one.bearers[0].is_company for one in sure)
        sure = [] if is_anothers else sure  # "A Stranger: Asha sent them"
    sure = _weighed(text, sure, list(about))
    keys = [key for key in _agreed(sure) if key in known]
    # Someone whom we don't know is named as well, and may be the one with the problem.
    has_rival = bool(stranger) and any(longer[one] == stranger and not _is_at(one, sure) for one in about)
    is_complete = not (has_rival or all(one.crowded for one in sure))
    if len(keys) > 1:
        keys = [key for key in keys if _is_placed(known[key], text)] or keys
    if len(keys) == 1 and is_complete:
        tickets = tuple(one.ticket_id for one in sure if one.ticket_id)
        return Who(keys[0], named=True, tickets=tuple(dict.fromkeys(tickets)))
    near = (
        await customers.spelled_like(tx, stranger or label, MOST_CANDIDATES) if not sure and (stranger or label) else []
    )
    listed = keys or _in_turn([one.keys for one in sure or about])
    is_teammate = not sure and not stranger and any(longer.values())
    named = bool(sure) or (bool(meaning.kinds & _NEEDS_SOMEONE) and not is_teammate)
    candidates = tuple(dict.fromkeys([*(one.key for one in near), *listed])) if named else ()
    return Who(candidates=candidates, named=named, stranger=stranger if named and (has_rival or not sure) else "")


def _is_at(one: Mention, sure: Sequence[Mention]) -> bool:
    """Whether a new name goes with what is sure: with an account's ID, or as a new face at a company."""
    return any(other.by < By.NAME or other.bearers[0].is_company or other.bearers[0].is_contact for other in sure) and (
        one.by is By.CONTACT_NAME or any(set(one.keys) & set(other.keys) for other in sure)
    )


def _is_borne_out(text: str, one: Mention, meaning: Meaning, about: Sequence[Mention]) -> bool:
    """A word that may be a company's name is one in "what plan is pivot on?" and in "pivot is down, they say"."""
    if any(other.keys != one.keys for other in about) or one.by is By.CONTACT_NAME or one.by < By.DOMAIN:
        return False
    if meaning.asks - _OF_ANYONE:
        return not names.is_ordinary(text[one.start : one.end]) or all(bearer.is_company for bearer in one.bearers)
    if not all(bearer.is_company for bearer in one.bearers):
        return False
    words = {word for other in about for word in identifiers.name_words(text[other.start : other.end])}
    if one.by is not By.DOMAIN and (len(words) > 1 or not any(map(lexicon().is_word, words))):
        # A support desk talks of "data export" and "API", but not of "blue harbor" or "BKT".
        return not words <= classifier.load("kinds").columns.keys()
    is_the_subject = not any(map(str.isalnum, text[: one.start])) and companies.VERB.match(text, one.end)
    return bool(is_the_subject and (_THEY.search(text) or meaning.asks & _OF_THE_PAST))


def _weighed(text: str, sure: Sequence[Mention], about: Sequence[Mention]) -> list[Mention]:
    """The mentions that must agree. Whoever is listed beside a customer counts, however doubtful by themselves."""
    listed = {
        one
        for first, second in pairwise(about)
        if parts.LISTED.fullmatch(text, first.end, second.start) and (first in sure or second in sure)
        for one in (first, second)
        if one.by is not By.CONTACT_NAME and (one in sure or text[first.end : second.start].strip() != ",")
    }
    is_certain = any(one.by < By.FIRST_NAME or one.bearers[0].is_company for one in sure)
    heads = bool(sure) and not any(map(str.isalnum, text[: sure[0].start])) and ":" in text[sure[0].end :][:20]

    def is_passing(one: Mention) -> bool:
        """After "AB-12:" a first name is whoever deals with it, and so is one that many customers have."""
        is_first_name = one.by is By.FIRST_NAME and not one.bearers[0].is_company
        in_heading = ":" not in text[: one.start]
        return is_first_name and ((heads and not in_heading) or (is_certain and one.crowded))

    return [one for one in about if one in listed or (one in sure and not is_passing(one))]


def _agreed(sure: Sequence[Mention]) -> list[str]:
    """A crowded name may have lost the very customer whom the others mean, so it can't contradict them."""
    for group in (sure, [one for one in sure if not one.crowded]):
        if group and (keys := [key for key in group[0].keys if all(key in one.keys for one in group)]):
            return keys
    return []


def _in_turn(lists: Collection[Sequence[str]]) -> list[str]:
    """So that each mention has its likeliest among the few that are offered."""
    return [keys[rank] for rank in range(mentions.MOST_CANDIDATES) for keys in lists if rank < len(keys)]


async def _unknown(tx: Transaction, text: str, meaning: Meaning, *, guesses: bool) -> Who:
    """Nobody was found as typed. The message may still be about someone: misspelt, cut short, or new to us."""
    if Ask.TICKET in meaning.asks:
        asked = await ticket_numbers.ending_in(tx, _DIGITS.findall(text[:500]))
        if len(asked) == 1 and asked[0].subject_key:
            return Who(asked[0].subject_key, named=True, tickets=(asked[0].id,))
    if numbered := await mentions.by_bare_number(tx, text):
        return Who(candidates=tuple(dict.fromkeys(numbered)), named=True)
    if not meaning.kinds & _NEEDS_SOMEONE:
        return Who()
    label, stranger = names.label(text), parts.unknown_name(text)
    if stranger and _is_a_teammate(stranger, await _teammates_names(tx)):
        return Who()
    near = await _spelled_alike(tx, text, stranger or label) if guesses or stranger else []
    is_someone = bool(near or stranger) or (guesses and (label.istitle() or await mentions.names_a_stranger(tx, text)))
    return Who(candidates=tuple(one.key for one in near), named=is_someone, stranger=stranger)


async def _spelled_alike(tx: Transaction, text: str, name: str) -> list[Customer]:
    near = await customers.spelled_like(tx, name or _opening_name(text), MOST_CANDIDATES)
    if not near and not name and (first := re.match(r"\W*+([a-z]{5,})\b", text)) and not names.is_ordinary(first[1]):
        # Without a capital it is likelier a word than a name, so it must come closer.
        near = [one for one in await customers.spelled_like(tx, first[1]) if customers.likeness(first[1], one) >= 85]
    return near


def _is_talk_among_colleagues(text: str, about: Sequence[Mention], meaning: Meaning) -> bool:
    """ "Happy birthday Asha" is no contact by a customer called Asha. Her name alone asks for her card."""
    if not about or any(one.by < By.FIRST_NAME or one.bearers[0].is_company for one in about):
        return False
    before, after = text[: about[0].start], text[about[0].end :]
    if after.startswith(":") or not any(map(str.isalpha, before + after)):
        return False
    return Kind.CHATTER in meaning.kinds


def _is_placed(customer: Customer, text: str) -> bool:
    words = f"-{identifiers.id_key(text[:500])}-"
    return any(place and f"-{identifiers.id_key(place)}-" in words for place in (customer.city, customer.area))


def _opening_name(text: str) -> str:
    """The capitalised words that a message starts with, which may be a misspelt name."""
    opening = re.match(r"\W*+((?:[A-Z][a-z]{2,}\b ?){1,3})", text)
    return " ".join(word for word in opening[1].split() if not names.is_ordinary(word)) if opening else ""


async def _teammates_names(tx: Transaction) -> set[frozenset[str]]:
    return {frozenset(identifiers.name_words(one.name)) for one in (await workspace.team(tx)).values()}


def _is_a_teammate(name: str, teammates: Iterable[frozenset[str]]) -> bool:
    words = set(identifiers.name_words(name))
    return any(words <= one for one in teammates)


def _could_be_teammate(text: str, mention: Mention, teammates: Iterable[frozenset[str]]) -> bool:
    return mention.by >= By.NAME and _is_a_teammate(text[mention.start : mention.end], teammates)
