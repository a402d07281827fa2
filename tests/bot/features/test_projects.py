"""Projects in Slack, without a model."""

from bot.agents import ProjectMemory
from tests.bot.agents.scripted_agent import ScriptedAgent

AWS = "We decided to deploy on AWS Lambda because it is cheap"
AZURE = "Change of plan: we will deploy on Azure Container Apps, since our logins are there"


async def linked(team, name="Atlas"):
    slack = team.slack
    await slack.command(f"/supportmind project new {name}", channel=slack.projects)
    await (await slack.ephemeral(containing="is ready")).click("Link this channel")
    await slack.wait(lambda: any("now belongs to project" in one.text for one in slack.messages(slack.projects)))


async def ask(team, question, *, channel=None):
    await team.idle()
    thread = await team.slack.say(f"{team.slack.mention} {question}", channel=channel or team.slack.projects)
    return await thread.next_reply()


async def kept(team):
    await team.idle()
    return sorted(row["text"] for row in await team.rows("entries") if row["state"] == "live")


async def test_a_linked_channel_keeps_what_is_durable_and_answers_with_the_decision_that_holds(new_team):
    slack = new_team.slack
    await linked(new_team)
    durable = [AWS, "Bumped the pool size to 40", "Firmware 2.1 bricked 12 routers in Guntur", AZURE]
    chatter = ["gm all", "Should we deploy on Heroku?", "let's move the standup to 11", "I think Oracle is nice"]
    said = [
        await slack.say(text, channel=slack.projects) for pair in zip(chatter, durable, strict=True) for text in pair
    ]
    assert await kept(new_team) == sorted(durable)
    assert not any(thread.bot_replies for thread in said)

    for question in ("where do we deploy?", "which platform was chosen and why?", "are we still on Lambda"):
        answer = await ask(new_team, question)
        assert "Project Atlas" in answer.text and "Resolve" not in answer.buttons
        assert AWS in answer.text.partition(AZURE)[2].partition("Replaces")[2]
    assert "Nothing relevant" in (await ask(new_team, "who waters the office plants?")).text
    answer = await ask(new_team, "what went wrong with the firmware?")
    assert "bricked" in answer.text and "Azure" not in answer.text
    assert await kept(new_team) == sorted(durable)

    await slack.command("/supportmind memories", channel=slack.projects)
    listed = await slack.modal(containing=f"Replaced since: {AWS}")
    assert listed.text.count("Replaced since") == 1
    await listed.close()
    assert "remember that" in (await ask(new_team, "help")).text

    await said[-1].delete()
    await said[3].edit("Bumped the pool size to 80")
    answer = await ask(new_team, "what have we decided so far?")
    assert AWS in answer.text and "pool size to 80" in answer.text
    assert "Azure" not in answer.text and "Replaces" not in answer.text and "to 40" not in answer.text

    await slack.command("/supportmind project list")
    assert "Atlas · 3 memories · #" in (await slack.ephemeral()).text
    await slack.command("/supportmind reflect what did we learn?", channel=slack.projects)
    await (await slack.modal(containing="needs a model")).close()
    await slack.command("/supportmind project unlink", channel=slack.projects)
    await slack.wait(lambda: any("no longer belongs to project" in one.text for one in slack.messages(slack.projects)))
    await slack.say("We chose Grafana for dashboards", channel=slack.projects)
    assert "Nothing relevant" in (await ask(new_team, "project Atlas: did we choose Grafana?")).text


async def test_a_decision_that_only_may_replace_another_is_asked_about_and_both_show_until_someone_says(new_team, use):
    slack = new_team.slack
    first, second = "We decided that the warranty is one year", "Extending the warranty to cover a second year"
    await linked(new_team)
    use(new_team.settings)
    earlier = await slack.say(first, channel=slack.projects)
    later = await slack.say(second, channel=slack.projects)
    question = await later.next_reply("Does this replace an earlier decision?")
    assert first in question.text and second in question.text and not earlier.bot_replies

    async with ProjectMemory("Atlas") as memory:

        async def recalled():
            await new_team.idle()
            return [[one.text, *(old.text for old in one.replaces)] for one in await memory.recall(first)]

        assert await recalled() == [[second], [first]]
        await question.click("It replaces it")
        assert await recalled() == [[second, first]]
        assert "the later replaces the earlier" in later.bot_replies[0].text

        await later.edit("We chose Grafana for dashboards")
        assert await recalled() == [[first]] and not later.bot_replies
        await later.edit(second)
        assert await recalled() == [[second, first]]

        await later.bot_replies[0].click("Undo")
        await new_team.idle()
        await later.bot_replies[0].click("Both stand")
        assert sorted(await recalled()) == [[second], [first]]
        assert "both stand" in later.bot_replies[0].text

    await earlier.delete()
    await new_team.idle()
    assert not later.bot_replies


async def test_a_mention_ties_one_thread_and_nothing_crosses_to_another_project_or_a_customer(new_team):
    slack = new_team.slack
    for name in ("Billing migration", "Firmware roll-out"):
        await slack.command(f"/supportmind project new {name}")
        await slack.ephemeral(containing="is ready")
    thread = await slack.say(f"{slack.mention} project billing migration: we're going with Razorpay for payments")
    assert "Kept in project Billing migration" in (await thread.next_reply()).text
    await thread.say("Tried the import for Priya Sharma, it failed on her GST number", by=slack.second_agent)
    await thread.say("nice one")
    await new_team.idle()
    assert len(thread.bot_replies) == 1
    await thread.say(f"{slack.mention} how did the import go?")
    answer = await thread.next_reply()
    assert "failed on her GST number" in answer.text and "Priya" not in answer.text
    await thread.say(f"{slack.mention} project Firmware roll-out: who does payments?")
    await thread.next_reply("a thread has one subject")

    question = "who do we use for payments?"
    assert "Razorpay" in (await ask(new_team, f"project Billing migration {question}", channel=slack.support)).text
    assert "Nothing relevant" in (await ask(new_team, f"project firmware rollout: {question}")).text
    assert "Razorpay" not in (await ask(new_team, "Priya Sharma: her payments fail", channel=slack.support)).text
    assert "Did you mean “Billing migration”?" in (await ask(new_team, f"project Biling migration: {question}")).text

    changed = await ask(new_team, "project Billing migration: we're switching payments to Cashfree")
    assert "Replaces: we're going with Razorpay for payments" in changed.text
    both = await ask(new_team, "project Billing migration: We chose Zoho for invoices. Remind me how the import went")
    assert "GST number" in both.text

    await slack.command("/supportmind project link Billing migration")
    await slack.ephemeral(containing="would stop my answers about customers")
    await slack.command("/supportmind project link Nowhere", channel=slack.projects)
    await slack.ephemeral(containing="I know no project “Nowhere”")


async def test_remember_this_keeps_any_message_and_follows_its_edits(new_team):
    slack = new_team.slack
    note = await slack.say("The vendor's escalation desk is open from 7 to 7", channel=slack.projects)
    await note.shortcut("Remember this")
    await slack.ephemeral(containing="no projects yet")
    await slack.command("/supportmind project new Atlas")
    await slack.ephemeral(containing="is ready")
    await note.shortcut("Remember this")
    assert await (await slack.modal(containing="escalation desk")).submit({"Project": "Atlas"}) == {}
    await (await slack.modal(containing="Kept in project Atlas")).close()
    await note.edit("The vendor's escalation desk is open from 9 to 5")
    answer = await ask(new_team, "project Atlas: when can we reach the vendor?")
    assert "from 9 to 5" in answer.text and "7 to 7" not in answer.text
    await answer.shortcut("Remember this")
    await slack.ephemeral(containing="not my own replies")

    await slack.command("/supportmind project link Atlas", channel=slack.projects)
    spare = await slack.say("Spare routers are in the Guntur cupboard", channel=slack.projects)
    await new_team.idle()
    for _ in range(2):
        await spare.shortcut("Remember this")
        await slack.ephemeral(containing="Kept in project Atlas")
    assert "Kept in project Atlas" in (await ask(new_team, "remember that Kiran holds the rack keys")).text
    assert (await ask(new_team, "where are the spare routers?")).text.count("Guntur cupboard") == 1
    assert "Kiran holds the rack keys" in (await ask(new_team, "who has the keys to the rack?")).text


async def test_slack_and_an_agent_share_one_memory_which_a_lead_can_audit_and_retract(new_team, use):
    slack, lead = new_team.slack, new_team.slack.lead
    await linked(new_team)
    await slack.say(AWS, channel=slack.projects)
    await new_team.idle()
    use(new_team.settings)
    async with ProjectMemory("atlas", author="release-agent") as memory:
        agent = ScriptedAgent(memory, timeout=60)
        assert AWS in await agent.given("Where do we deploy?")
        await agent.given(AZURE, "It didn't go through.", {"region": "centralindia"})
        await memory.recall("")

        answer = await ask(new_team, "where do we deploy, and what went wrong?")
        await answer.click("Show memories")
        shown = await slack.modal(containing="Project's bank")
        assert AZURE in shown.text and "quota exceeded" in shown.text
        assert "release-agent" in [
            row["actor"] for row in await new_team.rows("audit") if row["action"] == "memory.kept"
        ]

        await answer.choose("Audit this answer", by=lead)
        await (await slack.modal(lead, "Evidence, as it was then")).click("Retract", near="Evidence, as it was then")
        form = await slack.modal(lead, "out of the very next answer")
        assert AZURE in form.text and await form.submit({"Reason": "Never agreed"}) == {}
        change = await slack.modal(lead, "1 earlier answer used it")

        later = await ask(new_team, "where do we deploy?")
        assert AWS in later.text and "Azure" not in later.text and "Replaces" not in later.text
        given = await agent.given(AZURE)
        assert AWS in given and "Azure" not in given
        assert "Azure" not in repr(await memory.recall(""))

        await change.click("Undo")
        await slack.modal(lead, "Memory is back as it was")
        assert AZURE in await agent.given("Where do we deploy?")
