"""An agent asks in private, on the sandbox's page."""

import asyncio
import re

from playwright.async_api import expect

from bot.conversation import replies
from tests.support.browser import open_page, say


async def test_an_agent_dms_the_bot_sees_its_status_rates_the_answer_and_saves_it(new_team, sandbox, monkeypatch):
    answer, may_answer = replies.answer, asyncio.Event()

    async def slowly(*arguments):
        await may_answer.wait()
        return await answer(*arguments)

    monkeypatch.setattr(replies, "answer", slowly)
    async with open_page(sandbox) as page:
        main = page.locator("#main")
        await page.get_by_role("button", name=re.compile("^SupportMind")).first.click()
        await page.get_by_role("tab", name="Messages").click()
        await say(page, "SN-1001: no internet since morning")
        await expect(main.get_by_role("status")).to_have_text("SupportMind is searching its memory…")
        may_answer.set()
        await expect(main).to_contain_text("In no history unless")
        await expect(main.get_by_role("status")).to_be_hidden()
        await main.get_by_role("button", name="Helpful").click()
        await expect(main).to_contain_text("marked helpful")
        await main.get_by_role("button", name="Wrong").click()
        await expect(page.locator("#modals")).to_contain_text("What is wrong?")
        await page.keyboard.press("Escape")
        await main.get_by_role("button", name="Save to history").click()
        await expect(main).to_contain_text("Saved as SM-1")
