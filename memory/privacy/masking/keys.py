"""API keys, tokens and private keys, known by their shape. Nothing is ever verified against its service."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from memory.privacy.spans import MASK, Span, before

# detect-secrets' patterns were written for lines of source code, and some take quadratic time on a long one.
_WINDOW, _OVERLAP = 600, 200
_LEAST_ENTROPY = 4.3  # bits a character: few names in code reach it, and nearly all random strings of 32 do

_KEY_LIKE = re.compile(r"(?<![\w+/=-])[\w+/=-]{16,}", re.ASCII)
_REST_OF_KEY = re.compile(r"(?:[\w+/=-]|\.(?=[\w-]{8}))*", re.ASCII)
_IN_A_LINK = re.compile(r"(?:://|www\.)\S*\Z")
# What detect-secrets lacks: a private key's body, HTTP's schemes, newer prefixes, and a key after a loose label.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\n){1,8}+(?:[A-Za-z0-9+/=]{16,}+|[\w-]{1,20}: [\w,-]{1,80}))*+"
    r"(?:(?:(?:\s|\\n){1,8}+[A-Za-z0-9+/=]{1,15}){0,2}(?:\s|\\n){1,8}+-----END [A-Z0-9 ]{1,50}-----)?"
)
_AFTER_A_LABEL = re.compile(
    r"(?:authorization[\"']? ?[:=] ?[\"']?(?:bearer|basic|token|digest) (?=[\w+/=.~-]{6})|"
    r"\b(?-i:Bearer|Basic) (?=[\w+/=]{16})(?-i:(?=[a-z]{0,9}[A-Z\d]\w{0,9}[A-Z\d]))|"
    r"(?:\bbearer |[?&;](?:sig|signature|key|code|auth|session(?:_?id)?)=)(?=[\w%.-]{0,40}\d)(?=[\w%.~+/=-]{8})|"
    r"(?:token|secret|key|cookie|schl[üu]ssel)(?: (?:is|was|ist|to|now|with)){0,2}[\"']?[ :=]{1,3}[\"'`]?"
    r"(?=[a-z_-]{0,24}\d[a-z_-]{0,24}\d)(?=[\w-]{0,24}[a-z])(?=[\w+/=-]{20}))"
    r"(?P<key>[\w%~+/=-]++(?:\.[\w%~+/=-]++)*+)",
    re.IGNORECASE | re.ASCII,
)
_PREFIXED = re.compile(
    r"(?<![\w-])(?:(?:xox[a-z]|xapp|sk)-|(?:gsk|gh[pousr]|github_pat|whsec|hf|shpat|npm)_(?=[a-zA-Z_]{0,40}\d|[a-zA-Z]{20})|"
    r"AIza|(?=[rs]k_(?:live|test)_))[\w-]{16,}",
    re.ASCII,
)


@dataclass(frozen=True)
class _RuleSet:
    patterns: tuple[re.Pattern[str], ...]
    entropy: Callable[[str], float]


def find(text: str) -> Iterator[Span]:
    yield from (found.span() for pattern in (_PRIVATE_KEY, _PREFIXED) for found in pattern.finditer(text))
    yield from (found.span("key") for found in _AFTER_A_LABEL.finditer(text))
    searched = 0
    for run in _KEY_LIKE.finditer(text):
        if not _may_be_key(run[0]):
            continue
        if _is_random(run):
            yield run.span()
        while searched < run.end():
            start = max(searched - _OVERLAP, run.start() - _OVERLAP, 0)
            searched = start + _WINDOW
            yield from _by_rule_set(text, start, searched)


def _may_be_key(run: str) -> bool:
    """Most texts have nothing of the kind, and never load the rule set."""
    return any(map(str.isalpha, run)) and (any(map(str.isdigit, run)) or run.startswith(("AKIA", "eyJ")))


def _is_random(run: re.Match[str]) -> bool:
    """A link's own path may be as random as a key, and the fix needs it."""
    key = run[0][:200]
    is_mixed = all(sum(map(kind, key)) >= 3 for kind in (str.isupper, str.islower, str.isdigit))
    if len(key) < 32 or not is_mixed or re.search(r"[a-z]{8}", key) or _IN_A_LINK.search(before(run, 200) + key[:2]):
        return False
    return _rule_set().entropy(key) >= _LEAST_ENTROPY


def _by_rule_set(text: str, start: int, end: int) -> Iterator[Span]:
    for pattern in _rule_set().patterns:
        for found in pattern.finditer(text, start, end):
            # A pattern's last group is the secret, unless it is only a prefix; many stop before the key does.
            group = found.lastindex if found.lastindex and len(found[found.lastindex]) >= 20 else 0
            rest = _REST_OF_KEY.match(text, found.end(group), found.end(group) + 4000)
            if rest and MASK not in found[group]:
                yield found.start(group), rest.end()


@cache
def _rule_set() -> _RuleSet:
    """Imported on first use, since it brings `requests` along: a tenth of a second that most commands never need."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class  # noqa: PLC0415
    from detect_secrets.plugins.base import RegexBasedDetector  # noqa: PLC0415
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString  # noqa: PLC0415

    # An IP address is no secret, and Artifactory's "AP" with nine more characters is also an account or a model
    # number. Logins in links and private keys have rules here that find where they end.
    left_out = ("IPPublicDetector", "ArtifactoryDetector", "BasicAuthDetector", "PrivateKeyDetector")
    plugins: list[type] = list(get_mapping_from_secret_type_to_class().values())
    detectors = [one() for one in plugins if issubclass(one, RegexBasedDetector) and one.__name__ not in left_out]
    patterns = tuple(pattern for detector in detectors for pattern in detector.denylist)
    return _RuleSet(patterns, Base64HighEntropyString().calculate_shannon_entropy)
