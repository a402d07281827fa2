"""Which memories an answer stands on. The model is a stand-in, so nothing here measures how well one chooses."""

from datetime import date

from bot.cli.answer_formats import as_json
from bot.conversation.replies import ask
from memory.ledger import answers
from seed.load import import_customers
from tests.support.groq import Delay, Refusal
from tests.support.team import DEMO

SAML = "Uploaded a new SAML certificate"
# Hindsight embeds a text with its month, so a ticket that must fall just short has a fixed date.
SSO = {
    "customer_id": "SN-1004",
    "subject": "sso loop\nazure login bounces back to signin",
    "resolution": SAML,
    "opened_at": date(2026, 4, 10),
}
REDIRECTS = "single sign on keeps redirecting"


def picks(*words):
    def answer(call):
        numbered = enumerate(call.data["tickets"], 1)
        return {"need": "a way in", "chosen": [n for n, text in numbered if any(word in text for word in words)]}

    return answer


async def test_a_near_miss_is_one_marked_line_and_never_a_step_a_draft_or_an_answer_from_memory(new_team, history):
    await history(new_team, SSO)
    card = await (await new_team.slack.say(f"Ravi Kumar: {REDIRECTS}")).next_reply("Maybe related")
    assert "[1] sso loop" in card.text and "Try this" not in card.text and SAML not in card.text

    (row,) = await new_team.rows("answers")
    assert not row["from_memory"] and not row["from_playbook"] and "azure" not in row["body"]
    async with new_team.ledger.read() as tx:
        stored = await answers.get(tx, row["id"])
        assert await answers.sources_shown_on(tx, row["ticket_id"]) == set()
    shown = as_json(stored, new_team.desk.timezone)
    assert shown["playbook"] == [] and [one["ticket_id"] for one in shown["maybe"]] == ["OLD-7000"]

    await card.click("Show memories")
    memories = await new_team.slack.modal(containing="only a maybe")
    assert SAML in memories.text and "Worked" in memories.buttons
    await memories.close()
    await card.choose("Draft for the customer")
    assert "SAML" not in (await new_team.slack.modal(containing="select all and copy")).value("Message")


async def test_weak_fixes_are_no_steps_beside_the_customers_own_and_their_own_near_misses_are_named(team, slack):
    card = await (await slack.say("lakshmi devi tablet cant see the wifi")).next_reply("Maybe related")
    assert "(last time)" in card.text and "another customer's fix" not in card.text

    card = await (await slack.say("priya sharma on the line, angry, bill still wrong")).next_reply("No sure match")
    assert "Loyalty discount missing from the August bill (this customer" in card.text and "Try this" not in card.text

    card = await (await slack.say("sneha patnaik got a late fee but she paid on time")).next_reply("Maybe related")
    assert "last time" not in card.text and "Added the GSTIN" not in card.text


async def test_the_smaller_model_chooses_the_evidence_and_thresholds_stand_when_it_cannot(
    start, with_model, groq, history
):
    async with start(demo=False, supportmind_model_deadline=8, **with_model) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        own = [{"customer_id": "SN-1001", "subject": f"Cannot sign in to {to}", "days_ago": 5} for to in ("TV", "mail")]
        others = [
            {"customer_id": "SN-1004", "subject": f"Sign in fails on page {n}. " * 30, "resolution": f"Reset {n} " * 50}
            for n in range(20)
        ]
        await history(team, SSO, *own, *others)
        ravi = await team.customer("SN-1001")

        async def given(choice):
            groq.script(choice, kind="choice")
            briefing = (await ask(team.desk, "cannot sign in, single sign on redirects", subject=ravi)).briefing
            related = [item.ticket_ref for item in briefing.evidence if item.related]
            return related, briefing.contacts, [item.ticket_ref for item in briefing.maybe]

        by_thresholds = await given(Refusal(503))
        assert by_thresholds[1] == 3
        for unusable in (Delay(30), {"need": "x", "chosen": [99]}, picks("Sign", "sign"), "not JSON"):
            assert await given(unusable) == by_thresholds

        nothing, contacts, maybe = await given(picks())
        assert (nothing, contacts) == ([], 1) and maybe == by_thresholds[0][2:5]
        assert (await given(picks("mail")))[:2] == (["OLD-7002"], 2)
        assert [one["source"] for one in groq.calls("reply")[-1].data["evidence"]] == [
            "this customer, related",
            "this customer, background only",
        ]

        call = groq.calls("choice")[-1]
        assert call.model == "openai/gpt-oss-20b" and len(call.data["tickets"]) == 20
        assert call.tokens + call.answer_tokens < 2_000
