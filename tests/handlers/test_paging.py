"""Long lists come a page at a time. The sandbox refuses any view beyond Slack's limits."""

import re
from dataclasses import replace
from datetime import timedelta

from memory.ledger import answers, entries, flags, new_id, now, tickets
from memory.ledger.flags import Rating
from memory.values import EntryKind
from tests.support.leads import TAUGHT, WRONG_FIX, ask, import_history, opened, retire, tab

MANY = 45
PADDING = " <&> and so on" * 200


async def every_page(view, pattern):
    """The numbers that match, pressing Next until it is gone."""
    found = re.findall(pattern, view.text)
    assert "Next" in view.buttons and "Previous" not in view.buttons
    while "Next" in view.buttons:
        shown = view.text
        await view.click("Next")
        await view.slack.wait(lambda shown=shown: view.text != shown, "the next page")
        found += re.findall(pattern, view.text)
    return [int(number) for number in found]


async def copy_thread(team):
    """The one answered thread `MANY` times over, each flagged and a minute older than the last."""
    (row,) = await team.rows("answers")
    async with team.ledger.write() as tx:
        answer = await answers.get(tx, row["id"])
        for number in range(MANY):
            at, question = now() - timedelta(minutes=number + 1), f"copy {number}{PADDING}"
            where = team.slack.support, f"1700000000.{number:06}"
            ticket = await tickets.open_thread(tx, *where, by=team.slack.agent, at=at, subject_key=row["subject_key"])
            await entries.put(tx, ticket, where[1], EntryKind.PROBLEM, question[:200], author=ticket.owner, at=at)
            briefing = replace(answer.briefing, question=question)
            copy = replace(answer, id=new_id(), at=at, ticket_id=ticket.id, briefing=briefing, shadow=True)
            await answers.save(tx, copy)
            await flags.put(tx, copy.id, None, Rating.WRONG, PADDING[:500], by=ticket.owner)


async def test_every_row_of_a_long_list_is_reached_once_and_in_order(any_team):
    slack, everything, today = any_team.slack, list(range(MANY)), any_team.desk.today()
    owed = [
        {"customer_id": "SN-1002", "promise": f"owed {n}{PADDING[:400]}", "promise_due": today + timedelta(n + 9)}
        for n in everything
    ]
    await import_history(any_team, TAUGHT, *owed)
    await ask(slack, "Suresh Babu: my uploads are stuck")
    await copy_thread(any_team)

    home = await slack.home(slack.lead, f"Review ({MANY})")
    assert await every_page(home, r"copy (\d+)") == everything
    for left in range(MANY - 1, MANY - 6, -1):
        await home.click("Mark reviewed")
        await home.until(f"Review ({left})")
    assert "copy 39" in home.text and "Nothing to review" not in home.text

    assert await every_page(await tab(slack, "Threads", "oldest first"), r"copy (\d+)") == everything[::-1]
    assert await every_page(await tab(slack, "Promises", "soonest first"), r"owed (\d+)") == everything
    assert await every_page(await tab(slack, "Answers", "Recent answers"), r"copy (\d+)") == everything
    await home.click("Previous")
    await home.until("copy 20 ")
    assert await every_page(await slack.home(slack.agent), r"copy (\d+)") == everything[::-1]
    await slack.command("/supportmind shadow", by=slack.lead)
    assert await every_page(await tab(slack, "Shadow", "would have answered"), r"“copy (\d+)") == everything
    assert sorted(await every_page(await opened(slack, "memories SN-1012", "copy"), r"copy (\d+)")) == everything

    change = await retire(slack, WRONG_FIX)
    assert f"{MANY + 1} earlier answers used it" in change.text and "Post a correction in 1 thread" in change.buttons
    assert await every_page(change, r"copy (\d+)") == everything
