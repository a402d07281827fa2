"""How a customer likes to be spoken to."""

import re
from dataclasses import asdict

from sqlalchemy import ColumnElement, select

from memory.ledger import mentions
from memory.ledger.database import Transaction, new_id, now
from memory.ledger.rows import as_value, clean
from memory.schema import preferences
from memory.values import Preference, State, Style

_LIVE = preferences.c.state == State.LIVE
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_STEPS = re.compile(rf"\b([1-9]|{'|'.join(_NUMBERS)}) (?:\w+ )?steps?\b(?! at a time)")
_SHORT = re.compile(r"\b(?:short|brief|concise|to the point|no long)\b")
_PLAIN = re.compile(
    r"\b(?:(?:not|non)[ -](?:very )?tech\w*|plain|simple|no jargon|small steps|step[ -]by[ -]step|at a time)\b"
)
_LANGUAGE = re.compile(
    r"(?<!no )(?<!not )(?<!n't speak )\b(telugu|hindi|tamil|kannada|malayalam|marathi|bengali|gujarati|punjabi|odia|urdu|"
    r"assamese|english|spanish|french|german|portuguese|italian|dutch|polish|russian|arabic|turkish|chinese|japanese|korean)\b"
)


def style_of(text: str) -> Style:
    """A first reading of a preference's words; the fields can be edited afterwards."""
    text = text.casefold()
    steps, language = _STEPS.search(text), _LANGUAGE.search(text)
    most = (_NUMBERS.get(steps[1]) or int(steps[1])) if steps else 3 if _SHORT.search(text) else None
    return Style(most, bool(_PLAIN.search(text)), language[1].title() if language else "")


async def get(tx: Transaction, preference_id: str) -> Preference | None:
    return next(iter(await _where(tx, preferences.c.id == preference_id)), None)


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
) -> None:
    """A second one with the same `origin` changes nothing, also where the first was edited or removed."""
    text, _ = await mentions.mask_others(tx, clean(text), subject_key)
    made = {"made_by": by, "made_at": now(), "origin": origin, "ticket_id": ticket_id}
    values = {"id": new_id(), "subject_key": subject_key, "text": text, **asdict(style or style_of(text)), **made}
    await tx.run(tx.insert(preferences).values(values).on_conflict_do_nothing())


async def edit(tx: Transaction, preference: Preference, state: State = State.LIVE) -> None:
    text, _ = await mentions.mask_others(tx, clean(preference.text), preference.subject_key)
    values = asdict(preference.style) | {"language": clean(preference.style.language)}
    await tx.run(
        preferences.update()
        .where(preferences.c.id == preference.id)
        .values(**values, text=text, state=state, edited=True)
    )


async def _where(tx: Transaction, condition: ColumnElement[bool]) -> list[Preference]:
    rows = await tx.rows(
        select(preferences).where(condition, _LIVE).order_by(preferences.c.made_at, preferences.c.text)
    )
    return [Preference(row["id"], row["subject_key"], row["text"], as_value(Style, row)) for row in rows]
