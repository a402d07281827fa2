from dataclasses import replace
from datetime import timedelta

from bot.features.briefs import checked_lines
from handlers.slack.text import day
from memory.ledger import entries, tickets
from memory.values import State
from seed.load import import_customers
from tests.support.groq import Delay, Refusal
from tests.support.team import DEMO


async def brief(slack, customer, containing="From the ledger alone"):
    await slack.command(f"/supportmind brief {customer}")
    shown = await slack.modal(containing=containing)
    await shown.close()
    return shown.text


async def test_without_a_model_the_brief_comes_from_the_ledger_and_says_so(new_team, history):
    slack, due = new_team.slack, new_team.desk.today() - timedelta(days=3)
    await history(
        new_team,
        {"customer_id": "SN-1001", "subject": "Internet very slow", "resolution": "Joined the 5 GHz network"},
        {"customer_id": "SN-1001", "subject": "Slow internet in the evenings", "days_ago": 40},
        {"customer_id": "SN-1001", "subject": "No internet", "promise": "Send an adapter", "promise_due": due},
        {"customer_id": "SN-1004", "subject": "Internet very slow", "resolution": "Replaced the cable"},
    )
    text = await brief(slack, "Ravi Kumar")
    for part in (
        "Ravi Kumar (SN-1001)\nHyderabad · Fibre 100 Mbps · TP-Link Archer C6",
        f"Send an adapter (due {day(due)}, overdue)",
        "How to talk to them\n• Likes short instructions",
        "Recurring problems\n• Slow internet in the evenings (2 times",
        "What worked\n• Joined the 5 GHz network",
        "No model is set up",
    ):
        assert part in text
    assert "at risk" not in text and "Replaced the cable" not in text
    assert "no open promises, no preferences, no recurring problems, no tickets" in await brief(slack, "SN-1011")
    await slack.command("/supportmind brief")
    assert "Name a customer" in (await slack.ephemeral()).text


async def test_only_a_third_contact_about_one_problem_within_90_days_is_a_customer_at_risk(new_team, history):
    slack = new_team.slack
    await history(
        new_team,
        {"customer_id": "SN-1001", "subject": "Internet very slow", "days_ago": 95},
        {"customer_id": "SN-1001", "subject": "Internet is slow in the evenings", "days_ago": 85},
        {"customer_id": "SN-1001", "subject": "Needs a GST invoice", "days_ago": 5},
    )
    assert "at risk" not in (await (await slack.say("Ravi Kumar: my internet is slow again")).next_reply()).text
    await new_team.idle()
    assert "at risk" not in await brief(slack, "SN-1001")

    third = await (await slack.say("Ravi Kumar: internet speed is terrible")).next_reply()
    assert "Customer at risk: contact number 3" in third.text
    await third.choose("Customer brief")
    shown = await slack.modal(containing="Customer at risk: 3 contacts about")
    await shown.click("Promises and preferences")
    await shown.until("Add a promise")


async def test_the_mental_model_joins_the_brief_and_is_never_stale_after_a_correction(
    start, with_learning, groq, history
):
    async with start(demo=False, **with_learning) as team:
        slack = team.slack
        await import_customers(team.ledger, DEMO / "customers.csv")
        await history(team, {"customer_id": "SN-1002", "subject": "Furious about the double charge"})
        groq.script(Delay(5), kind="reflect")
        await slack.command("/supportmind brief Priya Sharma")
        shown = await slack.modal(containing="The model is reading")
        assert "Wants billing matters confirmed in writing" in shown.text
        await slack.wait(lambda: "is reading" not in shown.text, within=90)
        assert "Furious" in shown.text.partition("The model's impression")[2]
        await shown.close()
        calls = len(groq.calls("reflect"))
        await brief(slack, "SN-1002", "The model's impression")
        assert len(groq.calls("reflect")) == calls

        async def correct(**changes):
            async with team.ledger.write() as tx:
                ticket = await tickets.by_ref(tx, "OLD-7000")
                await entries.revise(tx, ticket, replace(await entries.by_origin(tx, ticket.id, "problem"), **changes))

        await correct(text="Calm about the double charge")
        text = await brief(slack, "SN-1002", "The model's impression")
        assert "Calm" in text.partition("The model's impression")[2] and "Furious" not in text

        groq.always(Refusal(401), kind="reflect")
        await correct(text="Puzzled by the double charge", state=State.LIVE)
        text = await brief(slack, "SN-1002")
        assert "Puzzled" in text and "Calm" not in text


def test_dates_promises_and_figures_of_the_models_own_are_kept_out_of_the_brief():
    written = (
        "## Mood\nUpset at repeating herself. She called on 5 July.\n"
        "- **What helped:** The refund of Rs 299. A credit of Rs 900 too.\n"
        "- She was promised a new router.\n"
        "- We will send a technician."
    )
    assert checked_lines(written, ["Refunded Rs 299 on 5 July"]) == (
        "Mood: Upset at repeating herself.",
        "What helped: The refund of Rs 299.",
    )
