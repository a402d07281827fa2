from playwright.async_api import expect

from tests.bot.sandbox.sample_app import actions, button, section
from tests.support.browser import become, open_page, say
from tests.support.workspace import eventually


async def from_toolbar(message, label):
    await message.hover()
    await message.get_by_label(label).click()


async def test_a_suggestion_opens_its_thread_and_a_form_is_filled_in_and_saved(sandbox, slack, app):
    async with open_page(sandbox) as page:
        await page.get_by_role("button", name="Is the line down?").click()
        thread, form = page.locator("#thread"), page.get_by_role("dialog")
        await expect(thread).to_contain_text("You said: Is the line down?")
        await thread.get_by_role("button", name="Resolve").click()
        await form.get_by_label("Fix", exact=True).fill("done")
        await form.get_by_role("button", name="Save").click()
        await expect(form.get_by_role("alert")).to_have_text("Say what was done.")

        await form.get_by_label("Fix", exact=True).fill("New DNS")
        await form.get_by_role("button", name="More").click()
        await form.get_by_label("Back").click()
        await form.get_by_label("Visit").check()
        await form.get_by_label("Billing").check()
        await form.get_by_label("Due").fill("2026-10-01")
        for field, query, choice in (("Router", "de", "Deco"), ("Town", "gu", "Gudur"), ("Owner", "mee", "Meera")):
            await form.get_by_label(field).click()
            await page.get_by_label("Search").fill(query)
            await page.get_by_role("option", name=choice).click()
        await form.get_by_role("button", name="Save").click()
        await expect(form).to_have_count(0)
        await page.get_by_role("button", name="SupportMind 1").click()
        await expect(page.locator("#main")).to_contain_text(
            f"Saved fix=New DNS outcome=visit tags=billing router=deco town=gudur owner={slack.lead} due=2026-10-01"
        )

        await page.get_by_role("tab", name="Home").click()
        await expect(page.locator("#main")).to_contain_text("Home of @Anjali Rao")
        await become(page, "Lead")
        await expect(page.locator("#main")).to_contain_text("Home of @Meera Nair")


async def test_messages_are_edited_reacted_to_and_deleted_while_a_draft_is_kept(sandbox, slack, app):
    async with open_page(sandbox) as page:
        await say(page, "Is a < b, @Meera?")
        thread = page.locator("#thread")
        await thread.get_by_label("More options").click()
        await page.get_by_role("menuitem", name="Whisper").click()
        await expect(thread.locator(".ephemeral")).to_contain_text("Chose whisper")

        await thread.get_by_label("Reply…").fill("half a thou")
        await slack.messages()[0].say("meanwhile", by=slack.lead)
        await expect(thread).to_contain_text("meanwhile")
        await page.keyboard.type("ght")
        await expect(thread.get_by_label("Reply…")).to_have_value("half a thought")

        first = thread.locator(".message").first
        await from_toolbar(first, "React with white_check_mark")
        await expect(first.locator(".reaction")).to_have_text("✅1")
        await from_toolbar(first, "More actions")
        await page.get_by_role("menuitem", name="Edit message").click()
        await expect(first.get_by_label("Edit message")).to_have_value("Is a < b, @Meera Nair?")
        await first.get_by_label("Edit message").fill("Changed")
        await page.keyboard.press("Enter")
        await expect(first).to_contain_text("Changed (edited)")
        await from_toolbar(first, "More actions")
        await page.get_by_role("menuitem", name="Keep this").click()
        await expect(page.locator("#main .ephemeral")).to_contain_text("Kept Changed")

        await thread.get_by_role("button", name="Forget").click()
        await page.get_by_role("button", name="Yes", exact=True).click()
        await expect(thread).to_contain_text("Forgotten")
        await from_toolbar(first, "More actions")
        await page.get_by_role("menuitem", name="Delete message").click()
        await page.get_by_role("button", name="Delete", exact=True).click()
        await expect(first).to_contain_text("This message was deleted.")

        await say(page, "/sample help")
        await expect(page.locator("#main")).to_contain_text("Help on help")
        await become(page, "Lead")
        await expect(page.locator(".ephemeral")).to_have_count(0)


async def test_on_a_phone_text_stays_text_and_a_permalink_opens_its_thread(sandbox, slack, client):
    markup = "<img src=x onerror=alert(1)> " + "long" * 60
    thread = await slack.say(markup)
    text = "*bold* _it_ ~no~ `a_b` snake_case_name **x** <javascript:alert(1)|link> :eyes:\n&gt; quoted &amp;lt;"
    blocks = [section(text), actions(button("<b>Press</b>"))]
    posted = await client.chat_postMessage(channel=slack.support, thread_ts=thread.ts, text="x", blocks=blocks)
    link = await client.chat_getPermalink(channel=slack.support, message_ts=posted["ts"])
    async with open_page(sandbox, width=375, height=700) as page:
        await page.goto(link["permalink"])
        pane = page.locator("#thread")
        await expect(pane.locator(".prose").first).to_have_text(markup)
        prose = pane.locator(".block .prose")
        await expect(prose).to_contain_text("bold it no a_b snake_case_name **x** link 👀")
        await expect(prose.locator("b, i, s, code, blockquote, a")).to_have_text(
            ["bold", "it", "no", "a_b", "quoted &lt;"]
        )
        assert await page.evaluate("document.documentElement.scrollWidth") == 375
        await pane.get_by_role("button", name="<b>Press</b>").click()
        await expect(page.locator("#toasts")).to_have_text("SupportMind is not connected.")

        await page.get_by_role("button", name="Conversations").click()
        await page.get_by_role("button", name="projects").click()
        await page.locator("input[type=file]").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"abc"})
        await page.get_by_label("Send").click()
        [shared] = await eventually(lambda: slack.messages(slack.projects))
        assert shared.files == {"a.txt": b"abc"}
