"""`supportmind eval --replies`: how often the citation check has to step in on the configured model."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.conversation.replies import ask
from bot.desk import Desk
from bot.measure.scratch import scratch_desk, scratch_home
from bot.settings import Settings, SettingsError
from bot.understand.identity import one_customer
from bot.wiring import make_writer
from memory.jobs.sync import catch_up
from memory.values import Reply
from seed import demo
from seed.load import load_demo

_LARGEST_REQUEST = 4000  # tokens, the answer's budget included
_FREE_PLAN = 8000  # tokens a minute


@dataclass(frozen=True)
class RepliesReport:
    """Each story's ID and its reply. A story that no model answered says nothing of the check, and is counted apart."""

    replies: dict[str, Reply]

    def as_json(self) -> dict[str, Any]:
        written = [reply for reply in self.replies.values() if reply.model or reply.removed]
        reasons = Counter(removal.reason for reply in written for removal in reply.removed)
        return {
            "stories": len(self.replies),
            "written_by_a_model": len(written),
            "by_the_fallback": sum(reply.fell_back for reply in written),
            "check_stepped_in": sum(bool(reply.removed) for reply in written),
            "nothing_passed": sum(reply.model is None for reply in written),
            "reasons": dict(reasons.most_common()),
            "replies": [
                {
                    "story": story,
                    "model": reply.model,
                    "notice": reply.notice,
                    "summary": reply.summary,
                    "steps": [{"text": step.text, "cites": list(step.cites)} for step in reply.steps],
                    "removed": [{"text": removal.text, "reason": removal.reason} for removal in reply.removed],
                }
                for story, reply in self.replies.items()
            ],
        }

    def as_text(self) -> str:
        lines = []
        for story, reply in self.replies.items():
            lines.append(f"{story}: {reply.model or reply.notice}")
            if reply.model:
                lines += [f"  kept: {text}" for text in (reply.summary, *(step.text for step in reply.steps)) if text]
            lines += [f"  removed ({removal.reason}): {removal.text}" for removal in reply.removed]
        counts = self.as_json()
        written = counts["written_by_a_model"]
        lines += ["", f"A model answered {written} of {counts['stories']} stories."]
        if written:
            lines[-1] += f" The fallback model wrote {counts['by_the_fallback']} of those."
            lines.append(
                f"The check stepped in on {counts['check_stepped_in']} of {written}, "
                f"and let nothing through on {counts['nothing_passed']}."
            )
        lines += [f"  {count} removed: {reason}" for reason, count in counts["reasons"].items()]
        return "\n".join(lines)


async def evaluate_replies(settings: Settings, progress: Callable[[str], None]) -> RepliesReport:
    """Ask the demo's stories in a scratch home. Raises `SettingsError` at once if no model can be used."""
    pause = await _seconds_between_calls(settings)
    with scratch_home(settings, with_model=True) as scratch:
        async with scratch_desk(scratch, progress) as desk:
            await load_demo(desk.ledger)
            await catch_up(desk.ledger, desk.banks)
            return RepliesReport(await _ask_stories(desk, pause, progress))


async def _ask_stories(desk: Desk, pause: float, progress: Callable[[str], None]) -> dict[str, Reply]:
    replies: dict[str, Reply] = {}
    stories = demo.script().stories
    for number, story in enumerate(stories, 1):
        wait = pause if replies else 0
        progress(f"Story {number} of {len(stories)}" + (f", in {wait:.0f} s for the rate limit" if wait >= 1 else ""))
        await asyncio.sleep(wait)
        async with desk.ledger.read() as tx:
            customer = await one_customer(tx, story.customer_id)
        replies[story.id] = (await ask(desk, story.query, subject=customer)).reply
    return replies


async def _seconds_between_calls(settings: Settings) -> float:
    if not settings.has_model:
        raise SettingsError("--replies needs a model. Set GROQ_API_KEY, or GROQ_BASE_URL for a local server.")
    writer = make_writer(settings)
    try:
        found = await writer.check_models(probe=True)
    finally:
        await writer.close()
    if not found.available:
        raise SettingsError("\n".join(found.warnings))
    limit = found.tokens_per_minute or (None if settings.groq_base_url else _FREE_PLAN)
    return 60 * _LARGEST_REQUEST / limit if limit else 0
