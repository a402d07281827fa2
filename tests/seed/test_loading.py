"""What an import puts into the ledger, and what a repeat may and may not change."""

import asyncio
import json
from dataclasses import replace
from datetime import date

import pytest

from memory.ledger import entries, fixes, moves, now, preferences, promises, resolutions, schema, tickets
from memory.ledger.jobs import Priority
from memory.values import PromiseState, ResolutionDraft, State
from seed import demo
from seed.faults import BadFile
from seed.load import import_tickets, load_demo

ASHA = {"customer_id": "A-1", "name": "Asha Nair", "phone": "+91 55500 00001", "email": "asha@example.com"}
VIKRAM = {"customer_id": "A-2", "name": "Vikram Rao", "phone": "+91 55500 00002", "email": "vikram@example.com"}
SLOW = {
    "ticket_id": "T-1",
    "customer_id": "A-1",
    "opened_at": "2026-06-14",
    "description": "Slow at night",
    "resolution": "Moved to channel 11",
}
OWED = {**SLOW, "promise": "Refund of Rs 200", "promise_due": "2026-07-01", "promise_owner": "<@U0AGENT>"}


def counts(report):
    return report.added, report.updated, report.unchanged, len(report.skipped)


async def ticket(tx, ref="T-1"):
    return await tickets.by_ref(tx, ref)


async def test_the_demo_loads_whole_and_a_repeat_changes_no_row(importer):
    people, cases = await load_demo(importer.ledger)
    assert (counts(people), counts(cases)) == ((15, 0, 0, 0), (27, 0, 0, 0))
    assert (people.warnings, cases.warnings, cases.customers_created) == ([], [], 0)
    ravi = await importer.customer("Ravi Kumar")
    async with importer.ledger.read() as tx:
        days = [str(one.opened_at.date()) for one in await tickets.of_subject(tx, ravi.key)]
        assert [one.style.max_steps for one in await preferences.of_customer(tx, ravi.key)] == [3]
    assert days == ["2026-09-10", "2026-08-11", "2026-06-14"]
    assert "10% loyalty discount" in (await importer.promises("SN-1002"))[0].text
    assert not any("DNS" in fix for fix in await importer.playbook())
    assert all([await importer.customer(story.customer_id) for story in demo.script().stories])
    before = await importer.everything()
    assert [counts(report) for report in await load_demo(importer.ledger)] == [(0, 0, 15, 0), (0, 0, 27, 0)]
    assert await importer.everything() == before


async def test_the_demo_never_overwrites_a_real_customer(importer):
    await importer.imports_customers({**ASHA, "customer_id": "SN-1001"})
    with pytest.raises(BadFile, match="SUPPORTMIND_HOME"):
        await load_demo(importer.ledger)
    assert (await importer.customer("SN-1001")).name == "Asha Nair"


async def test_a_changed_customer_is_updated_and_columns_that_a_file_lacks_are_kept(importer):
    await importer.imports_customers(
        {**ASHA, "area": "Kondapur", "preferences": "Prefers Telugu; Call after 6"}, VIKRAM
    )
    changed = {"customer_id": "a1", "phone": "5550000009", "preferences": "Call after 6"}
    assert counts(await importer.imports_customers(changed)) == (0, 1, 0, 0)
    asha = await importer.customer("+91 55500 00009")
    assert (asha.name, asha.area) == ("Asha Nair", "Kondapur")
    assert await importer.customer(ASHA["phone"]) is None
    assert [row["text"] for row in await importer.rows(schema.preferences)] == ["Call after 6"]


async def test_an_account_status_keeps_its_date_until_it_changes(importer):
    await importer.imports_customers({**ASHA, "status": "suspended", "status_date": "3 Jun 2026"})
    await importer.imports_customers({**ASHA, "status": "suspended"})
    assert (await importer.customer("A-1")).status_on == date(2026, 6, 3)
    await importer.imports_customers({**ASHA, "status": "active"})
    assert abs((await importer.customer("A-1")).status_on - now().date()).days <= 1


async def test_a_further_id_finds_the_customer_and_follows_the_file(importer):
    await importer.imports_customers({**ASHA, "Login": "ppp.77"}, VIKRAM, maps=["other_id=Login"])
    await importer.imports_customers(ASHA)
    assert (await importer.customer("ppp.77")).name == "Asha Nair"
    await importer.imports_customers(ASHA, {**VIKRAM, "Login": "ppp.77"}, maps=["other_id=Login"])
    assert (await importer.customer("ppp.77")).name == "Vikram Rao"


async def test_of_two_rows_with_one_id_the_last_counts_and_the_other_is_listed(importer):
    report = await importer.imports_customers(ASHA, {**ASHA, "name": "Asha Menon"})
    assert (report.skipped[0].where, (await importer.customer("A-1")).name) == ("line 2", "Asha Menon")
    assert "line 3 has the same customer_id" in report.skipped[0].reason


async def test_tickets_join_by_id_phone_or_email_and_a_shared_phone_is_not_guessed(importer):
    await importer.imports_customers(ASHA, VIKRAM, {"customer_id": "A-3", "phone": VIKRAM["phone"]})
    report = await importer.imports_tickets(
        {"ticket_id": "1", "phone": "915550000001", "subject": "by phone"},
        {"ticket_id": "2", "email": "ASHA@example.com", "subject": "by e-mail"},
        {"ticket_id": "3", "phone": VIKRAM["phone"], "subject": "shared"},
        {"ticket_id": "4", "phone": VIKRAM["phone"], "email": VIKRAM["email"], "subject": "settled"},
        {"ticket_id": "5", "customer_id": "A-9", "subject": "unknown"},
    )
    assert sorted(await importer.history("A-1")) == ["by e-mail", "by phone"]
    assert (await importer.history("A-2"), await importer.history("A-9")) == (["settled"], ["unknown"])
    assert [(row.where, "A-2, A-3" in row.reason) for row in report.skipped] == [("line 4", True)]
    assert (report.matched, report.nameless_customers, (await importer.customer("A-9")).name) == (3, 1, "")


async def test_a_sender_known_only_from_tickets_becomes_the_customer_who_is_imported_later(importer):
    await importer.imports_tickets(
        {"ticket_id": "1", "requester_id": "77", "email": ASHA["email"], "subject": "first"},
        {"ticket_id": "2", "requester_id": "77", "subject": "second"},
    )
    await importer.imports_customers(ASHA)
    await importer.imports_tickets({"ticket_id": "3", "requester_id": "77", "subject": "third"})
    assert sorted(await importer.history("A-1")) == ["first", "second", "third"]
    assert sum(row["kind"] == "customer" for row in await importer.rows(schema.subjects)) == 1


@pytest.mark.parametrize("order", [1, -1])
async def test_a_help_desks_tickets_join_its_own_list_of_users_whichever_comes_first(importer, order):
    for step in [
        importer.imports_customers({"id": "3779", "external_id": "A-1", "name": "Asha Nair"}),
        importer.imports_tickets({"id": "1", "requester_id": "3779", "subject": "first"}),
    ][::order]:
        await step
    assert await importer.history("A-1") == ["first"]


async def test_a_name_that_becomes_known_later_leaves_the_playbook(importer):
    await importer.imports_tickets({**SLOW, "resolution": "Moved Asha Nair to channel 11"})
    await importer.imports_customers(ASHA)
    assert "Asha" not in str(await importer.playbook())


async def test_secrets_and_other_customers_are_masked_and_the_sync_waits_in_the_background(importer):
    await importer.imports_customers(VIKRAM)
    await importer.imports_customers({**ASHA, "preferences": "Ring Vikram Rao first; wifi password is hunter2x9"})
    words = "Like Vikram Rao. Card 4111 1111 1111 1111"
    await importer.imports_tickets({**SLOW, "description": words, "resolution": "<p>Moved Asha Nair to channel 11</p>"})
    stored = str(await importer.everything())
    assert not any(secret in stored for secret in ("4111 1111", "hunter2x9", "<p>"))
    assert "Vikram" not in str([await importer.history("A-1"), await importer.rows(schema.preferences)])
    assert await importer.playbook() == ["Moved [customer] to channel 11"]
    assert {row["priority"] for row in await importer.rows(schema.jobs)} == {Priority.BACKGROUND}


async def test_a_ticket_that_was_only_closed_is_history_but_no_fix(importer):
    endings = ["Done", "closed", "Field visit", "No response", "Duplicate of T-1", ""]
    rows = [{**SLOW, "ticket_id": f"T-{n}", "resolution": ending} for n, ending in enumerate(endings)]
    report = await importer.imports_tickets(*rows)
    assert (report.added, report.with_fix, await importer.playbook()) == (6, 0, [])


async def test_a_changed_ticket_replaces_its_words_fix_promise_and_customer(importer):
    await importer.imports_tickets(OWED)
    (promise,) = await importer.promises("A-1")
    assert (promise.due, promise.owner) == (date(2026, 7, 1), "U0AGENT")
    later = {**OWED, "customer_id": "A-2", "resolution": "Replaced the cable", "promise_state": "Kept"}
    assert counts(await importer.imports_tickets(later)) == (0, 1, 0, 0)
    assert (await importer.history("A-1"), await importer.history("A-2")) == (
        [],
        ["Slow at night", "Replaced the cable"],
    )
    assert (await importer.playbook(), await importer.promises("A-2")) == (["Replaced the cable"], [])
    await importer.imports_tickets({**later, "resolution": ""})
    assert (await importer.playbook(), await importer.history("A-2")) == ([], ["Slow at night"])


async def test_a_thinner_export_of_the_same_tickets_takes_nothing_away(importer):
    await importer.imports_tickets(OWED)
    await importer.imports_tickets({"ticket_id": "T-1", "customer_id": "A-1", "subject": "Slow", "status": "Solved"})
    assert await importer.history("A-1") == ["Slow at night", "Moved to channel 11"]
    assert len(await importer.promises("A-1")) == len(await importer.playbook()) == 1


async def test_another_systems_ticket_with_the_same_number_never_overwrites_ours(importer):
    await importer.imports_tickets(SLOW)
    other = {**SLOW, "customer_id": "B-7", "opened_at": "2025-01-20", "description": "Wrong bill"}
    assert "--prefix" in (await importer.imports_tickets(other)).skipped[0].reason
    assert counts(await importer.imports_tickets(other, prefix="FD-")) == (1, 0, 0, 0)
    assert (await importer.history("A-1"))[0] == "Slow at night"


async def test_a_help_desks_comments_are_history_and_a_new_one_is_added_once(importer):
    def export(*bodies):
        comments = [{"body": body, "incoming": incoming} for body, incoming in bodies]
        path = importer.folder / "tickets.json"
        path.write_text(json.dumps({"id": 1, "customer_id": "A-1", "subject": "Slow", "conversations": comments}))
        return path

    await import_tickets(importer.ledger, export(("Please share the OTP", False)))
    await import_tickets(importer.ledger, export(("Please share the OTP", False), ("482913", True)))
    assert await importer.history("A-1") == ["Slow", "Please share the OTP", "[masked]"]


async def test_a_repeat_never_undoes_what_people_did_even_where_the_file_changed(importer):
    await importer.imports_customers({**ASHA, "preferences": "Prefers Telugu"}, VIKRAM)
    second = {**SLOW, "ticket_id": "T-2", "resolution": "Cleaned the connector"}
    third = {**SLOW, "ticket_id": "T-3", "resolution": ""}
    await importer.imports_tickets(OWED, second, third)
    asha, vikram = await importer.customer("A-1"), await importer.customer("A-2")
    async with importer.ledger.write() as tx:
        first = await ticket(tx)
        problem = await entries.by_origin(tx, first.id, "problem")
        await entries.revise(tx, first, replace(problem, text="Slow by day", corrected=True))
        await promises.edit(tx, replace((await promises.open_for(tx, asha.key))[0], state=PromiseState.KEPT))
        await preferences.edit(tx, (await preferences.of_customer(tx, asha.key))[0], State.DELETED)
        moved = await tickets.link(tx, await ticket(tx, "T-2"), vikram.key, by="ULEAD")
        fix = await fixes.get(tx, (await resolutions.of_ticket(tx, moved.id)).fix_id)
        await fixes.revise(tx, replace(fix, state=State.RETRACTED))
        draft = ResolutionDraft("Slow", "Swapped the adapter")
        await resolutions.record(tx, await ticket(tx, "T-3"), draft, by="UAGENT", at=now())
    await importer.imports_customers({**ASHA, "preferences": "Prefers Telugu"})
    await importer.imports_tickets(
        {**OWED, "description": "Slow at night, again", "promise_due": "2026-08-01"},
        {**second, "customer_id": "A-5", "resolution": "Cleaned the green connector twice"},
        {**third, "resolution": "Sold an upgrade"},
    )
    assert "Slow by day" in await importer.history("A-1")
    assert await importer.history("A-2") == ["Slow at night", "Cleaned the connector"]
    assert await importer.playbook() == ["Moved to channel 11", "Swapped the adapter"]
    assert await importer.promises("A-1") == []
    assert [row["state"] for row in await importer.rows(schema.preferences)] == [State.DELETED]


async def test_the_old_files_never_split_a_merged_customer_again(importer):
    twin = {**ASHA, "customer_id": "A-7", "city": "Guntur", "preferences": "Prefers Telugu"}
    await importer.imports_customers(ASHA, twin)
    await importer.imports_tickets({**SLOW, "customer_id": "A-7"})
    duplicate, kept = await importer.customer("A-7"), await importer.customer("A-1")
    async with importer.ledger.write() as tx:
        await moves.merge(tx, duplicate, kept, by="ULEAD")
    report = await importer.imports_customers(ASHA, twin)
    await importer.imports_tickets({**SLOW, "customer_id": "A-7"}, {**SLOW, "ticket_id": "T-2", "customer_id": "A-7"})
    assert (counts(report), report.skipped[0].reason) == ((0, 0, 1, 1), "this record was merged into A-1")
    assert await importer.customer("A-7") == replace(kept, city="Guntur")
    assert (len(await importer.history("A-1")), len(await importer.rows(schema.preferences))) == (4, 1)


async def test_a_dry_run_reports_what_the_import_then_does_and_stores_nothing(importer):
    await importer.imports_customers(ASHA)
    rows = [SLOW, *({**SLOW, "ticket_id": f"T-{n}", "customer_id": "A-9", "resolution": "Done"} for n in (2, 3, 4))]
    before = await importer.everything(), await importer.rows(schema.audit)
    dry = await importer.imports_tickets(*rows, dry_run=True)
    assert counts(await importer.imports_customers({**VIKRAM, "preferences": "Brief"}, dry_run=True)) == (1, 0, 0, 0)
    assert (await importer.everything(), await importer.rows(schema.audit)) == before
    figures = dry.as_json("observations")
    assert [figures[name] for name in ("matched_share", "fix_share", "model_calls")] == [0.25, 0.25, 8]
    assert replace(dry, dry_run=False) == await importer.imports_tickets(*rows)


async def test_a_refused_file_stores_nothing_and_each_import_is_audited_without_its_words(importer):
    with pytest.raises(BadFile):
        await importer.imports_tickets(SLOW, {**SLOW, "ticket_id": "T-2", "opened_at": "01/02/2026"})
    assert await importer.rows(schema.tickets) == []
    await importer.imports_customers(ASHA, by="cli")
    assert [(row["actor"], row["action"], row["detail"]) for row in await importer.rows(schema.audit)] == [
        ("cli", "import.started", "customers"),
        ("cli", "import.finished", "1 customers: 1 added, 0 updated, 0 unchanged, 0 skipped"),
    ]


async def test_a_live_write_gets_its_turn_and_an_interrupted_import_goes_on_where_it_stopped(importer):
    rows = [{**SLOW, "ticket_id": f"T-{n}", "resolution": ""} for n in range(120)]
    running = asyncio.create_task(importer.imports_tickets(*rows))
    while not await importer.rows(schema.tickets):
        await asyncio.sleep(0.01)
    async with importer.ledger.write():
        running.cancel()
    await asyncio.wait([running])
    done = len(await importer.rows(schema.tickets))
    assert 0 < done < 120
    assert counts(await importer.imports_tickets(*rows)) == (120 - done, 0, done, 0)
    assert len(await importer.history("A-1")) == 120


async def test_an_id_that_may_have_lost_its_zeros_is_pointed_out_but_never_guessed(importer):
    await importer.imports_customers({**ASHA, "customer_id": "00417"})
    report = await importer.imports_tickets({**SLOW, "customer_id": "417"})
    assert "if it is 00417, a spreadsheet dropped its zeros" in report.warnings[0].reason
    assert (report.customers_created, await importer.history("asha@example.com")) == (1, [])
