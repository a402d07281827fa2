"""The question files of `eval` and `ask --batch`."""

from pathlib import Path

from pydantic import Field, field_validator

from bot.measure.records import Numbered, Unreadable, read_records
from seed.sources.text import cell, repaired


class AboutACustomer(Numbered):
    customer_id: str = Field(default="", description="one account ID")

    @field_validator("customer_id", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return value if isinstance(value, list | dict) else cell(value)


class Question(AboutACustomer):
    """`relevant` is kept as it came: only `eval` reads it."""

    query: str = Field(strict=True, description="the question as text")
    relevant: object = None

    @field_validator("query")
    @classmethod
    def _as_typed(cls, value: str) -> str:
        return repaired(value)


def read_questions(path: Path) -> list[Question | Unreadable]:
    return read_records(path, Question, plural="questions", example='{"id": "q1", "query": "no signal"}')
