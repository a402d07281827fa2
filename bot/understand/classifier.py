"""Runs the small text classifiers that `make train` writes: one logistic regression a label, over TF-IDF terms."""

import gzip
import json
import math
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter, mul
from pathlib import Path

from bot.understand.terms import terms_of

MODELS = Path(__file__).with_name("models")
_GROUP_WEIGHTS = (1.0, 1.0, 0.5, 0.2, 0.7)


@dataclass(frozen=True)
class Scores:
    """How likely each label is, from 0 to 1. Labels are scored apart, so several or none may be likely."""

    of: Mapping[str, float]

    def __getitem__(self, label: str) -> float:
        return self.of[label]

    @property
    def best(self) -> str:
        return max(self.of, key=self.__getitem__)

    def above(self, threshold: float) -> list[str]:
        """The likeliest first."""
        return sorted((label for label in self.of if self[label] > threshold), key=self.__getitem__, reverse=True)


@dataclass(frozen=True)
class Model:
    """`weights` has a row for each label, and like `rarity` (the IDF) a column for each term."""

    columns: Mapping[str, int]
    rarity: Sequence[float]
    weights: Mapping[str, Sequence[float]]
    biases: Mapping[str, float]
    trained_on: str = ""

    def scores(self, text: str, context: Iterable[str] = ()) -> Scores:
        found = vector(terms_of(text, context), self.columns, self.rarity)
        pick, values = itemgetter(*found, 0, 0), list(found.values())  # With two spare columns it always gives a tuple.
        odds = {label: sum(map(mul, pick(row), values)) for label, row in self.weights.items()}
        return Scores({label: (1 + math.tanh((odds[label] + self.biases[label]) / 2)) / 2 for label in odds})


def classify(name: str, text: str, context: Iterable[str] = ()) -> Scores:
    """`context` holds tags for what is known beside the text, spelt as in the model's training data."""
    return load(name).scores(text, context)


@cache
def load(name: str) -> Model:
    """The file is JSON, with its numbers in whole tenths."""
    stored = json.loads(gzip.decompress((MODELS / f"{name}.json.gz").read_bytes()))
    return Model(
        columns={term: column for column, term in enumerate(stored["terms"])},
        rarity=_from_tenths(stored["rarity"]),
        weights={label: _from_tenths(row) for label, row in stored["weights"].items()},
        biases=stored["biases"],
        trained_on=stored["trained_on"],
    )


def _from_tenths(numbers: list[int]) -> Sequence[float]:
    return array("f", [number / 10 for number in numbers])


def vector(groups: list[list[str]], columns: Mapping[str, int], rarity: Sequence[float]) -> dict[int, float]:
    """The TF-IDF value of each known term, by column."""
    values: dict[int, float] = {}
    for group, weight in zip(groups, _GROUP_WEIGHTS, strict=True):
        counts = Counter(map(columns.get, group)).items()
        raw = {column: (1 + math.log(count)) * rarity[column] for column, count in counts if column is not None}
        length = math.hypot(*raw.values())
        values |= {column: weight * value / length for column, value in raw.items()}
    return values
