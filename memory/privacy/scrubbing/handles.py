"""What someone is paid at or signs in as, other than an e-mail address: `asha7@okbank`, `@asha`, an IBAN."""

import re
from collections.abc import Iterator

from stdnum import iban

from memory.privacy.scrubbing.lexicon import lexicon
from memory.privacy.spans import Labelled, Span

_AT_PROVIDER = re.compile(r"(?<![\w.+@/-])(\w[\w.+-]{0,63})@([a-z][a-z0-9_-]{1,30})(?![\w@-]|\.\w)", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w@<./+-])@([a-z_]\w{1,30}(?:[.-]\w{1,30}){0,3})(?![\w/@-])", re.IGNORECASE)
_LOGIN_WORD = r"user[ _-]?(?:name|id)|log[io]n[ _-]?(?:name|id)|screen ?name|gamertag|user|login|handle|uid|upi id|vpa"
_LOGIN = re.compile(
    rf"(?<![a-z.])(?:{_LOGIN_WORD})(?P<link>[\"']? ?= ?|[\"']?: ?|(?: is| was| to| as)? )[\"'`“]?"
    r"(?P<name>\w{1,40}(?:[.\\-]\w{1,40}){0,3})(?![\w@/(-]|\.\w)",
    re.IGNORECASE,
)
_IBAN = re.compile(r"(?<!\w)(?=([a-z]{2}\d{2}(?:[ -]?[a-z0-9]){11,30}))", re.IGNORECASE)
_BANK_ACCOUNT = re.compile(
    r"\b(?:account|acct?|a/c|bank|savings|iban|konto(?:nummer)?|routing|sort code|bsb|neft|imps)\b\.?"
    r"(?: (?:no|nr|num|number|is|was|to)\b\.?){0,3}[ :#=(-]{1,3}"
    r"(?!\d{4}-\d\d-\d\d\b|\d\d-\d\d-\d{4}\b)((?:[a-z]{2})?\d(?:[ -]?\d){5,25})(?!\w|\.\d)",
    re.IGNORECASE,
)
# The same on every system, or standing in for the reader's own.
_NOBODYS = frozenset(
    """root admin administrator guest user username login name you me default system sa pi git www-data postgres ubuntu
    ec2-user localhost host hostname server domain example true false null none""".split()  # noqa: SIM905
)
_RELEASE = re.compile(r"latest|next|stable|beta|alpha|canary|lts|main|master|head|dev|nightly|sha\d+|v\d.*|rs\d*")
_CODE = frozenset(
    """here channel everyone media import namespace font-face keyframes charset supports echo override param
    daily hourly weekly monthly reboot mention mentions""".split()  # noqa: SIM905
)


def find(text: str) -> Iterator[Labelled]:
    spans = [found.span() for found in _AT_PROVIDER.finditer(text) if _is_at_a_provider(found)]
    spans += [found.span("name") for found in _LOGIN.finditer(text) if _is_a_login(found)]
    spans += [found.span(1) for found in _BANK_ACCOUNT.finditer(text)]
    return ((*span, "[account]") for span in (*spans, *_ibans(text)))


def mentions(text: str) -> Iterator[Labelled]:
    """`@asha`, but not `@media`, the package `@types/node` or the domain `@mail.example`."""
    for found in _MENTION.finditer(text):
        name = found[1].lower()
        is_domain = re.search(r"\.(?:[a-z]{2}|com|net|org|edu|gov|example)\Z", name)
        if not (is_domain or name in _CODE or name in _NOBODYS or name in lexicon().products):
            yield *found.span(), "[account]"


def is_technical(address: str) -> bool:
    """Shaped like an e-mail address, but a package's version or a stock login on a machine."""
    name, _, place = address.lower().partition("@")
    if re.fullmatch(r"\d{1,3}(?:\.\d{1,3}){3}", place):
        return name in _NOBODYS
    return bool(re.match(r"v?\d+\.(?:\d+|x)\b(?!\.[a-z]{2})", place))


def _is_at_a_provider(found: re.Match[str]) -> bool:
    name, provider = found[1].lower(), found[2].lower()
    is_a_unit = re.fullmatch(r"\d{1,4}[a-z]{0,4}", name)  # 4k@home
    return not (name in _NOBODYS or _RELEASE.fullmatch(provider) or is_a_unit)


def _is_a_login(found: re.Match[str]) -> bool:
    """After "=" anything is one. In a sentence it has to look like one, since "user error" and "login page" aren't."""
    name = found["name"].lower()
    if name in _NOBODYS or len(name) < 3:
        return False
    if found["link"].endswith("="):
        return True
    if re.fullmatch(r"(?:oauth|saml|ipv|win|wpa|tls|pop|v)[\d.]+|\d{1,4}[a-z]{0,4}|[\d.]+\.\d+", name):
        return False
    is_named = found["link"] != " " and (found["link"].strip()[-1] in ":=" or "name" in found[0][:12].lower())
    return bool(re.search(r"[\d_\\]", name)) or (is_named and not all(map(lexicon().is_word, name.split("-"))))


def _ibans(text: str) -> Iterator[Span]:
    """The pattern may run on into the next words, so the check digits say where one ends."""
    for found in _IBAN.finditer(text):
        ends = (word.end() for word in re.finditer(r"\w+", found[1]))
        if end := next((end for end in ends if iban.is_valid(found[1][:end], check_country=False)), None):
            yield found.start(), found.start() + end
