"""Takes secrets out of text before it is stored, logged or sent anywhere.

Cards and Aadhaar numbers are known by their check digits; codes and passwords by the words around them. Every rule
looks a bounded distance from its anchor, so the time taken grows in step with the text.
"""

import re
from collections.abc import Iterator

from stdnum import luhn, verhoeff

MASK = "[masked]"

_Span = tuple[int, int]
_NEARBY = 120  # how far from a label its secret may be, in characters


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words in any case. Underscores and digits end a word, as in `wpa_psk` and `OTP4821`."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


def mask_secrets(text: str) -> str:
    """The text with card numbers, CVVs, PINs, one-time codes, passwords and Aadhaar numbers replaced by `MASK`.

    Masking masked text changes nothing.
    """
    # Masking shortens text, which can bring another secret within reach of a label; real text settles at once.
    for _ in range(8):
        masked = _blank(text, [*_long_numbers(text), *_codes(text), *_passwords(text), *_logins(text)])
        if masked == text:
            break
        text = masked
    return text


def mask_reply(text: str, previous: str) -> str:
    """`mask_secrets`, and also a bare code or password that answers a `previous` message asking for one."""
    text = mask_secrets(text)
    if not _ASKS.search(previous) or len(text.split()) > 12:
        return text
    spans: list[_Span] = []
    if _OTP.search(previous) or _CVV.search(previous) or _PIN.search(_POSTAL.sub("", previous)):
        shortest = 3 if _CVV.search(previous) else 4
        spans += [m.span() for m in _CODE.finditer(text) if len(m[0]) >= shortest and not _is_named_otherwise(m)]
    if _AADHAAR.search(previous):
        spans += [m.span() for m in _TWELVE_DIGITS.finditer(text)]
    if _PASSWORD.search(previous):
        values = [m for m in _VALUE.finditer(text) if not _REPLY_FILLER.fullmatch(m[0].lower().strip(",:."))]
        asked_for_it = bool(_ASKS_FOR_PASSWORD.search(previous))
        for value in values:
            span, word = _unwrap(value)
            alone = asked_for_it and len(values) == 1 and not _is_ordinary(word) and not _IDENTIFIER.fullmatch(word)
            if alone or (_looks_secret(word) and not _is_named_otherwise(value)):
                spans.append(span)
    return mask_secrets(_blank(text, spans))


def _blank(text: str, spans: list[_Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position and end > start:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _before(match: re.Match[str], reach: int = 40) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


# Cards and Aadhaar numbers

_DIGIT_GROUPS = re.compile(r"\d+(?:(?:[ \t\u00a0\u202f\u2010-\u2015.-]{1,3}|\r?\n)\d+)*")
_TWELVE_DIGITS = re.compile(r"(?<![\d+])\d{4}[ -]?\d{4}[ -]?\d{4}(?!\d)")
_CARD_SHAPES = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 1), (8, 8)}
_CARD_ISSUER = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:[2-6]\d|8[12])\d{14}(?:\d{3})?")
_CARD = _words(r"(?<!sim )card|visa|mastercard|rupay|amex|cc")
_AADHAAR = _words(r"aa?dh?aa?r|uid(?:ai)?|vid|ఆధార్|आधार")
_OTHER_NAME = re.compile(
    r"(?:(?<![a-z])(?:rs|inr|usd|amount|amt|bill|paid|ticket|tkt|case|order|invoice|utr|rrn|ref|reference|txn|"
    r"transaction|account|acct|a/c|id|imei|iccid|serial|s/n|mac|ssid|firmware|fw|version|build|port|err|error|status|"
    r"ending|phone|mobile|sent to|since|year|pin ?code|zip)"
    r"(?: (?:no|number|num|id|code|in|with|is|of)){0,2}[ .:#=-]{0,3}|[₹$#+] ?)\Z",
    re.IGNORECASE,
)


def _is_named_otherwise(match: re.Match[str]) -> bool:
    """Whether the words just before say that this is an amount, a reference or the like."""
    return bool(_OTHER_NAME.search(_before(match)))


def _long_numbers(text: str) -> Iterator[_Span]:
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
    digits = "".join(str(int(digit)) for group in groups for digit in group[0])
    text, before, end = groups[0].string, _before(groups[0]), groups[-1].end()
    if before.endswith("+"):
        return False
    other = _is_named_otherwise(groups[0])
    said = _before(groups[0], 28) if other else before + " " + text[end : end + 24]
    if len(digits) == 12:
        phone = len(shape) == 1 and re.match(r"91[6-9]", digits)
        if _AADHAAR.search(said) and not (other and phone) and (whole_run or len(shape) == 1):
            return True
        joined = re.search(r"[A-Za-z]-?\Z", before) or text[end : end + 1].isalpha()
        return not (other or phone or joined) and digits[0] > "1" and bool(verhoeff.is_valid(digits))
    if _CARD_ISSUER.fullmatch(digits) and luhn.is_valid(digits):
        return len(shape) > 1 or not other or bool(_CARD.search(said)) or digits[0] in "45"
    # One mistyped digit fails the check, but gives away the other fifteen.
    return len(digits) in (15, 16) and not other and bool(_CARD.search(before) or _AADHAAR.search(before))


# One-time codes, PINs and CVVs

_OTP = _words(
    r"otps?|o\.t\.p|totp|2fa|mfa|one[ -]?time[ -](?:pass(?:word|code)?|code|pin)|ఓటీపీ|ओटीपी|"
    r"(?:verification|verify|security|auth|authentication|login|sign[ -]in|sms|access|confirmation|reset|digit) code"
)
_CVV = _words(r"cvv2?|cvc2?|security code")
_PIN = _words(r"[mt]?pin(?: ?code| number| no)?(?!-[a-z])")
_BARE_CODE = _words(r"(?:the|his|her|my|their|your|this) code|code(?=[^.\n]{1,30}(?:sms|text))")
_POSTAL = _words(r"pin ?code|postal|address|area|street|road|colony|nagar|flat|city|village|district|location")
_PRIVATE_PIN = _words(r"upi|atm|card|wps|app|login|bank|router|account|sim|lock|parental|[mt]pin|his|her|my|new")
_CODE = re.compile(
    r"(?<![\d/])(?<!\w[.,:-])(?:\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d(?: \d){3,7}|\d{3,8})(?![^\W_]|[.,:/-]\d)"
)
_ADJOINING_CODE = re.compile(
    r"(?:[\s*_`'\"“‘:=,(>–—-]|&gt;|(?:is|was|it's|its|to|as|now|no|number|code|set|changed|reset)\b\.?){0,10}"
    r"(?P<code>\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d \d\d \d\d|\d(?: \d){3,7}|\d{3,8})(?![^\W_]|[.,:/-]\d)",
    re.IGNORECASE,
)
_CODE_THEN_LABEL = re.compile(
    r"(?<![\d/])(?<!\w[.,:-])(?P<code>\d{3}[ -]\d{3}|\d{3,8})[*_`'\"”’]? (?:is|was|as) (?:[\w'’]{1,20} ){0,3}\Z",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!rs)(?<!no)[.!;]\s|\n", re.IGNORECASE)


def _codes(text: str) -> Iterator[_Span]:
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
        around = _before(label, 30) + label[0]
        private = _PRIVATE_PIN.search(around[-16:]) and not _POSTAL.search(around)
        for start, end in _codes_beside(label):
            if end - start >= 4 and (private or not re.fullmatch(r"[1-8]\d\d ?\d{3}", text[start:end])):
                yield start, end


def _codes_beside(label: re.Match[str]) -> Iterator[_Span]:
    """Numbers tied to a label: "otp 4821", "otp for the refund is 4821", "4821 is the otp"."""
    if after := _ADJOINING_CODE.match(label.string, label.end()):
        yield after.span("code")
    for code in _codes_in_sentence(label):
        if re.search(r"(?:\b(?:is|was)|[:=])[ *_`'\"]{1,3}\Z", _before(code, 8)):
            yield code.span()
    if ahead := _CODE_THEN_LABEL.search(label.string, max(0, label.start() - 60), label.start()):
        yield ahead.span("code")


def _codes_in_sentence(label: re.Match[str]) -> Iterator[re.Match[str]]:
    limit = label.end() + _NEARBY // 2
    stop = _SENTENCE_END.search(label.string, label.end(), limit)
    for code in _CODE.finditer(label.string, label.end(), limit + 20):
        if code.start() < (stop.start() if stop else limit) and not _is_named_otherwise(code):
            yield code


# Passwords

_PASSWORD = re.compile(
    r"(?:pass ?w(?:or|ro|r)?d|pasw(?:or)?d|pass ?phrase|pass ?code|పాస్\u200c?వర్డ్|पासवर्ड|"
    r"(?<![a-z])(?:pwd|pswd|psswd|pw|p/w|psk|"
    r"pass(?=[\"'*]? ?[:=]| is | \S{0,30}\d)|(?:wi-?fi|wlan|pppoe|ppp|router|admin|login|new) pass|"
    r"(?:wi-?fi|wlan|wpa\d?|wep|network|security|pre[ _-]?shared|api|secret)[ _-]?key|"
    r"key content|(?:secret|token)(?=[\"']? ?[:=])))(?![a-z])\d?",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"[*_`'\"”]{0,2}"
    r"(?P<of> (?:he|she|they|i|we) \w{2,9}(?= (?:is|was) )|"
    r"(?: \([^()\n]{1,30}\))|(?: (?:for|of|on|in)(?: [^\s:=,]{1,32}){1,5}?(?= ?[:=]| (?:is|was|to) )))?"
    r"(?P<set>(?: (?:has|been|was|is|got|now|also|already)){0,3} (?:(?:re)?set|cha?n?ge?d|updated)(?: back| now)?)?"
    r"(?:(?P<sign> {0,30}(?::-|[-=]>|[-=]&gt;|→|[:=]|[-–—](?= )|>(?=[^<>\n]{1,64}</)))"
    r"|(?P<verb>(?:['’]s| is| was| hai| will be| should be| to| as| from)(?: (?:now|still|just|"
    r"simply))?(?: ?[:=-](?= )|:)?)"
    r"(?= |\n)|-|,?(?=[ \t]))"
    r"(?:[*_](?= ))?[ \t\u00a0]{0,30}(?P<below>\r?\n[ \t]{0,30})?",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"```\n?(?P<block>[^`]{1,128}?)\n?```|`(?P<code>[^`\n]{1,128})`|\"(?P<double>[^\"\n]{1,128})\"|"
    r"['‘](?P<single>[^'’\n]{1,128})['’](?!\w)|“(?P<curly>[^”\n]{1,128})”|"
    r"\*{1,2}(?P<bold>[^*\n]{1,64})\*{1,2}(?!\w)|"
    r"(?P<link><(?:mailto|tel|https?):[^<>\s]{1,200}(?:\|[^<>\n]{1,200})?>\S{0,64})|(?P<bare>\S{1,256})"
)
_VALUE_THEN_LABEL = re.compile(
    r"(?:\A|(?<=\s))(?P<value>\"[^\"\n]{1,64}\"|'[^'\n]{1,64}'|`[^`\n]{1,64}`|\S{1,64}) (?:is|was|as) "
    r"(?:(?:the|his|her|my|their|your|our|new|old|current|default|wi-?fi|router|admin|pppoe|account|login) ){0,4}\Z",
    re.IGNORECASE,
)
_PHRASE = re.compile(r"[A-Za-z]{2,20}(?: [A-Z][a-z]{1,20}){0,2} (?:\d{2,8}|[A-Z][a-z]{1,20})(?=[.,]?(?:\Z|\n))")
_CHANGES = _words(r"(?:re)?set|cha?n?ge?d?|changing|updated?|gave|made")
_CLAUSE_END = re.compile(
    r"[.,;!)]|[ \t]{0,9}(?:\Z|[\r\n(,;|-]|(?:and|but|now|so|for|on|if|then|please|pls|she|he|they|try|ssid|user\w*)\b)",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"[A-Z]{1,5}-\d+|#\d+|v?\d+(?:[.:/,-]\d+)+\w?|(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}|0x[0-9a-f]+|\+\d+|(?:19|20)\d\d|"
    r"(?:rs\.?|₹|\$)\d+|\d+-?(?:st|nd|rd|th|[ap]m|[gm]hz|[gmk]bps|g|x|times|chars?|characters?|digits?|days?|bit)|"
    r"(?:wpa|oauth|pop|ipv|win|utf|sha|tls|md)-?\d+(?:[-/]\w+)?|\S+[_-](?:5|2\.?4)g(?:hz)?|\S+@\S+\.[a-z]{2,}|"
    r"\w+://\S+|<[@#!].*|:[\w+-]+:|\w+\.[a-z]{2,6}|pppoe|iphone|ipad|macos|wifi|youtube|whatsapp",
    re.IGNORECASE,
)
# What people say *about* a password. Any other lone word after "password is" is taken for the password.
_SAID_OF_PASSWORDS = """
a about above absent again all already also always an and any anything are as at available back bad be because been
being below blank both broken but by can cancel cannot case cause clear complex correct could default did different
difficult do does done down due easy either empty enough error ever every everything false few fine for forgot
forgotten from given gone good got had hard has have he her here hidden him his how i identical if in incorrect
instead invalid is issue it its just kept known last later long longer lost mandatory may me message mine more my n/a
na necessary never new nil no none nope normal not nothing now null oauth oauth2 of off ok okay old on once one only
optional or our out over please pls present problem right safe same secure sent she short should shown simple so some
something sorry still stolen strong stuck sure thanks that the their them then there these they this to today too true
twice unable unknown up us useless valid very visible was we weak well were what when where which who why will with
without won't would written wrong wrng yeah yes yesterday yet you your
"""
_ORDINARY = frozenset(_SAID_OF_PASSWORDS.split())
_VERBS = re.compile(
    r"(?:un|re|mis|auto-?)?(?:accept|ask|block|cach|cha?n?g|check|compromis|confirm|connect|"
    r"continu|correct|delet|den[yi]|"
    r"disabl|enter|expir|fail|fill|fix|hack|leak|lock|log|login|match|miss|need|open|pend|prompt|protect|receiv|"
    r"recogni[sz]|"
    r"refus|reject|remember|remov|request|requir|sav|send|set|shar|stor|sync|tr[yi]|typ|updat|us|verif[yi]|wait|wo?rk)"
    r"(?:e|e?s|e?d|t?ing)?|\w{4,}ly"
)
_REPLY_FILLER = re.compile(r"it|it'?s|is|was|ok|okay|here|she|he|says|said|use|try|the|sure|yes")
_ASKS = re.compile(
    r"\?|\b(?:whats?|pls|please|(?:shar|sen[dt]|tell|giv|ask|need|read|request|provid|confirm|enter|get|wait)"
    r"(?:e|e?[sd]|ing)?)\b",
    re.IGNORECASE,
)
_ASKS_FOR_PASSWORD = re.compile(
    r"\A[^\n]{0,24}\?\s*\Z|\b(?:what|whats|share|send|tell|give|need|provide|ask)\b", re.IGNORECASE
)


def _unwrap(value: re.Match[str]) -> tuple[_Span, str]:
    """A value without its quotes, or without the punctuation of the sentence around it."""
    start, end = value.span(value.lastgroup or 0)
    word = value.string[start:end]
    if value.lastgroup == "bare":
        word = re.split(r"</|&(?:amp;)?\w+=|(?<=\])[^\w\[]", word)[0].rstrip(".,;:)?\"'`") or word
    return (start, start + len(word)), word


def _is_ordinary(phrase: str) -> bool:
    words = re.findall(r"[^\s.,!?…*_()]+", phrase.lower().replace("’", "'"))
    return (
        MASK in phrase
        or all(
            word in _ORDINARY or word.endswith("n't") or _VERBS.fullmatch(word) or not any(map(str.isalnum, word))
            for word in words
        )
        or phrase.lower() in ("incorrect password", "wrong password", "invalid password")
    )


def _looks_secret(word: str) -> bool:
    """Whether a word could hardly be prose: it mixes letters with digits or symbols, or is a long number."""
    if len(word) < 5 or MASK in word or " " in word or _IDENTIFIER.fullmatch(word):
        return False
    return bool(re.search(r"\d|\w[@#$%^*!]+\w", word))


def _passwords(text: str) -> Iterator[_Span]:
    for label in _PASSWORD.finditer(text):
        yield from _password_after(label)
        ahead = _VALUE_THEN_LABEL.search(text, max(0, label.start() - _NEARBY), label.start())
        if ahead and (value := _VALUE.match(text, *ahead.span("value"))):
            span, word = _unwrap(value)
            if _looks_secret(word) or (value.lastgroup != "bare" and not _is_ordinary(word)):
                yield span
        # However the sentence runs, something like Summer@2026 so near the word "password" is one.
        for value in _VALUE.finditer(text, label.end(), label.end() + _NEARBY + 256):
            if value.start() > label.end() + _NEARBY // 2:
                break
            span, word = _unwrap(value)
            if re.fullmatch(r"[A-Za-z]\w+[@#$!%*]+\d\w*[@#$!%*]*|[A-Za-z]+\d+[@#$%*]+", word):
                yield span


def _password_after(label: re.Match[str]) -> Iterator[_Span]:
    text = label.string
    link = _LINK.match(text, label.end())
    value = link and _VALUE.match(text, link.end())
    if not link or not value:
        return
    span, word = _unwrap(value)
    verb = (link["verb"] or "").split()[:1]
    changed = link["set"] or _CHANGES.search(_before(label))
    stated = bool(link["sign"] or (verb and (changed or verb[0].lower() not in ("to", "as", "from"))))
    if link["below"] and (not stated or value[0].endswith(":") or "=" in word):
        return
    if _is_ordinary(word) or word.startswith(("<@", "<#", "http")):
        secret = False
    elif not stated:
        quoted = value.lastgroup in ("code", "block", "double", "single", "curly") and not verb
        secret = quoted or (_looks_secret(word) and not (verb and word.isdigit()))
    elif value.lastgroup != "bare" or _looks_secret(word) or link["sign"] in ("=", ">"):
        secret = True
    else:
        secret = len(word) > 2 and bool(_CLAUSE_END.match(text, span[1]) or re.search(r"[a-z][A-Z]|\w_\w", word))
    if stated and not _is_ordinary(word) and (phrase := _PHRASE.match(text, value.start())):
        yield phrase.span()
    elif secret:
        yield span
    # "from old to new", and "password: old -> new"
    onward = re.compile(r"[.,]? (?:to|->|-&gt;|→) ").match(text, value.end())
    if (
        onward
        and (secret or MASK in word or verb == ["from"])
        and changed
        and (new := _VALUE.match(text, onward.end()))
    ):
        span, word = _unwrap(new)
        if not _is_ordinary(word):
            yield span


_URL_LOGIN = re.compile(r"://[^\s/:@|]{0,64}:(?P<secret>[^\s/|]{1,128})@(?=[\w\[])")
_LOGIN_PAIR = re.compile(
    r"\b(?:(?:creds|credentials|log ?in|logged in)(?: (?:is|are|with|as|using|details)){0,2}[ :=-]{1,3}|(?=admin ?/))"
    r"`?(?P<user>[\w.@-]{2,64}) ?/ ?(?P<secret>[^\s/`]{3,64}?)(?=[.,`)]?(?:\s|\Z))",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\b(?:xox[abpr]-|xapp-|gsk_|ghp_|sk-)[A-Za-z0-9_-]{20,}")


def _logins(text: str) -> Iterator[_Span]:
    yield from (url.span("secret") for url in _URL_LOGIN.finditer(text))
    yield from (token.span() for token in _TOKEN.finditer(text))
    for pair in _LOGIN_PAIR.finditer(text):
        if _looks_secret(pair["secret"]) or pair["secret"].lower() == pair["user"].lower():
            yield pair.span("secret")
