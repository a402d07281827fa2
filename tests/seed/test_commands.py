"""The import commands, run as a script would run them, on the real Hindsight."""

import asyncio
import json

import pytest

from bot.wiring import open_ledger
from memory.ledger import schema
from tests.seed.conftest import Importer
from tests.seed.test_loading import ASHA, SLOW
from tests.seed.test_slack_export import CURED, OPENING, STEP, export
from tests.support.team import SUPPORTMIND, environment, supportmind


async def run(settings, *arguments, code=0):
    found, out, err = await supportmind(settings, *arguments)
    assert found == code and "Traceback" not in err, err
    return out, err


@pytest.fixture
async def importer(settings, tmp_path):
    async with open_ledger(settings) as ledger:
        yield Importer(ledger, tmp_path)


async def test_after_a_kill_the_same_command_finishes_and_all_of_it_can_be_recalled(settings, importer):
    filler = [{**SLOW, "ticket_id": f"F-{n}", "description": f"Invoice query {n}", "resolution": ""} for n in range(60)]
    path = importer.file([*filler, SLOW, {**SLOW, "ticket_id": "T-2", "opened_at": "soon"}])
    process = await asyncio.create_subprocess_exec(
        *SUPPORTMIND, "import", "tickets", path, env=environment(settings), cwd=settings.home
    )
    while process.returncode is None and not await importer.rows(schema.tickets):
        await asyncio.sleep(0.02)
    process.kill()
    await process.communicate()
    report = json.loads((await run(settings, "import", "tickets", path, "--json"))[0])
    assert report["unchanged"] > 0 and report["added"] + report["unchanged"] == 61
    assert report["skipped"] == [{"where": "line 63", "reason": "opened_at: 'soon' is not a date"}]
    assert len(await importer.rows(schema.tickets)) == 61
    assert not any(row["dirty"] for row in await importer.rows(schema.documents))
    answer = json.loads((await run(settings, "ask", "--json", "it is slow at night"))[0])
    assert answer["playbook"][0]["ticket_id"] == "T-1"


async def test_a_slack_export_is_imported_and_reported_in_words(settings, importer):
    await importer.imports_customers(ASHA)
    path = export(importer.folder, [OPENING], [STEP, CURED])
    out, _ = await run(settings, "import", "slack", path, "--channel", "support")
    assert "1 added" in out and "With a usable fix: 1 (100%)" in out
    assert [row["dirty"] for row in await importer.rows(schema.documents)] == [False] * 5


async def test_customers_and_a_dry_run_need_no_hindsight(settings, importer):
    settings = settings.model_copy(update={"hindsight_url": "", "supportmind_learning": "observations"})
    await run(settings, "import", "customers", importer.file([ASHA]))
    out, err = await run(settings, "import", "tickets", importer.file([SLOW]), "--dry-run")
    assert "Matched a known customer: 1 (100%)" in out and "about 2 model calls" in out
    assert "Hindsight" not in err
    assert all(path.name.startswith("ledger.db") for path in (importer.folder / "home").iterdir())


async def test_bad_input_exits_2_and_names_the_file_and_the_cause(settings, importer):
    out, err = await run(settings, "import", "tickets", "missing.csv", code=2)
    assert out == "" and "missing.csv: There is no such file" in err
    _, err = await run(settings, "import", "tickets", importer.file([{**SLOW, "ticket_id": ""}]), code=2)
    assert "line 2: it has no ticket_id" in err


async def test_a_repeated_file_of_customers_finishes_what_an_outage_left(settings, importer):
    await importer.imports_tickets({**SLOW, "description": "Asha says it is slow at night"})
    await importer.imports_customers(ASHA)
    out, _ = await run(settings, "import", "customers", importer.file([ASHA]))
    assert "1 unchanged" in out and {row["dirty"] for row in await importer.rows(schema.documents)} == {False}
