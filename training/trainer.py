"""Fits a model with scikit-learn, and writes it as the plain data that `bot.understand.classifier` runs."""

import gzip
import json
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from bot.understand.classifier import MODELS, Model, Scores, vector
from bot.understand.terms import terms_of
from training.examples import Example, fingerprint

MOST_TERMS = 30_000
_INVERSE_PENALTY = 30.0
_SMOOTHING = 0.3


def fit(examples: list[Example]) -> Model:
    texts = [terms_of(one.text, one.context) for one in examples]
    counts = Counter(term for groups in texts for term in sorted(set().union(*groups)))
    terms = sorted(term for term, count in counts.most_common(MOST_TERMS) if count > 1)
    columns = {term: column for column, term in enumerate(terms)}
    rarity = [round(1 + math.log(len(texts) / counts[term]), 1) for term in terms]
    matrix = _matrix([vector(groups, columns, rarity) for groups in texts], len(terms))
    weights, biases = {}, {}
    for label in sorted({label for one in examples for label in one.labels}):
        weights[label], biases[label] = _regression(matrix, np.array([label in one.labels for one in examples]))
    return Model(columns, rarity, weights, biases)


def train(name: str, examples: list[Example]) -> int:
    """Writes the model's file, and returns its size. The same examples give the same bytes."""
    model = fit(examples)
    stored = {
        "trained_on": fingerprint(examples),
        "terms": list(model.columns),
        "rarity": [round(10 * value) for value in model.rarity],
        "weights": {label: [round(10 * value) for value in row] for label, row in model.weights.items()},
        "biases": model.biases,
    }
    packed = gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0)
    return (MODELS / f"{name}.json.gz").write_bytes(packed)


def cross_validate(examples: list[Example]) -> Iterator[tuple[Example, Scores]]:
    """Each example, with the scores of a model that never saw it."""
    for seen, unseen in KFold(5, shuffle=True, random_state=0).split(examples):
        model = fit([examples[at] for at in seen])
        yield from ((examples[at], model.scores(examples[at].text, examples[at].context)) for at in unseen)


def _regression(matrix: csr_matrix, wanted: NDArray[np.bool_]) -> tuple[list[float], float]:
    """Terms are first scaled by how one-sided they are (naive Bayes' log-count ratio), which helps with short texts."""
    inside, outside = (matrix[rows].getnnz(axis=0) + _SMOOTHING for rows in (wanted, ~wanted))
    scale = np.sqrt(np.abs(np.log(inside / inside.sum() / (outside / outside.sum()))))
    regression = LogisticRegression(
        C=_INVERSE_PENALTY,
        class_weight="balanced",
        solver="liblinear",
        dual=True,
        tol=0.1,
        max_iter=1000,
        random_state=0,
    )
    regression.fit(matrix.multiply(scale).tocsr(), wanted)
    return (regression.coef_[0] * scale).round(1).tolist(), round(float(regression.intercept_[0]), 2)


def _matrix(rows: list[dict[int, float]], width: int) -> csr_matrix:
    cells = [(row, column, value) for row, values in enumerate(rows) for column, value in values.items()]
    at_rows, at_columns, values = zip(*cells, strict=True)
    return csr_matrix((values, (at_rows, at_columns)), shape=(len(rows), width))
