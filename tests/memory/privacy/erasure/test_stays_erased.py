"""Old files and old backups don't bring an erased customer back."""

import json
import shutil

from bot.features import erasure
from bot.features.customers import merge
from bot.settings import Settings
from bot.wiring import open_ledger
from memory import backup
from memory.ledger import now, tickets
from memory.privacy.erasure import clear_ledger
from seed.load import import_customers, import_slack, import_tickets
from tests.bot.ops.history import changed
from tests.memory.privacy.erasure.searching import add_customer, in_bot_posts, in_files, in_hindsight, in_ledger
from tests.seed.conftest import Importer
from tests.seed.test_slack_export import export, post
from tests.support.team import supportmind

FIX = "Changed DNS to 8.8.8.8"


async def import_old_files(ledger, folder, marked):
    """Returns the reasons for which rows were skipped."""
    customers, tickets = folder / "customers.csv", folder / "tickets.csv"
    customers.write_text(
        "customer_id,name,phone,email,preferences\n"
        f"{marked.account},{marked.name},{marked.phone},{marked.email},Call the {marked.said} office\n"
        f"AB-2,Farida Khan,,,Leave parcels with {marked.name}\n"
    )
    tickets.write_text(
        "ticket_id,customer_id,email,phone,opened_at,description,resolution,promise\n"
        f"T-1,{marked.account},,,2026-06-14,Uploads are stuck since the {marked.said} wedding,{FIX},\n"
        f"T-2,,{marked.email},,2026-06-15,The {marked.said} bill is wrong,,Refund the {marked.said} fee\n"
        f"T-3,,,{marked.phone},2026-06-16,No dial tone in the {marked.said} shed,,\n"
        f"T-4,AB-2,,,2026-06-17,No dial tone so {marked.name} lent her a phone,"
        f"Replaced the splitter with {marked.name},Return the phone to {marked.name}\n"
    )
    threads = [
        post(0, f"{marked.name}: the {marked.said} TV keeps buffering"),
        post(60, f"Farida Khan: wifi drops, as it does for {marked.name}"),
    ]
    reports = [
        await import_customers(ledger, customers),
        await import_tickets(ledger, tickets),
        await import_slack(ledger, export(folder, threads), "support"),
    ]
    return [row.reason for report in reports for row in report.skipped]


async def test_an_import_of_the_old_files_skips_them_and_keeps_everyone_else(settings, hindsight, marked, tmp_path):
    async with open_ledger(settings) as ledger:
        assert await import_old_files(ledger, tmp_path, marked) == []
        assert (await supportmind(settings, "rebuild"))[0] == 0
        assert await in_hindsight(hindsight, marked)
        code, out, err = await supportmind(settings, "erase", marked.email, "--yes")
        assert code == 0 and out.startswith("Erased. Checked"), err

        assert await import_old_files(ledger, tmp_path, marked) == ["this customer was erased"] * 5
        assert await in_ledger(ledger, marked) == set()
    assert await in_hindsight(hindsight, marked) == in_files(settings.home, marked) == set()
    assert (await supportmind(settings, "erase", marked.account))[:2] == (0, out)
    answer = json.loads((await supportmind(settings, "ask", "--json", "Farida Khan: my uploads are stuck"))[1])
    assert FIX in answer["playbook"][0]["text"]
    assert answer["preferences"] == ["Leave parcels with [another customer]"]


async def test_someone_who_comes_back_is_imported_again_only_once_a_person_has_added_them(settings, marked, tmp_path):
    async with open_ledger(settings) as ledger:
        await erasure.erase(ledger, (await marked.add(ledger)).key, by="test")
        files, row = Importer(ledger, tmp_path), {"customer_id": "NEW-1", "phone": marked.phone, "plan": "Fibre"}
        (skipped,) = (await files.imports_customers(row)).skipped
        assert skipped.reason == "its phone or e-mail is an erased customer's"
        await add_customer(ledger, "NEW-1", marked.name)
        assert (await files.imports_customers(row)).updated == 1


async def test_a_restore_of_a_backup_from_before_a_merge_and_the_erasure_erases_them_again(
    start, sandbox, hindsight, marked, ledger_url, tmp_path
):
    file = tmp_path / "backup.zip"
    async with start(demo=False, database_url=ledger_url) as team:
        settings = team.settings
        await import_old_files(team.ledger, tmp_path, marked)
        twin = await add_customer(team.ledger, f"ZZ-{marked.twin}", f"{marked.first} {marked.twin}")
        for who in (marked.account, twin.account_id):
            await (await team.slack.say(f"{who}: the {marked.said} router has a red light")).next_reply()
        await team.idle()
        assert (await supportmind(settings, "backup", file))[0] == 0
        await merge(team.desk, twin.key, (await team.customer(marked.account)).key, by=team.slack.lead)
        code, out, err = await supportmind(settings, "erase", marked.account, "--yes")
        assert code == 0, out + err

    # Into the ledger that erased them; then into a new home, which has only the journal to go by.
    new = changed(settings, supportmind_home=tmp_path / "new", database_url="")
    new.home.mkdir()
    shutil.copy(settings.home / "erasures.jsonl", new.home)
    for target in (settings, new):
        code, out, err = await supportmind(target, "restore", file, "--yes")
        assert code == 0 and "stay erased: 1." in out, err
        assert "who was erased" not in err
        assert await in_hindsight(hindsight, marked) == in_files(target.home, marked) == set()
        async with open_ledger(target) as ledger:
            assert await import_old_files(ledger, tmp_path, marked) == ["this customer was erased"] * 5
            assert await in_ledger(ledger, marked) == set()

    async with start(demo=False, database_url=ledger_url) as team:
        await (await team.slack.say("Farida Khan: my uploads are stuck")).next_reply("8.8.8.8")

        async def checked_again():
            return all(row["finished_at"] for row in await team.rows("erasures"))

        await team.slack.wait(checked_again, "the erasure to be checked again")
        assert in_bot_posts(team.slack, marked) == set()
    # The backup knew of two replies, and Slack is asked about them again rather than trusted to have lost them.
    assert [(one.method, one.error) for one in sandbox.refusals] == [("chat.delete", "message_not_found")] * 2


async def test_a_restore_erases_a_thread_whose_customer_was_added_after_the_backup(marked, database_url, tmp_path):
    settings, file = Settings(supportmind_home=tmp_path / "home", database_url=database_url), tmp_path / "backup.zip"
    async with open_ledger(settings) as ledger:
        async with ledger.write() as tx:
            ticket, other = [await tickets.open_thread(tx, "C1", ts, by="U1", at=now()) for ts in ("1.0", "2.0")]
        await backup.write_backup(ledger, file, settings.home)
        customer = await marked.add(ledger)
        async with ledger.write() as tx:
            await tickets.link(tx, ticket, customer.key, by="U1")
        await erasure.erase(ledger, customer.key, by="test")
        assert await clear_ledger(ledger, settings.home, customer.key)

        async with backup.open_backup(file, settings.home) as found:
            assert await backup.restore(ledger, found, settings.home, by="test") == 1
        async with ledger.read() as tx:
            assert [await tickets.get(tx, one.id) for one in (ticket, other)] == [None, other]
