"""A thread as a conversation: a card once, and then only what was asked."""

from bot.sandbox.directory import SECOND_AGENT
from tests.bot.features.test_verdicts import DNS, FIRMWARE, MTU, solved
from tests.bot.understand.test_steps import PPPD


async def answer_to(thread, text):
    await thread.say(text)
    return await thread.next_reply()


async def test_a_question_of_fact_gets_its_answer_and_its_source_and_no_card(new_team, history):
    old = {
        "promise": "Refund the double charge",
        "promise_due": "2031-05-06",
        "resolution": "Removed the second add-on",
    }
    await history(new_team, {"customer_id": "SN-1001", "subject": "Charged twice"} | old, solved("X-1", DNS))
    thread = await new_team.slack.say("what plan is Ravi Kumar on?")
    assert (await thread.next_reply()).text.splitlines()[1] == "Plan: Fibre 100 Mbps (customer record)"

    expected = {
        "what's his phone number?": "Phone: +91 55500 01001 (customer record)",
        "did we promise him anything?": "Promised: Refund the double charge (due 6 May 2031)",
        "when did he last contact us?": "Last contact: Charged twice",
        "what was OLD-7000 about?": "Charged twice → Fixed: Removed the second add-on (ticket OLD-7000,",
        "what was OLD-7001 about?": "It isn't this customer's.",
    }
    for question, answer in expected.items():
        reply = await answer_to(thread, question)
        said, *rest = reply.text.splitlines()
        assert answer in said and rest == ["Show memories", "More…"]

    both = await answer_to(thread, "how much is he paying and when did he last call?")
    assert "Plan: Fibre 100 Mbps" in both.text and "Last contact: Charged twice" in both.text

    card = await answer_to(thread, "his uploads keep getting stuck partway")
    assert "Open promise" in card.text and DNS in card.text and "Charged twice" not in card.text
    other = await (
        await new_team.slack.say("Ravi Kumar: the invoice has the wrong address, had this before?")
    ).next_reply()
    assert "last time" not in other.text and "at risk" not in other.text


async def test_same_as_last_time_means_their_last_ticket(new_team, history):
    billing = {"customer_id": "SN-1001", "subject": "Charged twice", "resolution": "Removed the second add-on"}
    await history(new_team, billing, solved("SN-1001", FIRMWARE, days_ago=20))
    reply = await (await new_team.slack.say("Ravi Kumar: same as last time")).next_reply()
    assert f"1. {FIRMWARE} (last time)" in reply.text and "add-on" not in reply.text


async def test_follow_ups_bring_only_what_is_new_and_end_in_a_summary(new_team, history):
    fixes = [FIRMWARE, DNS, MTU, "Replaced the LAN cable"]
    await history(new_team, *(solved(f"X-{number}", fix) for number, fix in enumerate(fixes)))
    thread = await new_team.slack.say("Ravi Kumar: uploads are stuck")  # He likes three steps at most.
    card = await thread.next_reply()
    first, *_ = offered = sorted((fix for fix in fixes if fix in card.text), key=card.text.index)
    (left,) = set(fixes) - set(offered)
    assert card.buttons.count("Didn't work") == 3

    more = await answer_to(thread, "step 1 didn't work")
    assert f"4. {left}" in more.text and not any(fix in more.text for fix in offered[1:]) and "Ravi" not in more.text
    assert [row["worked"] for row in await new_team.rows("attempts") if not row["from_resolution"]] == [False]
    assert "beyond steps 2, 3, 4 above" in (await answer_to(thread, "what else can I try?")).text
    await thread.say("told him we will call back tomorrow")
    await thread.next_reply("A promise to")
    last = await answer_to(thread, "tried all of those, no luck")
    assert "nothing left" in last.text

    await last.click("Summarise")
    summary = (await thread.next_reply()).text
    for part in ("Problem: Uploads are stuck", f"Tried: {first} (didn't help)", "not saved yet", "Next: "):
        assert part in summary
    assert "Try this" not in summary and "Nothing relevant" not in summary


async def test_a_question_under_a_log_is_matched_and_a_step_that_was_not_taken_has_not_failed(new_team, history):
    await history(new_team, solved("X-1", FIRMWARE))
    thread = await new_team.slack.say("\n".join([*[PPPD] * 10, "Ravi Kumar: uploads are stuck, any idea?"]))
    assert FIRMWARE in (await thread.next_reply()).text

    async def failures():
        return [row for row in await new_team.rows("attempts") if not row["worked"]]

    await answer_to(thread, "firmware already latest, no luck")
    assert not await failures()
    await answer_to(thread, "updated the firmware, no luck")
    assert len(await failures()) == 1


async def test_good_news_gets_no_card_and_an_offer_goes_when_the_thread_moves_on(new_team):
    news = await new_team.slack.say("Ravi Kumar confirms it is all working now")
    thread = await new_team.slack.say("Karthik Reddy: uploads are stuck")
    await thread.next_reply()
    offer = await answer_to(thread, "changed his DNS to 8.8.8.8, working now")
    await thread.say("spoke too soon, still stuck")
    await new_team.idle()
    assert offer.deleted and not news.bot_replies


async def test_what_stands_under_a_customers_name_is_a_ticket_however_much_it_sounds_like_office_talk(new_team):
    chat = await new_team.slack.say("Ravi Kumar sent us sweets, they're in the kitchen")
    await (await new_team.slack.say("SN-1002: the coffee machine in the kitchen leaks")).next_reply("Priya Sharma")
    await new_team.idle()
    assert not chat.bot_replies


async def test_a_promise_is_noticed_before_the_customer_is_picked_and_after_a_colleague_joins(new_team):
    thread = await new_team.slack.say("Ravi: uploads are stuck")
    await thread.next_reply("Which customer")
    await thread.say("told him we will refund the fee by Friday", by=SECOND_AGENT)
    offer = await thread.next_reply("A promise to this customer")
    await offer.click("Save promise")
    assert "Pick the customer first" in (await new_team.slack.ephemeral()).text
    await offer.pick("SN-1001")
    await offer.until("A promise to Ravi Kumar")
    await offer.click("Save promise")
    await offer.until("Promise saved")


async def test_a_model_answers_what_the_ledger_cannot_and_invents_no_figure(first_day, with_model, groq):
    async with first_day(**with_model) as team:
        thread = await team.slack.say("Ravi Kumar: uploads are stuck since the storm")
        await thread.next_reply()
        said = "Seit dem Sturm. Es kostet 499 Euro."
        groq.script({"answer": said, "evidence": [], "show": ["phone"]}, kind="answer")
        reply = await answer_to(thread, "Seit wann besteht das Problem, und wie erreiche ich ihn?")
    assert "Seit dem Sturm." in reply.text and "Phone: +91 55500 01001" in reply.text
    assert "499" not in reply.text and "Try this" not in reply.text and "55500" not in groq.everything_sent
