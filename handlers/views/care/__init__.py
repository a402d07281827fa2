"""Promises, preferences, verdicts, the brief and the draft, as blocks."""
