"""Measures scrubbing with no model, from both sides: what it finds of strangers, and what it costs good fixes.

    python -m tests.proof.scrubbing [TICKETS.csv] [--customers 20000] [--show]

TICKETS.csv needs a `resolution` column. Each fix is scrubbed as that of a random customer in a generated directory.
Exits 1 if a target is missed.
"""

import argparse
import asyncio
import csv
import random
import re
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from faker import Faker
from typer import echo

from memory.ledger import Ledger, imports
from memory.ledger.scrubbing import scrub
from memory.values import Customer, identifiers
from tests.proof import strangers

FOUND, DAMAGED = 0.70, 0.02


async def fill_directory(ledger, count):
    """People of four countries, and one company in ten. Returns their keys."""
    Faker.seed(0)
    fakers, saved = cycle([Faker(locale) for locale in ("en_IN", "en_US", "en_GB", "en_IN", "de_DE")]), []
    for number, fake in zip(range(count), fakers, strict=False):
        name = fake.company() if number % 10 == 1 else f"{fake.first_name()} {fake.last_name()}"
        customer = Customer(f"k{number}", f"AC-{10_000 + number}", name, email=fake.email(), city=fake.city())
        saved.append((customer, dict.fromkeys(identifiers.aliases_of(customer, ledger.region), False)))
    async with ledger.write() as tx:
        await imports.save_customers(tx, saved)
    return [customer.key for customer, _ in saved]


def words(text):
    return re.findall(r"[^\W_]+", text)


def lost(text, scrubbed):
    return list((Counter(words(text)) - Counter(words(scrubbed))).elements())


async def share_found(tx, sentences, planted, show=False):
    """Found means that no word or number of it is left, but for those like "de" and "am" that give nothing away."""
    found = 0
    for sentence, one in zip(cycle(sentences), planted):
        scrubbed = await scrub(tx, sentence.format(one))
        telling = Counter(word for word in words(one) if len(word) > 2 or word.isdigit())
        is_found = not telling - Counter(lost(sentence.format(one), scrubbed))
        found += is_found
        if show and not is_found:
            echo(f"  missed: {scrubbed}")
    return found / len(planted)


async def measure_strangers(tx, show):
    shares = {}
    for title, given in (("tuned on", strangers.TUNED), ("held out", strangers.HELD_OUT)):
        shown = show and given is strangers.TUNED
        shares = {
            "names": await share_found(tx, given.names, strangers.names(given.seed, 600), shown),
            "addresses": await share_found(tx, given.addresses, strangers.addresses(given.seed, 300), shown),
        }
        echo(f"Strangers found, {title}: " + ", ".join(f"{kind} {share:.1%}" for kind, share in shares.items()))
    return min(shares.values()) >= FOUND


async def measure_damage(tx, fixes, keys, show):
    """Every lost word counts, a personal one too, so the figure is an upper bound that needs no labels."""
    chance, changed = random.Random(0), 0
    for row, fix in enumerate(fixes):
        scrubbed = await scrub(tx, fix, chance.choice(keys))
        if gone := lost(fix, scrubbed):
            changed += 1
            if show:
                echo(f"  row {row} lost: {' '.join(gone)}")
    echo(f"Fixes that lose any word: {changed} of {len(fixes):,} ({changed / len(fixes):.1%})")
    return changed <= DAMAGED * len(fixes)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", nargs="?", type=Path)
    parser.add_argument("--customers", type=int, default=20_000)
    parser.add_argument("--show", action="store_true", help="list what was lost, and the misses of the tuning set")
    asked = parser.parse_args()
    with TemporaryDirectory() as folder:
        ledger = await Ledger.open(f"sqlite:///{folder}/ledger.db")
        try:
            async with ledger.read() as tx:  # before there is a directory, whose names would help
                met = await measure_strangers(tx, asked.show)
            if asked.tickets:
                with asked.tickets.open(encoding="utf-8-sig", newline="") as file:
                    fixes = [row["resolution"] for row in csv.DictReader(file)]
                keys = await fill_directory(ledger, asked.customers)
                async with ledger.read() as tx:
                    met &= await measure_damage(tx, fixes, keys, asked.show)
        finally:
            await ledger.close()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
