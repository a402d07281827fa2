"""Refusing a zip that unpacks to too much, from its table of contents alone."""

import zipfile
import zlib
from collections.abc import Sequence

MAX_BYTES = 1_000_000_000
MAX_COMPRESSION = 200  # Exports, workbooks and ledgers pack to a fifth or a tenth.
_ALWAYS_UNPACKED_BYTES = 50 * 2**20  # A nearly empty ledger packs to a hundredth.

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
"""What reading a damaged zip raises, or one that has a password."""


def refusal(members: Sequence[zipfile.ZipInfo], advice: str = "", max_bytes: int = MAX_BYTES) -> str:
    """Why `members` can't safely be read, or nothing. `advice` says what to do about too many bytes."""
    # With these two methods zipfile stops at the declared size, so a false one can't unpack to more.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        return "It is packed in an unusual way. Give the file as it was made."
    size = sum(member.file_size for member in members)
    if size > max_bytes:
        return f"It unpacks to {size / 10**9:,.1f} GB, and the limit is {max_bytes // 10**9} GB. {advice}".strip()
    if size > max(_ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION * sum(member.compress_size for member in members)):
        return f"It would unpack to {size // 2**20:,} MB, over {MAX_COMPRESSION} times its size, unlike a real one."
    return ""
