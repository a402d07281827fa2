"""A reply for an agent who wrote in another language. The model writes it twice, since the check reads only English."""

from dataclasses import replace

from pydantic import BaseModel

from bot.writer.citations import LONGEST_SUMMARY
from bot.writer.figures import invented
from bot.writer.language import in_english
from bot.writer.prompts import WrittenReply
from bot.writer.words import tidy
from memory.privacy.masking import mask_secrets
from memory.values import Reply

INSTRUCTIONS = """translated: your summary and each of your steps once more, in the language of the question. Keep \
names, figures and menu paths as they are. Give no general advice where the evidence has a fix."""


class Translation(BaseModel):
    summary: str
    steps: list[str]


class TranslatedReply(WrittenReply):
    translated: Translation


def translated(checked: Reply, written: TranslatedReply) -> Reply:
    """Each part that passed the check untouched, in the agent's language.

    General advice stays in English: it has no evidence to be read beside, and is still to be looked at for risks.
    """
    pairs = [(written.summary, written.translated.summary)]
    if len(written.steps) == len(written.translated.steps):
        pairs += zip((step.text for step in written.steps), written.translated.steps, strict=True)
    other = {tidy(english): mask_secrets(tidy(text)) for english, text in pairs if _says_the_same(english, text)}
    steps = tuple(replace(one, text=other.get(one.text, one.text)) if one.cites else one for one in checked.steps)
    return replace(checked, summary=other.get(checked.summary, checked.summary), steps=steps)


def _says_the_same(english: str, text: str) -> bool:
    """As far as code can tell: it is in another language, of a like length, and has the same figures and links."""
    is_of_a_like_length = len(english) / 4 < len(text) <= min(2 * len(english) + 20, LONGEST_SUMMARY)
    return is_of_a_like_length and not (in_english(text) or invented(text, [english]) or invented(english, [text]))
