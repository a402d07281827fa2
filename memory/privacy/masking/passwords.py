"""Passwords, which have no shape of their own and are known by the words around them."""

import re
from collections.abc import Iterator

from memory.privacy.masking.numbers import is_named_otherwise
from memory.privacy.spans import MASK, Span, before, whole_words

_NEARBY = 120  # how far from a label its password may be, in characters

_IS_ELSEWHERE = (
    "ist|war|lautet|(?:wurde |geändert )?auf|es|era|(?:cambiada|alterada) (?:a|para)|est|était|é|è|är|adalah"
)
_PASSWORD = re.compile(
    r"(?:pass ?w(?:or|ro|r)?d|pasw(?:or)?d|pass ?phrase|pass ?code|పాస్\u200c?వర్డ్|पासवर्ड|"
    r"passwort|kennwort|wlan-schl[üu]ssel|contrase[ñn]a|mot de passe|wachtwoord|l[öo]senord|adgangskode|salasana|"
    r"has[łl]o|kata sandi|пароль|パスワード|密码|密碼|비밀번호|كلمة (?:المرور|السر)|கடவுச்சொல்|পাসওয়ার্ড|"
    r"(?<![a-z])(?:senha|palavra-passe|mdp|[şs]ifre(?:si)?|passord|clave(?= (?:es|de|del|wi-?fi)\b| ?[:=])|"
    r"pwd|pswd|psswd|pw|p/w|psk|"
    r"pass(?=[\"'*]? ?[:=]| is | \S{0,30}\d)|(?:wi-?fi|wlan|pppoe|ppp|router|admin|login|new) pass|"
    r"(?:wi-?fi|wlan|wpa\d?|wep|network|security|pre[ _-]?shared|api|secret|access|private|auth)[ _-]?key|"
    r"key content|(?:secret|token)(?=[\"']? ?[:=])))(?![a-z])\d?",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"[*_`'\"”]{0,2}"
    r"(?P<of> (?:he|she|they|i|we) \w{2,9}(?= (?:is|was) )|"
    r"(?: \([^()\n]{1,30}\))|"
    rf"(?: (?:for|of|on|in|für|vom|des|del?|d[uoa]|para|pour|van|voor)(?: [^\s:=,]{{1,32}}){{1,5}}?"
    rf"(?= ?[:=]| (?:is|was|to|{_IS_ELSEWHERE}) )))?"
    r"(?P<set>(?: (?:has|been|was|is|got|now|also|already)){0,3} (?:(?:re)?set|cha?n?ge?d|updated)(?: back| now)?)?"
    r"(?:(?P<sign> {0,30}(?::-|[-=]>|[-=]&gt;|→|[:=：]|は|是|[-–—](?= )|>(?=[^<>\n]{1,64}</)))"
    rf"|(?P<foreign> (?:{_IS_ELSEWHERE})(?: (?:jetzt|nun|ahora|agora|maintenant|nu))?:?)(?= )"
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
_IS_THE = re.compile(r" (?:is|was|as) ", re.IGNORECASE)
# Summer@2026 and tiger99#
_LIKE_A_PASSWORD = re.compile(r"[A-Za-z]\w{1,40}+[@#$!%*]++\d\w*+[@#$!%*]*|[A-Za-z]++\d++[@#$%*]+")
_PHRASE = re.compile(r"[A-Za-z]{2,20}(?: [A-Z][a-z]{1,20}){0,2} (?:\d{2,8}|[A-Z][a-z]{1,20})(?=[.,]?(?:\Z|\n))")
_CHANGES = whole_words(r"(?:re)?set|cha?n?ge?d?|changing|updated?|gave|made")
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
abgelaufen falsch geändert gesperrt korrekt leer nicht richtig unbekannt ungültig vergessen zu correcta incorrecta
inválida errada errónea correta incorreta expirada caducada muy não la el una faux bon expiré trop pas le fout onjuist
verlopen niet sbagliata errata scaduta non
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
_ASKS_FOR_PASSWORD = re.compile(
    r"\A[^\n]{0,24}\?\s*\Z|\b(?:what|whats|share|send|tell|give|need|provide|ask)\b", re.IGNORECASE
)


def _unwrap(value: re.Match[str]) -> tuple[Span, str]:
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
    if len(word) < 5 or MASK in word or " " in word or (len(word) <= 64 and _IDENTIFIER.fullmatch(word)):
        return False
    return bool(re.search(r"\d|\w[@#$%^*!]++\w", word))


def labelled(text: str) -> Iterator[Span]:
    searched = 0
    within: Span = (0, 0)
    for label in _PASSWORD.finditer(text):
        if within[0] <= label.start() and label.end() + 8 < within[1]:  # part of a password, and so is what it labels
            continue
        for within in _password_after(label):
            yield within
        yield from _password_before(label)
        # However the sentence runs, something like Summer@2026 so near the word "password" is one.
        for value in _VALUE.finditer(text, max(label.end(), searched), label.end() + _NEARBY + 256):
            if value.start() > label.end() + _NEARBY // 2:
                break
            searched = value.end()  # labels that crowd together would read the same words again
            span, word = _unwrap(value)
            if _LIKE_A_PASSWORD.fullmatch(word):
                yield span


def _password_before(label: re.Match[str]) -> Iterator[Span]:
    """As in "hunter22 is the wifi password"."""
    text = label.string
    if not _IS_THE.search(before(label, 60)):
        return
    ahead = _VALUE_THEN_LABEL.search(text, max(0, label.start() - _NEARBY), label.start())
    if ahead and (value := _VALUE.match(text, *ahead.span("value"))):
        span, word = _unwrap(value)
        if _looks_secret(word) or (value.lastgroup != "bare" and not _is_ordinary(word)):
            yield span


def in_reply(text: str, question: str) -> Iterator[Span]:
    """A bare password where `question` spoke of one."""
    if not _PASSWORD.search(question):
        return
    values = [m for m in _VALUE.finditer(text) if not _REPLY_FILLER.fullmatch(m[0].lower().strip(",:."))]
    asked_for_it = bool(_ASKS_FOR_PASSWORD.search(question))
    for value in values:
        span, word = _unwrap(value)
        alone = asked_for_it and len(values) == 1 and not _is_ordinary(word) and not _IDENTIFIER.fullmatch(word)
        if alone or (_looks_secret(word) and not is_named_otherwise(value)):
            yield span


def _password_after(label: re.Match[str]) -> Iterator[Span]:
    text = label.string
    link = _LINK.match(text, label.end())
    value = link and _VALUE.match(text, link.end())
    if not link or not value:
        return
    span, word = _unwrap(value)
    verb = (link["verb"] or "").split()[:1]
    changed = link["set"] or _CHANGES.search(before(label))
    stated = bool(
        link["sign"] or link["foreign"] or (verb and (changed or verb[0].lower() not in ("to", "as", "from")))
    )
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


def logins(text: str) -> Iterator[Span]:
    yield from (url.span("secret") for url in _URL_LOGIN.finditer(text))
    for pair in _LOGIN_PAIR.finditer(text):
        if _looks_secret(pair["secret"]) or pair["secret"].lower() == pair["user"].lower():
            yield pair.span("secret")
