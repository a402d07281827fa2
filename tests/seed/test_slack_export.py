"""Learning from the support channel's own past."""

import json
import zipfile

import pytest

from memory.ledger import now, schema, tickets
from seed.faults import BadFile
from seed.load import import_slack
from seed.sources import slack
from tests.seed.test_loading import ASHA, VIKRAM, counts

USERS = [{"id": "U1", "real_name": "Meena Iyer", "team_id": "T1"}, {"id": "UBOT", "is_bot": True}]


def post(second, text, thread=None, **more):
    message = {"type": "message", "user": "U1", "text": text, "ts": f"{1780000000 + second}.000100", **more}
    return message if thread is None else message | {"thread_ts": f"{1780000000 + thread}.000100"}


def export(folder, *days, root=""):
    path = folder / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{root}users.json", json.dumps(USERS))
        archive.writestr(
            f"{root}channels.json", json.dumps([{"id": "C1", "name": "support"}, {"id": "C2", "name": "x"}])
        )
        archive.writestr(f"{root}x/2026-06-01.json", json.dumps([post(900, "Asha Nair: said in another channel")]))
        for number, day in enumerate(days, 1):
            archive.writestr(
                f"{root}support/2026-06-{number:02}.json", day if isinstance(day, str) else json.dumps(day)
            )
    return path


OPENING = post(0, "<mailto:asha@example.com|asha@example.com> uploads are stuck &amp; slow")
ASKED = post(90_000, "can you try disabling band steering?", 0)
STEP, CURED = post(90_000, "Changed DNS to <http://8.8.8.8|8.8.8.8>", 0), post(90_100, "working now", 0)


@pytest.fixture(autouse=True)
async def directory(importer):
    await importer.imports_customers(ASHA, VIKRAM, {"customer_id": "A-3", "name": "Vikram Sethi"})


@pytest.mark.parametrize("root", ["", "Unpacked and zipped again/"])
async def test_a_thread_over_two_days_gives_history_and_its_fix_without_bots_or_chatter(importer, root):
    first_day = [
        post(-9, "joined", subtype="channel_join"),
        post(-5, "gm"),
        OPENING,
        post(5, "Rebooted the moon, which fixed it", 0, user="UBOT"),
        post(6, "Asha Nair: an alert", bot_id="B1"),
        post(7, "Vikram: no internet"),
    ]
    report = await import_slack(
        importer.ledger, export(importer.folder, first_day, [STEP, CURED], root=root), "#Support"
    )
    assert (counts(report), report.with_fix) == ((1, 0, 0, 1), 1)
    assert "not certain whom" in report.skipped[0].reason
    history = await importer.history("A-1")
    assert history[:3] == ["asha@example.com uploads are stuck & slow", "Changed DNS to 8.8.8.8", "working now"]
    assert await importer.playbook() == ["Changed DNS to 8.8.8.8"]
    stored = str(await importer.everything())
    assert not any(word in stored for word in ("moon", "alert", "another channel"))
    assert [row["name"] for row in await importer.rows(schema.teammates)] == ["Meena Iyer"]


async def test_a_later_export_adds_only_what_is_new_and_a_dry_run_nothing(importer):
    await import_slack(importer.ledger, export(importer.folder, [OPENING], [STEP]), "support")
    assert await importer.playbook() == []
    later, before = export(importer.folder, [OPENING], [STEP, CURED]), await importer.everything()
    assert counts(await import_slack(importer.ledger, later, "C1", dry_run=True)) == (0, 1, 0, 0)
    assert await importer.everything() == before
    assert counts(await import_slack(importer.ledger, later, "C1")) == (0, 1, 0, 0)
    assert counts(await import_slack(importer.ledger, later, "C1")) == (0, 0, 1, 0)
    assert (len(await importer.rows(schema.tickets)), len(await importer.playbook())) == (1, 1)


@pytest.mark.parametrize(
    ("replies", "playbook"),
    [
        ([STEP | {"reactions": [{"name": "white_check_mark"}]}], ["Changed DNS to 8.8.8.8"]),
        ([STEP, CURED, post(90_200, "no luck, still stuck", 0)], []),
        ([STEP, post(90_050, "didn't help", 0), CURED], []),
        ([CURED], []),
        ([ASKED, post(90_100, "that worked, thanks!", 0)], ["disabling band steering"]),
        ([ASKED, post(90_100, "Replaced the adapter, working now", 0)], ["Replaced the adapter"]),
        ([ASKED, post(90_050, "didn't help", 0), CURED], []),
        ([post(90_000, "can you try again?", 0), CURED], []),
        ([post(90_000, "can you try now?", 0), CURED], []),
        ([STEP, post(90_050, "try uploading a file now", 0), CURED], ["Changed DNS to 8.8.8.8"]),
    ],
)
async def test_only_a_step_that_was_confirmed_and_stayed_so_is_a_fix(importer, replies, playbook):
    await import_slack(importer.ledger, export(importer.folder, [OPENING], replies), "support")
    assert await importer.playbook() == playbook


async def test_a_thread_that_the_bot_has_seen_is_not_doubled(importer):
    async with importer.ledger.write() as tx:
        await tickets.open_thread(tx, "C1", OPENING["ts"], by="U1", at=now())
    report = await import_slack(importer.ledger, export(importer.folder, [OPENING], [STEP, CURED]), "support")
    assert (counts(report), await importer.rows(schema.entries)) == ((0, 0, 1, 0), [])


async def test_a_damaged_day_is_listed_and_the_others_are_read(importer):
    report = await import_slack(
        importer.ledger, export(importer.folder, [OPENING, post(1, "x", ts="soon")], "[{"), "support"
    )
    assert report.added == 1
    assert {row.where for row in report.skipped} == {"2026-06-01.json, message 2", "2026-06-02.json"}


async def test_a_wrong_channel_a_wrong_file_and_a_day_too_big_for_memory_are_refused(importer, monkeypatch):
    with pytest.raises(BadFile, match=r"only: support, x.*private"):
        await import_slack(importer.ledger, export(importer.folder, [OPENING]), "help")
    with pytest.raises(BadFile, match="--channel: support, x"):
        await import_slack(importer.ledger, export(importer.folder, [OPENING]), "")
    with pytest.raises(BadFile, match="not a zip"):
        await import_slack(importer.ledger, importer.file([ASHA]), "support")
    monkeypatch.setattr(slack, "MAX_FILE_BYTES", 10**6)
    with pytest.raises(BadFile, match="more than 1 MB"):
        await import_slack(importer.ledger, export(importer.folder, " " * (10**6 + 1)), "support")


async def test_a_folder_gives_the_threads_that_a_forwarded_message_a_table_or_a_workflow_opened(importer):
    cells = [{"type": "raw_text", "text": text} for text in ("asha@example.com", "calls drop at night")]
    form = {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Who*\nasha@example.com\nthe TV buffers"}]}
    day = [
        post(0, "", attachments=[{"is_share": True, "text": OPENING["text"]}]),
        post(1, "", attachments=[{"blocks": [{"type": "table", "rows": [cells]}]}]),
        post(2, "New request", user=None, subtype="bot_message", bot_id="B1", workflow_id="Wf1", blocks=[form]),
    ]
    with zipfile.ZipFile(export(importer.folder, day, [STEP, CURED])) as archive:
        archive.extractall(importer.folder / "unpacked")
    (importer.folder / "unpacked/x/2026-06-01.json").unlink()  # The only channel with posts needs no naming.
    assert counts(await import_slack(importer.ledger, importer.folder / "unpacked", "")) == (3, 0, 0, 0)
    history = " ".join(await importer.history("A-1"))
    assert all(words in history for words in ("uploads are stuck", "calls drop at night", "the TV buffers"))
    assert await importer.playbook() == ["Changed DNS to 8.8.8.8"]
    assert counts(await import_slack(importer.ledger, importer.folder / "export.zip", "support")) == (0, 0, 3, 0)
