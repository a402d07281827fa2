"""Bringing a ledger's tables up to this release."""

from sqlalchemy import Connection

from memory.schema import metadata


class UnknownVersionError(Exception):
    """The ledger was written by a later release."""


def upgrade(connection: Connection) -> None:
    metadata.create_all(connection)
