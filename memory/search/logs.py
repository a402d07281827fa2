"""What is worth searching for in a message with a pasted log: the writer's own words, and the log's errors."""

import re

_FEWEST_LINES, _MOST_ERRORS = 3, 3
_LINE_CHARACTERS, _ERROR_CHARACTERS = 400, 160

_FENCE = "```"
# Syslog's date, host and process, in its old form and as the journal or a router prints them.
_HEADER = re.compile(
    r"\s*(?:(?:\S+\s+){0,3}\S*\d:\d\d:\d\d\S*\s+(?:\S+\s+){0,3}?(?:kernel|[\w./-]+\[\d+\])|"
    r"(?:\S+\s+)?[\w./-]+\[\d+\]):\s"
)
_STAMPED = re.compile(rf"{_HEADER.pattern}|\s*\[?(?:\d[\d/-]+[ T]\d\d:\d\d|\d\d:\d\d:\d\d)")
# How a log's line starts: with a date or a time, a process, a packet, a bracket, a level, a stack frame or a prompt.
_LOG_START = re.compile(
    _STAMPED.pattern
    + r"""| \s*(?:\d{4}[-/]\d\d[-/]\d\d | (?:sent|rcvd)\ \[ | <\d+> | (?:\S+\s+){0,3}\[?\d\d?:\d\d:\d\d | [\[{}$]
    | (?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL) | at\ \S+\ ?\( | File\ " | Traceback\ \( | Caused\ by:
    | [\w.]+(?:Error|Exception)\b | \w+=\S+\ \w+=)""",
    re.VERBOSE,
)
_INDENTED = re.compile(r"\t|  ")
_SEVERE = re.compile(r"(?:error|exception)\b|\b(?:err|fatal|panic|crit(?:ical)?|severe)\b", re.IGNORECASE)
_TROUBLE = re.compile(
    r"\b(?:warn|fail|denied|refused|reject|time[d ]*out|invalid|unable|cannot|no response|lost|down\b)", re.IGNORECASE
)
# Dates, times, addresses and trace IDs differ from one occurrence to the next. A code such as 691 or E1042 doesn't.
_PARTICULAR = re.compile(r"\d[-:/.]\d+[-:/.]\d|\d{7}|(?=[a-f]*\d)[0-9a-f]{12}")


def without_noise(text: str) -> str:
    """The lines that someone wrote, then the last few distinct errors. A text without a log stays as it is."""
    written, logged = _split(text)
    if len(logged) < _FEWEST_LINES:
        return text
    errors = [line for line in logged if _SEVERE.search(line)] or [line for line in logged if _TROUBLE.search(line)]
    distinct = {re.sub(r"\d+", "", gist): gist for gist in map(_gist, errors)}
    return "\n".join([*written, *list(distinct.values())[-_MOST_ERRORS:]]) or text


def written_part(text: str) -> str:
    """Only the lines that someone wrote, which may be none. A text without a log stays as it is."""
    written, logged = _split(text)
    is_log = len(logged) >= _FEWEST_LINES or (written and logged and all(map(_STAMPED.match, logged)))
    return "\n".join(written) if is_log else text


def _split(text: str) -> tuple[list[str], list[str]]:
    written: list[str] = []
    logged: list[str] = []
    for number, part in enumerate(text.split(_FENCE)):
        in_log = False
        for line in filter(str.strip, part.splitlines()):
            start = line[:_LINE_CHARACTERS]
            in_log = bool(number % 2 or _LOG_START.match(start) or (in_log and _INDENTED.match(start)))
            if in_log:
                logged.append(start)
            else:
                written.append(line)
    return written, logged


def _gist(line: str) -> str:
    message = line[header.end() :] if (header := _HEADER.match(line)) else line
    return " ".join(word for word in message.split() if not _PARTICULAR.search(word))[:_ERROR_CHARACTERS]
