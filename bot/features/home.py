"""What App Home shows above every tab."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.desk import Desk
from bot.features.corrections import FAILURES_COUNT_FOR
from memory.ledger import audit, dead_letters, doubts, flags, incidents, now, worklists, workspace
from memory.ledger.workspace import Channel
from memory.values.incidents import Incident

VIEWED = "home.viewed"


@dataclass(frozen=True)
class Overview:
    """`counts` go by tab. `customer` is the label of the one that the lists are filtered by."""

    outages: Sequence[Incident]
    channels: Sequence[Channel] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    customer: str | None = None


async def visit(
    desk: Desk, tab: str, customer_key: str, channel_ids: Sequence[str], *, by: str | None, as_lead: bool
) -> Overview:
    """Record the visit in the audit trail, unless it is `by` nobody. An agent is given only the outages."""
    if by:
        async with desk.ledger.write() as tx:
            await audit.record(tx, by, VIEWED, tab, subject_key=customer_key or None)
    async with desk.ledger.read() as tx:
        declared = await incidents.active(tx)
        if not as_lead:
            return Overview(declared)
        failing = await worklists.failing_fixes(tx, now() - FAILURES_COUNT_FOR)
        overdue = await worklists.count_open_promises(tx, None, due_before=desk.today())
        counts = {
            "review": await flags.count_waiting(tx) + len(failing) + overdue + sum((await doubts.counts(tx)).values()),
            "threads": await worklists.count_open_threads(tx, None),
            "promises": await worklists.count_open_promises(tx, None),
            "failures": sum((await dead_letters.counts(tx)).values()),
        }
        channels = [await workspace.channel(tx, one) for one in channel_ids]
        return Overview(declared, channels, counts, (await worklists.labels(tx, [customer_key])).get(customer_key))


async def last_tabs(desk: Desk) -> dict[str, str]:
    """Everyone who has opened App Home, and the tab that Slack still shows them."""
    async with desk.ledger.read() as tx:
        return await audit.last_targets(tx, VIEWED)
