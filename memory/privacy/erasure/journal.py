"""A copy of the tombstones outside the ledger, for when the ledger is lost and an older backup is all there is."""

import asyncio
import os
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError
from sqlalchemy import select

from memory.ledger import Ledger, LedgerError, Transaction, customers
from memory.ledger.schema import erasures, tombstones

FILE_NAME = "erasures.jsonl"


class Line(BaseModel):
    """`installation` tells apart the ledgers whose lines may share a file. One erasure may have several lines."""

    installation: str
    reference: str
    by: str
    at: datetime
    digests: list[str]


async def write(ledger: Ledger, home: Path) -> None:
    """Add the ledger's erasures that the file lacks, and return once they are on disk."""
    async with ledger.read() as tx:
        lines = await _lines_of(tx)
    if lines:
        await asyncio.to_thread(_append, home, lines)


async def _lines_of(tx: Transaction) -> list[Line]:
    digests = defaultdict(list)
    for row in await tx.rows(select(tombstones)):
        digests[row["subject_key"]].append(row["digest"])
    return [
        Line(installation=_mark(tx), reference=key, by=row["by"], at=row["at"], digests=digests[key])
        for row in await tx.rows(select(erasures).order_by(erasures.c.at))
        if (key := row["subject_key"])
    ]


def _append(home: Path, lines: list[Line]) -> None:
    path = home / FILE_NAME
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "erasures.lock"):
            known = {digest for line in _read(path) for digest in line.digests}
            news = [line.model_copy(update={"digests": sorted(set(line.digests) - known)}) for line in lines]
            if text := "".join(f"{line.model_dump_json()}\n" for line in news if line.digests):
                path.touch(mode=0o600)
                with path.open("a", encoding="utf-8") as file:
                    file.write(text if path.read_bytes()[-1:] in (b"", b"\n") else f"\n{text}")
                    file.flush()
                    os.fsync(file)
    except OSError as error:
        raise LedgerError(f"Can't write {path}: {error.strerror}. Check SUPPORTMIND_HOME.") from error


async def take_in(tx: Transaction, home: Path) -> None:
    """Add to the ledger those of this installation's erasures that only the file knows."""
    for line in _read(home / FILE_NAME):
        if line.installation == _mark(tx):
            made = tx.insert(erasures).values(subject_key=line.reference, by=line.by, at=line.at)
            await tx.run(made.on_conflict_do_nothing())
            rows = [{"digest": digest, "subject_key": line.reference} for digest in line.digests]
            await tx.run(tx.insert(tombstones).on_conflict_do_nothing(), rows)


def _read(path: Path) -> list[Line]:
    try:
        texts = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.exists() else []
    except OSError as error:
        raise LedgerError(f"Can't read {path}: {error.strerror}.") from error
    lines = []
    for number, text in enumerate(texts, 1):
        try:
            lines.append(Line.model_validate_json(text))
        except ValidationError:
            # A crash cuts a line short, and it is then written again. Anything else may be an erasure that is lost.
            cut_short = '{"installation"'.startswith(text.strip()[:15]) and not text.rstrip().endswith("}")
            if not cut_short:
                raise LedgerError(f"Line {number} of {path} is damaged. Mend it from a copy, or delete it.") from None
    return lines


def _mark(tx: Transaction) -> str:
    return customers.tombstone(tx, "installation")[:16]
