"""The one way to the model. Whatever goes wrong with it, the caller gets something usable."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.writer import translations
from bot.writer.citations import check
from bot.writer.drafts import Material, WrittenDraft, checked_draft, draft_prompt, plain_draft
from bot.writer.models import ModelCheck, ModelOptions, Models, NoAnswer, Shape, Trouble, Written
from bot.writer.plain import plain_reply
from bot.writer.prompts import Prompt, WrittenReply, reply_prompt, tokens, within_reach
from bot.writer.questions import WrittenAnswer, answer_prompt, checked_answer
from bot.writer.resolutions import WrittenResolution, checked_resolution, resolution_prompt
from memory.privacy.masking import mask_secrets
from memory.values import Briefing, Draft, Line, Reply, ResolutionDraft, Step
from memory.values.answers import NO_MODEL
from memory.values.understanding import Ask

log = logging.getLogger(__name__)

ANSWER_TOKENS, _QUICK_ANSWER_TOKENS = 1000, 500

_FAILED_CHECK = "what the model wrote did not pass the check against the evidence"


class Writer:
    """Without `options` there is no model, and everything is worded from the evidence itself."""

    def __init__(self, options: ModelOptions | None) -> None:
        self._models = Models(options) if options and (options.api_key or options.base_url) else None

    @property
    def has_model(self) -> bool:
        return self._models is not None

    async def close(self) -> None:
        if self._models:
            await self._models.close()

    async def reply(self, briefing: Briefing, *, foreign: bool = False) -> Reply:
        """Checked steps within the deadline: the model's, else the remembered fixes and the reason why."""
        shown = within_reach(briefing)
        shape, rule = (translations.TranslatedReply, translations.INSTRUCTIONS) if foreign else (WrittenReply, "")
        room = ANSWER_TOKENS * 3 // 2 if foreign else ANSWER_TOKENS
        written = await self._write(lambda budget: reply_prompt(shown, budget, rule), shape, room)
        if isinstance(written, str):
            return plain_reply(briefing, written)
        steps = [Step(step.text, tuple(step.evidence)) for step in written.value.steps]
        reply = check(written.value.summary, steps, shown)
        if isinstance(written.value, translations.TranslatedReply):
            reply = translations.translated(reply, written.value)
        plain = plain_reply(briefing, _FAILED_CHECK)
        # General advice may follow a remembered fix, but never takes its place.
        advises = any(step.cites or not plain.steps for step in reply.steps)
        if advises or (reply.summary and not steps):
            return replace(reply, model=written.model, fell_back=written.fell_back)
        return replace(plain, removed=reply.removed, fell_back=written.fell_back)

    async def answer(self, briefing: Briefing, *, foreign: bool) -> tuple[Reply, list[Ask]] | None:
        """A checked answer to the question, and what to print of the customer's record. None if no model gives one."""
        shown = within_reach(briefing)
        written = await self._write(lambda budget: answer_prompt(shown, budget), WrittenAnswer, answer_tokens=700)
        if isinstance(written, str):
            return None
        reply, asks = checked_answer(written.value, shown, written.model, foreign=foreign)
        return (reply, asks) if reply.summary or asks else None

    async def summarise_resolution(self, lines: Sequence[Line], router: str = "") -> ResolutionDraft | None:
        """The Resolve form's fields, or None when no model gives a summary that the thread bears out."""
        if not lines:
            return None
        written = await self._write(lambda budget: resolution_prompt(lines, router, budget), WrittenResolution)
        return None if isinstance(written, str) else checked_resolution(written.value, lines, router)

    async def draft(self, given: Material) -> Draft:
        """A message to paste to the customer. Where a rewrite fails, the text that the agent has is kept."""
        # Indian scripts take several times the tokens of English.
        written = await self._write(lambda budget: draft_prompt(given, budget), WrittenDraft, answer_tokens=1500)
        if not isinstance(written, str) and (text := checked_draft(written.value, given)):
            return Draft(text, model=written.model)
        why = written if isinstance(written, str) else _FAILED_CHECK
        if given.current:
            return Draft(given.current, notice=f"It is unchanged: {why}.")
        notice = f"No model wrote this: {why}."
        if given.changes:
            notice += " Only a model can change its length, tone or language."
        if given.style.language.lower() not in ("", "en", "english"):
            notice += f" The customer prefers {given.style.language}; translate it before you send it."
        if given.style.plain_words:
            notice += " The customer likes plain words; take out any jargon."
        return Draft(plain_draft(given), notice=notice)

    async def structured(self, system: str, user: str, schema: type[Shape], *, quick: bool = False) -> Shape | None:
        """The model's answer in the shape of `schema`, or None. Only its shape is checked, not what it says.

        `user` is masked, and loses its middle if it is too long for the plan. `quick` is for a step on the way to a
        reply: a short answer from the smaller model alone, in a part of the deadline.
        """
        masked = mask_secrets(user) if self.has_model else ""
        room = _QUICK_ANSWER_TOKENS if quick else ANSWER_TOKENS
        written = await self._write(
            lambda budget: Prompt(system, _without_middle(masked, budget)), schema, room, quick=quick
        )
        return None if isinstance(written, str) else written.value

    async def check_models(self, *, probe: bool = False) -> ModelCheck:
        """Which configured models are still served. `probe` spends one tiny call to learn the plan's limits."""
        return await self._models.check(probe=probe) if self._models else ModelCheck()

    async def _write(
        self,
        prompt: Callable[[int], Prompt],
        shape: type[Shape],
        answer_tokens: int = ANSWER_TOKENS,
        *,
        quick: bool = False,
    ) -> Written[Shape] | str:
        """The model's answer, or the reason why there is none."""
        if not self._models:
            return NO_MODEL
        try:
            return await self._models.write(prompt, shape, answer_tokens, quick=quick)
        except NoAnswer as failure:
            return str(failure.trouble)
        except Exception as error:  # noqa: BLE001 - a question is answered whatever the client library raises
            log.error("The model call failed with %s", type(error).__name__)  # its message could quote a customer
            return str(Trouble.DOWN)


def _without_middle(text: str, budget: int) -> str:
    if tokens(text) <= budget:
        return text
    half = max(len(text) * budget // tokens(text) // 2, 1)
    return f"{text[:half]} … {text[-half:]}"
