"""The benchmark's figures beside their targets."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import median

from bot.writer.writer import ANSWER_TOKENS

FREE_PLAN_TOKENS = 8000
MOST_MB = 250


@dataclass(frozen=True)
class Figure:
    """With a `baseline`, `most` bounds the ratio to it; without, the value itself."""

    name: str
    label: str
    unit: str
    value: float
    baseline: float | None = None
    most: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.value / self.baseline if self.baseline else None

    @property
    def met(self) -> bool | None:
        return None if self.most is None else (self.ratio or self.value) <= self.most


@dataclass(frozen=True)
class Speed:
    """`seconds` and `prompts` hold one sample for each question, by contestant."""

    sizes: Mapping[str, int]
    seconds: Mapping[str, Sequence[float]]
    prompts: Mapping[str, Sequence[int]]
    most_bytes: int

    def figures(self) -> list[Figure]:
        ms = {name: round(1000 * median(samples), 1) for name, samples in self.seconds.items()}
        largest = {name: max(samples) for name, samples in self.prompts.items()}
        history = f"{self.sizes['history']:,} tickets against {self.sizes['history'] // 10:,}"
        directory = f"Reply, {self.sizes['customers']:,} customers against 15"
        return [
            Figure("together", "Reply against two plain recalls together", "ms", ms["reply"], ms["together"], 1.25),
            Figure("in_turn", "Reply against the two in turn", "ms", ms["reply"], ms["in_turn"]),
            Figure("our_banks", "Reply against the two together, on our banks", "ms", ms["reply"], ms["our_banks"]),
            Figure("directory", directory, "ms", ms["many_customers"], ms["reply"], 1.1),
            Figure("history", f"Reply, {history}", "ms", ms["long_history"], ms["short_history"], 2),
            Figure(
                "prompt", f"Largest prompt, {history}", "tokens", largest["long_history"], largest["short_history"], 1.1
            ),
            Figure(
                "request", "Largest request", "tokens", max(largest.values()) + ANSWER_TOKENS, most=FREE_PLAN_TOKENS
            ),
            Figure("memory", "The bot's process", "MB", round(self.most_bytes / 1e6), most=MOST_MB),
        ]

    def as_json(self) -> dict[str, object]:
        figures = {one.name: asdict(one) | {"ratio": one.ratio, "met": one.met} for one in self.figures()}
        return {**self.sizes, "questions": len(self.seconds["reply"]), "figures": figures}

    def as_text(self) -> str:
        lines = [
            f"{len(self.seconds['reply'])} questions, {self.sizes['tickets']:,} tickets, no model. Times are medians.",
            f"{'':52}{'measured':>14}{'baseline':>14}{'ratio':>7}  target",
        ]
        for one in self.figures():
            baseline = f"{one.baseline:,.0f} {one.unit}" if one.baseline else ""
            ratio = f"{one.ratio:.2f}" if one.ratio else ""
            target = "" if one.most is None else f"{one.most:,g}: {'met' if one.met else 'MISSED'}"
            lines.append(
                f"{one.label:52}{f'{one.value:,.0f} {one.unit}':>14}{baseline:>14}{ratio:>7}  {target}".rstrip()
            )
        return "\n".join(lines)
