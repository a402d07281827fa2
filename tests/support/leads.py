"""What a lead does again and again in these tests."""

import csv
from datetime import timedelta

from bot.sandbox import LEAD
from memory.ledger import now
from seed.load import import_tickets

WRONG_FIX = "Restarted the firewall"
REASON = "It leaves the router open"
TAUGHT = {"customer_id": "SN-1004", "subject": "Uploads are stuck", "resolution": WRONG_FIX}
_COLUMNS = "ticket_id customer_id opened_at subject resolution router promise promise_due promise_owner caveat"


async def import_history(team, *tickets, days_ago=200):
    """Past tickets, numbered from OLD-7000."""
    path = team.settings.home.parent / "tickets.csv"
    opened = now().date() - timedelta(days=days_ago)
    with path.open("w", newline="") as file:
        rows = csv.DictWriter(file, _COLUMNS.split())
        rows.writeheader()
        for number, ticket in enumerate(tickets, 7000):
            rows.writerow({"ticket_id": f"OLD-{number}", "opened_at": opened, "subject": "Billing"} | ticket)
    assert not (await import_tickets(team.ledger, path)).skipped
    await team.idle()


async def ask(slack, text, **how):
    return await (await slack.say(text, **how)).next_reply()


async def tab(slack, name, containing):
    home = await slack.home(LEAD)
    await home.click(name)
    return await home.until(containing)


async def opened(slack, words, containing, by=LEAD):
    """The modal that `/supportmind WORDS` opens, once it shows `containing`."""
    while stack := slack.store.modals.get(by):
        await slack.sandbox.interactions.close(stack[0], everything=True)
    await slack.command(f"/supportmind {words}", by=by)
    return await slack.modal(by, containing)


async def retract(modal, near, button="Retract"):
    await modal.click(button, near=near)
    await modal.until("You can undo this")
    assert await modal.submit({"Reason": REASON}) == {}
    return await modal.until("Retracted by")


async def retire(slack, fix=WRONG_FIX):
    return await retract(await opened(slack, "playbook", fix), fix, "Retire")


async def bank_text(team, subject_key):
    """All that Hindsight's bank gives for these tests' subjects, unchecked."""
    found = await team.desk.banks.recall(subject_key, "uploads, bills and routers", learns=True, deep=True)
    return "\n".join(memory.text for memory in found or [])
