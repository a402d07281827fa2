"""Erasing a customer from the ledger, the banks and the bot's own posts. `docs/privacy.md` says what goes."""

from memory.privacy.erasure.free_space import wipe_free_space
from memory.privacy.erasure.job import Pending, advance, begin, clear_ledger, earlier, runner
from memory.privacy.erasure.receipt import ERASE, LABELS, STAYS, Part, Receipt, doubts
from memory.privacy.erasure.restoring import reapply
from memory.privacy.erasure.scrubbing import Preview, preview

__all__ = [
    "ERASE",
    "LABELS",
    "STAYS",
    "Part",
    "Pending",
    "Preview",
    "Receipt",
    "advance",
    "begin",
    "clear_ledger",
    "doubts",
    "earlier",
    "preview",
    "reapply",
    "runner",
    "wipe_free_space",
]
