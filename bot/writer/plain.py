"""The reply without a model: the remembered fixes themselves, in the order that an agent should try them."""

from bot.writer.citations import already_tried
from bot.writer.orders import asks_for_secret, without_orders
from bot.writer.words import clip
from memory.values import Briefing, Evidence, Reply, Step
from memory.values.phrasing import same_step

_LONGEST_QUOTE = 300


def plain_reply(briefing: Briefing, why: str) -> Reply:
    """This customer's own fixes for the problem, then the playbook's. A project gets its related memories."""
    steps: list[Step] = []
    used: list[Evidence] = []
    for item in briefing.evidence:
        if len(steps) == briefing.max_steps:
            break
        text = without_orders(_advice(item, briefing))
        if not text or asks_for_secret(text):
            continue
        if briefing.project or not (already_tried(text, briefing) or any(_same_fix(item, other) for other in used)):
            steps.append(Step(clip(text, _LONGEST_QUOTE), (item.number,)))
            used.append(item)
    return Reply(steps=tuple(steps), notice=f"No model wrote this: {why}.")


def _advice(item: Evidence, briefing: Briefing) -> str:
    if not item.related:
        return ""
    if briefing.project:
        return item.text
    if item in briefing.history:
        return item.fix if item.worked else ""
    only_failed = item.record is not None and item.record.tried > 0 and item.record.worked == 0
    return "" if only_failed else item.fix or item.text


def _same_fix(one: Evidence, other: Evidence) -> bool:
    """A customer's own resolution is in the playbook too."""
    if (one.fix_id and one.fix_id == other.fix_id) or (one.ticket_id and one.ticket_id == other.ticket_id):
        return True
    return one.fix == other.fix != "" or same_step(one.fix, other.fix)
