"""The demo's story on the real Hindsight: without a model, and with the Groq stand-in serving both us and Hindsight."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import open_page, say


def steps(reply):
    return re.findall(r"^\d\. .*", reply.text, re.MULTILINE)


@pytest.fixture(params=["without a model", "with a model"])
def model(request):
    return request.getfixturevalue("with_learning") if request.param == "with a model" else {}


async def test_the_story(start, sandbox, model, groq):
    async with start(**model) as team:
        slack = team.slack

        ravi = await slack.say("Ravi Kumar: My internet is slow again")
        reply = await ravi.next_reply()
        assert reply.text.startswith("Ravi Kumar (SN-1001)")
        history = reply.text.partition("This customer's history")[2].partition("Other customers' fixes")[0]
        assert "14 Jun 2026" in history and "10 Sep 2026" not in history
        assert 1 <= len(steps(reply)) <= 3
        assert "SwiftNet_5G" in steps(reply)[0] and "last time" in steps(reply)[0]
        assert ("Worded by openai/gpt-oss-120b" in reply.text) == bool(model)
        assert reply.buttons[:2] == ["Worked", "Didn't work"] and reply.buttons[-2:] == ["Resolve", "Show memories"]
        await slack.wait(lambda: "eyes" in ravi.reactions)
        await reply.click("Show memories")
        behind = await slack.modal(containing="The evidence as it was")
        assert all(date in behind.text for date in ("14 Jun 2026", "11 Aug 2026", "10 Sep 2026"))
        assert ("No model wrote this" in behind.text) != bool(model)
        await behind.close()

        await reply.choose("Memory off")
        forgetful = await ravi.next_reply("Memory is off")
        assert "TP-Link Archer C6" in forgetful.text
        assert not re.search("2026|SwiftNet_5G|short instructions", forgetful.text)
        if model:
            assert not re.search("SwiftNet_5G|Hyderabad|short instructions", groq.calls("reply")[-1].text)
        await forgetful.choose("Memory on")
        assert "14 Jun 2026" in (await ravi.next_reply()).text

        priya = await (await slack.say("Priya: Why is my bill still wrong?")).next_reply()
        who, heading, promise = priya.text.splitlines()[:3]
        assert "SN-1002" in who and "Open promise" in heading
        assert "10% loyalty discount" in promise and "overdue" in promise

        lakshmi = await (await slack.say("Lakshmi: the video call with my son keeps freezing")).next_reply()
        assert "plain words and small steps" in lakshmi.text
        if model:
            assert re.search(r"plain.{0,20}words", groq.calls("reply")[-1].system, re.IGNORECASE)

        karthik = await slack.say("Karthik: my uploads are stuck")
        reply = await karthik.next_reply()
        await karthik.say("Changed the DNS to 8.8.8.8 for Karthik and that fixed it")
        await karthik.next_reply("Sounds fixed")
        await reply.click("Resolve")
        form = await slack.modal(containing="from the thread")
        assert "uploads are stuck" in form.value("Problem").lower() and "8.8.8.8" in form.value("Fix")
        assert (form.value("Router"), form.value("Outcome")) == ("TP-Link Archer C6", "Fixed")
        assert await form.submit() == {}
        await karthik.next_reply("Confirmed fix")
        await team.idle()

        reply = await (await slack.say("Ravi Kumar: My uploads are stuck")).next_reply()
        for fix in ("8.8.8.8", "firmware"):
            assert "another customer's fix" in next(step for step in steps(reply) if fix in step)
        assert "last time" not in reply.text.lower() and "Karthik" not in reply.text
        await reply.click("Show memories")
        memories = await slack.modal(containing="The evidence as it was")
        assert "Karthik" not in memories.text
        assert re.search(r"Playbook · fact · 9 Jun 2026 · ticket TK-2003 · ✅ cited", memories.text)
        assert karthik.permalink in str(memories.blocks)
    assert sandbox.refusals == [] and sandbox.pings == []


async def test_with_a_key_observations_appear_in_answers(start, with_learning):
    async with start(**with_learning) as team:

        async def observed():
            reply = await (await team.slack.say("Ravi Kumar: my internet is very slow")).next_reply()
            return reply if "observation" in reply.text else None

        reply = await team.slack.wait(observed, "an observation", within=90)
        await reply.click("Show memories")
        await team.slack.modal(containing="Customer's bank · observation")


async def test_the_story_runs_in_a_browser(team, sandbox):
    async with open_page(sandbox) as page:
        thread, dialog = page.locator("#thread"), page.get_by_role("dialog")
        await say(page, "Karthik Reddy: my uploads are stuck")
        await expect(thread).to_contain_text("last time")
        await say(page, "changed DNS to 8.8.8.8", in_thread=True)
        await team.idle()
        await thread.get_by_role("button", name="Resolve").click()
        await expect(dialog.get_by_label("Fix", exact=False).first).to_have_value("changed DNS to 8.8.8.8")
        await dialog.get_by_role("button", name="Resolve").click()
        await expect(thread).to_contain_text("Confirmed fix for the playbook")
        await team.idle()

        await say(page, "Ravi: my uploads are stuck")
        await thread.get_by_role("button", name=re.compile("Ravi Kumar · SN-1001 · Hyderabad")).click()
        await expect(thread.locator(".message").last).to_contain_text("Ravi Kumar (SN-1001)")
        await expect(thread.locator(".message").last).to_contain_text("changed DNS to 8.8.8.8 (another customer's fix)")
        await thread.get_by_role("button", name="Show memories").last.click()
        await expect(dialog).to_contain_text("ticket TK-2003")
        await expect(dialog).not_to_contain_text("Karthik")
