"""The home that release 1.0.0 wrote, with words put into it that its rules let through."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from bot.wiring import open_ledger
from memory import backup
from memory.jobs import rescrub
from memory.jobs.rebuild import rebuild
from memory.ledger import Ledger, schema
from memory.ledger.documents import REPORTS
from memory.privacy import rescrubbing
from tests.fixtures import test_released_homes as released

KEY = "sk_" + "live_x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3H"
LEAKS = f"naliniprabhu|Sunita|{KEY}|Sommer2026"
FIX = "Moved the Wi-Fi to channel 13"


@pytest.fixture
def old(settings, tmp_path):
    folder = tmp_path / "archive"
    shutil.unpack_archive(Path(released.__file__).with_name("home-1.0.0.zip"), folder)
    shutil.copytree(folder / "home", settings.home)
    leaky = " on NaliniPrabhu_302 with his wife Sunita"
    with closing(sqlite3.connect(settings.home / "ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE fixes SET text = text || ? WHERE text LIKE '%channel 11'", [leaky])
        ledger.execute("UPDATE fix_sources SET problem = problem || ? WHERE problem LIKE 'Wi-Fi drops%'", [leaky])
        ledger.execute("UPDATE evidence SET bank = 'playbook' WHERE fix = ?", [FIX])
        for table, column in (
            ("evidence", "fix"),
            ("evidence", "text"),
            ("answers", "body"),
            ("corrections", "before"),
        ):
            only = "source_kind = 'fix'" if table == "corrections" else "true"
            ledger.execute(
                f'UPDATE {table} SET "{column}" = replace("{column}", ?, ?) WHERE {only}', [FIX, FIX + leaky]
            )
        secrets = f", key {KEY}, Passwort ist Sommer2026"
        ledger.execute("UPDATE messages SET text = text || ? WHERE text LIKE 'told her%'", [secrets])
        ledger.execute(
            "UPDATE entries SET text = text || :s, bank_text = bank_text || :s WHERE text LIKE 'told her%'",
            {"s": secrets},
        )
    return folder


async def contents(ledger):
    async with ledger.read() as tx:
        return {
            name: [dict(row) for row in await tx.rows(select(table))] for name, table in schema.metadata.tables.items()
        }


def leaking(tables):
    return {name for name, rows in tables.items() if re.search(LEAKS, repr(rows), re.IGNORECASE)}


async def test_it_is_scrubbed_in_slices_and_only_what_changed_is_sent_again(old, settings, database_url, monkeypatch):
    monkeypatch.setattr(rescrubbing, "ROWS_A_SLICE", 3)
    ledger = await Ledger.open(database_url)
    assert not await rescrub.advance(ledger), "a new ledger has nothing to catch up on"
    async with open_ledger(settings) as source:
        await backup.copy(source, ledger)
    await ledger.close()
    ledger = await Ledger.open(database_url)
    try:
        before, slices = await contents(ledger), 0
        while await rescrub.advance(ledger):
            slices += 1
        after = await contents(ledger)
    finally:
        await ledger.close()
    assert leaking(before) == {"fixes", "fix_sources", "evidence", "answers", "corrections", "messages", "entries"}
    assert leaking(after) == set() and slices > 20
    assert "Moved the Wi-Fi to channel 11 on [customer] with his wife [person]" in [
        one["text"] for one in after["fixes"]
    ]
    assert any(f"{FIX} on [customer]" in answer["body"] for answer in after["answers"])
    changed = {row["id"] for name in ("entries", "fix_sources") for row in after[name] if row not in before[name]}
    resent = [row for row in after["documents"] if row not in before["documents"]]
    # Release 1.0.0 had no bank of open tickets, so that one is filled for the first time.
    assert {row["id"] for row in resent if row["subject_key"] != REPORTS} == changed and len(changed) == 2


async def test_the_bot_does_it_by_itself_at_its_first_start(old, settings, sandbox, start):
    await released.move_in(old, settings, sandbox)
    async with start(demo=False) as team:
        await rebuild(team.ledger, team.desk.banks)

        async def is_done():
            return not leaking(await contents(team.ledger))

        await team.slack.wait(is_done, "the scrub")
        await team.idle()
        assert "channel 11 on [customer]" in await released.ask(
            team.slack, "Tariq Hussain: the Wi-Fi drops in the evening"
        )
