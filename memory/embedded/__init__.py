"""A Hindsight server and its PostgreSQL, run out of a SupportMind home and shared by that home's commands."""

from memory.embedded.environment import DEFAULT_EMBEDDING_MODEL, ServerOptions
from memory.embedded.errors import EmbeddedError, EmbeddedInUse, EmbeddedSettingsError, EmbeddingModelChanged
from memory.embedded.server import EmbeddedServer, embedded_hindsight

__all__ = [
    "DEFAULT_EMBEDDING_MODEL",
    "EmbeddedError",
    "EmbeddedInUse",
    "EmbeddedServer",
    "EmbeddedSettingsError",
    "EmbeddingModelChanged",
    "ServerOptions",
    "embedded_hindsight",
]
