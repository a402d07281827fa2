"""Flag, audit, correct, retract and undo."""

import asyncio
import re
import threading

from memory.jobs.rebuild import rebuild
from tests.memory.remembering import Road, is_retain
from tests.support.groq import reply
from tests.support.leads import REASON, TAUGHT, WRONG_FIX, ask, bank_text, import_history, opened, retire, retract, tab


async def test_flags_reach_the_review_queue_and_a_retraction_settles_them_and_tells_the_threads(any_team, sandbox):
    slack, lead = any_team.slack, any_team.slack.lead
    await import_history(any_team, TAUGHT)
    suresh, anitha = [await slack.say(f"{name}: my uploads are stuck") for name in ("Suresh Babu", "Anitha Chowdary")]
    first, second = await suresh.next_reply(WRONG_FIX), await anitha.next_reply(WRONG_FIX)
    await first.choose("Mark helpful", by=slack.second_agent)
    await slack.ephemeral(slack.second_agent, "marked helpful")
    await first.choose("Mark wrong")
    form = await slack.modal(containing="What is wrong?")
    assert await form.submit({"What is wrong?": "<!channel> it skips the basics"}) == {}
    await (await form.until("review queue")).close()
    await second.click("Show memories")
    await (await slack.modal(containing=WRONG_FIX)).click("Flag")
    assert await (await slack.modal(containing="What is wrong?")).submit({"What is wrong?": "Not safe"}) == {}

    home = await slack.home(lead, "Review (2)")
    assert "@Anjali Rao flagged the answer: <!channel> it skips the basics" in home.text
    assert "flagged a memory: Not safe" in home.text
    await home.click("Audit", near="skips the basics")
    audit = await slack.modal(lead, "Evidence, as it was then")
    assert "Helpful, said @Imran Shaik" in audit.text and "Changed since" not in audit.text
    change = await retract(audit, "Evidence, as it was then")
    assert "2 earlier answers used it" in change.text
    assert sorted(re.findall(r"SN-\d+", change.text)) == ["SN-1011", "SN-1012"]
    await home.until("Review (1)")
    assert "Not safe" not in home.text

    await change.click("Post a correction in 2 threads")
    notes = [await thread.next_reply(f"Don't rely on: {WRONG_FIX}") for thread in (suresh, anitha)]
    assert all(f"Why: {REASON}" in note.text and "Karthik" not in note.text for note in notes)
    await change.until("correction posted")
    assert not any("Post a correction" in label for label in change.buttons)
    await change.click("Audit", near="Suresh Babu")
    await audit.until("Changed since this answer: [1]")
    assert f"Fix: {WRONG_FIX}" in audit.text and "Retracted by @Meera Nair" in audit.text
    assert "Retract" not in audit.buttons

    await audit.click("See the change")
    await (await change.until("earlier answers")).click("Undo")
    for note in notes:
        await note.until("taken back")
    await change.close()
    await home.click("Mark reviewed")
    await home.until("Nothing to review")
    await any_team.idle()
    assert WRONG_FIX in (await ask(slack, "Divya Mallela: my uploads are stuck")).text
    assert sandbox.pings == []


async def test_a_retraction_holds_while_hindsight_lags_after_a_rebuild_and_after_a_repeated_import(
    first_day, hindsight
):
    async with Road(hindsight.url).open() as road, first_day(hindsight_url=road.url) as team:
        slack, playbook, flowing = team.slack, team.ledger.installation.playbook_key, asyncio.Event()
        await import_history(team, TAUGHT)
        karthik = await team.customer("SN-1004")

        async def offered():
            answers = [await ask(slack, f"{name}: my uploads are stuck") for name in ("Karthik Reddy", "Suresh Babu")]
            assert not any("unreachable" in answer.text for answer in answers)
            brief = await opened(slack, "brief SN-1004", "From the ledger alone")
            return ["firewall" in one.text for one in (*answers, brief)]

        async def hold_writes(request):
            if request.method == "DELETE" or is_retain(request):
                await flowing.wait()

        assert await offered() == [True, True, True]
        await team.idle()
        road.before = hold_writes
        await retire(slack)
        assert await offered() == [False, False, False]
        assert "firewall" in await bank_text(team, karthik.key) and await bank_text(team, playbook)
        flowing.set()
        await team.idle()

        await rebuild(team.ledger, team.desk.banks)
        await import_history(team, TAUGHT)
        await import_history(team, TAUGHT | {"subject": "Uploads are stuck again", "router": "Archer C6"})
        assert await offered() == [False, False, False]
        assert "firewall" not in await bank_text(team, karthik.key) and not await bank_text(team, playbook)


async def test_a_corrected_fix_is_reworded_everywhere_and_changes_are_undone_newest_first(any_team):
    slack, better = any_team.slack, "Opened port 443 for the upload app"
    await import_history(any_team, TAUGHT)
    thread = await slack.say("Suresh Babu: my uploads are stuck")
    await thread.next_reply(WRONG_FIX)
    modal = await opened(slack, "playbook uploads", WRONG_FIX)
    await modal.click("Edit")
    await modal.until("used in 1 answer")
    assert await modal.submit({"Reason": REASON}) == {"Fix": "Nothing was changed."}
    assert await modal.submit({"Fix": "?!"}) == {"Fix": "Say it in words."}
    assert await modal.submit({"Fix": better, "Reason": "Karthik Reddy was left open"}) == {}
    await (await modal.until(f"Before: {WRONG_FIX}")).click("Post a correction in 1 thread")
    note = await thread.next_reply(f"It now says: {better}")
    assert "Karthik" not in note.text and WRONG_FIX not in note.text

    await import_history(any_team, TAUGHT)
    for name in ("Karthik Reddy", "Anitha Chowdary"):
        answer = await ask(slack, f"{name}: my uploads are stuck")
        assert better in answer.text and "firewall" not in answer.text

    await (await retire(slack, better)).close()
    home = await tab(slack, "Changes", "Corrected by")
    await home.click("Open", nth=1)
    await (await slack.modal(slack.lead, "Corrected by")).click("Undo")
    await slack.modal(slack.lead, "Undo the later change first")
    for nth, did in enumerate(("Retracted by", "Corrected by")):
        await home.click("Open", nth=nth)
        change = await slack.modal(slack.lead, did)
        await change.click("Undo")
        await change.until("Memory is back")
    await any_team.idle()
    assert WRONG_FIX in (await ask(slack, "Divya Mallela: my uploads are stuck")).text


async def test_a_customers_own_memory_is_corrected_or_retracted_and_no_edit_or_import_undoes_that(new_team):
    slack = new_team.slack
    history = {"customer_id": "SN-1012", "subject": "Router is in the damp garage"}
    await import_history(new_team, history)
    earlier = await slack.say("Suresh Babu: the router was struck by lightning")
    await earlier.next_reply()
    await new_team.idle()
    thread = await slack.say("Suresh Babu: where is his router kept?")
    await (await thread.next_reply("damp garage")).choose("Audit this answer", by=slack.lead)
    modal = await slack.modal(slack.lead, "Evidence, as it was then")
    await modal.click("Correct", near="ticket OLD-7000")
    await modal.until("What it should say")
    assert await modal.submit({"What it should say": "Router is in the hall", "Reason": "Misheard"}) == {}
    await (await modal.until("2 earlier answers used it")).click("Post a correction")
    await thread.next_reply("It said: Router is in the damp garage\nIt now says: Router is in the hall")
    await retract(await opened(slack, "memories SN-1012 lightning", "lightning"), "struck by lightning")

    await earlier.edit("Suresh Babu: the router was hit by lightning")
    await import_history(new_team, history | {"subject": "Router is in the very damp garage"})
    answer = await ask(slack, "Suresh Babu: is the router in the garage, after the lightning?")
    assert "in the hall" in answer.text and not re.search("damp|by lightning", answer.text)


async def test_an_audit_shows_the_model_the_timings_and_what_the_citation_check_removed(first_day, with_model, groq):
    async with first_day(**with_model) as team:
        slack = team.slack
        await import_history(team, TAUGHT)
        groq.script(reply(("Restart the firewall", [1]), ("Swap the fibre patch cord", [9])))
        answer = await ask(slack, "Suresh Babu: my uploads are stuck")
        assert "patch cord" not in answer.text
        await answer.choose("Audit this answer", by=slack.lead)
        text = (await slack.modal(slack.lead, "Evidence, as it was then")).text
        assert "Asked by @Anjali Rao" in text and "Suresh Babu: my uploads are stuck" in text
        assert "Model: openai/gpt-oss-120b" in text and "Cited: [1]" in text
        assert re.search(r"Timings: recall [\d,]+ ms · model [\d,]+ ms · total [\d,]+ ms", text)
        assert "Removed by the citation check:\n• “Swap the fibre patch cord”" in text


async def test_an_answer_that_was_being_written_during_a_retraction_is_written_again(first_day, with_model, groq):
    async with first_day(**with_model) as team:
        slack = team.slack
        await import_history(team, TAUGHT)
        form = await opened(slack, "playbook", WRONG_FIX)
        await form.click("Retire")
        await form.until("You can undo this")
        retracted = threading.Event()
        groq.script(lambda _: retracted.wait(30) and reply((WRONG_FIX, [1])))
        thread = await slack.say("Suresh Babu: my uploads are stuck")
        await slack.wait(lambda: groq.calls("reply"), "the model to be asked")
        assert await form.submit({"Reason": REASON}) == {}
        await form.until("Retracted by")
        retracted.set()
        assert "firewall" not in (await thread.next_reply()).text
        assert "firewall" in groq.calls("reply")[0].text


async def test_a_fix_that_keeps_failing_is_put_up_for_review_until_a_lead_keeps_it(any_team):
    slack = any_team.slack
    await import_history(any_team, TAUGHT)
    for name in ("Suresh Babu", "Anitha Chowdary"):
        await slack.home(slack.lead, "Nothing to review")
        await (await ask(slack, f"{name}: my uploads are stuck")).choose("Didn't work")
        await any_team.idle()
    home = await slack.home(slack.lead, f"failed 2 of its last 2 tries\n{WRONG_FIX}")
    await home.click("Keep")
    await home.until("Nothing to review")


async def test_the_form_counts_the_same_answers_that_the_change_then_lists(new_team):
    slack = new_team.slack
    await import_history(new_team, TAUGHT)
    for who in ("Suresh Babu", TAUGHT["customer_id"]):
        assert WRONG_FIX in (await ask(slack, f"{who}: my uploads are stuck")).text
    modal = await opened(slack, "playbook", WRONG_FIX)
    await modal.click("Retire")
    await modal.until("used in 2 answers")
    assert await modal.submit({"Reason": REASON}) == {}
    await modal.until("2 earlier answers used it")
