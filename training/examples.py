"""Each model's examples: `training/NAME.jsonl`, or every such file in the folder `training/NAME/`."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from bot.understand.shapes import shape_of
from bot.understand.terms import terms_of

FOLDER = Path(__file__).parent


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
    return [one.model_copy(update={"context": shape_of(one.text)}) for one in examples] if name == "steps" else examples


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
