"""A contact is exported and erased alone, and a company takes its contacts and domains with it."""

import json

from bot.features import erasure
from bot.wiring import open_ledger
from memory.ledger.scrubbing import scrub
from memory.privacy.erasure import clear_ledger
from seed.load import import_contacts, import_customers, import_tickets
from seed.sources.rows import Reading
from tests.seed.conftest import Importer
from tests.support.team import supportmind

FILES = {
    "customers": """customer_id,name,domain,Champion
C-1,Quorvane Health Ltd,qvh.example,Marta Zielinska
C-2,Tindrum Media,tindrum.example,
""",
    "contacts": """customer_id,name,email,role
C-1,Marta Zielinska,mz@qvh.example,CTO
C-1,Pavel Drozd,pavel@qvh.example,Admin
C-2,Marta Oyelowo,marta@tindrum.example,Editor
""",
    "tickets": """ticket_id,customer_id,subject,description,resolution
T-1,C-1,Login,Marta and Pavel Drozd can't log in. The app is fine. Frau Zielinska wrote from mz@qvh.example.,
T-2,C-2,Health check fails,Marta says the health page is down as it was for Marta Zielinska at sso.qvh.example.,
""",
}


async def imported(ledger, folder):
    """Returns why rows were skipped."""
    skipped = []
    for load, name in ((import_customers, "customers"), (import_contacts, "contacts"), (import_tickets, "tickets")):
        (folder / name).write_text(FILES[name])
        keeps = Reading(keep_columns=not await Importer(ledger, folder).customer("C-2"))
        skipped += [row.reason for row in (await load(ledger, folder / name, keeps)).skipped]
    return skipped


async def test_a_contact_is_exported_and_erased_alone_and_stays_erased(settings, tmp_path):
    async with open_ledger(settings) as ledger:
        await imported(ledger, tmp_path)
    assert (await supportmind(settings, "backup", tmp_path / "before.zip"))[0] == 0
    code, out, _ = await supportmind(settings, "export", "mz@qvh.example")
    held = json.loads(out)
    assert (held["contact"]["role"], held["fields"], held["mentions_elsewhere"]) == (
        "CTO",
        {"Champion": "Marta Zielinska"},
        1,
    )
    assert [one["text"] for one in held["mentions"]] == [
        "Marta and [person] can't log in. Frau Zielinska wrote from mz@qvh.example."
    ]
    code, _, err = await supportmind(settings, "erase", "anyone@qvh.example", "--yes")
    assert code != 0 and "give the account ID" in err

    code, out, err = await supportmind(settings, "erase", "Marta Zielinska", "--yes")
    assert code == 0, out + err
    for restores in (False, True):
        if restores:
            assert (await supportmind(settings, "restore", tmp_path / "before.zip", "--yes"))[0] == 0
        async with open_ledger(settings) as ledger:
            assert await imported(ledger, tmp_path) == ["this contact was erased"]
            held = Importer(ledger, tmp_path)
            assert "zielinska" not in (everything := str(await held.everything()).lower()) and "mz@" not in everything
            assert "[person] and Pavel Drozd can't log in" in (await held.history("C-1"))[0]
            assert "Marta says" in (await held.history("C-2"))[0]


async def test_a_company_goes_with_its_contacts_and_domain_but_the_plain_words_of_its_name_stay(settings, tmp_path):
    async with open_ledger(settings) as ledger:
        await imported(ledger, tmp_path)
        held = Importer(ledger, tmp_path)
        company = await held.customer("C-1")
        async with ledger.read() as tx:
            fix = await scrub(tx, "drozd pointed qvh.example at the new IdP, as Tindrum had", company.key)
        assert fix == "[customer] pointed [host] at the new IdP, as [customer] had"

        await erasure.erase(ledger, company.key, by="test")
        assert await clear_ledger(ledger, settings.home, company.key)
        assert set(await imported(ledger, tmp_path)) == {"this customer was erased"}
        everything = str(await held.everything()).lower()
        assert [word for word in ("quorvane", "qvh", "zielinska", "drozd", "pavel") if word in everything] == []
        assert (await held.history("C-2"))[0].startswith("Health check fails\nMarta says the health page is down")
