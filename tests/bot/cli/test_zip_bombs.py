"""A small zip that unpacks to gigabytes is refused from its table of contents, by each command that takes a zip."""

import json
import zipfile
import zlib

import pytest

from bot.wiring import open_ledger
from memory.backup import BackupError, open_backup
from seed.faults import BadFile
from seed.load import import_slack, import_tickets
from tests.support.team import supportmind

MB = 2**20
MANIFEST = {"format": 1, "made_at": "2026-01-01T00:00:00Z", "prefix": "sm-1"}
SMALL = {
    "channels.json": [{"id": "C1", "name": "support"}],
    "manifest.json": MANIFEST | {"contents": {"customers": 0, "tickets": 0, "fixes": 0}},
}
SHEET, DAY = "xl/worksheets/sheet1.xml", "support/2026-01-01.json"


def bomb(folder, names, megabytes, **declared):
    """One megabyte of spaces is deflated and repeated, which is quicker than deflating them all."""
    packer = zlib.compressobj(wbits=-15)
    packed = (packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH)) * megabytes + packer.flush()
    path = folder / "bomb.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in SMALL.items():
            archive.writestr(name, json.dumps(content))
        for name in names:
            archive.writestr(name, packed)
            for field, value in {
                "compress_type": zipfile.ZIP_DEFLATED,
                "file_size": megabytes * MB,
                **declared,
            }.items():
                setattr(archive.getinfo(name), field, value)
    return path


@pytest.fixture
def opened(monkeypatch):
    """The members that were read, other than the small ones."""
    names, real = [], zipfile.ZipFile.open

    def spy(archive, member, mode="r", *arguments, **options):
        name = getattr(member, "filename", member)
        if mode == "r" and name not in SMALL:
            names.append(name)
        return real(archive, member, mode, *arguments, **options)

    monkeypatch.setattr(zipfile.ZipFile, "open", spy)
    return names


async def take(kind, path, settings):
    async with open_ledger(settings) as ledger:
        if kind == "backup":
            async with open_backup(path, settings.home):
                return
        await (import_slack(ledger, path, "support") if kind == "slack" else import_tickets(ledger, path))


@pytest.mark.parametrize(
    ("kind", "names", "megabytes", "message"),
    [
        ("slack", [DAY], 3000, r"3\.1 GB"),
        ("slack", [f"support/2026-01-{day:02}.json" for day in range(1, 31)], 90, "shorter period"),
        ("slack", [f"{number}/users.json" for number in range(30)], 90, r"2\.8 GB"),
        ("slack", [DAY], 90, "200 times its size"),
        ("workbook", [SHEET], 3000, "Save it as CSV"),
        ("workbook", [SHEET], 900, "200 times its size"),
        ("backup", ["ledger.db"], 3000, "3,000 MB"),
    ],
)
async def test_it_is_refused_before_any_of_it_is_unpacked(settings, tmp_path, opened, kind, names, megabytes, message):
    with pytest.raises((BadFile, BackupError), match=message):
        await take(kind, bomb(tmp_path, names, megabytes), settings)
    assert opened == []


@pytest.mark.parametrize(("kind", "name"), [("slack", DAY), ("workbook", SHEET), ("backup", "ledger.db")])
async def test_a_size_that_is_declared_too_small_does_not_get_it_past(settings, tmp_path, kind, name):
    with pytest.raises((BadFile, BackupError), match="damaged"):
        await take(kind, bomb(tmp_path, [name], 3000, file_size=1000), settings)
    with pytest.raises((BadFile, BackupError), match="packed"):
        await take(kind, bomb(tmp_path, [name], 1, compress_type=zipfile.ZIP_BZIP2), settings)


async def test_the_command_exits_2_and_says_why(settings, tmp_path):
    code, out, err = await supportmind(settings, "import", "slack", bomb(tmp_path, [DAY], 3000), "--channel", "support")
    assert (code, out) == (2, "") and "bomb.zip: It unpacks to 3.1 GB, and the limit is 1 GB" in err
