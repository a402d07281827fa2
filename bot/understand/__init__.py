"""All that knows how people write: who is meant, the kinds of message, dates and steps."""
