"""A cell's text, without what spreadsheets, mail programs and terminals leave in it."""

import re
import unicodedata
from datetime import date, time
from decimal import Decimal
from html import escape, unescape
from html.parser import HTMLParser

import ftfy

from seed.faults import BadRow

MAX_CELL = 1_000_000

_REPAIRS = ftfy.TextFixerConfig(
    unescape_html=False, uncurl_quotes=False, fix_character_width=False, fix_latin_ligatures=False, explain=False
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_NO_DATE = ("NaT", "0000-00-00", "0000-00-00 00:00:00")  # pandas' and MySQL's
_BLANKS = frozenset({"-", "--", "—", "n/a", "N/A", "#N/A", "null", "NULL", "nan", "NaN", "\\N", *_NO_DATE})
_BLOCKS = "p|div|br|hr|li|ul|ol|tr|table|blockquote|pre|h1|h2|h3|h4|h5|h6|section|article|dt|dd"
_HIDDEN = "script|style|title"
_INLINE = "a|b|i|u|s|em|strong|span|font|img|code|small|sub|sup|center|td|th|tbody|thead|html|head|body|meta|link|o:p"
_TAG = re.compile(rf"</?(?:{_BLOCKS}|{_HIDDEN}|{_INLINE})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z]{2,8});", re.IGNORECASE)


def cell(value: object) -> str:
    """Any cell as trimmed text; the ways in which exports spell "nothing" give an empty string."""
    if not isinstance(value, str):
        return _spelled(value)
    if len(value) > MAX_CELL:
        raise BadRow(f"a value is longer than {MAX_CELL:,} characters")
    if not (value.isascii() and value.replace("\n", "").isprintable()):
        if _UNDECODED.search(value):
            raise BadRow("it is in another encoding than the rest of the file; name its encoding with --encoding")
        value = repaired(value)
    value = value.replace("_x000D_", "").strip()  # How a workbook spells a carriage return.
    return "" if value in _BLANKS else value


def repaired(text: str) -> str:
    """Without mojibake, colour codes, control characters and spaces that only look like spaces."""
    return ftfy.fix_text(text, _REPAIRS).replace("\xa0", " ").replace("\u200b", "")


def _spelled(value: object) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float | Decimal) and float(value).is_integer() and abs(float(value)) < 10**15:
        return str(int(value))
    return str(value)


def one_line(text: str) -> str:
    """The text as a name or a label: no markup, no line breaks."""
    return " ".join(prose(text).split())


def keyword(text: str) -> str:
    """A column name or a keyword, whatever its case, width, spacing and punctuation."""
    if text.isascii():
        return re.sub(r"[^a-z0-9]+", "", text.lower())
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(letter for letter in folded if unicodedata.category(letter)[0] in "LMN")


def prose(text: str) -> str:
    """HTML becomes text. Anything else in angle brackets, such as an address or a placeholder, stays."""
    if "<" not in text and "&" not in text:
        return text
    if not _TAG.search(text):
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text).replace("\xa0", " ")
        if not (_TAG.match(text) and text.endswith(">")):  # Some exports escape the whole of their HTML.
            return text
    page = _Page()
    # HTMLParser gives up on some of the "<![...]>" sections that Outlook writes.
    text = re.sub(r"<!\[[^<>]*(?<!--)>", "", text).replace("<![CDATA[", "").replace("<![", "<!-[")
    # From each tag or comment that is never closed, it would search to the end of the text again.
    for opening, closing in (("<!--", "-->"), ("<", ">")):
        closed, last, rest = text.rpartition(closing)
        text = closed + last + rest.replace(opening, escape(opening))
    page.feed(text)
    page.close()
    lines = (" ".join(line.split()) for line in "".join(page.parts).splitlines())
    return "\n".join(line for line in lines if line)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN.split("|"):
            self._hidden = True
        elif tag in _BLOCKS.split("|"):
            self.parts.append("\n- " if tag == "li" else "\n")
        elif tag in {"td", "th"}:
            self.parts.append(" ")
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif "@" in tag:
            self.parts.append(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN.split("|"):
            self._hidden = False
        elif tag in _BLOCKS.split("|"):
            self.parts.append("\n")
        elif tag == "a" and self._link.startswith("http") and self._link not in "".join(self.parts[-1:]):
            self.parts.append(f" ({self._link})")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data)
