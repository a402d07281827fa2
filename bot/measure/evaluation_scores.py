"""From what was offered for each question to the figures that `supportmind eval` prints."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

_COLUMNS = ("hit@1", "hit@3", "MRR", "found", "rejects")
_ROWS = {"supportmind": "SupportMind", "with_maybes": "with maybes", "baseline": "plain recall"}


@dataclass(frozen=True)
class Outcome:
    """The tickets offered for one question, best first, by SupportMind and by a plain recall."""

    id: str
    bank: str
    relevant: tuple[str, ...]
    supportmind: tuple[str, ...]
    baseline: tuple[str, ...]
    maybe: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scores:
    """Shares of the answerable questions, but `rejects`, of the others. None where there are no such questions."""

    hit_at_1: float | None
    hit_at_3: float | None
    mrr: float | None
    found: float | None
    rejects: float | None


def score(answers: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Scores:
    """Each answer is the relevant tickets and those offered. An answerable question that got nothing is a miss."""
    ranks = [
        next((rank for rank, ticket in enumerate(offered, 1) if ticket in relevant), 0)
        for relevant, offered in answers
        if relevant
    ]
    return Scores(
        hit_at_1=_mean([rank == 1 for rank in ranks]),
        hit_at_3=_mean([0 < rank <= 3 for rank in ranks]),
        mrr=_mean([rank and 1 / rank for rank in ranks]),
        found=_mean([rank > 0 for rank in ranks]),
        rejects=_mean([not offered for relevant, offered in answers if not relevant]),
    )


@dataclass(frozen=True)
class Evaluation:
    tickets: int
    outcomes: tuple[Outcome, ...]
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        banks = {
            bank: {
                "answerable": sum(bool(one.relevant) for one in outcomes),
                "unanswerable": sum(not one.relevant for one in outcomes),
                **{name: asdict(scores) for name, scores in _compared(outcomes).items()},
            }
            for bank, outcomes in self._by_bank().items()
        }
        questions = [asdict(one) for one in self.outcomes]
        return {"tickets": self.tickets, **banks, "notes": list(self.notes), "questions": questions}

    def as_text(self) -> str:
        lines = [f"{self.tickets:,} tickets, no model."]
        for bank, outcomes in self._by_bank().items():
            answerable = sum(bool(one.relevant) for one in outcomes)
            lines += ["", f"{bank.title()}: {answerable} answerable questions, {len(outcomes) - answerable} without"]
            lines.append(_row("", _COLUMNS))
            for name, scores in _compared(outcomes).items():
                cells = ["-" if one is None else f"{one:.3f}" for one in asdict(scores).values()]
                lines.append(_row(_ROWS[name], cells))
        return "\n".join(
            [
                *lines,
                "",
                "found: a right ticket was among those offered (for history, marked related).",
                'rejects: questions without an answer that got "nothing relevant".',
                "with maybes: they count as offered, after the others. Only the playbook has them.",
                "plain recall: Hindsight's own order (budget mid, 2,048 tokens, first 8) over each ticket's problem",
                "and fix as one text, in banks of its own with the server's settings.",
                *self.notes,
            ]
        )

    def _by_bank(self) -> dict[str, list[Outcome]]:
        banks = dict.fromkeys(one.bank for one in self.outcomes)
        return {bank: [one for one in self.outcomes if one.bank == bank] for bank in banks}


def _compared(outcomes: Sequence[Outcome]) -> dict[str, Scores]:
    with_maybes = score([(one.relevant, one.supportmind + one.maybe) for one in outcomes])
    return {
        "supportmind": score([(one.relevant, one.supportmind) for one in outcomes]),
        **({"with_maybes": with_maybes} if outcomes[0].bank == "playbook" else {}),
        "baseline": score([(one.relevant, one.baseline) for one in outcomes]),
    }


def _row(name: str, cells: Sequence[str]) -> str:
    return f"  {name:<14}" + "".join(f"{cell:>9}" for cell in cells)


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 4) if values else None
