"""Splitting a text into sentences or clauses."""

import re

_NOT_AN_END = r"(?<!\b[a-z]\.[a-z]\.)(?<!\b(?:vs|[Rr]s|Mr|Ms|Dr)\.)(?<!\bMrs\.)(?<!^\d\.)"
_SENTENCE_BREAK = re.compile(rf"(?<=[.!?।]){_NOT_AN_END}\s+|\s*\n\s*", re.MULTILINE)
_CLAUSE_BREAK = re.compile(r"[,;]\s+|\s+but\s+|\s+[-–—]\s+")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A line break ends one; an abbreviation or a list's "1." doesn't."""
    edges = [0, *(edge for gap in _SENTENCE_BREAK.finditer(text) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def sentences(text: str) -> list[str]:
    """Each with its closing mark."""
    text = text.strip()
    return [text[start:end] for start, end in sentence_spans(text)]


def clauses(text: str) -> list[str]:
    """The sentences, cut further at commas, semicolons, dashes and "but"."""
    return [clause for sentence in sentences(text) for clause in _CLAUSE_BREAK.split(sentence) if clause]
