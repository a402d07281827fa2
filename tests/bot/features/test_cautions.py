"""Caveats, risky fixes, and the leads' queue."""

from bot.features import doubts
from seed.load import import_customers
from tests.support.groq import reply
from tests.support.leads import ask, import_history, opened, tab
from tests.support.team import DEMO

CAVEAT = "only after the network team agrees"
MTU = {"customer_id": "SN-1004", "subject": "Uploads are stuck", "resolution": "Lowered the MTU to 1452"}
REFUND = {"customer_id": "SN-1004", "subject": "Charged twice for one month", "resolution": "Refunded in full"}


async def test_a_caveat_is_printed_with_its_fix_everywhere_but_in_a_draft(new_team):
    slack = new_team.slack
    await import_history(new_team, MTU | {"caveat": CAVEAT})
    for who in ("SN-1004", "Suresh Babu"):
        answer = await ask(slack, f"{who}: uploads are stuck")
        assert "1. Lowered the MTU to 1452" in answer.text and answer.text.count(f"Caveat: {CAVEAT}") == 1
    await answer.choose("Draft for the customer")
    draft = await slack.modal(containing="A step has a caveat")
    assert "Lower the MTU" in draft.value("Message") and "network team" not in draft.text + draft.value("Message")
    await draft.close()
    await answer.click("Show memories")
    await (await slack.modal(containing=CAVEAT)).close()

    await answer.click("Resolve")
    form = await slack.modal(containing="Caveat")
    assert await form.submit({"Fix": MTU["resolution"], "Caveat": "never during office hours"}) == {}
    await new_team.idle()
    playbook = await opened(slack, "playbook", f"{CAVEAT} | never during office hours")
    await playbook.click("Edit")
    await playbook.until("Reason")
    assert await playbook.submit({"Caveat": "ask the NOC", "Router": "Nokia G-140", "Reason": "Simpler"}) == {}
    await new_team.idle()
    later = await ask(slack, "Divya Mallela: uploads are stuck")
    assert "Caveat: ask the NOC" in later.text and CAVEAT not in later.text
    assert {one["router"] for one in await new_team.rows("evidence") if one["caveat"] == "ask the NOC"} == {
        "Nokia G-140"
    }


async def test_a_risky_fix_is_no_step_until_a_lead_approves_it(new_team):
    slack = new_team.slack
    await import_history(new_team, REFUND)
    for who, whose in (("SN-1004", "this"), ("Suresh Babu", "another")):
        answer = await ask(slack, f"{who}: charged twice for one month")
        assert f"Once done for {whose} customer" in answer.text and "Moves money" in answer.text
        assert "Try this" not in answer.text and answer.text.count("Refunded in full") == 1
    await doubts.assess(new_team.desk)
    home = await slack.home(slack.lead, "Fixes to review")
    await home.click("Approve")
    await home.until("Nothing to review")
    answer = await ask(slack, "Divya Mallela: charged twice for one month")
    assert "1. Refunded in full" in answer.text and "Moves money (approved by a lead)" in answer.text


async def test_a_lead_marks_a_fix_as_risky_by_hand_and_can_take_that_back(any_team):
    slack = any_team.slack
    await import_history(any_team, MTU)
    thread = await slack.say("Suresh Babu: uploads are stuck")
    earlier = await thread.next_reply("Try this")
    modal = await opened(slack, "playbook", "Lowered")
    await modal.click("Edit")
    await modal.until("Reason")
    assert await modal.submit({"Risk": "It weakens security", "Reason": "It gets round the tunnel"}) == {}
    await (await modal.until("Weakens security")).click("Post a correction")
    await thread.next_reply("Weakens security (not approved as a step)")
    assert (await earlier.until("Weakens security")).text.count("Lowered the MTU") == 1

    await import_history(any_team, MTU)
    await doubts.assess(any_team.desk)
    for who, whose in (("SN-1004", "this"), ("Divya Mallela", "another")):
        answer = await ask(slack, f"{who}: uploads are stuck")
        assert f"Once done for {whose} customer" in answer.text and "Try this" not in answer.text
    home = await slack.home(slack.lead, "Risky (1)")
    await home.click("Approve")
    await home.until("Nothing to review")
    assert "Weakens security (approved by a lead)" in (await ask(slack, "Harini Vemula: uploads are stuck")).text
    await modal.click("Undo")
    await slack.wait(lambda: "Weakens security" not in earlier.text)

    modal = await opened(slack, "playbook", "Lowered")
    await modal.click("Add a fix")
    await modal.until("As an agent would describe it")
    assert await modal.submit({"Problem": "No dial tone", "Fix": "Restarted the line", "Risk": "It moves money"}) == {}
    await modal.until("Moves money (not approved as a step)")
    await modal.close()
    await (await tab(slack, "Review", "Restarted the line")).click("Edit")
    form = await slack.modal(slack.lead, "Reason")
    assert await form.submit({"Risk": "Let the bot judge", "Reason": "It only sends a text"}) == {}
    await home.until("Nothing to review")


async def test_a_model_can_neither_drop_a_caveat_nor_make_a_step_of_a_risk(start, with_model, groq):
    async with start(demo=False, **with_model) as team:
        await import_customers(team.ledger, DEMO / "customers.csv")
        risky = MTU | {"customer_id": "SN-1005", "resolution": "Turned off the firewall"}
        dns = MTU | {"customer_id": "SN-1006", "resolution": "Changed the DNS to 8.8.8.8"}
        await import_history(team, MTU | {"caveat": CAVEAT}, risky, dns)

        def citing_only_the_dns(call):
            cites = [one["number"] for one in call.data["evidence"] if "DNS" in one.get("fix", "")]
            return reply(("Change the DNS to 8.8.8.8.", cites), "Lower the MTU to 1452.", "Turn the firewall off.")

        groq.script(citing_only_the_dns, kind="reply")
        answer = await ask(team.slack, "Suresh Babu: uploads are stuck")
    assert "Turn the firewall off" not in answer.text and "Once done for another customer" in answer.text
    assert f"Caveat: {CAVEAT}" in answer.text and "Worded by" in answer.text


async def test_a_lead_clears_twins_and_a_whole_import_in_a_few_clicks(any_team):
    slack = any_team.slack
    said = ["Changed the ONT from bridge to route mode", "Changed the ONT from route to bridge mode"]
    said += ["Changed DNS to 8.8.8.8", "set dns 8.8.8.8, works now", *(f"Moved to channel {n}" for n in range(12))]
    await import_history(any_team, REFUND, *(MTU | {"resolution": text} for text in said), days_ago=400)
    assert len(await any_team.rows("fixes")) == 17
    await doubts.assess(any_team.desk)
    home = await tab(slack, "Review", "Fixes to review")
    await home.click("Near twins (2)")
    await slack.wait(lambda: "Refunded" not in home.text)
    assert "May be the opposite of" in home.text
    await home.click("Keep both", near="bridge")
    await slack.wait(lambda: "bridge" not in home.text)
    await home.click("Merge, keep the first")
    await home.until("Refunded")
    await home.click("Keep all")
    await slack.wait(lambda: "channel" not in home.text)
    await home.click("Retire")
    await home.until("Nothing to review")

    await import_history(any_team, REFUND, *(MTU | {"resolution": text} for text in [*said, *said[2:4]]), days_ago=400)
    live = {one["id"]: one["text"] for one in await any_team.rows("fixes") if one["state"] == "live"}
    tries = [live.get(one["fix_id"], "") for one in await any_team.rows("attempts")]
    assert len(live) == 15 and len([text for text in tries if "8.8.8.8" in text]) == 4
