"""What `supportmind doctor` reports."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    """`mend` says what to do about it. `setting` marks a failure whose cause is a missing or wrong setting."""

    check: str
    verdict: Verdict
    detail: str
    mend: str = ""
    setting: bool = False


def ok(check: str, detail: str) -> Finding:
    return Finding(check, Verdict.OK, detail)


def warning(check: str, detail: str, mend: str = "") -> Finding:
    return Finding(check, Verdict.WARNING, detail, mend)


def failed(check: str, detail: str, mend: str = "", *, setting: bool = False) -> Finding:
    return Finding(check, Verdict.FAILED, detail, mend, setting)
