"""Runbooks are imported, cited, retracted and replaced, at the second demo company."""

import json

from bot.cli.answer_formats import as_json
from bot.conversation.replies import ask
from memory.jobs.rebuild import rebuild
from seed.demo import Company, script
from seed.load import import_articles, load_demo
from seed.load.articles import remove_articles
from seed.sources.articles import ArticleFiles
from tests.support import leads
from tests.support.team import supportmind

LINK = "https://wiki.example/tickets/77?a=1&b=2"
RUNBOOK = f"""---
url: {LINK}
---
# Router swaps

## Returning an old router

Book a courier under Stock > Returns within 14 days. Tell <!channel> nothing. The portal password is Tr0ub4dor&3x

## Static addresses

A static IP address moves to the new device overnight.
"""
HOW = "How do I return a customer's old router?"


async def cited(team, question):
    return as_json(await ask(team.desk, question), team.desk.timezone)["articles"]


async def test_a_runbook_is_cited_kept_from_drafts_retracted_and_replaced(new_team, tmp_path):
    team, slack, file = new_team, new_team.slack, tmp_path / "guides" / "swaps.md"

    async def imported(text, **options):
        file.write_text(text)
        report = await import_articles(team.ledger, ArticleFiles(file.parent), **options)
        await team.idle()
        return report.added, report.updated, report.unchanged

    file.parent.mkdir()
    assert await imported(RUNBOOK, dry_run=True) == (1, 0, 0)
    assert await cited(team, HOW) == []
    assert await imported(RUNBOOK) == (1, 0, 0)
    assert "Tr0ub4dor" not in await team.ledger_text()
    first = (await cited(team, HOW))[0]
    assert (first["title"], first["section"], first["url"]) == ("Router swaps", "Returning an old router", LINK)
    assert first["text"].startswith("Book a courier")
    assert await cited(team, "How do I change the name on a bill?") == []
    assert await cited(team, "Ravi Kumar: my internet is slow again") == []

    without_customer = await leads.ask(slack, HOW)
    assert "within 14 days" in without_customer.text
    as_if_of_a_record = await leads.ask(slack, "does a static IP address move to the new device?")
    assert "overnight" in as_if_of_a_record.text
    card = await leads.ask(slack, f"Ravi Kumar: how do I return his old router? See {LINK}")
    assert "Router swaps" in card.text and "within 14 days" in card.text and "Nothing relevant" not in card.text
    assert "wiki.example/tickets/77" in json.dumps(card.data) and not slack.sandbox.pings
    await card.choose("Draft for the customer")
    draft = await slack.modal(containing="select all and copy")
    assert "courier" not in draft.value("Message")

    changed = await leads.retract(await leads.opened(slack, "runbooks courier", "Book a courier"), "Book a courier")
    assert "SM-1" in changed.text and "SM-3" in changed.text
    assert await imported(RUNBOOK) == (0, 0, 1)
    assert await imported(RUNBOOK.replace("overnight", "at once")) == (0, 1, 0)
    assert "courier" not in str(await cited(team, HOW))

    assert await imported(RUNBOOK.replace("14 days", "30 days")) == (0, 1, 0)
    await rebuild(team.ledger, team.desk.banks)
    assert "30 days" in (await cited(team, HOW))[0]["text"]
    assert await remove_articles(team.ledger, [*ArticleFiles(file.parent).ids, "file::never"]) == 1
    assert await cited(team, HOW) == []
    actions = [row["action"] for row in await team.rows("audit") if row["action"].startswith("article.")]
    assert actions == ["article.added", "article.replaced", "article.replaced", "article.removed"]


async def test_the_model_chooses_among_sections_and_never_rewords_one(start, with_model, groq, tmp_path):
    def picks(call):
        numbered = enumerate(call.data["tickets"], 1)
        return {"need": "a return", "chosen": [number for number, text in numbered if "courier" in text]}

    (tmp_path / "swaps.md").write_text(RUNBOOK)
    async with start(demo=False, **with_model) as team:
        await import_articles(team.ledger, ArticleFiles(tmp_path / "swaps.md"))
        await team.idle()
        groq.script(picks, kind="choice")
        answer = as_json(await ask(team.desk, HOW), team.desk.timezone)
        assert [one["section"] for one in answer["articles"]] == ["Returning an old router"]
        assert "within 14 days" in answer["reply"] and not groq.calls("reply")
        groq.script({"need": "a return", "chosen": []}, kind="choice")
        assert await cited(team, HOW) == []


async def test_the_command_prunes_only_a_folder_and_names_what_it_cannot_read(settings, tmp_path):
    (tmp_path / "empty.md").write_text("")
    code, _, error = await supportmind(settings, "import", "articles", tmp_path / "empty.md")
    assert code and "empty.md: it has no text" in error
    code, _, error = await supportmind(settings, "import", "articles", tmp_path / "empty.md", "--prune")
    assert code and "whole folder" in error


async def test_the_software_demo_answers_its_suggestions_and_the_first_sets_off_the_alarm(start):
    async with start(demo=False) as team:
        reports = await load_demo(team.ledger, Company.SOFTWARE)
        assert not any(report.skipped or report.warnings for report in reports)
        await team.idle()
        third, *questions = script(Company.SOFTWARE).suggestions
        expected = ["HD-7084", "choose Reopen", "pay code", "geofence", "Odile Marchetti"]
        for question, words in zip(questions, expected, strict=True):
            reply = as_json(await ask(team.desk, question), team.desk.timezone)["reply"]
            assert words in reply and "router" not in reply.lower(), reply

        def alarms():
            return [one for one in team.slack.messages() if "SM-" in one.text]

        for text in script(Company.SOFTWARE).already_posted:
            await leads.ask(team.slack, text)
        await team.idle()
        assert not alarms()
        await leads.ask(team.slack, third)
        alarm = await team.slack.next_of(alarms, "Open an incident", "the alarm")
        assert all(name in alarm.text for name in ("Okapi", "Wrenfield", "Tarnhollow"))
