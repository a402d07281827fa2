"""Whose words a playbook fix shows in other customers' threads, before and after a lead's edit."""

from tests.support.leads import ask, import_history, opened, tab

CAVEAT = "only after Deepa in finance approves"
KEPT = "Lowered the MTU to 1452"
TAUGHT = {
    "customer_id": "SN-1004",
    "subject": "Uploads are stuck",
    "resolution": f"{KEPT} for zorblat",
    "caveat": CAVEAT,
}


async def test_what_a_lead_takes_out_of_a_fix_leaves_the_threads_and_a_colleagues_name_stays(new_team):
    slack = new_team.slack
    await import_history(new_team, TAUGHT)
    thread = await slack.say("Suresh Babu: my uploads are stuck")
    card = await thread.next_reply("zorblat")
    assert f"Caveat: {CAVEAT}" in card.text
    await card.choose("Summarise")
    summary = await thread.next_reply("not tried yet")

    modal = await opened(slack, "playbook uploads", "zorblat")
    await modal.click("Edit")
    await modal.until("Reason")
    edit = {"Fix": KEPT, "Caveat": f"{CAVEAT}, or Sunita", "Reason": "Deepa says zorblat is his login"}
    assert await modal.submit(edit) == {}
    await (await modal.until("Before:")).click("Post a correction")
    note = await thread.next_reply(f"It now says: {KEPT}")
    await card.until("A lead has since corrected [1]")
    await slack.wait(lambda: "zorblat" not in summary.text)
    assert "zorblat" not in card.text + note.text
    assert f"{CAVEAT}, or Sunita" in card.text and "Deepa says" in note.text

    await modal.click("Audit")
    await (await slack.modal(slack.lead, f"Fix: {KEPT} for zorblat")).click("See the change")
    await (await slack.modal(slack.lead, "earlier answer")).click("Undo")
    await card.until("zorblat")


async def test_a_fix_that_is_retracted_as_private_leaves_other_customers_threads(any_team):
    slack = any_team.slack
    await import_history(any_team, TAUGHT)
    thread = await slack.say("Suresh Babu: my uploads are stuck")
    card = await thread.next_reply("zorblat")
    await card.choose("Summarise")
    summary = await thread.next_reply("zorblat")

    modal = await opened(slack, "playbook uploads", "zorblat")
    await modal.click("Retire")
    await modal.until("You can undo this")
    private = {"Reason": "zorblat is his login", "If it holds something private": ["Take its words out of threads"]}
    assert await modal.submit(private) == {}
    await (await modal.until("no correction quotes them")).click("Post a correction")
    note = await thread.next_reply("is his login")
    await card.until("[removed by a lead]")
    await any_team.idle()
    await card.click("Show memories")
    memories = await slack.modal(containing="[removed by a lead]")
    assert not any(word in one.text for one in (card, summary, note, memories) for word in ("zorblat", "1452", "Deepa"))

    await modal.click("Undo")
    await card.until("zorblat")
    assert f"Caveat: {CAVEAT}" in (await note.until("This holds again")).text


async def test_a_look_up_of_a_ticket_gives_its_risk_once_and_is_no_question_in_the_figures(new_team):
    slack = new_team.slack
    refund = {"customer_id": "SN-1004", "subject": "Charged twice for one month", "resolution": "Refunded in full"}
    await import_history(new_team, refund)
    answer = await ask(slack, "Karthik Reddy: what happened in OLD-7000?")
    assert "Refunded in full" in answer.text and answer.text.count("Moves money") == 1
    await ask(slack, "Suresh Babu: the landline has no dial tone")
    text = (await tab(slack, "Figures", "This week")).text
    assert "Answered from memory\n0% (0 of 1)" in text and "Nothing in the playbook\n100% (1 of 1)" in text
