"""Opens the sandbox's page in the machine's own Chromium."""

import contextlib
import shutil
from collections.abc import AsyncIterator

import pytest
from playwright.async_api import Page, async_playwright, expect

from bot.sandbox import AGENT, Sandbox
from tests.support.workspace import TIMEOUT

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextlib.asynccontextmanager
async def open_page(sandbox: Sandbox, *, by: str = AGENT, width: int = 1280, height: int = 800) -> AsyncIterator[Page]:
    """The page as one person sees it. Skips the test without Chromium, and fails it if the page's script throws."""
    if CHROMIUM is None:
        pytest.skip("No chromium, chromium-browser or google-chrome is on PATH.")
    expect.set_options(timeout=TIMEOUT * 1000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        try:
            page = await browser.new_page(viewport={"width": width, "height": height})
            errors = []
            page.on("pageerror", lambda error: errors.append(error.stack))
            await page.goto(f"{sandbox.url}/?as={by}")
            try:
                await page.get_by_label("Switch person").wait_for()
                yield page
            finally:
                assert not errors, "\n".join(errors)
        finally:
            await browser.close()


async def say(page: Page, text: str, *, in_thread: bool = False) -> None:
    """Types into the channel's composer, or the open thread's, and presses Enter."""
    box = page.locator(f"{'#thread' if in_thread else '#main'} .composer textarea")
    await box.fill(text)
    await box.press("Enter")


async def become(page: Page, name: str) -> None:
    """Switches to the person with this name or title."""
    switch = page.get_by_label("Switch person")
    await switch.click()
    await page.get_by_role("menuitem", name=name).click()
    await expect(switch).to_contain_text(name)
