"""Each model's examples: `training/NAME.jsonl`, or every such file in the folder `training/NAME/`."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from bot.understand.risk_terms import tags_of
from bot.understand.shapes import shape_of
from bot.understand.terms import terms_of

FOLDER = Path(__file__).parent
_TAGGERS: dict[str, Callable[[str], Iterable[str]]] = {"risks": tags_of, "steps": shape_of}
"""The models whose context is worked out from the text, and so isn't written into their examples."""


class Example(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str
    labels: tuple[str, ...]
    context: tuple[str, ...] = ()


def model_names() -> list[str]:
    return sorted({path.relative_to(FOLDER).parts[0].removesuffix(".jsonl") for path in FOLDER.rglob("*.jsonl")})


def examples_of(name: str) -> list[Example]:
    paths = sorted([*FOLDER.glob(f"{name}.jsonl"), *FOLDER.glob(f"{name}/*.jsonl")])
    examples = [example for path in paths for example in _read(path)]
    if tagger := _TAGGERS.get(name):
        return [one.model_copy(update={"context": tuple(tagger(one.text))}) for one in examples]
    return examples


def fingerprint(examples: list[Example]) -> str:
    """Changes with the examples, and with the way that a text is turned into terms."""
    seen = [(terms_of(one.text, one.context), one.labels) for one in examples]
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


def _read(path: Path) -> list[Example]:
    examples = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            examples += [Example.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    return examples
