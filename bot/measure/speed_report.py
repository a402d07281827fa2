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
        return self.value / self.baseline if self.baseline and self.baseline > 0 else None

    @property
    def met(self) -> bool | None:
        """Our part of a reply is a difference of times, which noise can bring below zero. That meets nothing."""
        measured = self.value if self.baseline is None else self.ratio
        return None if self.most is None else measured is not None and 0 < measured <= self.most


_TIMES = (
    ("together", "Reply against two plain recalls together", "reply", "together", 1.25),
    ("in_turn", "Reply against the two in turn", "reply", "in_turn", None),
    ("our_banks", "Reply against the two together, on our banks", "reply", "our_banks", 1.6),
    ("own_recalls", "Reply against its own recalls, alone", "reply", "own_recalls", None),
    ("directory", "Reply, {customers:,} customers against 15", "many_customers", "reply", 1.1),
    ("number", "Reply, a bare account number against a full ID", "bare_number", "many_customers", 1.2),
    ("channel", "Reply, {messages:,} stored messages against none", "many_messages", "reply", 1.1),
    ("accounts", "Our part, {accounts:,} accounts against the demo's", "our_part_large", "our_part_demo", 1.2),
    ("accounts_whole", "Reply, {accounts:,} accounts against the demo's", "large", "demo", None),
    ("caught_up", "Longest write, {thread:,} caught up, against a reply", "caught_up", "reply", 1),
    ("moved", "Longest write, {thread:,} moved, against a reply", "moved", "reply", 1),
    ("import", "Import of {imported:,} tickets against Hindsight alone", "import", "straight", 1.5),
    ("help", "--help against importing Typer and Rich", "help", "typer", 3),
    ("history", "Reply, {history:,} tickets against {short:,}", "long_history", "short_history", 2),
)
"""Each figure's name and label, the contestants that are measured and its baseline, and its target."""


@dataclass(frozen=True)
class Speed:
    """`seconds` and `prompts` hold the samples by contestant. A figure is left out if its contestants didn't run."""

    sizes: Mapping[str, int]
    seconds: Mapping[str, Sequence[float]]
    prompts: Mapping[str, Sequence[int]]
    most_bytes: int

    @property
    def questions(self) -> int:
        return len(self.seconds.get("reply") or self.seconds.get("demo") or ())

    def figures(self) -> list[Figure]:
        ms = {name: round(1000 * median(samples), 1) for name, samples in self.seconds.items()}
        largest = {name: max(samples) for name, samples in self.prompts.items()}
        sizes = {**self.sizes, "short": self.sizes["history"] // 10}
        figures = [
            Figure(name, label.format_map(sizes), "ms", ms[measured], ms[baseline], most)
            for name, label, measured, baseline, most in _TIMES
            if measured in ms and baseline in ms
        ]
        if "long_history" in largest:
            label = "Largest prompt, {history:,} tickets against {short:,}".format_map(sizes)
            figures.append(Figure("prompt", label, "tokens", largest["long_history"], largest["short_history"], 1.1))
        if largest:
            request = max(largest.values()) + ANSWER_TOKENS
            figures.append(Figure("request", "Largest request", "tokens", request, most=FREE_PLAN_TOKENS))
            figures.append(Figure("memory", "The bot's process", "MB", round(self.most_bytes / 1e6), most=MOST_MB))
        return figures

    def as_json(self) -> dict[str, object]:
        figures = {one.name: asdict(one) | {"ratio": one.ratio, "met": one.met} for one in self.figures()}
        return {**self.sizes, "questions": self.questions, "figures": figures}

    def as_text(self) -> str:
        lines = [
            f"{self.questions} questions, {self.sizes['tickets']:,} tickets, no model. Times are medians.",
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
