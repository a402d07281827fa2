"""Whether a model wrote in English, which decides how much of its wording can be compared with the records."""

import re

# Of English's commonest words, those that are no common word of its neighbours ("in", "was", "a", "no").
_COMMON = """the and you your we our this that with for are is it has have had not of to from his her their they she he
been be if or at by on what which please"""
_ENGLISH = frozenset(_COMMON.split())


def in_english(prose: str) -> bool:
    """For whole sentences. An agent's shorthand needs `bot.understand.kinds.is_foreign`."""
    words = re.findall(r"[^\W\d_]+", prose.casefold())
    return sum(word in _ENGLISH for word in words) * 8 > len(words)
