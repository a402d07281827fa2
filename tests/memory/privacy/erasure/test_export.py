"""`supportmind export`."""

import json

from bot.features import erasure
from bot.wiring import open_ledger
from tests.memory.privacy.erasure.test_everywhere import leave_traces
from tests.support.team import supportmind


async def test_an_export_has_all_that_is_theirs_and_nothing_of_anyone_else(start, marked, ledger_url):
    async with start(demo=False, database_url=ledger_url) as team:
        await leave_traces(team, marked)
        code, out, err = await supportmind(team.settings, "export", marked.phone)
        assert code == 0, err
        held = json.loads(out)
        assert (held["customer"]["name"], held["merged_accounts"]) == (marked.name, [f"ZZ-{marked.twin}"])
        said = [entry["text"] for ticket in held["tickets"] for entry in ticket["entries"]]
        for place in ("wedding", "accountant", "shed", "parcel"):
            assert any(f"{marked.said} {place}" in text for text in said), place
        assert [one["text"] for one in held["promises"]] == [f"Refund the {marked.said} fee"]
        assert [one["text"] for one in held["preferences"]] == [f"Call the {marked.said} office"]
        assert f"five stars, {marked.said}" in json.dumps(held["unlinked_threads"])
        assert held["tickets"][0]["answers"] and held["mentions_elsewhere"]
        for others in ("Meena", "Tariq", "AB-2", "AB-3", "dial tone", "light is red", team.slack.lead):
            assert others not in out

        out = (await supportmind(team.settings, "export", "AB-2"))[1]
        assert "lent her a phone" in out and marked.found_in(out) == set()
        assert [row["actor"] for row in await team.rows("audit") if row["action"] == "customer.exported"] == ["cli"] * 2


async def test_an_export_of_someone_erased_says_so(settings, marked):
    async with open_ledger(settings) as ledger:
        key = (await marked.add(ledger)).key
        await erasure.erase(ledger, key, by="test")
    code, out, err = await supportmind(settings, "export", marked.email)
    assert (code, out) == (2, "") and f"was erased. `supportmind erase {key}`" in err
