"""Contestants that take turns on the same questions, so that a change in the machine's load falls on all alike."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping

from bot.measure.timed_bot import NotComparable, TimedBot
from bot.writer.prompts import DATA_TOKENS, reply_prompt, tokens, within_reach

Contestant = Callable[[int], Awaitable[float]]
"""Given a lap's number, it takes its turn and returns the seconds."""


class Race:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.prompts: dict[str, list[int]] = defaultdict(list)
        self.bots: list[TimedBot] = []

    async def run(
        self, contestants: Mapping[str, Contestant], laps: int, warm_up: int, progress: Callable[[int, int], None]
    ) -> None:
        """Each lap has a new order, so that none always meets warm caches. A lap counts for all or for none."""
        chance, left_out = random.Random(0), 0
        for done, lap in enumerate([*range(warm_up), *range(laps)]):
            try:
                times = {
                    name: await contestants[name](lap) for name in chance.sample(list(contestants), len(contestants))
                }
            except NotComparable:
                times, left_out = {}, left_out + (done >= warm_up)
                if left_out > laps / 2:
                    raise
            for name in times if done >= warm_up else ():
                self.seconds[name].append(times[name])
            progress(done + 1, warm_up + laps)

    def asking(
        self, name: str, bot: TimedBot, text: Callable[[int], str], *, is_offered: bool = False
    ) -> dict[str, Contestant]:
        """A contestant that asks a bot, and notes what a model would have been sent for the answer."""
        self.bots.append(bot)

        async def ask(lap: int) -> float:
            seconds, answer = await bot.ask(text(lap), is_offered=is_offered)
            prompt = reply_prompt(within_reach(answer.briefing), DATA_TOKENS)
            self.prompts[name].append(tokens(prompt.system) + tokens(prompt.user))
            return seconds

        return {name: ask}


async def timed(*together: Awaitable[object]) -> float:
    started = time.perf_counter()
    await asyncio.gather(*together)
    return time.perf_counter() - started
