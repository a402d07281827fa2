"""The old name of `handlers.reviews`, for `handlers.answers`."""

from handlers import reviews as review

__all__ = ["review"]
