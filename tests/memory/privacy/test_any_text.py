"""Masking, scrubbing and finding mentions never crash, and take time in step with the text.

A pattern that starts over at each character of a long run takes 64 times as long on a text 8 times as long. Two
readings of this thread's own CPU time are compared, so other work on the machine can't fail the test.
"""

import gc
import inspect
import random
import time

import pytest

from bot.understand.identity import identify, without_name
from memory.ledger import Ledger, customers
from memory.ledger.scrubbing import scrub
from memory.privacy.masking import mask_reply
from memory.privacy.scrubbing.gist import gist
from memory.values import Customer

ASHA = Customer("asha", "AB-12", "Asha Nair", "+91 98480 22338", "asha@example.com", "Guntur", router="Archer C6")
SIGNS = list("*_`(-. \n1aA@/:'\"[=\\\u0301\u0915\x00\ud800")
WORDS = [
    *("pw", "password is", "otp", "1111", "eyJ", "sk-", "Bearer ", "key", "://", "-----BEGIN PRIVATE KEY-----", "a1B2"),
    *("Asha", "Nair", "AB-12", "wife", "Flat", "Road", "1.2.3.4", "a.com", "[customer]", "Rue", "2001:"),
]
SHORT, LONG, SLACK = 1000, 8000, 24
NOISE = 0.03


@pytest.fixture
async def tx(tmp_path):
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")
    async with ledger.write() as tx:
        await customers.save(tx, ASHA, by="test")
        yield tx
    await ledger.close()


async def read(tx, text):
    """The CPU seconds that each reader took. Added up, a slow one would hide behind the others."""
    stored = text.encode(errors="replace").decode().replace("\x00", "")
    readers = {
        "masking": lambda: mask_reply(text, "what is the password?"),
        "identify": lambda: identify(tx, stored),
        "without_name": lambda: without_name(tx, stored, ASHA),
        "scrub": lambda: scrub(tx, text, ASHA.key),
        "gist": lambda: gist(stored, ""),
    }
    seconds = {}
    gc.disable()
    try:
        for name, reader in readers.items():
            started = time.thread_time()
            if inspect.isawaitable(result := reader()):
                await result
            seconds[name] = time.thread_time() - started
    finally:
        gc.enable()
    return seconds


def fillers(count, seed=13):
    chance = random.Random(seed)
    return [*SIGNS[:10], *("".join(chance.choices(SIGNS + WORDS, k=chance.randint(1, 3))) for _ in range(count))]


async def test_no_run_of_one_thing_takes_quadratic_time(tx):
    await read(tx, " ".join(WORDS) + " x7Kq2Lm9Zp4Rt8Vw1Yb6")  # loads the lists
    for filler in fillers(15):
        short, long = [await read(tx, f"Asha {filler * (size // len(filler))} x") for size in (SHORT, LONG)]
        assert [name for name in long if long[name] > SLACK * short[name] + NOISE] == [], repr(filler)


async def test_no_jumble_crashes_them(tx):
    chance = random.Random(11)
    for _ in range(80):
        text = chance.choice(["", " "]).join(chance.choices(SIGNS + WORDS, k=chance.randint(0, 14)))
        await read(tx, text)
        assert "Asha Nair" not in await scrub(tx, f"{text} Asha Nair ", ASHA.key)
