"""Runbooks through an erasure, a backup and a restore, on both kinds of ledger."""

from bot.conversation.replies import ask
from bot.features import erasure
from memory.jobs.sync import catch_up
from seed.load import import_articles, import_customers
from seed.sources.articles import ArticleFiles
from tests.memory.test_backup import restore, save
from tests.support import leads
from tests.support.team import DEMO

RUNBOOK = """---
url: https://wiki.example/Ravi-Kumar-returns
---
# Router returns, as agreed with Ravi Kumar

Book a courier under Stock > Returns within 14 days.
"""
HOW = "How do I return a customer's old router?"


async def test_an_erasure_reaches_titles_and_links_and_a_restore_keeps_the_article(start, database_url, tmp_path):
    (file := tmp_path / "ravi-kumar.md").write_text(RUNBOOK)
    async with start(demo=False, database_url=database_url) as team:
        await import_articles(team.ledger, ArticleFiles(file))  # before he is a customer, so nothing is masked
        await import_customers(team.ledger, DEMO / "customers.csv")
        await team.idle()
        card = await leads.ask(team.slack, f"Divya Mallela: {HOW}")
        assert "agreed with Ravi Kumar" in card.text
        await save(team.settings, tmp_path / "before.zip")
        await erasure.erase(team.ledger, (await team.customer("SN-1001")).key, by="test")
        await card.until("agreed with [another customer]")
        await team.idle()
        assert (await import_articles(team.ledger, ArticleFiles(file))).added == 0
        assert "kumar" not in (await team.ledger_text() + str(card.data)).lower()

    await restore(team.settings, tmp_path / "before.zip")
    async with start(demo=False, database_url=database_url) as team:
        await catch_up(team.ledger, team.desk.banks)
        (cited,) = (await ask(team.desk, HOW)).briefing.articles
        assert (cited.ticket_ref, cited.url) == ("Router returns, as agreed with [another customer]", "")
        assert "within 14 days" in cited.text and "kumar" not in (await team.ledger_text()).lower()
