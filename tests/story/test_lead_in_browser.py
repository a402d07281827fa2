"""From "that's wrong" to "it's fixed, and these are the customers we told", in Chromium."""

import re

from playwright.async_api import expect

from tests.support.browser import become, open_page, say
from tests.support.leads import REASON, WRONG_FIX


async def test_a_wrong_fix_is_confirmed_flagged_retracted_traced_and_brought_back(new_team, sandbox):
    async with open_page(sandbox) as page:
        main, thread, dialog = page.locator("#main"), page.locator("#thread"), page.get_by_role("dialog")

        async def press(where, label):
            await where.get_by_role("button", name=label, exact=True).click()

        async def ask(name, problem="my uploads are stuck"):
            await page.get_by_role("button", name="support").first.click()
            await say(page, f"{name}: {problem}")
            await expect(thread).to_contain_text(f"{name} (SN-")

        async def open_home():
            def published():
                return [view.hash for view in sandbox.store.homes.values()]

            before = published()
            await page.get_by_role("button", name=re.compile("^SupportMind")).first.click()
            await new_team.slack.wait(lambda: published() != before, "App Home")
            block_id = sandbox.store.homes[new_team.slack.lead].data["blocks"][0]["block_id"]
            await expect(main.locator(f"[data-block='{block_id}']")).to_be_visible()

        await ask("Karthik Reddy")
        await press(thread, "Resolve")
        await dialog.get_by_label("Fix", exact=True).fill(WRONG_FIX)
        await press(dialog, "Resolve")
        await expect(thread).to_contain_text("Confirmed fix for the playbook")
        await new_team.idle()

        await ask("Priya Sharma", "I need a GST invoice")
        for name in ("Suresh Babu", "Anitha Chowdary"):
            await ask(name)
            await expect(thread).to_contain_text(f"{WRONG_FIX} (another customer's fix)")
        await press(thread, "Show memories")
        await press(dialog, "Flag")
        await dialog.get_by_label("What is wrong?").fill("This is not safe")
        await press(dialog, "Flag")
        await expect(dialog).to_contain_text("in the leads' review queue")
        await dialog.get_by_label("Close modal").click()

        await become(page, "Lead")
        await open_home()
        await expect(main).to_contain_text("This is not safe")
        await press(main, "Audit")
        await press(dialog, "Retract")
        await dialog.get_by_label("Reason").fill(REASON)
        await press(dialog, "Retract")
        await expect(dialog).to_contain_text("2 earlier answers used it")
        await expect(dialog.locator(".block-section", has_text="SN-")).to_contain_text(["Anitha", "Suresh"])
        await expect(dialog).not_to_contain_text(re.compile("Karthik|Priya"))
        await press(dialog, "Post a correction in 2 threads")
        await expect(dialog.get_by_text("correction posted")).to_have_count(2)
        await press(dialog, "Close")
        await expect(main).to_contain_text("Nothing to review")
        await new_team.idle()
        told = [any("Don't rely on" in one.text for one in each.bot_replies) for each in new_team.slack.messages()]
        assert told == [False, False, True, True]

        await ask("Divya Mallela")
        await expect(thread).to_contain_text("Nothing relevant in memory")
        await expect(thread).not_to_contain_text("firewall")

        await open_home()
        await press(main, "Changes")
        await press(main, "Open")
        await press(dialog, "Undo")
        await expect(dialog).to_contain_text("Memory is back as it was")
        await press(dialog, "Close")
        await new_team.idle()
        await ask("Harini Vemula")
        await expect(thread).to_contain_text(f"{WRONG_FIX} (another customer's fix)")
