"""Fixes that name a person or an address that is in no record.

The names and addresses are Mimesis's, while the product's lists are Faker's; Mimesis has no Indian ones, so those were
written for this file. The rules were tuned on `TUNED`. Never change a rule because of a miss in `HELD_OUT`.
"""

import random
from dataclasses import dataclass

from mimesis import Address, Person

_LOCALES = ("en", "en", "en-gb", "en-gb", "de", "es", "fr", "it", "nl", "pl", "pt-br", "tr", "in", "in", "in")
_INDIAN = {
    "given": """Sravani Bhargav Nagaraju Swapna Madhavi Srinivas Padmaja Venkat Keerthi Ramesh Sowmya Prasad
        Jyothi Naveen Shabana Imtiaz Gurpreet Harjit Debashis Moumita Senthil Kavitha Jithin Anjali Pooja Rohit
        Manjunath Shilpa""",
    "family": "Rao Reddy Yadav Gupta Nair Pillai Shaik Kulkarni Banerjee Gowda Chaudhary Pasupuleti Kothapalli Menon",
    "place": "Sai Gandhi Vinayaka Srinivasa Ashok Nehru Lotus Green Krishna Shanti Prestige Vivekananda",
    "town": "Kukatpally Ameerpet Pune Indiranagar Chennai Vijayawada Noida Thane Kochi",
}
_INDIAN_ADDRESSES = (
    "Flat {n}, {place} Residency, {town}",
    "H.No {d}-{d}-{n}/{d}, {place} Nagar, {town} 5000{d}{d}",
    "{n} {place} Apartments, {town}",
    "Plot {n}, Road No. {d}, {town}",
    "B-{n}, {place} Enclave, Sector {d}, {town}",
    "{n}/{d}, {d}th Cross, {place} Layout, {town}",
    "{d}-{n}, near {place} temple, {town}",
)


@dataclass(frozen=True)
class Sentences:
    seed: int
    names: tuple[str, ...]
    addresses: tuple[str, ...]


TUNED = Sentences(
    1,
    (
        "His wife {} restarted the router and it came back.",
        "Spoke to {} and reset the ONT remotely.",
        "{} uploaded the new metadata and logins worked at once.",
        "Asked {} to clear the browser cache.",
        "Removed the old laptop that {} had left on the network.",
        "Re-sent the invitation to {}.",
        "It was {}'s tablet taking all the bandwidth.",
        "Replaced the patch cord with {} on the line.",
        "Caller was {}, not the account holder; moved the mesh node upstairs.",
        "Transferred ownership from {} to the service account.",
    ),
    (
        "Technician went to {} and respliced the fibre.",
        "Corrected the billing address to {} and reissued the invoice.",
        "The splitter outside {} was loose.",
        "Shipped a new adapter ({}), which cured it.",
    ),
)
HELD_OUT = Sentences(
    2,
    (
        "Her nephew {} had switched the extender off at the wall.",
        "Walked {} through pairing the remote again.",
        "{} from their finance team paid the open invoice, so we lifted the block.",
        "Turned out {} had unplugged the switch to charge a phone.",
        "Gave {} the admin role again and the export ran.",
        "On a screen share with {} we found a stale proxy entry.",
        "The rule was created by {} last spring; deleting it stopped the loop.",
        "Once {} moved the router off the fridge, the drops ended.",
        "Deactivated the seat of {} to free a licence.",
        "Reflashed the box. {} will watch it overnight.",
        "According to {}, the cable was chewed, so we ran a new one.",
        "New SIM handed to {} at the shop and activated there.",
    ),
    (
        "Moved the connection to {} and ran a new drop cable.",
        "Pole in front of {} had water in the joint box.",
        "Parcel was going to {} by mistake; sent it again.",
        "Crew found the cut at {}, spliced it the same day.",
        "Service location on file read {}, so the check failed; corrected it.",
        "They live at {} now, where the port had not been enabled.",
    ),
)


def names(seed: int, count: int) -> list[str]:
    """Half are given names alone, and one in seven is typed without capitals."""
    chance, found = random.Random(seed), []
    people = {locale: Person(locale, seed=seed + index) for index, locale in enumerate(_LOCALES) if locale != "in"}
    for _ in range(count):
        person = people.get(chance.choice(_LOCALES))
        given = person.first_name() if person else _indian(chance, "given")
        family = person.last_name() if person else _indian(chance, "family")
        found.append(_as_typed(chance, chance.choice([given, f"{given} {family}"])))
    return found


def addresses(seed: int, count: int) -> list[str]:
    chance, found = random.Random(seed), []
    places = {locale: Address(locale, seed=seed + index) for index, locale in enumerate(_LOCALES) if locale != "in"}
    for _ in range(count):
        if place := places.get(chance.choice(_LOCALES)):
            address = chance.choice([place.address(), f"{place.address()}, {place.city()}"])
        else:
            parts = {"n": chance.randint(10, 999), "d": chance.randint(4, 9)}
            parts |= {kind: _indian(chance, kind) for kind in ("place", "town")}
            address = chance.choice(_INDIAN_ADDRESSES).format(**parts)
        found.append(_as_typed(chance, address))
    return found


def _indian(chance: random.Random, kind: str) -> str:
    return chance.choice(_INDIAN[kind].split())


def _as_typed(chance: random.Random, text: str) -> str:
    return text.lower() if chance.random() < 1 / 7 else text
