"""Whether two pieces of text describe the same step, whoever typed them."""

import hashlib
import re
from importlib.resources import files

ORDINARY_WORDS = frozenset(files("memory.values").joinpath("ordinary_words.txt").read_text(encoding="utf-8").split())
"""Words that are seldom meant as a name, though someone bears each of them."""

_TOKEN = re.compile(r"\d+(?:\.\d+)+|[^\W_](?:[^\W_]|[\u0900-\u0dff])*")
# What agents wrap around a step, and the many verbs for "set".
_FILLER = frozenset(
    """a after again all already also an and as ask asked at be been by change changed changes changing confirmed
    customer cx did do doing done fine fix fixed fixes for from good got had has have he her him his i in into is issue
    it its just me my now of ok okay our please problem put resolved s set setting she so solved sorted switch switched
    switching that the their them then they this to told tried try trying use used using was we were which with work
    worked working works you your""".split()  # noqa: SIM905
)
_OPPOSITES = frozenset({"not", "no", "off", "on", "disabl", "enabl", "remov", "add", "upgrad", "downgrad"})
_SYNONYMS = {"reboot": "restart", "rtr": "router", "fw": "firmwar", "pwd": "password"}


def _stem(word: str) -> str:
    if len(word) > 3 and word.isalpha() and not word.endswith("ss"):
        word = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)
        word = re.sub(r"(?<=\w{2})([gnpt])\1$", r"\1", word)
    return _SYNONYMS.get(word, word)


def key_words(text: str) -> list[str]:
    """The stems that carry a step's meaning, in order, each once."""
    text = re.sub(r"\[[a-z -]+\]", " ", text.casefold().replace("n't", " not").replace("wi-fi", "wifi"))
    return list(dict.fromkeys(_stem(word) for word in _TOKEN.findall(text) if word not in _FILLER))


def fingerprint(text: str) -> str:
    """The same for rewordings of one fix. Figures keep their order: "from 2.4 to 5" is not "from 5 to 2.4"."""
    words = key_words(text) or [text.casefold()]
    figures = _figures(words)
    return hashlib.sha256(repr((sorted(set(words) - set(figures)), figures)).encode()).hexdigest()[:32]


def same_step(one: str, other: str) -> bool:
    """True where each says little that the other doesn't, and they agree on figures and on "on" or "off"."""
    first, second = key_words(one), key_words(other)
    if _figures(first) != _figures(second) or (set(first) ^ set(second)) & (_OPPOSITES - {"on"}):
        return False
    return bool(first) and len(set(first) & set(second)) >= 0.6 * max(len(first), len(second))


def covers(done: str, step: str, share: float = 0.6) -> bool:
    """True where an account of what was `done` includes most of `step`."""
    said, needed = set(key_words(done)), key_words(step)
    return bool(needed) and said >= set(_figures(needed)) and len(said & set(needed)) >= share * len(needed)


def _figures(words: list[str]) -> list[str]:
    return [word for word in words if any(map(str.isdigit, word))]
