"""The team's weekly figures."""

from bot.desk import Desk
from bot.features.lists import Listing, Window, labels_for
from memory.ledger import figures
from memory.ledger.figures import Figures, Gap, Week


async def two_weeks(desk: Desk, window: Window) -> tuple[Figures, Figures, Listing[Gap]]:
    """This week's figures, last week's, and this week's questions that the playbook had nothing for."""
    today = desk.today()
    this, last = Week.of(today, desk.timezone), Week.of(today, desk.timezone, 1)
    async with desk.ledger.read() as tx:
        gaps = await figures.gaps(tx, this, offset=window.offset, limit=window.limit)
        listing = Listing.of(gaps, window, await labels_for(tx, [one.ticket_id for one in gaps]))
        return await figures.of_week(tx, this, today), await figures.of_week(tx, last, today), listing
