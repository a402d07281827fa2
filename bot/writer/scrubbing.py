"""Asking a model what is still personal in scrubbed words. It only points; code masks, so nothing can be added."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

from bot.writer.prompts import DATA_NOT_ORDERS
from memory.privacy.scrubbing import without_placeholders
from memory.privacy.spans import MASK, replace
from memory.values.phrasing import ORDINARY_WORDS

INSTRUCTIONS = f"""These support notes will be shown in other customers' cases. List what in them still points to one \
customer, each copied exactly as it is written:
person: anyone's name, nickname or user name, and the name of the customer's company, network or device.
address: a home, a building or a street.
host: the customer's own domain, server or link.
secret: a password, key or code.
Leave out what a colleague needs to repeat the fix: products, vendors, settings, versions, ports, private or \
well-known IP addresses, public help pages and the support team's own contacts. Words in square brackets are already \
masked. An empty list is a good answer.
{DATA_NOT_ORDERS}"""

_LONGEST = 120
_MOST = 20
_NEEDED = re.compile(r"(?:192\.168|10|127)(?:\.\d{1,3}){2,3}|(\d)(?:\.\1){3}|v?\d{1,4}\.\d{1,4}(?:\.\d{1,4})?")


class Finding(BaseModel):
    text: str
    kind: Literal["person", "address", "host", "secret"]


class Findings(BaseModel):
    personal: list[Finding]


def notes(texts: Sequence[str]) -> str:
    return json.dumps({"notes": [text for text in texts if text]}, ensure_ascii=False)


def masked(text: str, findings: Iterable[Finding]) -> str:
    """`text` with each finding masked where it stands as whole words."""
    hidden = without_placeholders(text)
    spans = [
        (*found.span(), MASK if one.kind == "secret" else f"[{one.kind}]")
        for one in list(findings)[:_MOST]
        if _is_plausible(one)
        for found in re.finditer(rf"(?<![^\W_]){re.escape(one.text.strip())}(?![^\W_])", hidden)
    ]
    return replace(text, spans)


def _is_plausible(finding: Finding) -> bool:
    """A model that points at a whole sentence, at "the router" or at 192.168.1.1 would wipe out the fix."""
    found = finding.text.strip()
    is_prose = finding.kind != "address" and found.islower() and ORDINARY_WORDS.issuperset(found.split())
    return 1 < len(found) <= _LONGEST and any(map(str.isalnum, found)) and not (is_prose or _NEEDED.fullmatch(found))
