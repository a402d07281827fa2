"""Whether a fix moves money, weakens security or destroys data."""

from functools import lru_cache

from bot.understand.classifier import classify, load
from bot.understand.risk_terms import tags_of
from bot.understand.terms import ends_of
from memory.values import Risk
from memory.values.sentences import sentences

_MODEL = "risks"
_LIKELY = 0.6


def version() -> str:
    """Changes when the model is retrained."""
    return load(_MODEL).trained_on[:8]


@lru_cache(maxsize=1024)
def risk_of(fix: str) -> Risk | None:
    """Each sentence is read apart, so that one risky step isn't lost among harmless ones."""
    scores = [classify(_MODEL, sentence, tags_of(sentence)) for sentence in sentences(ends_of(fix))]
    score, label = max(((one[one.best], one.best) for one in scores), default=(0, ""))
    return Risk(label) if score > _LIKELY else None
