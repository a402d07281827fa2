"""The leads' Review, as full as a large import leaves it."""

from datetime import timedelta

from bot.features import doubts
from memory.ledger import now, schema
from memory.values.phrasing import fingerprint
from tests.support.leads import import_history, tab


async def add_unconfirmed(team, texts):
    """Rows as an import of conversations leaves them, without the documents that Hindsight would have to embed."""
    at, ids = now(), [f"{number:032x}" for number in range(len(texts))]
    fixes = [
        {"id": one, "problem": "No signal", "text": text, "fingerprint": fingerprint(text), "created_at": at}
        for one, text in zip(ids, texts, strict=True)
    ]
    tries = [{"id": one, "fix_id": one, "worked": True, "unconfirmed": True, "at": at} for one in ids]
    async with team.ledger.write() as tx:
        await tx.run(schema.fixes.insert(), fixes)
        await tx.run(schema.attempts.insert(), tries)


async def test_a_lead_confirms_1200_fixes_by_row_by_page_and_at_once_and_the_risky_ones_stay(any_team):
    slack, due = any_team.slack, any_team.desk.today() - timedelta(days=2)
    promises = ({"customer_id": "SN-1002", "promise": f"Call about line {n}", "promise_due": due} for n in range(11))
    await import_history(any_team, *promises)
    harmless = [f"Moved to channel {number}" for number in range(1200)]
    await add_unconfirmed(any_team, [*harmless, "Refunded in full", "Turned off two-factor", "Deleted the workspace"])
    await doubts.assess(any_team.desk)

    home = await tab(slack, "Review", "Unconfirmed (1,200)")
    assert "Review (1,214)" in home.buttons and "Risky (3)" in home.buttons
    await home.click("Mark kept", near="Call about line")
    await home.until("Review (1,213)")
    assert [one["state"] for one in await any_team.rows("promises")].count("kept") == 1

    await home.click("Unconfirmed (1,200)")
    await home.until("Confirm these 10")
    await home.click("Next")
    await home.until("channel 10")
    await home.click("Confirm", near="channel 10")
    await home.until("Unconfirmed (1,199)")
    await home.click("Confirm these 10")
    await home.until("Unconfirmed (1,189)")
    await home.click("Confirm all 1,189")
    await home.until("Approve these 3 risky")
    assert not any("Unconfirmed" in label or "Approve all" in label for label in home.buttons)
    assert sum(one["unconfirmed"] for one in await any_team.rows("attempts")) == 3
    assert not any(one["approved"] for one in await any_team.rows("fixes"))
    await home.click("Approve these 3 risky")
    await home.until("Review (10)")
