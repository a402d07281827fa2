"""What the bot does, without Slack: identify, answer, resolve, brief."""

from bot.desk.desk import Desk, Refusal

__all__ = ["Desk", "Refusal"]
