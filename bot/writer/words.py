"""Small comparisons of wording, for deciding whether one text stands on another."""

import re
import unicodedata

from memory.values.phrasing import contradicts, key_words
from memory.values.sentences import sentences

# A model's prose has more small words than an agent's notes.
_PROSE = """
about another any are back because before both but can could customers does get gets here how if instead last let ll
may more no not on once one only or other out re same should some still tell than there these through time too until
up us ve very via what when where whether while who why will would
"""
_SMALL_WORDS = frozenset(key_words(_PROSE))
_VERBS = frozenset(key_words("move join connect enable turn activate shift"))
_UNDOES = frozenset(key_words("disable disconnect remove forget"))
_ANY_THING = frozenset(key_words("router modem wifi network cable device phone laptop pc tv"))
_OFF_AND_ON = re.compile(r"\b(?:power[ -]?cycl\w+|(?:turn|switch)\w* ((?:\w+ ){0,2})off and (?:back )?on)\b")
_VERDICT = re.compile(
    r"\b(?:no (?:change|luck|help|effect|use)|did(?:n't| not) (?:help|work)|twice|(?:but|still) .*)", re.IGNORECASE
)
_TYPOGRAPHY = str.maketrans("‐‑‒−’‘“”", "----''\"\"")


def tidy(text: str) -> str:
    """The text with ordinary spaces, hyphens, quotes and digits, so that equal things compare equal."""
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = re.sub(r"[\u200b\u2060\ufeff\u00ad\u202a-\u202e\ud800-\udfff\x00-\x08]", "", text)
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    return re.sub(r"[^\S\n]+", " ", text).strip()


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words so that no figure is cut in half."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = text[: max(limit - 1, 0)]
    return (head.rpartition(" ")[0] or head) + "…"


def stems(text: str) -> set[str]:
    """The words that carry meaning, without their endings."""
    text = _OFF_AND_ON.sub(r"restart \1", tidy(text).lower()).replace("upgrad", "updat")
    return set(key_words(re.sub(r"(?<=\d)(?=[a-z])", " ", text))) - _SMALL_WORDS


def share(words: set[str], within: set[str]) -> float:
    """How much of `words` is found `within` the others; nothing is found of no words."""
    return len(words & within) / len(words) if words else 0.0


def echoes(text: str, message: str) -> bool:
    """Whether the text only copies sentences of the message, word for word. An answer may reuse a question's words."""
    copied, said = ({tuple(re.findall(r"\w+", one.lower())) for one in sentences(tidy(it))} for it in (text, message))
    return bool(copied) and copied <= said


def repeats(step: str, earlier: str) -> bool:
    """Whether `step` is `earlier` over again. "Update it, then restart" is more than a restart."""
    new, old = stems(_action(step)), stems(_action(_VERDICT.sub("", earlier)))
    settings, old_settings = ({word for word in words if word[0].isdigit()} for words in (new, old))
    if (settings and old_settings and not settings & old_settings) or "off" in new ^ old:
        return False
    if contradicts(_action(step), _action(_VERDICT.sub("", earlier))):
        return False
    clauses = [stems(clause) for clause in re.split(r"[,;]|\. | and | then ", _action(step))]
    main_clause = clauses[0]
    # An agent's shorthand names the thing and uses any verb: "moved him to 5ghz", "enabled qos".
    things = old - _VERBS
    is_shorthand = things != old and bool(things - _ANY_THING) and not new & _UNDOES
    if is_shorthand and any(things <= clause and clause & _VERBS for clause in clauses):
        return True
    if len(old) == 1:
        return old != {"router"} and old <= main_clause and len(main_clause) <= 3
    if len(new) > 1 and share(new, old) >= 0.7:
        return True
    return share(old, main_clause) >= 0.75 or (len(old) > 3 and share(old, new) >= 0.8)


def _action(note: str) -> str:
    """A resolution often opens with the cause. What was done starts at the first verb in the past tense."""
    parts = sentences(note)
    first = next((index for index, part in enumerate(parts) if re.match(r"(?:[\w-]+[^e]ed|Had|Set|Reset) ", part)), 0)
    return " ".join(parts[first:])
