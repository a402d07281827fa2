"""What an import did, or in a dry run would do."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from seed.faults import DELETED, ERASED, ERASED_ADDRESS, ERASED_CONTACT, MERGED, SCRUBBED, Unusable

Progress = Callable[[int, int], object]
"""Told how many steps of how many are done."""


@dataclass
class Report:
    """Every row is counted once: as added, updated, unchanged or skipped. `warnings` are about rows that were kept."""

    kind: str
    dry_run: bool = False
    rows: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    matched: int = 0
    customers_created: int = 0
    nameless_customers: int = 0
    with_fix: int = 0
    promises: int = 0
    memories: int = 0
    """How many new or changed texts go to customers' banks, the only ones that a model learns from."""
    skipped: list[Unusable] = field(default_factory=list)
    warnings: list[Unusable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread_columns: list[str] = field(default_factory=list)

    @property
    def usable(self) -> int:
        return self.added + self.updated + self.unchanged

    @property
    def nothing_was_usable(self) -> bool:
        """A row that is left out because of an erasure, a merge or a deletion is no fault of the file."""
        on_purpose = any(
            row.reason.startswith((ERASED, ERASED_ADDRESS, ERASED_CONTACT, MERGED, DELETED, SCRUBBED))
            for row in self.skipped
        )
        return bool(self.skipped) and not self.usable and not on_purpose

    def count(self, *, new: bool, changed: bool) -> None:
        if new:
            self.added += 1
        elif changed:
            self.updated += 1
        else:
            self.unchanged += 1

    def skip(self, where: str, reason: str) -> None:
        self.skipped.append(Unusable(where, reason))

    def warn(self, where: str, *reasons: str) -> None:
        self.warnings += [Unusable(where, reason) for reason in reasons]

    def summary(self) -> str:
        counts = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        return f"{self.rows:,} {self.kind}: {counts}, {len(self.skipped):,} skipped"

    def model_calls(self, learning: str) -> int:
        """About how many calls Hindsight's learning makes for these memories."""
        return {"off": 0, "observations": 1, "facts": 2}[learning] * self.memories

    def as_json(self, learning: str) -> dict[str, object]:
        shares = {"matched_share": self._share(self.matched), "fix_share": self._share(self.with_fix)}
        return asdict(self) | shares | {"model_calls": self.model_calls(learning)}

    def as_text(self, learning: str) -> str:
        lines = [f"Skipped {row.where}: {row.reason}" for row in self.skipped]
        lines += [f"Kept {row.where}, but {row.reason}" for row in self.warnings]
        lines += self.notes
        if self.unread_columns:
            more = f" and {len(self.unread_columns) - 12} more" if len(self.unread_columns) > 12 else ""
            keep = ", and --keep-columns keeps them as fields" if self.kind == "customers" else ""
            lines.append(f"Columns not read: {', '.join(self.unread_columns[:12])}{more}. --map can name them{keep}.")
        lines.append(("Dry run, nothing stored. " if self.dry_run else "") + self.summary() + ".")
        if self.kind not in ("customers", "contacts", "articles"):
            lines.append(f"Matched a known customer: {self.matched:,} ({self._share(self.matched):.0%})")
            lines.append(f"With a usable fix: {self.with_fix:,} ({self._share(self.with_fix):.0%})")
            if self.customers_created:
                lines.append(f"New customers: {self.customers_created:,} ({self.nameless_customers:,} nameless)")
            if self.promises:
                lines.append(f"Promises: {self.promises:,}")
            if self.dry_run:
                calls = f"about {self.model_calls(learning):,} model calls, if SUPPORTMIND_LEARN_IMPORTS is on"
                lines.append(f"Learning from {self.memories:,} new or changed memories: {calls}")
        return "\n".join(lines)

    def _share(self, count: int) -> float:
        return round(count / self.usable, 4) if self.usable else 0.0
