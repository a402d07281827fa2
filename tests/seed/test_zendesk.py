"""Syncing with a stand-in for Zendesk, mostly into a plain ledger."""

import asyncio
import json
import re
from datetime import UTC, date, timedelta

import aiohttp
import pytest
from aiohttp import web
from pydantic import ValidationError

from bot.features import erasure
from bot.ops import helpdesk
from bot.sandboxed import in_sandbox
from bot.settings import Settings, SettingsError
from memory.ledger import articles, contacts, open_tickets, schema
from memory.privacy.erasure import clear_ledger
from seed.load.sync import Sync
from seed.sources import zendesk as source
from seed.sources.api import Api
from seed.sources.changes import HelpDeskError, WrongSettings
from seed.sources.zendesk import Login, Options, Zendesk
from tests.support import leads
from tests.support.team import bot_process, supportmind
from tests.support.workspace import Message
from tests.support.zendesk import AGENT, CLIENT, EMAIL, SECRET, TOKEN, running_zendesk

FIX = "I cleared the SSO session cache and re-uploaded the certificate, which fixed it."
OAUTH = Login(CLIENT, SECRET)


@pytest.fixture
async def zendesk():
    async with running_zendesk() as desk:
        own = {"plan": "Enterprise", "account_manager": "Ines Prado"}
        desk.put("organizations", 1, name="Quorvane Health", external_id="C-1", organization_fields=own)
        desk.put("organizations", 2, name="Tindrum Media", domain_names=["tindrum.example", "gmail.com"])
        desk.user(11, "Marta Zielinska", "mz@qvh.example", 1)
        desk.user(12, "Pavel Drozd", "pavel@qvh.example", 1)
        desk.user(21, "Femi Oyelowo", "femi@tindrum.example", 2)
        desk.user(31, "Lotte Brandsma", "lotte@home.example")
        desk.ticket(101, 11, "Nobody can log in through SSO since this morning")
        desk.comment(101, AGENT, FIX)
        desk.comment(101, 11, "That worked, thanks!", status="solved")
        desk.ticket(102, 12, "Exports time out", custom_fields=[{"id": 77, "value": "Reports"}])
        desk.comment(102, 12, "Our door code is zebra crossing")
        desk.ticket(103, 21, "Webhooks arrive twice", support_type="ai_agent")
        desk.ticket(104, 31, "The app crashes at start", status="pending")
        desk.article(7, "Resetting SSO", "<p>Clear the session cache.</p>")
        yield desk


@pytest.fixture
async def sync(zendesk, importer):
    async with aiohttp.ClientSession() as session:

        def run(login=OAUTH, *, full=False, **options):
            desk = Zendesk(Api(session, zendesk.url, zendesk.sleep), login, Options(**options))
            zendesk.requests.clear()
            return Sync(importer.ledger, desk, UTC, by="test").run(full=full)

        yield run


@pytest.fixture
def no_rereading(monkeypatch):
    monkeypatch.setattr("seed.load.sync.REREAD", 0)


@pytest.fixture
def an_hour_later(monkeypatch):
    monkeypatch.setattr(source, "_WHOLE_LISTS_EVERY", timedelta())


def configured(zendesk, **more):
    return {"zendesk_url": zendesk.url, "zendesk_client_id": CLIENT, "zendesk_client_secret": SECRET} | more


async def held(importer):
    return {row["ref"]: row for row in await importer.rows(schema.tickets) if row["ref"].isdecimal()}


async def article_ids(importer):
    async with importer.ledger.read() as tx:
        return sorted(await articles.ids(tx, "zendesk:"))


async def test_a_first_sync_brings_everything_and_only_reads(zendesk, sync, importer):
    zendesk.ticket(90, 31, "An old invoice is wrong", status="closed", tags=["closed_by_merge"])
    zendesk.archived.add(90)
    zendesk.ticket(105, AGENT, "Order more coffee")
    zendesk.article(8, "Unfinished", "<p>To do</p>", draft=True)
    zendesk.article(9, "For managers", "<p>Discounts</p>", user_segment_id=5)
    zendesk.article(10, "For agents", "<p>Escalations</p>", user_segment_id=6)
    done = await sync(product_field="77", segments=["6"])

    tickets = await held(importer)
    statuses = {"90": "solved", "101": "solved", "102": "open", "103": "open", "104": "pending"}
    assert {ref: row["status"] for ref, row in tickets.items()} == statuses
    shown = [tickets["102"][name] for name in ("assignee", "url", "router")]
    assert shown == ["Noor Haddad", f"{zendesk.url}/agent/tickets/102", "Reports"]
    company = await importer.customer("C-1")
    assert (company.plan, company.fields) == ("Enterprise", (("Account manager", "Ines Prado"),))
    assert (await importer.customer("org-2")).domain == "tindrum.example"
    assert await importer.history("org-2") == ["Webhooks arrive twice"]
    assert "The app crashes at start" in await importer.history("lotte@home.example")
    assert ["SSO session cache" in fix for fix in await importer.playbook()] == [True]
    assert sorted(row["outcome"] for row in await importer.rows(schema.resolutions)) == ["duplicate", "fixed"]
    assert await article_ids(importer) == ["zendesk:10", "zendesk:7"]
    assert list(done.skipped) == ["ticket 105"] and not await importer.customer("Noor Haddad")
    assert {kind: counted["added"] for kind, counted in done.counts.items()} == {
        "customers": 3, "contacts": 3, "tickets": 5, "articles": 2,
    }  # fmt: skip
    assert [one for one in zendesk.requests if one[0] != "GET"] == [("POST", "/oauth/tokens")]
    assert not (await sync(product_field="77", segments=["6"], full=True)).changed


async def test_a_later_sync_reads_only_what_changed(zendesk, sync, importer, no_rereading):
    await sync(since=date(2026, 1, 1))
    assert not (await sync(since=date(2026, 1, 1))).changed
    assert not zendesk.asked("comments") and not zendesk.asked("export")

    zendesk.comment(101, 11, "It is back", status="open")
    zendesk.put("organizations", 2, name="Tindrum Studios", external_id="C-2")
    await sync(since=date(2026, 1, 1))
    assert set(zendesk.asked("comments")) == {"tickets/101/comments"}
    assert (await held(importer))["101"]["resolved_at"] is None and await importer.playbook() == []
    assert (await importer.customer("org-2")).name == "Tindrum Studios" and not await importer.customer("C-2")


@pytest.mark.parametrize("link_expires", [False, True])
async def test_a_killed_sync_goes_on_and_misses_nothing(zendesk, sync, importer, no_rereading, link_expires):
    running = asyncio.ensure_future(sync())
    zendesk.intercept = lambda path, _: (running.cancel() and None) if path == "tickets/101/comments" else None
    await asyncio.wait([running])
    assert running.cancelled() and sorted(await held(importer)) == ["103", "104"]

    zendesk.intercept = lambda *_: None
    zendesk.cursor_age += link_expires
    zendesk.comment(103, 21, "Three times now")
    await sync()
    assert sorted(await held(importer)) == ["101", "102", "103", "104"]
    assert "Three times now" in await importer.history("org-2") and not zendesk.asked("104/comments")


async def test_deletions_and_redactions_are_followed(zendesk, sync, importer, an_hour_later):
    await importer.imports_tickets({"ticket_id": "55", "customer_id": "X-1", "description": "Of another system"})
    zendesk.article(8, "Old", "<p>Withdrawn later</p>")
    await sync()
    solved = zendesk.held["tickets"][101]
    zendesk.ticket(55, 31, "Spam")
    for kind, number in (("tickets", 101), ("tickets", 55), ("users", 11), ("users", 31)):
        zendesk.delete(kind, number)
    del zendesk.held["tickets"][103], zendesk.held["articles"][7]  # longer ago than Zendesk lists them
    zendesk.put("articles", 8, draft=True)
    zendesk.comments[102][1]["plain_body"] = "Our door code is ▇▇▇▇"  # which moves no `updated_at`
    zendesk.archived.add(104)
    done = await sync()

    assert await importer.history("C-1") == ["Exports time out", "Our door code is ▇▇▇▇"]
    assert "zebra" not in str(await importer.everything())
    assert await importer.history("org-2") == await importer.playbook() == await article_ids(importer) == []
    assert await importer.history("X-1") == ["Of another system"]
    assert await importer.history("contact-31") == ["The app crashes at start"]
    assert ["contact-31" in note for note in done.notes] == [True]
    company, other = await importer.customer("C-1"), await importer.customer("org-2")
    async with importer.ledger.read() as tx:
        assert [one.name for one in await contacts.of_customer(tx, company.key)] == ["Pavel Drozd"]
        assert await open_tickets.of_customer(tx, other.key) == []

    del zendesk.held["deleted_tickets"][101]
    zendesk.put("tickets", 101, **solved)
    await sync()
    assert "Nobody can log in through SSO since this morning" in await importer.history("C-1")


async def test_nobody_who_was_erased_comes_back(zendesk, sync, importer, tmp_path):
    await importer.imports_customers({"customer_id": "F-9", "name": "Velmont Labs", "domain": "velmont.example"})
    await sync()
    async with importer.ledger.read() as tx:
        keys = [one.key for one in await contacts.named(tx, "pavel@qvh.example")]
    for key in keys + [(await importer.customer(one)).key for one in ("org-2", "contact-31", "F-9")]:
        await erasure.erase(importer.ledger, key, by="test")
        assert await clear_ledger(importer.ledger, tmp_path, key)

    zendesk.put("organizations", 2, external_id="C-2", domain_names=[])
    zendesk.put("organizations", 3, name="Velmont Labs", domain_names=["velmont.example"])
    zendesk.user(22, "Newt Tindrum", "newt@elsewhere.example", 2)
    zendesk.user(41, "Ada Velmont", "ada@velmont.example", 3)
    zendesk.put("users", 31, external_id="P-31", email="lotte@new.example")
    for number, user in enumerate((12, 22, 31, 41), 200):
        zendesk.ticket(number, user, f"Regards, {zendesk.held['users'][user]['name']}")
    zendesk.comment(102, 12, "Thanks, Pavel Drozd", status="solved")
    for full in (False, True):
        await sync(full=full)
        everything = str(await importer.everything()).lower()
        assert [word for word in ("tindrum", "femi", "lotte", "velmont", "drozd") if word in everything] == []
    assert {ref: row["status"] for ref, row in (await held(importer)).items()} == {"101": "solved", "102": "solved"}


async def test_the_erased_are_masked_in_whatever_names_them_later(zendesk, sync, importer, tmp_path):
    zendesk.user(13, "Marta Kowalczyk", "mk@qvh.example", 1, phone="+44 20 7946 0958")
    zendesk.article(8, "Brandsma's SSO checklist", "<p>Rotate the certificate.</p>")
    await sync()
    async with importer.ledger.read() as tx:
        keys = [one.key for one in await contacts.named(tx, "mk@qvh.example")]
    for key in keys + [(await importer.customer(one)).key for one in ("org-2", "contact-31")]:
        await erasure.erase(importer.ledger, key, by="test")
        assert await clear_ledger(importer.ledger, tmp_path, key)
    await sync(full=True)
    assert "brandsma" not in str(await importer.everything()).lower()

    zendesk.put("organizations", 1, organization_fields={"champion": "Kowalczyk, Marta", "sponsor": "Marta Zielinska"})
    zendesk.comment(102, 12, "Ask Kowalczyk (MK@qvh.example, +44 20 7946 0958) or Marta. Tindrum had it too.")
    zendesk.comment(102, AGENT, "I reset the export quota for Marta Kowalczyk, which fixed it.", status="solved")
    zendesk.user(51, "Ines Roque", "ines@home.example")
    zendesk.ticket(106, 51, "marta kowalczyk and Lotte Brandsma sent me, see status.tindrum.example")
    zendesk.article(9, "What Marta Kowalczyk found", "<h2>From Lotte Brandsma</h2><p>Mail mk@qvh.example.</p>")
    zendesk.held["articles"][9]["html_url"] += "-What-Marta-Kowalczyk-found"
    await sync()
    everything = str(await importer.everything()).lower()
    assert [word for word in ("kowalczyk", "mk@", "7946", "tindrum", "brandsma") if word in everything] == []
    assert "Ask [person] ([person], [person]) or Marta. [another customer] had it too." in await importer.history("C-1")
    assert {"Champion": "[person], Marta", "Sponsor": "Marta Zielinska"}.items() < dict(
        (await importer.customer("C-1")).fields
    ).items()
    assert not (await sync(full=True)).changed


async def test_a_redaction_reaches_earlier_answers_their_posts_and_a_corrected_fix(zendesk, new_team):
    async def synced():
        async with aiohttp.ClientSession() as session:
            desk = Zendesk(Api(session, zendesk.url, zendesk.sleep), OAUTH, Options())
            await Sync(new_team.ledger, desk, UTC, by="test").run()
        await new_team.idle()

    problem = "Nobody can log in through SSO to the zeppelin tenant"
    zendesk.held["tickets"][101]["description"] = zendesk.comments[101][0]["plain_body"] = problem
    zendesk.comments[101][1]["plain_body"] = FIX.replace("certificate", "walrus certificate")
    await synced()
    asked = ("Quorvane: nobody can log in through SSO again", "Tindrum: nobody can log in through SSO")
    for text in (*asked, "Quorvane: what's the status of ticket 102?"):
        card = await leads.ask(new_team.slack, text)
        assert ("walrus" if text in asked else "zebra") in card.text
    async with new_team.ledger.write() as tx:  # as a lead's correction and an erasure leave them
        await tx.run(schema.entries.update().values(corrected=True))

    zendesk.held["tickets"][101]["description"] = problem.replace("zeppelin", "▇▇▇▇▇▇▇▇")
    for said in (*zendesk.comments[101], *zendesk.comments[102]):
        said["plain_body"] = re.sub("zeppelin|walrus|zebra", lambda word: "▇" * len(word[0]), said["plain_body"])
    await synced()
    posted = " ".join(Message(new_team.slack, one).text for one in new_team.slack.store.posts.values())
    assert not re.findall("zeppelin|walrus|zebra", await new_team.ledger_text() + posted)
    assert "▇▇▇▇▇▇ certificate" in posted


async def test_only_zendesks_own_404_is_a_deletion_and_its_list_may_be_unsorted(zendesk, sync, importer, monkeypatch):
    await sync()
    zendesk.intercept = lambda path, _: web.Response(status=404, text="Not Found") if path == "tickets/102" else None
    zendesk.archived.add(103)
    zendesk.delete("tickets", 103)
    assert (await sync()).counts["tickets"]["removed"] == 1 and await importer.history("org-2") == []

    monkeypatch.setattr("seed.load.sync.REREAD", 0)
    monkeypatch.setattr(source, "_WHOLE_LISTS_EVERY", timedelta())
    zendesk.heeds_sort_by = False
    for number, days_ago in ((1, 0), (2, 20)):
        zendesk.held["deleted_tickets"][number] = {"id": number, "deleted_at": f"2026-02-{28 - days_ago:02}T00:00:00Z"}
    zendesk.held["deleted_tickets"][3] = {"id": 3, "deleted_at": zendesk.tick()}
    await sync()
    zendesk.delete("tickets", 104)
    await sync()
    assert await importer.history("contact-31") == []


async def test_it_keeps_to_half_of_the_rate_limit_and_to_an_endpoints_own(zendesk, sync):
    zendesk.per_minute = 700
    for number in range(500, 530):
        zendesk.held["deleted_tickets"][number] = {"id": number, "deleted_at": zendesk.tick()}
    await sync()
    zendesk.per_minute, started = 10, zendesk.clock + 60
    zendesk.clock = started
    await sync(full=True)
    assert 429 not in zendesk.statuses
    assert len(zendesk.requests) / (zendesk.clock - started) * 60 < 6


async def test_it_outlasts_a_429_a_503_an_expired_token_and_what_is_withheld(zendesk, sync, importer):
    once = {"users": web.Response(status=429, headers={"Retry-After": "90"}), "tickets": web.Response(status=503)}

    def intercept(path, _):
        if path == "organizations":
            zendesk.intercept = later
            zendesk.tokens.clear()

    def later(path, _):
        withheld = path in ("tickets/103/comments", "help_center/articles", "search/export")
        return web.Response(status=403) if withheld else once.pop(path, None)

    zendesk.intercept = intercept
    done = await sync()
    assert sorted(await held(importer)) == ["101", "102", "104"] and zendesk.clock >= 90
    assert list(done.skipped) == ["ticket 103"] and len(done.notes) == 2 and len(zendesk.asked("tokens")) == 2


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ({"status": 429, "headers": {"Retry-After": "3600"}}, "pause of 3,600 seconds"),
        ({"status": 500}, "keeps answering HTTP 500"),
        ({"text": "<html>Maintenance</html>"}, "no JSON object"),
        ({"text": "{}"}, "no list of articles"),
    ],
)
async def test_a_broken_answer_stops_it_and_removes_nothing(zendesk, sync, importer, an_hour_later, answer, says):
    await sync()
    zendesk.intercept = lambda path, _: web.Response(**answer) if path.endswith("articles") else None
    with pytest.raises(HelpDeskError, match=says):
        await sync()
    assert await article_ids(importer) == ["zendesk:7"]


async def test_credentials_go_to_the_configured_address_alone(zendesk, sync):
    async with running_zendesk() as other:

        def next_page(link):
            return web.json_response({"users": [], "meta": {"has_more": True}, "links": {"next": link}})

        def moved(path):
            return web.Response(status=307, headers={"Location": other.url + path})

        for login in (OAUTH, Login(email=EMAIL, api_token=TOKEN)):
            for where, answer in [
                ("users", next_page(f"{other.url}/api/v2/users")),
                ("users", next_page(f"{other.url.removeprefix('http:')}/api/v2/users")),
                ("users", moved("/api/v2/users")),
                *[("/oauth/tokens", moved("/oauth/tokens"))] * (login is OAUTH),
            ]:
                zendesk.intercept = lambda path, _, answers={where: answer}: answers.get(path)
                with pytest.raises(WrongSettings):
                    await sync(login)
        assert other.requests == []

    once = {"users": web.Response(status=302, headers={"Location": "/api/v2/users?page[size]=100&sort=-updated_at"})}
    zendesk.intercept = lambda path, _: once.pop(path, None)
    assert (await sync()).counts["tickets"]["added"] == 4


@pytest.mark.parametrize("url", ["http://desk.example", "https://me:pw@desk.example", "desk", "https://"])
def test_an_address_that_is_not_plain_https_is_refused(url):
    with pytest.raises(ValidationError, match="https://"):
        Settings(zendesk_url=url)


async def test_doctor_checks_the_credentials_and_never_shows_them(zendesk, tmp_path):
    async def findings(**given):
        return [one async for one in helpdesk.check_helpdesk(Settings(supportmind_home=tmp_path, **given))]

    assert await findings() == []
    assert [one.verdict for one in await findings(**configured(zendesk))] == ["ok"]
    for wrong in (configured(zendesk, zendesk_client_secret="mistyped"), {"zendesk_url": zendesk.url}):
        [found] = await findings(**wrong)
        assert found.setting and "ZENDESK_CLIENT_SECRET" in found.detail and "mistyped" not in str(found)
    zendesk.intercept = lambda path, _: web.Response(status=403) if path == "deleted_tickets" else None
    found = await findings(zendesk_url=zendesk.url, zendesk_email=EMAIL, zendesk_api_token=TOKEN)
    assert [one.verdict for one in found] == ["ok", "warning", "warning"] and "2027" in found[2].detail


async def test_the_running_bot_syncs_again_and_again(zendesk, importer, settings, sandbox, tmp_path):
    with pytest.raises(SettingsError):
        helpdesk.runner(Settings(zendesk_url=zendesk.url), importer.ledger)
    zendesk.page_size = 100
    often = configured(zendesk, supportmind_sync_minutes=0.01, supportmind_home=tmp_path)
    async with bot_process(in_sandbox(settings, sandbox).model_copy(update=often)), asyncio.timeout(120):
        while not zendesk.asked("export"):
            await asyncio.sleep(0.2)
        zendesk.ticket(106, 21, "Invoices are missing")
        while "106" not in await held(importer):
            await asyncio.sleep(0.2)


async def test_the_command_returns_when_what_it_read_can_be_recalled(zendesk, settings):
    code, _, err = await supportmind(settings, "sync", "zendesk")
    assert code == 2 and "ZENDESK_URL" in err
    settings = settings.model_copy(update=configured(zendesk))
    code, out, err = await supportmind(settings, "sync", "zendesk", "--json")
    assert code == 0 and json.loads(out)["tickets"] == {"added": 4, "updated": 0, "removed": 0}, err
    _, out, _ = await supportmind(settings, "ask", "--json", f"{zendesk.url}/agent/tickets/101 SSO login fails again")
    answer = json.loads(out)
    assert answer["customer"]["id"] == "C-1" and answer["history"][0]["ticket_id"] == "101"
