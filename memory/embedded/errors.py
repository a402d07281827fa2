class EmbeddedError(Exception):
    """The embedded Hindsight could not be started. The message says why, and is fit to show."""


class EmbeddedSettingsError(EmbeddedError):
    """The cause is a setting or the installation, and the message says what to change."""


class EmbeddingModelChanged(EmbeddedSettingsError):
    """The stored vectors were made by another model than the one that the settings name."""


class EmbeddedInUse(EmbeddedSettingsError):
    """Its data can't be thrown away while another command uses it."""
