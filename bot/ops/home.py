"""For the commands that make sense only on a ledger that is already there."""

from contextlib import AbstractAsyncContextManager

from bot.settings import Settings, SettingsError
from bot.wiring import open_ledger
from memory.ledger import Ledger


def existing_ledger(settings: Settings) -> AbstractAsyncContextManager[Ledger]:
    """In a mistyped home, a new and empty ledger would replace the last good backup, or find nobody to erase."""
    if not settings.database_url.get_secret_value() and not (settings.home / "ledger.db").exists():
        raise SettingsError(f"There is no ledger in {settings.home}. Check SUPPORTMIND_HOME and DATABASE_URL.")
    return open_ledger(settings)
