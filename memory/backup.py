"""Backups of the ledger. The banks are derived from it, so they are not in a backup.

A backup is a zip of `manifest.json` and `ledger.db`, which is a SQLite ledger whatever database it came from. So a
later release opens it with its ordinary migrations, and it restores into either kind of database.
"""

import asyncio
import os
import shutil
import tempfile
import zipfile
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel
from sqlalchemy import Table, func, select
from sqlalchemy.exc import DBAPIError

from memory import zips
from memory.jobs import rebuild
from memory.ledger import Ledger, LedgerError, Transaction, audit, installation, jobs, now, posts, schema, upkeep
from memory.ledger.messages import SET_ASIDE
from memory.privacy import erasure
from memory.privacy.erasure import journal

FORMAT = 1
MAX_LEDGER_BYTES = 100 * 2**30
_MAX_MANIFEST_BYTES = 2**16
_MANIFEST, _LEDGER = "manifest.json", "ledger.db"
_ROWS_AT_ONCE = 2_000
# A restore adds to these and takes nothing from them, or an old backup would bring erased people back.
_NEVER_FORGOTTEN = (schema.erasures, schema.tombstones)


class BackupError(Exception):
    """The file can't be written or restored; the message says why. The ledger is as it was."""


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    made_at: datetime
    prefix: str
    contents: upkeep.Contents


@dataclass(frozen=True)
class Backup:
    """An unpacked backup, brought up to this release's tables."""

    manifest: Manifest
    ledger: Ledger


async def write_backup(ledger: Ledger, path: Path, home: Path) -> Manifest:
    """Save the ledger as it is at one moment, without holding up its writers. Replaces only an earlier backup."""
    try:
        _refuse_to_overwrite(path)
        with _private_folder(home) as folder:
            spare = await Ledger.open(f"sqlite:///{folder / _LEDGER}")
            try:
                contents = await copy(ledger, spare)
            finally:
                await spare.close()
            manifest = Manifest(format=FORMAT, made_at=now(), prefix=ledger.installation.prefix, contents=contents)
            await asyncio.to_thread(_pack, manifest, folder / _LEDGER, path)
    except OSError as error:
        raise BackupError(f"Can't write the backup {path}: {error.strerror}.") from error
    return manifest


async def copy(ledger: Ledger, into: Ledger) -> upkeep.Contents:
    """Make `into` hold exactly what `ledger` does at one moment. Open it afresh before using it."""
    async with _snapshot(ledger) as source, into.write() as target:
        await _replace_tables(source, target)
        return await upkeep.contents(target)


@asynccontextmanager
async def open_backup(path: Path, home: Path) -> AsyncIterator[Backup]:
    """Unpack and check a backup, in a private folder under `home`."""
    with _private_folder(home) as folder:
        manifest = await asyncio.to_thread(_unpack, path, folder)
        try:
            ledger = await Ledger.open(f"sqlite:///{folder / _LEDGER}")
        except LedgerError as error:
            cause = error.__cause__
            raise BackupError(f"The ledger in {path} can't be opened: {getattr(cause, 'orig', cause)}") from error
        try:
            if ledger.installation.prefix != manifest.prefix:
                raise BackupError(f"{path} is damaged: it doesn't hold the ledger that it describes.")
            yield Backup(manifest, ledger)
        finally:
            await ledger.close()


async def check_restorable(tx: Transaction, backup: Backup) -> None:
    """Erased people are recognised by hashes that only their own installation's salt can make."""
    foreign = backup.ledger.installation.salt != tx.installation.salt
    if foreign and await tx.value(select(func.count()).select_from(schema.erasures)):
        raise BackupError(
            "This backup is of another installation, and could bring back people who were erased from this one. "
            "Restore it into an empty SUPPORTMIND_HOME or database."
        )


async def restore(ledger: Ledger, backup: Backup, home: Path, *, by: str) -> int:
    """Make the ledger the backup's, in one transaction, and return how many people had to be erased again.

    No event is handled again and no post sent. Every document is queued; the caller empties the banks. The ledger
    keeps its own bank prefix, so a trial restore never touches the banks of the installation that made the backup.
    """
    before = ledger.installation
    try:
        async with backup.ledger.read() as source, ledger.write() as tx:
            await check_restorable(tx, backup)
            await _replace_tables(source, tx, keeping=_NEVER_FORGOTTEN)
            await installation.put(tx, "prefix", before.prefix)
            ledger.installation = replace(backup.ledger.installation, prefix=before.prefix)
            await _let_the_past_rest(tx)
            erased = await erasure.reapply(tx, home)
            await rebuild.distrust_banks(tx)
            await audit.record(tx, by, "ledger.restored", detail=backup.manifest.made_at.isoformat())
    except BaseException as error:
        ledger.installation = before
        if isinstance(error, DBAPIError):
            raise BackupError(f"The backup could not be copied ({type(error.orig).__name__}).") from error
        raise
    await journal.write(ledger, home)
    await erasure.wipe_free_space(ledger, rewrite=bool(erased))
    return erased


async def _let_the_past_rest(tx: Transaction) -> None:
    """What was waiting when the backup was made, or fell due since, was dealt with by the bot that ran on."""
    await tx.run(schema.jobs.delete())
    await tx.run(schema.documents.update().values(operation_id=None))
    readable = ~schema.messages.c.handled.startswith(SET_ASIDE)
    await tx.run(schema.messages.update().where(readable).values(handled=schema.messages.c.version))
    await tx.run(schema.posts.update().where(schema.posts.c.ts.is_(None)).values(withdrawn=True))
    promises = schema.promises
    await tx.run(promises.update().where(promises.c.due < now().date()).values(reminded_for=promises.c.due))
    for post in await posts.where(tx, schema.posts.c.withdrawn & schema.posts.c.ts.is_not(None)):
        await jobs.enqueue(tx, posts.POST, post.id)  # It should be gone from Slack, and may not be.


@contextmanager
def _private_folder(home: Path) -> Iterator[Path]:
    """For one backup or restore at a time. It is emptied first, as a killed one leaves a copy of the ledger there."""
    folder = home / "backup-in-progress"
    with ExitStack() as stack:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(home / "backup.lock", timeout=0))
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
        except Timeout:
            raise BackupError("Another backup or restore is under way. Try again when it has finished.") from None
        except OSError as error:
            raise BackupError(f"Can't write in {home}: {error.strerror}. Check SUPPORTMIND_HOME.") from error
        stack.callback(shutil.rmtree, folder)
        yield folder


@asynccontextmanager
async def _snapshot(ledger: Ledger) -> AsyncIterator[Transaction]:
    async with ledger.read() as tx:
        await tx.connection.exec_driver_sql(
            "BEGIN" if ledger.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
        )
        yield tx


async def _replace_tables(source: Transaction, target: Transaction, keeping: Collection[Table] = ()) -> None:
    owners_first = schema.metadata.sorted_tables
    for table in reversed(owners_first):
        if table not in keeping:
            await target.run(table.delete())
    for table in owners_first:
        async with source.connection.stream(select(table)) as found:
            async for rows in found.mappings().partitions(_ROWS_AT_ONCE):
                await target.run(target.insert(table).on_conflict_do_nothing(), [dict(row) for row in rows])
        if target.connection.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            await target.value(select(func.setval(sequence, func.coalesce(func.max(serial), 1))))


def _refuse_to_overwrite(path: Path) -> None:
    if path.is_dir():
        raise BackupError(f"{path} is a folder. Name a file, such as {path / 'supportmind.zip'}.")
    if path.exists() and (not path.is_file() or (path.stat().st_size and not _is_backup(path))):
        raise BackupError(f"{path} exists and is not a SupportMind backup, so it was left alone. Choose another name.")


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {_MANIFEST, _LEDGER} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False


def _pack(manifest: Manifest, ledger: Path, path: Path) -> None:
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
                archive.write(ledger, _LEDGER)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _unpack(path: Path, folder: Path) -> Manifest:
    try:
        with zipfile.ZipFile(path) as archive:
            if refusal := zips.refusal(archive.infolist(), max_bytes=MAX_LEDGER_BYTES):
                raise BackupError(f"Can't restore {path}. {refusal}")
            with archive.open(_MANIFEST) as file:
                described = file.read(_MAX_MANIFEST_BYTES)
            if _Versioned.model_validate_json(described).format > FORMAT:
                raise BackupError(f"{path} was written by a later release. Upgrade SupportMind to restore it.")
            manifest = Manifest.model_validate_json(described)
            size = archive.getinfo(_LEDGER).file_size
            if size > shutil.disk_usage(folder).free:
                raise BackupError(f"{path} needs {size // 2**20:,} MB of free space in {folder.parent}.")
            archive.extract(_LEDGER, folder)
    except OSError as error:
        raise BackupError(f"Can't restore {path}: {error.strerror or 'it is damaged'}.") from error
    except (*zips.DAMAGE, KeyError, ValueError) as error:
        raise BackupError(f"{path} is not a SupportMind backup, or is damaged.") from error
    return manifest
