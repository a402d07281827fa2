import asyncio
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.features import promises
from bot.sandbox import AGENT
from bot.settings import Settings
from bot.wiring import open_desk
from handlers.slack.text import is_user_id
from memory.ledger import customers, now
from memory.values import Customer
from seed.load import import_customers
from tests.support.team import DEMO


async def a_round(team):
    await promises.remind(team.desk, now(), is_user_id)
    await team.idle()


async def test_an_owner_is_reminded_once_across_restarts_and_anew_after_a_change(start, sandbox):
    async with start(demo=False) as team:
        slack, yesterday = team.slack, team.desk.today() - timedelta(days=1)
        await import_customers(team.ledger, DEMO / "customers.csv")
        priya = await team.customer("SN-1002")
        promise = await promises.add(team.desk, priya.key, "Refund", due=yesterday, owner=slack.agent, by=slack.agent)
        await promises.add(team.desk, priya.key, "Nobody's", due=yesterday, owner="", by=slack.agent)
        first = await slack.dm(containing="Your promise to Priya Sharma (SN-1002) is overdue")
        await team.idle()

    async with start(demo=False) as team:
        await promises.edit(team.desk, promise.id, "Refund Rs 299", due=yesterday, owner=None, by=slack.agent)
        await first.until("Refund Rs 299")
        await a_round(team)
        assert len(slack.dms()) == 1

        earlier = yesterday - timedelta(days=1)
        await promises.edit(team.desk, promise.id, "Refund Rs 299", due=earlier, owner=None, by=slack.agent)
        await slack.dm(containing="Refund Rs 299")
        await promises.reassign(team.desk, promise.id, slack.lead, by=slack.lead)
        reminder = await slack.dm(slack.lead, "Refund Rs 299")
        await first.until("no longer yours")
        await reminder.click("Mark kept", by=slack.lead)
        await reminder.until("Kept: Refund Rs 299")
        await a_round(team)
        assert [len(slack.dms(one)) for one in (slack.agent, slack.lead, slack.second_agent)] == [2, 1, 0]
    assert sandbox.refusals == []


async def test_an_imported_owner_is_reminded_only_where_the_name_means_one_teammate(new_team, history):
    slack, overdue = new_team.slack, new_team.desk.today() - timedelta(days=30)
    await new_team.idle()
    unknown = [f"Former Colleague {letter * 2}" for letter in "abcdefghijkl"]
    owners = [*unknown, "", "Imran", "meera.nair@example.com", "Anjali Menon"]
    await history(
        new_team,
        *(
            {"customer_id": "SN-1002", "promise": "Call", "promise_due": overdue, "promise_owner": one}
            for one in owners
        ),
    )
    await a_round(new_team)
    assert [len(slack.dms(one)) for one in (slack.second_agent, slack.lead, slack.agent)] == [1, 1, 0]


async def test_replicas_share_out_reminders_a_few_at_a_time_from_nine_in_the_teams_zone(settings, database_url):
    zoned = Settings(**settings.model_dump() | {"database_url": database_url, "supportmind_timezone": "Asia/Tokyo"})
    async with open_desk(zoned) as one, open_desk(zoned) as other:
        async with one.ledger.write() as tx:
            await customers.save(tx, Customer("key", "A-1", "Asha Rao"), by=AGENT)
        for number in range(15):
            await promises.add(one, "key", f"Call {number}", due=date(2031, 3, 4), owner=AGENT, by=AGENT)
        nine = datetime(2031, 3, 4, 9, tzinfo=ZoneInfo("Asia/Tokyo")).astimezone(UTC)

        assert await promises.remind(one, nine - timedelta(minutes=1), is_user_id) == 0
        sent = await asyncio.gather(*(promises.remind(desk, nine, is_user_id) for desk in (one, other, one, other)))
        assert sorted(sent) == [0, 0, 5, 10]
        assert await promises.remind(other, nine + timedelta(days=1), is_user_id) == 0
