"""How a customer likes to be spoken to."""

import re
from dataclasses import asdict

from sqlalchemy import ColumnElement, RowMapping, select

from memory.ledger import mentions
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.rows import as_value, clean
from memory.ledger.schema import preferences
from memory.values import Preference, State, Style

_LIVE = preferences.c.state == State.LIVE
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_STEPS = re.compile(rf"\b([1-9]|{'|'.join(_NUMBERS)}) (?:\w+ )?steps?\b(?! at a time)")
_SHORT = re.compile(r"\b(?:short|brief|concise|to the point|no long)\b")
_PLAIN = re.compile(
    r"\b(?:(?:not|non)[ -](?:very )?tech\w*|plain|simple|no jargon|small steps|step[ -]by[ -]step|at a time)\b"
)
_LANGUAGE = re.compile(
    r"(?<!no )(?<!not )(?<!n't speak )\b(telugu|hindi|tamil|kannada|malayalam|marathi|bengali|gujarati|punjabi|odia|"
    r"urdu|assamese|english|spanish|french|german|portuguese|italian|dutch|polish|russian|arabic|turkish|chinese|"
    r"japanese|korean)\b"
)


def style_of(text: str) -> Style:
    """A first reading of a preference's words; the fields can be edited afterwards."""
    text = text.casefold()
    steps, language = _STEPS.search(text), _LANGUAGE.search(text)
    most = (_NUMBERS.get(steps[1]) or int(steps[1])) if steps else 3 if _SHORT.search(text) else None
    return Style(most, bool(_PLAIN.search(text)), language[1].title() if language else "")


async def get(tx: Transaction, preference_id: str) -> Preference | None:
    return next(iter(await _where(tx, preferences.c.id == preference_id)), None)


async def by_origin(tx: Transaction, origin: str) -> tuple[Preference, State] | None:
    """Also one that was removed."""
    row = await tx.row(select(preferences).where(preferences.c.origin == origin))
    return None if row is None else (_value(row), State(row["state"]))


async def origin_of(tx: Transaction, preference_id: str) -> str:
    return await tx.value(select(preferences.c.origin).where(preferences.c.id == preference_id)) or ""


async def of_customer(tx: Transaction, subject_key: str) -> list[Preference]:
    """Oldest first."""
    return await _where(tx, preferences.c.subject_key == subject_key)


async def add(
    tx: Transaction,
    subject_key: str,
    text: str,
    *,
    by: str,
    style: Style | None = None,
    origin: str | None = None,
    ticket_id: str | None = None,
) -> str | None:
    """Returns its ID. A second one with the same `origin` adds nothing, even if the first was edited or removed."""
    text, _ = await mentions.mask_others(tx, clean(text), subject_key)
    made = {"made_by": by, "made_at": now(), "origin": origin, "ticket_id": ticket_id}
    preference_id = new_id()
    values = {"id": preference_id, "subject_key": subject_key, "text": text, **_fields(style or style_of(text)), **made}
    return preference_id if await tx.run(tx.insert(preferences).values(values).on_conflict_do_nothing()) else None


async def edit(tx: Transaction, preference: Preference, state: State = State.LIVE) -> None:
    text, _ = await mentions.mask_others(tx, clean(preference.text), preference.subject_key)
    await tx.run(
        preferences.update()
        .where(preferences.c.id == preference.id)
        .values(**_fields(preference.style), text=text, state=state, edited=True)
    )


async def _where(tx: Transaction, condition: ColumnElement[bool]) -> list[Preference]:
    rows = await tx.rows(
        select(preferences).where(condition, _LIVE).order_by(preferences.c.made_at, preferences.c.text)
    )
    return [_value(row) for row in rows]


def _fields(style: Style) -> dict[str, object]:
    return asdict(style) | {"language": clean(style.language)}


def _value(row: RowMapping) -> Preference:
    return Preference(row["id"], row["subject_key"], row["text"], as_value(Style, row))


def style_for(kept: list[Preference]) -> Style:
    """The strictest step limit, and the newest language."""
    styles = [preference.style for preference in kept]
    return Style(
        min((style.max_steps for style in styles if style.max_steps), default=None),
        any(style.plain_words for style in styles),
        next((style.language for style in reversed(styles) if style.language), ""),
    )
