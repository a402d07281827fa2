"""The posts that a lead's actions queue. Their values are stored, so they never change."""

from enum import StrEnum


class LeadPost(StrEnum):
    CORRECTION = "correction"
    OUTAGE_OVER = "outage_over"
    MOVED = "moved"
    HANDOVER = "handover"
