"""Seeded, invented customers and tickets in any number, for measuring speed. They say nothing of quality."""

import csv
import random
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

_SYLLABLES = "ra vi la ksh mi su re sha an ja ne ya ka thi pri de va na ga ma dhu".split()  # noqa: SIM905
_PREFERENCES = ("Likes short instructions", "Prefers Telugu", "Call after 6 pm", *[""] * 7)
_TROUBLES = {
    "The internet is very slow": "Moved the router to Wi-Fi channel",
    "The connection keeps dropping": "Replaced the patch cord on port",
    "Video calls freeze": "Turned on traffic priority profile",
    "Uploads get stuck": "Lowered the packet size by",
    "The television app buffers": "Switched the set-top box to stream preset",
    "Games lag badly": "Moved the line to routing pool",
    "The Wi-Fi signal is weak": "Raised the transmit power to level",
    "Some websites don't open": "Changed the name servers to set",
    "The router restarts by itself": "Installed firmware build",
    "The office VPN disconnects": "Enabled passthrough rule",
}
_PLACES = ("in the bedroom", "upstairs", "in the kitchen", "all over the house", "in the shop", "on the balcony")
_DEVICES = ("on the laptop", "on every phone", "on the tablet", "on the desktop", "on all devices")
_TRADES = ("Data", "Systems", "Logistics", "Export", "Health", "Energy", "Media", "Foods", "Security", "Cloud")
_TIMES = ("every evening", "since the storm", "after a power cut", "at weekends", "since the new plan began")


def customers(count: int) -> Iterator[dict[str, str]]:
    """IDs and phones are scattered, as sorted ones would flatter the indexes. A longer list begins like a shorter."""
    chance = random.Random(0)
    for index in range(count):
        number = (1 + index) * 7_368_787 % 10_000_000
        name = f"{_word(chance)} {_word(chance)}"
        yield {
            "customer_id": f"AC-{number}",
            "name": name,
            "phone": f"+91 555{number:07}",
            "email": f"{name.replace(' ', '.').lower()}{number}@example.com",
            "city": f"Town {chance.randrange(80)}",
            "plan": f"Fibre {chance.choice([50, 100, 300])}",
            "router": f"R-{index % 12}",
            "preferences": chance.choice(_PREFERENCES),
        }


def accounts(count: int) -> Iterator[dict[str, str]]:
    """Companies. Half of each name is an everyday word, which thousands of them share."""
    chance = random.Random(0)
    for row in customers(count):
        word = row["name"].replace(" ", "")
        name = f"{word} {chance.choice(_TRADES)} Ltd"
        yield {"customer_id": row["customer_id"], "name": name, "domain": f"{word.lower()}.example"}


def contacts(companies: Iterable[Mapping[str, str]], each: int) -> Iterator[dict[str, str]]:
    chance = random.Random(1)
    for company in companies:
        for _ in range(each):
            name = f"{_word(chance)} {_word(chance)}"
            email = f"{name.replace(' ', '.').lower()}@{company['domain']}"
            yield {"customer_id": company["customer_id"], "name": name, "email": email}


def remarks(count: int) -> list[str]:
    """What agents add in a long thread."""
    return [f"Also seen {' '.join(problem.split()[-6:])}" for problem, _ in cases(count, seed=2)]


def cases(count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Problems, each with its fix."""
    chance = random.Random(seed)
    return [
        (
            " ".join([trouble, *map(chance.choice, (_PLACES, _DEVICES, _TIMES))]),
            f"{_TROUBLES[trouble]} {chance.randrange(1, 40)}",
        )
        for trouble in chance.choices(list(_TROUBLES), k=count)
    ]


def tickets(owned: Iterable[tuple[str, tuple[str, str]]]) -> Iterator[dict[str, str]]:
    """A ticket for each account ID and case."""
    for number, (account_id, (problem, fix)) in enumerate(owned):
        yield {
            "ticket_id": f"TK-{number}",
            "customer_id": account_id,
            "opened_at": f"2025-{1 + number % 12:02}-{1 + number % 28:02}",
            "description": problem,
            "resolution": fix,
        }


def saved(path: Path, rows: Iterable[Mapping[str, str]]) -> Path:
    """The rows as a file that `import` reads."""
    rest = iter(rows)
    first = next(rest)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerows(chain([first], rest))
    return path


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=3)).title()
