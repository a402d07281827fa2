"""`SUPPORTMIND_RETENTION_DAYS`: what goes, and what stays."""

from datetime import timedelta

from memory.jobs import retention
from memory.ledger import now, schema, worklists
from tests.support.leads import TAUGHT, WRONG_FIX, ask, bank_text, import_history

OLD = TAUGHT | {"subject": "Uploads are stuck on the zeppelin site"}
OWED = {"customer_id": "SN-1001", "subject": "Charged twice", "promise": "Refund it", "promise_due": "2099-01-01"}


async def age_everything(team, days):
    async with team.ledger.write() as tx:
        # In Slack the posts are still seconds old, so a restart would catch up on them.
        await tx.run(schema.installation.delete().where(schema.installation.c.name.startswith("history:")))
        for name, columns in (
            ("tickets", ("opened_at", "resolved_at")),
            ("entries", ("at",)),
            ("answers", ("at",)),
            ("messages", ("stored_at",)),
        ):
            for column in schema.metadata.tables[name].c[columns]:
                await tx.run(column.table.update().where(column.is_not(None)).values({column: now() - timedelta(days)}))


async def test_old_tickets_lose_their_words_and_what_is_open_or_learned_stays(first_day, database_url, monkeypatch):
    monkeypatch.setattr(retention, "_TICKETS_AT_ONCE", 2)
    async with first_day(database_url=database_url) as team:
        slack = team.slack
        await import_history(team, OLD, OWED)
        closed = await slack.say("SN-1002: the gondola router keeps rebooting")
        answer = await closed.next_reply()
        await closed.say("replaced the power adapter, working now")
        await (await closed.next_reply("Sounds fixed")).click("Resolve")
        await closed.next_reply("Resolved")
        await ask(slack, "SN-1005: the monorail line is down")  # Nobody resolves it.
        owing = await slack.say("SN-1003: the funicular line is down")
        await owing.next_reply()
        await owing.say("told him we will call back tomorrow")
        await (await owing.next_reply("A promise to")).click("Save promise")
        await team.idle()
        await age_everything(team, 100)
        trail = await team.rows("audit")
    async with first_day(database_url=database_url) as team:  # It is off by default.
        await team.idle()
        assert len(await team.rows("answers")) == 3
        await age_everything(team, 100)

    async with first_day(database_url=database_url, supportmind_retention_days=90) as team:
        await team.idle()
        said = repr([await team.rows(table) for table in ("entries", "messages")])
        words = ("zeppelin", "gondola", "adapter", "monorail", "funicular", "Charged twice")
        assert [word for word in words if word in said] == ["funicular", "Charged twice"]
        (kept,) = await team.rows("answers")
        assert "funicular" in kept["question"]
        assert {row["answer_id"] for row in await team.rows("evidence")} <= {kept["id"]}
        for account in ("SN-1002", "SN-1004"):
            assert await bank_text(team, (await team.customer(account)).key) == ""
        assert "Charged twice" in await bank_text(team, (await team.customer("SN-1001")).key)
        async with team.ledger.read() as tx:
            assert await worklists.count_open_threads(tx, None) == 1
        assert (await team.rows("audit"))[: len(trail)] == trail

        await answer.click("Show memories")
        await team.slack.wait(lambda: "past the retention period" in team.slack.transcript(), "the refusal")
        assert not answer.deleted
        await import_history(team, OLD, OWED)
        assert "zeppelin" not in repr(await team.rows("entries"))
        reply = await ask(team.slack, f"SN-1004: {OLD['subject']}")
        assert WRONG_FIX in reply.text and "OLD-7000" not in reply.text
