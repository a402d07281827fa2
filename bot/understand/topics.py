"""Whether words are about the service, which an outage explains, or about the account, which it doesn't."""

from bot.understand.classifier import classify
from memory.values.understanding import Topic


def topic_of(text: str) -> Topic | None:
    scores = classify("topics", text)
    return Topic(scores.best) if scores[scores.best] > 0.5 else None
