"""Refusing a zip that unpacks to too much, from its table of contents alone."""

import zipfile
from collections.abc import Sequence

from seed.faults import BadFile

MAX_BYTES = 1_000_000_000
MAX_COMPRESSION = 200  # Exports and workbooks pack to about a tenth.
_ALWAYS_UNPACKED_BYTES = 50_000_000


def check_size(members: Sequence[zipfile.ZipInfo], advice: str) -> None:
    """Raises BadFile unless all of `members` can safely be read. `advice` says what to do about too many bytes."""
    # With these two methods zipfile stops at the declared size, so a false one can't unpack to more.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise BadFile("It is packed in an unusual way. Give the file as it was exported.")
    size = sum(member.file_size for member in members)
    if size > MAX_BYTES:
        raise BadFile(f"It unpacks to {size / 10**9:,.1f} GB, and the limit is {MAX_BYTES // 10**9} GB. {advice}")
    if size > max(_ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION * sum(member.compress_size for member in members)):
        raise BadFile(f"It unpacks to {size // 10**6:,} MB, over {MAX_COMPRESSION} times its size, as no export does.")
