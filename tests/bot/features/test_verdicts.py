UPLOADS, C6, NOKIA = "Uploads get stuck partway", "TP-Link Archer C6", "Nokia G-2425G-A"
FIRMWARE, DNS, MTU = "Updated the firmware to 1.3.6", "Changed the DNS to 8.8.8.8", "Lowered the WAN MTU to 1452"


def solved(customer, fix, router=C6, **more):
    return {"customer_id": customer, "subject": UPLOADS, "resolution": fix, "router": router} | more


def steps(answer):
    return answer.text.partition("Try this")[2].partition("history")[0].partition("Other customers")[0]


def choice(answer, verdict, fix):
    return next(label for label in answer.choices if label.startswith(f"{verdict}:") and fix in label)


async def test_a_fix_that_failed_is_listed_as_tried_and_not_suggested_to_that_customer_again(new_team, history):
    slack = new_team.slack
    await history(new_team, *(solved(f"X-{n}", FIRMWARE) for n in range(4)), solved("X-9", DNS))
    thread = await slack.say("Ravi Kumar: uploads are stuck")
    answer = await thread.next_reply()
    assert "worked 4 of 4 times on this router" in answer.text

    await answer.choose(choice(answer, "Didn't work", FIRMWARE))
    await thread.next_reply(f"Didn't work: {FIRMWARE}\nRecorded. This fix has now worked 4 of 5 times on this router")
    again = await thread.next_reply("I have nothing beyond step 2 above")
    await answer.choose(choice(answer, "Didn't work", FIRMWARE))
    assert "already recorded" in (await slack.ephemeral()).text
    await new_team.idle()
    assert len(thread.bot_replies) == 3

    later = await (await slack.say("Ravi Kumar: his uploads are stuck again")).next_reply()
    assert all(f"Already tried: {FIRMWARE}" in reply.text for reply in (again, later))
    assert FIRMWARE not in steps(later) and DNS in steps(later)
    other = await (await slack.say("Karthik Reddy: uploads are stuck")).next_reply()
    assert FIRMWARE in steps(other) and "worked 4 of 5 times on this router" in other.text


async def test_a_step_that_the_agent_tried_in_the_thread_is_listed_as_tried_and_not_suggested_again(new_team, history):
    await history(new_team, *(solved(f"X-{n}", FIRMWARE) for n in range(4)), solved("X-9", DNS))
    thread = await new_team.slack.say("Ravi Kumar: uploads are stuck")
    assert DNS in steps(await thread.next_reply())
    await thread.say("changed his DNS to 8.8.8.8, no luck")
    again = await thread.next_reply("Already tried: changed his DNS to 8.8.8.8")
    assert "nothing beyond step 1 above" in again.text and not steps(again)
    assert [row["worked"] for row in await new_team.rows("attempts") if not row["from_resolution"]] == [False]


async def test_worked_offers_resolve_and_the_known_fix_gains_one_attempt_and_no_twin(new_team, history):
    slack = new_team.slack
    await history(new_team, solved("X-1", FIRMWARE))
    thread = await slack.say("Ravi Kumar: uploads are stuck")
    answer = await thread.next_reply()
    await thread.say("restarted the router")
    await answer.click("Show memories")
    await (await slack.modal(containing=FIRMWARE)).click("Worked")
    await slack.modal(containing="Recorded. This fix has now worked 2 of 2 times on this router")
    verdict = await thread.next_reply("Worked:")
    await verdict.click("Resolve with this fix")
    await thread.next_reply(f"Confirmed fix for the playbook: {FIRMWARE}")
    await slack.wait(lambda: not verdict.buttons)
    await answer.choose(choice(answer, "Didn't work", FIRMWARE))
    assert "Press Undo" in (await slack.ephemeral()).text

    typed = await slack.say("Karthik Reddy: uploads are stuck")
    await (await typed.next_reply()).click("Resolve", by=slack.second_agent)
    form = await slack.modal(slack.second_agent, "Outcome")
    assert await form.submit({"Fix": "firmware updated to 1.3.6"}) == {}
    await new_team.idle()
    assert len(await new_team.rows("fixes")) == 1
    assert "3 of 3 times on this router" in (await (await slack.say("SN-1012: uploads are stuck")).next_reply()).text


async def test_the_customers_own_earlier_fix_can_fail_and_the_verdict_can_be_changed(new_team, history):
    await history(new_team, solved("SN-1001", FIRMWARE))
    thread = await new_team.slack.say("Ravi Kumar: uploads are stuck again")
    answer = await thread.next_reply("last time")
    await answer.choose(choice(answer, "Didn't work", FIRMWARE))
    failed = await thread.next_reply("worked 1 of 2 times")
    assert "Try this" not in (await thread.next_reply(f"Already tried: {FIRMWARE}")).text
    later = await (await new_team.slack.say("Ravi Kumar: uploads are stuck once more")).next_reply()
    assert f"Already tried: {FIRMWARE}" in later.text and "Try this" not in later.text

    await answer.choose(choice(answer, "Worked", FIRMWARE))
    await thread.next_reply("worked 2 of 2 times")
    await new_team.slack.wait(lambda: failed.deleted)


async def test_ranking_prefers_the_record_and_the_same_router_without_hiding_the_rest(new_team, history):
    slack = new_team.slack
    await history(
        new_team, solved("X-1", DNS), solved("X-2", MTU, NOKIA), *(solved(f"Y-{n}", FIRMWARE) for n in range(2))
    )

    async def order(customer):
        text = steps(await (await slack.say(f"{customer}: uploads are stuck")).next_reply())
        return sorted((FIRMWARE, DNS, MTU), key=text.index)

    assert await order("SN-1001") == [FIRMWARE, DNS, MTU]
    assert (await order("SN-1002"))[0] == MTU
    for customer in ("SN-1004", "SN-1012"):
        answer = await (await slack.say(f"{customer}: uploads are stuck")).next_reply()
        await answer.choose(choice(answer, "Didn't work", FIRMWARE))
    assert (await order("SN-1001"))[0] == DNS


async def test_steps_can_be_reported_by_their_number(team, slack):
    fixes = len(await team.rows("fixes"))
    thread = await slack.say("Arjun Naidu: ping spikes again")
    await thread.next_reply("1. Evening congestion")
    await thread.say("step 1 didn't help")
    again = await thread.next_reply("Already tried: Evening congestion")
    assert "nothing beyond step" in again.text
    await thread.say("the second one worked")
    await (await thread.next_reply("Fix: Spikes lined up")).click("Resolve")
    await thread.next_reply("Confirmed fix")
    assert len(await team.rows("fixes")) == fixes

    thread = await slack.say("Karthik Reddy: my uploads are stuck")
    await thread.next_reply("Try this")
    await thread.say("tried all that")
    await thread.next_reply("I have nothing left to try")
