"""During an outage, no router step can help. A question about the account still gets its answer."""

import re
from dataclasses import replace

from bot.writer import Writer
from memory.values import Briefing, Evidence, Reply

IN_PLACE_OF_STEPS = (
    "This is probably the outage, so skip the router steps and tell the customer that it is known. "
    "If the problem outlasts it, ask me again."
)
_NOTICE = "No model wrote this: a lead has declared an outage here."
_ACCOUNT = re.compile(
    r"\b(?:bill(?:s|ed|ing)?|invoices?|receipts?|(?:over|re)?charge[sd]?|refund\w*|credit\w*|debit\w*|discounts?|fees?|"
    r"(?:auto|over)?pay(?:ments?|ing)?|paid|upi|gst\w*|tax|prices?|deposit|compensat\w+|waive\w*|renew\w*|subscri\w+|"
    r"suspend\w*|cancel\w*|kyc|contract|relocat\w+|shift\w*|new (?:address|house)|"
    r"(?:upgrad|downgrad|chang)\w+ \w+ plan)\b",
    re.IGNORECASE,
)
_LINE = re.compile(
    r"\b(?:internet|wi-?fi|router|modem|on[tu]|los|signal|offline|slow|speed|ping|buffer\w*|disconnect\w*|dns|pppoe|"
    r"firmware|ghz|mtu|qos|lan|wan|cable|reboot\w*|restart\w*|reset\w*|power.cycle|uploads?|dial tone)\b",
    re.IGNORECASE,
)


async def reply_to(writer: Writer, briefing: Briefing) -> tuple[Briefing, Reply]:
    """The writer's reply and what it was given, less the router steps where the customer is in an outage."""
    if briefing.outage is None:
        return briefing, await writer.reply(briefing)
    if not _is_about_the_account(briefing):
        return replace(briefing, playbook=()), Reply(summary=IN_PLACE_OF_STEPS, notice=_NOTICE)
    briefing = replace(briefing, playbook=tuple(item for item in briefing.playbook if not _is_router_fix(item)))
    reply = await writer.reply(briefing)
    return briefing, replace(reply, steps=tuple(step for step in reply.steps if not _is_router_step(step.text)))


def _is_about_the_account(briefing: Briefing) -> bool:
    """A follow-up that names no subject of its own is about what the thread began with."""
    for text in (briefing.question, *(line.text for line in briefing.thread[:1])):
        if _ACCOUNT.search(text):
            return True
        if _LINE.search(text):
            return False
    return False


def _is_router_fix(item: Evidence) -> bool:
    return _is_router_step(f"{item.problem} {item.fix}")


def _is_router_step(text: str) -> bool:
    return bool(_LINE.search(text)) and not _ACCOUNT.search(text)
