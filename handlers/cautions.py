"""A fix's caveat and risk, as they are printed wherever the fix is."""

from handlers.slack.blocks import section
from handlers.slack.text import Json, dotted, line
from memory.values import Caution, Risk

RISKS = {Risk.MONEY: "moves money", Risk.SECURITY: "weakens security", Risk.DATA: "destroys data"}
CAVEAT_HINT = "Such as “only after finance approves”. Agents see it with the fix; customers never do."


def caution_line(*cautions: Caution) -> str:
    """Empty where there is nothing to say."""
    risks = [
        f"*{RISKS[one.risk].capitalize()}* ({'approved by a lead' if one.approved else 'not approved as a step'})"
        for one in cautions
        if one.risk
    ]
    caveats = [f"*Caveat:* {line(one.caveat, 600)}" for one in cautions if one.caveat]
    return f"⚠️ {dotted(*dict.fromkeys(risks + caveats))}" if risks or caveats else ""


def with_caution(markup: str, *cautions: Caution) -> str:
    return "\n".join(filter(None, [markup, caution_line(*cautions)]))


def caution_blocks(caution: Caution) -> list[Json]:
    return [section(said)] if (said := caution_line(caution)) else []
