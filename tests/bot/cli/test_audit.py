"""Who viewed, changed, imported or exported what."""

import csv
import io
import json
from datetime import timedelta

import pytest

from bot.cli.spreadsheet import write_row
from tests.support.leads import TAUGHT, ask, import_history, opened, retire
from tests.support.team import supportmind


async def test_the_trail_says_who_did_what_and_only_ever_grows(first_day, database_url, sandbox):
    agent = sandbox.add_user("=SUM(A1) Smith")
    async with first_day(database_url=database_url) as team:
        slack, today = team.slack, team.desk.today()
        await import_history(team, TAUGHT)
        await (await ask(slack, "Suresh Babu: my uploads are stuck", by=agent)).click("Show memories", by=agent)
        await slack.modal(agent, "The evidence as it was")
        await opened(slack, "memories SN-1004 uploads", "Uploads are stuck")
        change = await retire(slack)
        await change.click("Undo")
        await change.until("Memory is back")

        code, out, _ = await supportmind(team.settings, "audit")
        rows = list(csv.DictReader(out.splitlines()))
        did = {(row["actor_name"], row["action"], row["account_id"]) for row in rows}
        assert code == 0 and did >= {
            ("", "import.finished", ""),
            ("'=SUM(A1) Smith", "memories.viewed", "SN-1012"),
            ("Meera Nair", "memories.browsed", "SN-1004"),
            ("Meera Nair", "fix.retracted", ""),
            ("Meera Nair", "entry.retracted", "SN-1004"),
            ("Meera Nair", "fix.restored", ""),
            ("", "audit.exported", ""),
        }
        assert not any(word in out.lower() for word in ("uploads", "firewall", "suresh", "karthik"))

        wanted = "--format", "jsonl", "--actor", agent, "--customer", "SN-1012", "--until", today + timedelta(days=1)
        _, out, _ = await supportmind(team.settings, "audit", "--since", today - timedelta(days=1), *wanted)
        (event,) = map(json.loads, out.splitlines())
        assert (event["actor_name"], event["action"]) == ("=SUM(A1) Smith", "memories.viewed")

        before = await team.rows("audit")
        assert (await supportmind(team.settings, "erase", "SN-1004", "--yes"))[0] == 0
        after = sorted(await team.rows("audit"), key=lambda row: row["id"])
        assert after[: len(before)] == before and len(after) > len(before)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("audit", "--since", "2026-02-02", "--until", "2026-02-01"), "--since is after --until"),
        (("audit", "--customer", "SN-404"), "SN-404"),
    ],
)
async def test_bad_input_is_named_and_nothing_is_printed(settings, arguments, said):
    code, out, err = await supportmind(settings, *arguments)
    assert (code, out) == (2, "") and said in err


def test_cells_that_a_spreadsheet_would_run_stay_text(capsys):
    risky, safe = ["=1+1", "+91 555", "-2", "@SUM(A1)", " =1", "\t1", "\r1", "＝1"], ['a,"=b"\n=c', "1-2", ""]
    write_row([*risky, *safe, -2])
    (row,) = csv.reader(io.StringIO(capsys.readouterr().out))
    assert row == [*(f"'{cell}" for cell in risky), *safe, "-2"]
