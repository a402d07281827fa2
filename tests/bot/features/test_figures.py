"""The weekly figures, in App Home and from `supportmind report`."""

import csv
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from memory.ledger import figures, now, schema
from memory.ledger.figures import Week
from tests.support.leads import TAUGHT, ask, import_history, tab
from tests.support.team import supportmind

FORMULA = '=HYPERLINK("x") Divya Mallela needs a GST invoice'


async def rewrite(team, table, *where, **values):
    async with team.ledger.write() as tx:
        assert await tx.run(table.update().where(*where).values(**values))


async def resolve(slack, answer, fix):
    await answer.click("Resolve")
    assert await (await slack.modal(containing="from the thread")).submit({"Fix": fix}) == {}


async def test_the_figures_are_exact_in_app_home_and_as_csv(any_team):
    team, slack, today = any_team, any_team.slack, any_team.desk.today()
    monday = today - timedelta(days=today.weekday())
    last_monday, last_week = monday - timedelta(weeks=1), now() - timedelta(weeks=1)
    owed = [{"customer_id": "SN-1002", "promise": text, "promise_due": last_monday} for text in ("A", "B", "C", "D")]
    await import_history(team, TAUGHT, *owed)
    for text, state, days in (("A", "kept", 0), ("B", "kept", 1), ("C", "withdrawn", 0)):
        closed = datetime.combine(last_monday + timedelta(days), datetime.max.time(), team.desk.timezone)
        await rewrite(team, schema.promises, schema.promises.c.text == text, state=state, closed_at=closed)
    await ask(slack, "Harini Vemula: the landline has no dial tone")
    await rewrite(team, schema.answers, at=last_week)

    await resolve(slack, await ask(slack, "Suresh Babu: my uploads are stuck"), TAUGHT["resolution"])
    await team.idle()
    await (await ask(slack, "Anitha Chowdary: my uploads are stuck")).choose("Didn't work")
    await ask(slack, "Suresh Babu: my uploads are stuck again")
    invoice = await slack.say(FORMULA)
    answer = await invoice.next_reply()
    await resolve(slack, answer, "Added the GSTIN to the account")
    await (await invoice.next_reply("Resolved")).click("Undo")
    await slack.wait(lambda: "Resolve" in answer.buttons)
    await resolve(slack, answer, "Added the GSTIN to the account")
    await team.idle()
    closed = [row for row in await team.rows("tickets") if row["channel"] and row["resolved_at"]]
    for row, minutes in zip(closed, (30, 120), strict=True):
        opened_at = row["resolved_at"] - timedelta(minutes=minutes)
        await rewrite(team, schema.tickets, schema.tickets.c.id == row["id"], opened_at=opened_at)

    text = (await tab(slack, "Figures", "This week")).text
    for part in (
        "Questions\n4 · last week: 1",
        "Answered from memory\n75% (3 of 4) · last week: 0% (0 of 1)",
        "Confirmed as helpful\n25% (1 of 4) · last week: 0% (0 of 1)",
        "Repeat contacts\n1 · last week: 0",
        "Median time to resolve\n1 h 15 min · last week: n/a",
        "Fixes reused\n2 · last week: 0",
        "Reused fixes that worked\n50% (1 of 2) · last week: n/a",
        "Promises kept on time\nn/a · last week: 33% (1 of 3)",
        "Nothing in the playbook\n25% (1 of 4) · last week: 100% (1 of 1)",
        "needs a GST invoice",
    ):
        assert part in text
    assert "dial tone" not in text and "uploads" not in text

    code, out, _ = await supportmind(team.settings, "report", "--weeks", 2)
    assert code == 0
    assert out.splitlines() == [
        (
            "week,questions,answered_from_memory,share_from_memory,repeat_contacts,resolved,median_minutes_to_resolve,"
            "fixes_reused,reused_fixes_worked,promises_due,promises_kept_on_time,playbook_gaps,confirmed_helpful,"
            "share_confirmed_helpful"
        ),
        f"{last_monday},1,0,0.0,0,0,,0,0,3,1,1,0,0.0",
        f"{monday},4,3,0.75,1,2,75.0,2,1,0,0,1,1,0.25",
    ]
    _, out, _ = await supportmind(team.settings, "report", "--gaps")
    assert [(row["week"], row["question"]) for row in csv.DictReader(out.splitlines())] == [
        (str(last_monday), "Harini Vemula: the landline has no dial tone"),
        (str(monday), f"'{FORMULA}"),
    ]


async def test_a_week_begins_on_monday_in_the_teams_time_zone(new_team):
    await ask(new_team.slack, "Suresh Babu: no dial tone")
    await rewrite(new_team, schema.answers, at=datetime(2026, 3, 1, 18, 30, tzinfo=UTC))
    monday = date(2026, 3, 2)
    async with new_team.ledger.read() as tx:
        for zone, expected in ((ZoneInfo("Asia/Kolkata"), [1, 0]), (UTC, [0, 1])):
            weeks = [await figures.of_week(tx, Week.of(monday, zone, back), monday) for back in (0, 1)]
            assert [week.questions for week in weeks] == expected


async def test_a_question_answered_by_the_customers_own_earlier_fix_is_no_gap_in_the_playbook(any_team):
    await import_history(any_team, TAUGHT)
    assert "last time" in (await ask(any_team.slack, "Karthik Reddy: my uploads are stuck")).text
    await tab(any_team.slack, "Figures", "Nothing in the playbook\n0% (0 of 1)")
