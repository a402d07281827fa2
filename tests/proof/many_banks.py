"""Measures whether recall slows down as one embedded Hindsight holds more customers' banks.

    python -m tests.proof.many_banks [--customers 5000]

Two servers run side by side with the same playbook, one with 15 customers and one with all of them, each with two
tickets. Every question goes to both, in turn. Exits 1 if the target is missed.
"""

import argparse
import asyncio
import random
import sys
import time
from contextlib import AsyncExitStack
from itertools import cycle
from statistics import median

from bot.cli.running import progress, stages
from bot.measure import invented
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings
from memory.jobs.sync import catch_up
from memory.ledger import customers
from memory.search.recall import recall
from memory.values import MemoryState
from seed.load import import_customers, import_tickets

FEW, FIXES, QUESTIONS, MOST = 15, 30, 200, 1.5


async def filled(stack, count):
    settings = stack.enter_context(scratch_home(Settings(hindsight_url="", _env_file=None)))
    desk = await stack.enter_async_context(scratch_desk(settings, progress))
    await import_customers(desk.ledger, invented.saved(settings.home / "c.csv", invented.customers(count)))
    ids = [row["customer_id"] for row in invented.customers(count)]
    cases = [(problem, fix if n < FIXES else "") for n, (problem, fix) in enumerate(invented.cases(2 * count))]
    await import_tickets(desk.ledger, invented.saved(settings.home / "t.csv", invented.tickets(zip(cycle(ids), cases))))
    started, show = time.monotonic(), stages()
    await catch_up(desk.ledger, desk.banks, lambda done, total: show("Remembering", done, total))
    return desk, ids, time.monotonic() - started


async def timed(desk, account_id, question):
    async with desk.ledger.read() as tx:
        customer = await customers.by_account_id(tx, account_id)
    started = time.perf_counter()
    found = await recall(desk.ledger, desk.banks, question, customer=customer, current_ticket=None)
    assert found.state is MemoryState.OK and found.history
    return 1000 * (time.perf_counter() - started)


async def main(count):
    async with AsyncExitStack() as stack:
        sides = [await filled(stack, size) for size in (FEW, count)]
        chance, times = random.Random(0), ([], [])
        for question, _ in invented.cases(QUESTIONS, seed=1):
            for side in chance.sample([0, 1], 2):
                desk, ids, _ = sides[side]
                times[side].append(await timed(desk, chance.choice(ids), question))
        lines = ["| Banks | Filled in | Median recall |", "| --- | --- | --- |"]
        for (desk, _, seconds), samples in zip(sides, times, strict=True):
            lines.append(f"| {len(await desk.banks.subject_keys()):,} | {seconds:.0f} s | {median(samples):.0f} ms |")
    ratio = median(times[1]) / median(times[0])
    sys.stdout.write("\n".join([*lines, f"| Ratio | | {ratio:.2f} (target {MOST}) |\n"]))
    return ratio > MOST


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", type=int, default=5000)
    sys.exit(asyncio.run(main(parser.parse_args().customers)))
