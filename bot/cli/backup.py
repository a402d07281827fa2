"""`supportmind backup` and `supportmind restore`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.rebuild import refill_progress
from bot.cli.running import COMMAND_LINE, fail, progress, run
from bot.ops.home import existing_ledger
from bot.settings import Settings
from bot.wiring import open_banks, open_ledger
from memory.backup import Backup, BackupError, check_restorable, open_backup, restore, write_backup
from memory.jobs.rebuild import delete_banks, distrust_banks, rebuild
from memory.ledger import Ledger, audit, upkeep
from memory.ledger.occupancy import occupied
from memory.privacy.erasure import journal
from memory.search.banks import Banks, MemoryUnreachable


def register(app: typer.Typer) -> None:
    app.command()(backup)
    app.command("restore")(restore_backup)


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Save the ledger to one file. The bot may go on running."""

    async def body(settings: Settings) -> None:
        async with existing_ledger(settings) as ledger:
            manifest = await write_backup(ledger, file, settings.home)
            async with ledger.write() as tx:
                await audit.record(tx, COMMAND_LINE, "ledger.backed_up")
        typer.echo(f"Saved {file} ({manifest.contents}).")

    try:
        run(body)
    except BackupError as error:
        fail(str(error))


def restore_backup(
    file: Annotated[Path, typer.Argument(help="A file that `supportmind backup` wrote.")],
    yes: Annotated[bool, typer.Option("--yes", help="Replace a ledger that isn't empty.")] = False,
    delete_old_banks: Annotated[
        bool, typer.Option("--delete-old-banks", help="Delete the lost installation's banks at HINDSIGHT_URL.")
    ] = False,
) -> None:
    """Replace the ledger with a backup's, and refill the banks. It refuses while a bot is running."""

    async def body(settings: Settings) -> None:
        async with (
            open_backup(file, settings.home) as found,
            open_ledger(settings) as ledger,
            occupied(ledger, alone=True),
        ):
            async with ledger.read() as tx:
                await check_restorable(tx, found)
                if not yes and (present := await upkeep.contents(tx)):
                    raise BackupError(f"The ledger isn't empty ({present}). To replace all of it, add --yes.")
            await _restore(settings, ledger, found)
            if settings.hindsight_url and found.manifest.prefix != ledger.installation.prefix:
                await _old_banks(settings, found.manifest.prefix, delete=delete_old_banks)

    try:
        run(body)
    except BackupError as error:
        fail(str(error))


async def _restore(settings: Settings, ledger: Ledger, found: Backup) -> None:
    async with open_banks(settings, ledger, progress, fresh=True) as banks:
        if not settings.hindsight_url:  # Its banks are empty now, and must be refilled even if the restore fails.
            async with ledger.write() as tx:
                await distrust_banks(tx)
        await banks.check()
        is_new = found.ledger.installation.salt != ledger.installation.salt
        if is_new and not (settings.home / journal.FILE_NAME).exists():
            progress(
                f"This home doesn't know who was erased after the backup. If anyone was, copy {journal.FILE_NAME} "
                "here from the old home and restore again with --yes, or erase them again."
            )
        progress("Copying the backup into the ledger…")
        erased = await restore(ledger, found, settings.home, by=COMMAND_LINE)
        async with ledger.read() as tx:
            contents = await upkeep.contents(tx)
        typer.echo(f"Restored the backup of {found.manifest.made_at:%Y-%m-%d %H:%M} UTC ({contents}).")
        if erased:
            typer.echo(f"Customers who were erased since then, and stay erased: {erased:,}.")
        try:
            await rebuild(ledger, banks, refill_progress())
        except MemoryUnreachable as error:
            raise MemoryUnreachable(f"{error} The ledger is restored; finish with `supportmind rebuild`.") from None
        progress("The banks are refilled. You can start the bot.")


async def _old_banks(settings: Settings, prefix: str, *, delete: bool) -> None:
    banks = Banks(settings.hindsight_url, settings.hindsight_api_key.get_secret_value(), prefix, "off")
    try:
        if delete:
            typer.echo(f"Deleted the old installation's banks: {await delete_banks(banks):,}.")
        elif await banks.subject_keys():
            progress(
                f"Hindsight still has the old installation's banks ({prefix}-…), which no erasure from here reaches. "
                "If that installation is gone for good, restore again with --yes --delete-old-banks."
            )
    finally:
        await banks.close()
