"""One customer leaves traces in every way that the product allows, and is erased."""

import json
import logging
from datetime import date

from bot.features import corrections, customers, incidents, promises, reviews
from memory.ledger import answers, entries, now, preferences, projects, tickets
from memory.ledger.flags import Rating
from memory.search import reflection
from memory.values import EntryKind, ResolutionDraft
from tests.memory.privacy.erasure.searching import add_customer, in_bot_posts, in_files, in_hindsight, in_ledger, word
from tests.support.team import supportmind

FIX = "changed DNS to 8.8.8.8"


async def ticket_of(team, thread):
    async with team.ledger.read() as tx:
        return await tickets.by_thread(tx, thread.channel, thread.ts)


async def leave_traces(team, marked):
    """Returns their own thread, the answer that was given their fix, and a thread that was moved away from them."""
    slack, desk, lead = team.slack, team.desk, team.slack.lead
    await add_customer(team.ledger, "AB-2", "Meena Iyer", city="Guntur")
    # Said before the directory knew them, so it reached another customer's bank unmasked.
    early = await slack.say(f"Meena Iyer: no dial tone, and her neighbour {marked.name} lent her a phone")
    await early.next_reply()
    await early.say(f"the dial tone went when {marked.name} dug up the garden")
    await team.idle()
    customer = await marked.add(team.ledger)
    twin = await add_customer(team.ledger, f"ZZ-{marked.twin}", f"{marked.first} {marked.twin}")
    other = await add_customer(team.ledger, "AB-3", "Tariq Bhatt")

    own = await slack.say(f"{marked.name}: uploads are stuck since the {marked.said} wedding")
    await own.next_reply()
    await own.say(f"{FIX}, working now")
    await (await own.next_reply("Resolve")).click("Resolve")
    await own.next_reply("Resolved")
    duplicate = await slack.say(f"{twin.account_id}: the bill is wrong, says the {marked.said} accountant")
    await duplicate.next_reply()
    await (await slack.say(f"{marked.first}: the TV keeps buffering")).next_reply("Which customer")
    await team.idle()
    await customers.merge(desk, twin.key, customer.key, by=lead)
    await team.idle()

    helped = await slack.say("Meena Iyer: uploads are stuck")
    helped_answer = await helped.next_reply("8.8.8.8")
    await helped.say(f"noted, {marked.email} and {marked.phone[:5]}-{marked.phone[5:]} reported it too")
    away = await slack.say(f"{marked.account}: the router's light is red")
    await away.next_reply()
    towards = await slack.say(f"Tariq Bhatt: wifi drops in the {marked.said} shed")
    await towards.next_reply()
    await team.idle()
    await (await slack.say("Tariq Bhatt: wifi drops again")).next_reply()
    await customers.change_customer(desk, (await ticket_of(team, away)).id, other.key, by=lead)
    await customers.change_customer(desk, (await ticket_of(team, towards)).id, customer.key, by=lead)
    await slack.say(f"@Nobody {marked.name} left a {marked.said} parcel", by=slack.second_agent, channel=slack.projects)
    await slack.workflow(f"{marked.spaced_phone} gave us five stars, {marked.said}")
    await team.idle()

    await promises.add(desk, customer.key, f"Refund the {marked.said} fee", due=date(2020, 1, 1), owner=lead, by=lead)
    await promises.remind(desk, now(), lambda _: True)
    await slack.dm(lead, marked.said)
    await incidents.declare_outage(desk, "Guntur", "a cut fibre", by=lead)
    async with team.ledger.write() as tx:
        await preferences.add(tx, customer.key, f"Call the {marked.said} office", by=lead)
        project = await projects.add(tx, f"Rewiring for {marked.name}", by=lead)
        notebook, note = await projects.notebook(tx, project), f"We pilot the new ONT with {marked.name} first"
        await entries.put(tx, notebook, "note#0", EntryKind.DECISION, note, author=lead, at=now())
        copied = f"uploads are stuck since the {marked.said} wedding"
        await entries.put(tx, notebook, f"{own.channel}/{own.ts}#0", EntryKind.NOTE, copied, author=lead, at=now())
        own_ticket = await tickets.by_thread(tx, own.channel, own.ts)
        problem, *_ = await entries.of_tickets(tx, [own_ticket.id])
        neighbourly, *_ = await entries.of_tickets(tx, [(await tickets.by_thread(tx, early.channel, early.ts)).id])
        answer_id, *_ = await answers.ids_on(tx, own_ticket.id)
    await reviews.flag(desk, answer_id, None, Rating.WRONG, f"it forgot the {marked.said}", by=lead)
    for entry in (problem, neighbourly):
        words = ResolutionDraft("", f"{entry.text}, twice")
        await corrections.correct(desk, entry.id, entry.revision, words, "It was twice", by=lead)
    await team.idle()
    return own, helped_answer, away


async def check_erased(team, marked, server, caplog, own, helped_answer, away):
    await team.idle()
    assert await in_ledger(team.ledger, marked) == set()
    assert await in_hindsight(server, marked) == set()
    assert in_bot_posts(team.slack, marked) == set()
    assert in_files(team.settings.home, marked) == set()
    ours = "\n".join(record.getMessage() for record in caplog.records if record.name.startswith(OUR_LOGGERS))
    assert marked.found_in(ours + server.log_path.read_text()) == set()
    assert own.bot_replies == []

    # Everyone else has lost nothing.
    assert "8.8.8.8" in helped_answer.text and not helped_answer.deleted
    assert "Tariq Bhatt" in away.bot_replies[-1].text
    kept = await team.ledger_text()
    assert "[another customer] lent her a phone" in kept and "the router's light is red" in kept
    assert "We pilot the new ONT with [another customer] first" in kept
    assert [(one["ticket_id"], one["worked"]) for one in await team.rows("attempts")] == [(None, True)]
    await (await team.slack.say("Tariq Bhatt: my uploads are stuck")).next_reply("8.8.8.8")


OUR_LOGGERS = ("bot", "handlers", "memory", "seed")


async def test_the_command_leaves_no_marker_anywhere_also_after_a_move_and_a_merge(
    start, sandbox, hindsight, marked, ledger_url, caplog
):
    for name in OUR_LOGGERS:
        caplog.set_level(logging.DEBUG, name)
    async with start(demo=False, database_url=ledger_url) as team:
        threads = await leave_traces(team, marked)
        assert await in_ledger(team.ledger, marked) >= {
            *("subjects", "aliases", "entries", "messages", "answers", "evidence", "promises", "preferences"),
            *("fixes", "fix_sources", "flags", "corrections"),
        }
        assert await in_hindsight(hindsight, marked) >= {"documents", "memory_units", "chunks"}
        assert in_bot_posts(team.slack, marked) and marked.said in threads[1].text
        assert not team.ledger.is_sqlite or in_files(team.settings.home, marked)

        code, out, _ = await supportmind(team.settings, "erase", marked.account, "--json")
        shown = json.loads(out)
        assert (code, shown["status"]) == (2, "preview") and await team.customer(marked.account)
        code, out, err = await supportmind(team.settings, "erase", marked.account, "--yes", "--json")
        receipt = json.loads(out)
        assert (code, receipt["status"], marked.found_in(out + err)) == (0, "erased", set()), err
        for part in ("records", "tickets", "entries", "messages", "answers", "promises", "slack_posts"):
            assert receipt["counts"][part] == shown["counts"][part] > 0, part
        # The receipt means that it is so now, not that it soon will be.
        assert await in_hindsight(hindsight, marked) == in_bot_posts(team.slack, marked) == set()

        own = threads[0]
        sandbox.delivery.send_event({"type": "message", "channel": own.channel, "channel_type": "channel", **own.data})
        await own.edit(f"{marked.name}: uploads are still stuck")
        await own.say(f"{marked.name} rang again about the {marked.said}")
        await check_erased(team, marked, hindsight, caplog, *threads)
        await own.say(f"{team.slack.mention} any news for {marked.name}?")
        await own.next_reply("was erased")
        assert await in_ledger(team.ledger, marked) == set()
    assert sandbox.refusals == []


async def test_an_admin_erases_in_slack_and_what_hindsight_learned_goes_too(
    start, sandbox, with_learning, learning_hindsight, marked, caplog
):
    async with start(demo=False, **with_learning) as team:
        slack = team.slack
        threads = await leave_traces(team, marked)
        banks, keys = team.desk.banks, [(await team.customer(one)).key for one in (marked.account, "AB-2")]
        for key in keys:

            async def has_learned(key=key):
                return marked.found_in(" ".join(await banks.observations(key)))

            await slack.wait(has_learned, "an observation that names them", within=60)
            brief = await reflection.mental_model(team.ledger, banks, key, "Who had no dial tone, or stuck uploads?")
            assert marked.found_in(brief)
        assert "mental_models" in await in_hindsight(learning_hindsight, marked)

        await slack.command(f"/supportmind erase {marked.account}", by=slack.lead)
        await slack.ephemeral(slack.lead, "Only admins")
        await slack.command(f"/supportmind erase {marked.name}", by=slack.admin)
        form = await slack.modal(slack.admin, "can't be undone")
        assert marked.account in next(iter((await form.submit({"account ID": word()})).values()))
        assert await team.customer(marked.account)
        assert await form.submit({"account ID": marked.account.lower()}) == {}
        assert "Erased." in (await slack.dm(slack.admin, "Reference")).text
        assert await in_hindsight(learning_hindsight, marked) == set()
        await check_erased(team, marked, learning_hindsight, caplog, *threads)
        trail = [(row["actor"], row["action"]) for row in await team.rows("audit") if "eras" in row["action"]]
        assert trail == [(slack.admin, "customer.erased"), (slack.admin, "erasure.checked")]
    assert sandbox.refusals == []
