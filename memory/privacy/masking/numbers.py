"""Secrets that are numbers: cards and Aadhaar numbers by their check digits, codes by the words around them."""

import re
from collections.abc import Iterator

from stdnum import luhn, verhoeff

from memory.privacy.spans import Span, before, whole_words

_NEARBY = 60  # how far from a label its code may be, in characters

# Cards and Aadhaar numbers

_DIGIT_GROUPS = re.compile(r"\d+(?:(?:[ \t\u00a0\u202f\u2010-\u2015.-]{1,3}|\r?\n)\d+)*")
_TWELVE_DIGITS = re.compile(r"(?<![\d+])\d{4}[ -]?\d{4}[ -]?\d{4}(?!\d)")
_CARD_SHAPES = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 1), (8, 8)}
_CARD_ISSUER = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:[2-6]\d|8[12])\d{14}(?:\d{3})?")
_CARD = whole_words(r"(?<!sim )card|visa|mastercard|rupay|amex|cc")
_AADHAAR = whole_words(r"aa?dh?aa?r|uid(?:ai)?|vid|ఆధార్|आधार")
_MAY_BE_LABEL = re.compile(r"[^\W\d_]")
_OTHER_NAME = re.compile(
    r"(?:(?<![a-z])(?:rs|inr|usd|amount|amt|bill|paid|ticket|tkt|case|order|invoice|utr|rrn|ref|reference|txn|"
    r"transaction|account|acct|a/c|id|imei|iccid|serial|s/n|mac|ssid|firmware|fw|version|build|port|err|error|status|"
    r"ending|phone|mobile|sent to|since|year|pin ?code|zip)"
    r"(?: (?:no|number|num|id|code|in|with|is|of)){0,2}[ .:#=-]{0,3}|[₹$#+] ?)\Z",
    re.IGNORECASE,
)


def is_named_otherwise(match: re.Match[str]) -> bool:
    """Whether the words just before say that this is an amount, a reference or the like."""
    return bool(_OTHER_NAME.search(before(match)))


def long_numbers(text: str) -> Iterator[Span]:
    for run in _DIGIT_GROUPS.finditer(text):
        if len(run[0]) < 12:
            continue
        groups = list(re.compile(r"\d+").finditer(text, *run.span()))
        for first in range(len(groups)):
            # A card is often followed by its expiry or CVV, so every short stretch of a run is tried.
            for last in range(min(first + 5, len(groups)), first, -1):
                if _is_card_or_aadhaar(groups[first:last], whole_run=last - first == len(groups)):
                    yield groups[first].start(), groups[last - 1].end()
                    break


def _is_card_or_aadhaar(groups: list[re.Match[str]], *, whole_run: bool) -> bool:
    shape = tuple(len(group[0]) for group in groups)
    if not 12 <= sum(shape) <= 19 or not (len(shape) == 1 or shape in _CARD_SHAPES or shape == (4, 4, 4)):
        return False
    digits = "".join(group[0] for group in groups)
    digits = digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)
    text, ahead, end = groups[0].string, before(groups[0]), groups[-1].end()
    is_valid = digits[0] > "1" and (verhoeff if len(digits) == 12 else luhn).is_valid(digits)
    if ahead.endswith("+") or not (is_valid or _MAY_BE_LABEL.search(ahead + text[end : end + 24])):
        return False
    other = is_named_otherwise(groups[0])
    said = before(groups[0], 28) if other else ahead + " " + text[end : end + 24]
    if len(digits) == 12:
        phone = len(shape) == 1 and re.match(r"91[6-9]", digits)
        if _AADHAAR.search(said) and not (other and phone) and (whole_run or len(shape) == 1):
            return True
        joined = re.search(r"[A-Za-z](?:\d{0,3}-)?\Z", ahead) or text[end : end + 1].isalpha()
        return not (other or phone or joined) and bool(is_valid)
    if _CARD_ISSUER.fullmatch(digits) and is_valid:
        return len(shape) > 1 or not other or bool(_CARD.search(said)) or digits[0] in "45"
    # One mistyped digit fails the check, but gives away the other fifteen.
    return len(digits) in (15, 16) and not other and bool(_CARD.search(ahead) or _AADHAAR.search(ahead))


# One-time codes, PINs and CVVs

_OTP = whole_words(
    r"otps?|o\.t\.p|totp|2fa|mfa|one[ -]?time[ -](?:pass(?:word|code)?|code|pin)|ఓటీపీ|ओटीपी|"
    r"einmalcode|(?:best[äa]tigungs|sicherheits)code|c[óo]digo de (?:verifica\w{3,4}|segur\w{4,5})|"
    r"code de (?:v[ée]rification|s[ée]curit[ée])|"
    r"(?:verification|verify|security|auth|authentication|login|sign[ -]in|sms|access|confirmation|reset|digit) code"
)
_CVV = whole_words(r"cvv2?|cvc2?|security code")
_PIN = whole_words(r"[mt]?pin(?: ?code| number| no)?(?!-[a-z])")
_BARE_CODE = whole_words(r"(?:the|his|her|my|their|your|this) code|code(?=[^.\n]{1,30}(?:sms|text))")
_POSTAL = whole_words(r"pin ?code|postal|address|area|street|road|colony|nagar|flat|city|village|district|location")
_PRIVATE_PIN = whole_words(r"upi|atm|card|wps|app|login|bank|router|account|sim|lock|parental|[mt]pin|his|her|my|new")
_CODE = re.compile(
    r"(?<![\d/])(?<!\w[.,:-])(?:\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d(?: \d){3,7}|\d{3,8})(?![^\W_]|[.,:/-]\d)"
)
_ADJOINING_CODE = re.compile(
    r"(?:[\s*_`'\"“‘:=,(>–—-]|&gt;|(?:is|was|ist|lautet|es|est|é|hai|it's|its|to|as|now|no|number|code|set|changed|reset)\b\.?){0,10}"
    r"(?P<code>\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d \d\d \d\d|\d(?: \d){3,7}|\d{3,8})(?![^\W_]|[.,:/-]\d)",
    re.IGNORECASE,
)
_CODE_THEN_LABEL = re.compile(
    r"(?<![\d/])(?<!\w[.,:-])(?P<code>\d{3}[ -]\d{3}|\d{3,8})[*_`'\"”’]? (?:is|was|as) (?:[\w'’]{1,20} ){0,3}\Z",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!rs)(?<!no)[.!;]\s|\n", re.IGNORECASE)


def codes(text: str) -> Iterator[Span]:
    for label in _CVV.finditer(text):
        yield from (span for span in _codes_beside(label) if span[1] - span[0] <= 4)
    for label in _OTP.finditer(text):
        yield from (span for span in _codes_beside(label) if span[1] - span[0] >= 4)
        for code in _codes_in_sentence(label):
            if len(re.sub(r"\D", "", code[0])) == 6:
                yield code.span()
    for label in _BARE_CODE.finditer(text):
        yield from (span for span in _codes_beside(label) if span[1] - span[0] in (6, 7))
    for label in _PIN.finditer(text):
        around = before(label, 30) + label[0]
        private = _PRIVATE_PIN.search(around[-16:]) and not _POSTAL.search(around)
        for start, end in _codes_beside(label):
            if end - start >= 4 and (private or not re.fullmatch(r"[1-8]\d\d ?\d{3}", text[start:end])):
                yield start, end


def _codes_beside(label: re.Match[str]) -> Iterator[Span]:
    """Numbers tied to a label: "otp 4821", "otp for the refund is 4821", "4821 is the otp"."""
    if after := _ADJOINING_CODE.match(label.string, label.end()):
        yield after.span("code")
    for code in _codes_in_sentence(label):
        if re.search(r"(?:\b(?:is|was)|[:=])[ *_`'\"]{1,3}\Z", before(code, 8)):
            yield code.span()
    if ahead := _CODE_THEN_LABEL.search(label.string, max(0, label.start() - 60), label.start()):
        yield ahead.span("code")


def _codes_in_sentence(label: re.Match[str]) -> Iterator[re.Match[str]]:
    limit = label.end() + _NEARBY
    stop = _SENTENCE_END.search(label.string, label.end(), limit)
    for code in _CODE.finditer(label.string, label.end(), limit + 20):
        if code.start() < (stop.start() if stop else limit) and not is_named_otherwise(code):
            yield code


def in_reply(text: str, question: str) -> Iterator[Span]:
    """A bare number where `question` asked for a secret one."""
    if _OTP.search(question) or _CVV.search(question) or _PIN.search(_POSTAL.sub("", question)):
        shortest = 3 if _CVV.search(question) else 4
        yield from (m.span() for m in _CODE.finditer(text) if len(m[0]) >= shortest and not is_named_otherwise(m))
    if _AADHAAR.search(question):
        yield from (m.span() for m in _TWELVE_DIGITS.finditer(text))
