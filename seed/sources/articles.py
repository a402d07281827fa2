"""Articles from a file or a folder of Markdown, HTML and text."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import yaml
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.ledger.documents import digest
from seed.faults import BadFile, BadRow, Unusable
from seed.sources.files import TextFile
from seed.sources.text import cell, prose

MAX_FILES, MAX_BYTES = 20_000, 1_000_000

_MARKDOWN, _HTML, _TEXT = {".md", ".markdown", ".mdx"}, {".html", ".htm", ".xhtml"}, {".txt", ".text"}
_KINDS = "Markdown (.md), HTML (.html) or text (.txt)"
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.{0,10000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_LINK_KEYS = ("url", "link", "canonical_url", "permalink", "source")
_SHORT_LINE = re.compile(r"[^\W\d].{0,100}[\w?)]")


@dataclass(frozen=True, slots=True)
class Article:
    """A runbook or a help centre's page. Its ID is unique among all sources, so each puts its own name first."""

    where: str
    article_id: str
    title: str
    html: str
    url: str = ""
    updated_at: datetime | None = None


class ArticleFiles:
    """An article's ID is a `prefix` for its collection, and a hash of its file's path, which may hold a name."""

    def __init__(self, path: Path, *, base_url: str = "", prefix: str = "", encoding: str | None = None) -> None:
        if not path.exists():
            raise BadFile("There is no such file or folder.")
        if base_url and not is_link(base_url):
            raise BadFile("--base-url must be an address that starts with https:// or http://.")
        self._root = path if path.is_dir() else path.parent
        self._base_url, self._encoding = base_url, encoding
        self.prefix = f"file:{prefix.replace(':', '')}:"
        self._files: list[Path] = []
        others = 0
        for file in _files_under(path) if path.is_dir() else [path]:
            if file.suffix.lower() in _MARKDOWN | _HTML | _TEXT:
                self._files.append(file)
            else:
                others += 1
            if len(self._files) > MAX_FILES:
                raise BadFile(f"It holds more than {MAX_FILES:,} articles. Import it one folder at a time.")
        if not self._files:
            raise BadFile(f"It holds no file of {_KINDS}." if path.is_dir() else f"An article must be {_KINDS}.")
        self.notes = [f"Files left out because they aren't {_KINDS}: {others:,}."] if others else []

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[Article | Unusable]:
        for file in self._files:
            try:
                yield self._read(file)
            except (BadFile, BadRow) as error:
                yield Unusable(self._name(file), str(error).rstrip("."))

    @property
    def ids(self) -> set[str]:
        """Also of the files that can't be read."""
        return set(map(self._id, self._files))

    def _name(self, file: Path) -> str:
        return os.fsencode(file.relative_to(self._root).as_posix()).decode(errors="replace")

    def _id(self, file: Path) -> str:
        return self.prefix + digest(self._name(file).removesuffix(file.suffix))

    def _read(self, file: Path) -> Article:
        if file.is_file() and file.stat().st_size > MAX_BYTES:
            raise BadRow(f"it is larger than {MAX_BYTES:,} bytes; split it into several articles")
        source = TextFile(file, encoding=self._encoding)
        if source.is_workbook or source.start.startswith(b"%PDF"):
            raise BadRow(f"it isn't text; save it as {_KINDS}")
        with source.open() as opened:
            try:
                text = opened.read()
            except UnicodeError as error:
                raise BadRow("it isn't text in that encoding; name its encoding with --encoding") from error
        if "\x00" in text:
            raise BadRow("it isn't text")
        suffix, text, name = file.suffix.lower(), cell(text.replace("\r\n", "\n")).lstrip("\ufeff"), self._name(file)
        title, url, html = (_page if suffix in _HTML else _markdown if suffix in _MARKDOWN else _plain)(text)
        title = title or re.sub(r"[-_\s]+", " ", Path(name).stem).strip().capitalize()
        if self._base_url and not url:
            url = f"{self._base_url.rstrip('/')}/{quote(name)}"
        return Article(name, self._id(file), title, html, url)


def is_link(text: str) -> bool:
    return bool(re.fullmatch(r"https?://[^\s<>|]{1,2000}", text, re.IGNORECASE))


def _files_under(folder: Path) -> Iterator[Path]:
    """Without what is hidden, and without following links to other folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def _page(text: str) -> tuple[str, str, str]:
    """The title, the link and the body."""
    page = BeautifulSoup(f"<div>{text}</div>", "html.parser")
    links = [one.get("href") or one.get("content") for one in page.select('link[rel=canonical], [property="og:url"]')]
    whole = page.select("article")
    body = whole[0] if len(whole) == 1 else page.select_one("main") or page.body or page
    title = body.h1 or page.h1 or page.title
    return title.get_text() if title else "", next(filter(is_link, map(str, links)), ""), str(body)


def _markdown(text: str) -> tuple[str, str, str]:
    about: dict[str, object] = {}
    if front := _FRONT_MATTER.match(text):
        try:
            about = {key.lower(): value for key, value in yaml.load(front[1], yaml.BaseLoader).items()}  # noqa: S506
        except (yaml.YAMLError, AttributeError, RecursionError) as error:
            raise BadRow("its front matter isn't YAML; put quotation marks around a value with a colon") from error
        text = text[front.end() :]
    said = {key: value for key, value in about.items() if isinstance(value, str)}
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.add_render_rule("html_inline", _markup_or_placeholder)
    html = parser.render(text)
    heading = BeautifulSoup(f"<div>{html}</div>", "html.parser").h1
    url = next((said[key] for key in _LINK_KEYS if is_link(said.get(key, ""))), "")
    return said.get("title") or (heading.get_text() if heading else ""), url, html


def _markup_or_placeholder(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Markdown takes `<account id>` for a tag, which would vanish."""
    tag = tokens[index].content
    return tag if tag.startswith("<!--") or prose(tag) != tag else escape(tag)


def _plain(text: str) -> tuple[str, str, str]:
    """A short first line that stands apart is the title. A later one is a heading, if it has text under it."""
    blocks = re.split(r"\n\s*\n", re.sub(r"(?m)^[ \t]*[-=]{3,}[ \t]*$|(?<![ \t])[ \t]+$", "", text).strip())
    title = blocks.pop(0) if blocks[1:] and _SHORT_LINE.fullmatch(blocks[0]) else ""
    html = []
    for block, below in zip_longest(blocks, blocks[1:]):
        tag = "h2" if _SHORT_LINE.fullmatch(block) and below and not _SHORT_LINE.fullmatch(below) else "pre"
        html.append(f"<{tag}>{escape(block)}</{tag}>")
    return title, "", "".join(html)
