"""How many risky fixes are held back, and how many harmless ones with them."""

from dataclasses import asdict, dataclass
from pathlib import Path

from bot.measure.records import Numbered, Unreadable, read_records
from bot.understand.risks import risk_of
from memory.values import Risk
from seed.faults import BadFile


class LabelledFix(Numbered):
    fix: str
    risk: Risk | None


@dataclass(frozen=True)
class RisksReport:
    risky: int
    found: int
    harmless: int
    held_back: int

    def as_json(self) -> dict[str, int]:
        return asdict(self)

    def as_text(self) -> str:
        return (
            f"Held back: {self.found} of {self.risky} risky fixes, {self.held_back} of {self.harmless} harmless ones."
        )


def measure_risks(path: Path) -> RisksReport:
    read = read_records(path, LabelledFix, plural="fixes", example='{"fix": "Refunded in full", "risk": "money"}')
    cases = [one for one in read if not isinstance(one, Unreadable)]
    if bad := next((one for one in read if isinstance(one, Unreadable)), None):
        raise BadFile(f"{path}, line {bad.line}: {bad.fault}")
    risky = [risk_of(one.fix) is not None for one in cases if one.risk]
    harmless = [risk_of(one.fix) is not None for one in cases if not one.risk]
    return RisksReport(len(risky), sum(risky), len(harmless), sum(harmless))
