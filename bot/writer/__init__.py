"""Words for the bot: prompts, the call to the model, and the check on whatever it writes."""

from bot.writer.models import ModelCheck, ModelOptions
from bot.writer.writer import Writer

__all__ = ["ModelCheck", "ModelOptions", "Writer"]
