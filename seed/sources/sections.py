"""An article's HTML as sections of plain text, each short enough to embed whole and to quote on a card."""

import re
import textwrap
from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString

from memory.ledger.articles import Section
from memory.ledger.rows import clean
from memory.values.sentences import sentences
from seed.sources.text import prose

MAX_SECTION, MAX_HEADING = 1_200, 200

_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_MARK = "\ue000"  # A private-use character, which stands for a heading while the page becomes text.
_MARKED = re.compile(rf"{_MARK}(\d)([^{_MARK}]*){_MARK}")


def sections_of(html: str, title: str) -> list[Section]:
    """Split at the headings. A subsection's heading follows those that it stands under. Secrets are masked."""
    opening, *rest = _MARKED.split(_marked_text(html))
    found = [Section("", part) for part in _parts(opening)]
    path: dict[str, str] = {}
    for level, heading, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        path = {above: name for above, name in path.items() if above < level} | {level: " ".join(heading.split())}
        whole = clean(" › ".join(name for name in path.values() if name and name != title))[-MAX_HEADING:]
        found += [Section(whole, part) for part in _parts(text)]
    return found


def _marked_text(html: str) -> str:
    page = BeautifulSoup(f"<div>{html.replace(_MARK, '')}</div>", "html.parser")
    for unread in page.select("nav, footer, script, style, template, svg, button, [hidden], a.headerlink"):
        unread.extract()
    verbatim = {id(text) for block in page.select("pre") for text in block.strings}
    for text in list(page.strings):
        if isinstance(text, NavigableString) and "\n" in text and id(text) not in verbatim:
            text.replace_with(text.replace("\n", " "))
    for paragraph in page.select("li > p, td > p, th > p"):
        paragraph.append(" ")
        paragraph.unwrap()
    for steps in page.select("ol"):
        start = str(steps.get("start", ""))
        for number, step in enumerate(steps.find_all("li", recursive=False), int(start) if start.isdecimal() else 1):
            step.name = "p"
            step.insert(0, f"{number}. ")
    for cell in page.select("td + td, th + th, th + td"):
        cell.insert(0, "| ")
    for heading in page.find_all(_HEADINGS):
        heading.string = f"{_MARK}{heading.name[1]}{heading.get_text().replace(_MARK, '')}{_MARK}"
    return prose(str(page))


def _parts(text: str) -> Iterator[str]:
    """Cut between lines where that is enough, and else between sentences. Masking comes first: a secret may be long."""
    part = ""
    for block in _blocks(text):
        for line in clean(block).splitlines():
            pieces = [line] if len(line) <= MAX_SECTION else sentences(line)
            for index, piece in enumerate(short for one in pieces for short in textwrap.wrap(one, MAX_SECTION)):
                if len(part) + len(piece) >= MAX_SECTION and part:
                    yield part
                    part = ""
                part += f"{' ' if index else chr(10)}{piece}" if part else piece
    if any(map(str.isalnum, part)):
        yield part


def _blocks(text: str) -> list[str]:
    """`clean` cuts what is longer than an entry may be."""
    return textwrap.wrap(text, 30_000, replace_whitespace=False, break_on_hyphens=False)
