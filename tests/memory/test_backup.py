import asyncio
import json
import stat
import zipfile

import pytest
from sqlalchemy import select

from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, open_ledger
from memory import backup
from memory.backup import BackupError
from memory.ledger import LedgerError, audit, customers, new_id, schema, upkeep
from memory.ledger.occupancy import occupied
from memory.values import Customer
from tests.bot.ops.history import FIX, changed, one_solved_ticket, recalled_fixes, remembering
from tests.support.team import bot_process, supportmind
from tests.support.workspace import Workspace


async def restore(settings, file):
    async with backup.open_backup(file, settings.home) as found, open_ledger(settings) as ledger:
        return await backup.restore(ledger, found, settings.home, by="test")


async def save(settings, file):
    async with open_ledger(settings) as ledger:
        return await backup.write_backup(ledger, file, settings.home)


async def record_of(settings):
    """Every table, less those that a restore is meant to change."""
    names = schema.metadata.tables.keys() - {"installation", "jobs", "documents", "audit"}
    async with open_ledger(settings) as ledger, ledger.read() as tx:
        return {name: sorted(map(repr, await tx.rows(select(schema.metadata.tables[name])))) for name in names}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


async def test_a_lost_home_comes_back_from_its_backup_with_its_memory(settings, file, tmp_path):
    async with remembering(settings) as old:
        await one_solved_ticket(old)
        code, out, _ = await supportmind(settings, "backup", file)
        assert (code, out) == (0, f"Saved {file} (customers: 1, tickets: 1, fixes: 1).\n")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600

        new = changed(settings, supportmind_home=tmp_path / "new")
        code, _, err = await supportmind(new, "restore", file)
        assert code == 0
        assert "--delete-old-banks" in err
        assert await recalled_fixes(old) == [FIX]
        async with remembering(new) as memory:
            assert await recalled_fixes(memory) == [FIX]
            later = await memory.customer("Added Later")
            await memory.ticket(later, "The router has no lights")
            await memory.sync()

        code, _, err = await supportmind(new, "restore", file)
        assert code == 2
        assert "customers: 2" in err
        assert "--yes" in err

        assert (await supportmind(new, "restore", file, "--yes", "--delete-old-banks"))[0] == 0
        assert await old.banks.subject_keys() == []
    async with remembering(new) as memory:
        assert later.key not in await memory.banks.subject_keys()
        assert await recalled_fixes(memory) == [FIX]


async def test_a_ledger_moves_from_sqlite_to_postgresql_and_back_unchanged(settings, file, tmp_path, postgres_url):
    async with remembering(settings) as memory:
        await one_solved_ticket(memory)
    on_postgres = changed(settings, database_url=postgres_url)
    back = changed(settings, supportmind_home=tmp_path / "back")
    for source, target in [(settings, on_postgres), (on_postgres, back)]:
        await save(source, file)
        await restore(target, file)
        assert await record_of(target) == await record_of(settings)
    async with remembering(on_postgres) as memory:
        await memory.sync()
        assert await recalled_fixes(memory) == [FIX]


async def test_a_backup_taken_during_writes_is_of_one_moment(settings, file, database_url):
    settings = changed(settings, database_url=database_url)
    async with open_ledger(settings) as ledger:
        saving, written = asyncio.create_task(backup.write_backup(ledger, file, settings.home)), 0
        while not saving.done():
            async with ledger.write() as tx:
                await customers.save(tx, Customer(new_id(), f"A-{written}", "Someone"), by="U1")
                await audit.record(tx, "U1", "test.paired")
            written += 1
    async with backup.open_backup(file, settings.home) as found, found.ledger.read() as tx:
        paired = await tx.rows(select(schema.audit).where(schema.audit.c.action == "test.paired"))
        assert (await upkeep.contents(tx)).customers == len(paired) < written


async def test_a_restore_replays_no_event_and_no_post(start, sandbox, settings, file):
    async with start(demo=False) as team:
        stuck = sandbox.faults.rate_limit("chat.postMessage", times=1000)
        thread = await team.slack.say(f"{team.slack.mention} the uploads are stuck")
        await stuck.reached.wait()
        async with team.ledger.write() as tx:  # as it is between an event's acknowledgement and its handling
            await tx.run(schema.messages.update().values(handled=""))
        await backup.write_backup(team.ledger, file, settings.home)
        stuck.release()
        await thread.next_reply()
        await team.idle()

    await restore(settings, file)
    sandbox.calls.clear()
    async with start(demo=False) as team:
        await team.idle()
        assert [row["handled"] == row["version"] for row in await team.rows("messages")] == [True]
    assert [call.method for call in sandbox.calls if call.method.startswith(("chat.", "reactions."))] == []


async def test_a_restore_refuses_beside_a_live_bot_but_not_after_its_kill(settings, sandbox, file, database_url):
    settings = changed(in_sandbox(settings, sandbox), database_url=database_url)
    await save(settings, file)
    async with open_ledger(settings) as ledger:
        async with bot_process(settings):
            await Workspace(sandbox).connected(within=90)
            code, _, err = await supportmind(settings, "restore", file, "--yes")
            assert code == 1 and "A bot or another command is using this ledger" in err
        async with ledger.read() as tx:
            assert "ledger.restored" not in await tx.column(select(schema.audit.c.action))
        async with occupied(ledger, alone=True):
            with pytest.raises(LedgerError, match="is being restored"):
                async with open_desk(settings):
                    pass
        async with open_desk(settings), open_desk(settings):
            pass


def rewrite(file, name, content):
    with zipfile.ZipFile(file) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in (members | {name: content}).items():
            archive.writestr(member, data)


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xFF
    file.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.unlink(), "No such file"),
        (lambda file: file.write_text("customer_id,name"), "not a SupportMind backup"),
        (lambda file: file.write_bytes(file.read_bytes()[:-200]), "damaged"),
        (flip_a_byte, "damaged"),
        (lambda file: rewrite(file, "manifest.json", json.dumps({"format": 2})), "later release"),
        (lambda file: rewrite(file, "ledger.db", b""), "doesn't hold the ledger"),
        (lambda file: rewrite(file, "ledger.db", b"not a database" * 100), "can't be opened"),
        (lambda file: rewrite(file, "ledger.db", bytes(60 * 2**20)), "would unpack to 60 MB"),
    ],
)
async def test_a_bad_file_is_refused_by_name_and_changes_nothing(settings, file, spoil, message):
    await save(settings, file)
    async with remembering(settings) as memory:
        await memory.customer("Meera Nair")
    before = await record_of(settings)
    spoil(file)
    with pytest.raises(BackupError, match=message):
        await restore(settings, file)
    assert await record_of(settings) == before
    assert not (settings.home / "backup-in-progress").exists()


async def test_a_restore_that_fails_after_emptying_the_embedded_server_leaves_its_banks_queued(settings, file):
    async with remembering(settings) as memory:
        await one_solved_ticket(memory)
    await save(settings, file)
    (settings.home / "erasures.jsonl").write_text("damaged")
    code, _, err = await supportmind(changed(settings, hindsight_url=""), "restore", file, "--yes")
    assert code == 1 and "erasures.jsonl is damaged" in err
    async with open_ledger(settings) as ledger, ledger.read() as tx:
        assert set(await tx.column(select(schema.documents.c.dirty))) == {True}


async def test_a_backup_replaces_only_an_earlier_backup(settings, file, tmp_path):
    await save(settings, file)
    await save(settings, file)
    for path, message in [
        (settings.home / "ledger.db", "not a SupportMind backup"),
        (tmp_path, "is a folder"),
        (tmp_path / "nowhere" / "backup.zip", "No such file"),
    ]:
        with pytest.raises(BackupError, match=message):
            await save(settings, path)


@pytest.mark.parametrize("command", ["backup b.zip", "erase SN-1 --yes", "export SN-1", "rebuild"])
async def test_a_mistyped_home_is_not_taken_for_an_empty_ledger(settings, command):
    code, _, err = await supportmind(settings, *command.split())
    assert (code, list(settings.home.iterdir())) == (2, [])
    assert "SUPPORTMIND_HOME" in err
