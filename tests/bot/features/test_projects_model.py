"""Projects with a model, which the Groq stand-in plays."""

from bot.agents import ProjectMemory
from tests.bot.features.test_projects import ask, kept, linked
from tests.support.groq import Refusal


def verdict(kind, topic="", replaces=()):
    return {"kind": kind, "topic": topic, "replaces": list(replaces)}


async def test_a_model_sorts_what_the_rules_cannot_and_the_rules_stand_when_it_fails(start, with_model, groq):
    async with start(demo=False, **with_model) as team:
        await linked(team)
        turns = {
            "We chose Twilio for SMS": verdict("decision", "SMS provider"),
            "MSG91 gets the texts from here on out": verdict("decision", "SMS provider", [1, 99]),
            "I'm going with the blue shirt": verdict("chatter"),
            "Set the batch size to 50": Refusal(400),
        }
        for text, answer in turns.items():
            groq.always(answer, kind="structured")
            await team.slack.say(text, channel=team.slack.projects)
            await team.idle()
        assert await kept(team) == sorted(text for text in turns if "shirt" not in text)

        answer = await ask(team, "who is our SMS provider?")
        assert "Worded by" in answer.text
        assert "Twilio" in answer.text.partition("MSG91")[2].partition("Replaces")[2]


async def test_reflect_reads_one_projects_bank_from_slack_and_from_a_program(start, with_learning, use):
    async with start(demo=False, **with_learning) as team:
        slack = team.slack
        await linked(team, "Firmware roll-out")
        use(team.settings)
        async with ProjectMemory("Billing") as other, ProjectMemory("Firmware roll-out") as memory:
            await other.retain("The roll-out of the new invoices failed on rounding")
            await memory.retain("The roll-out to Guntur failed because of a bad checksum")
            reflection = await memory.reflect("What did we learn from the roll-out?")
        assert "checksum" in reflection.text and "rounding" not in reflection.text
        assert reflection.sources and all("checksum" in one.text for one in reflection.sources)

        for question, channel in (("", slack.projects), ("project Firmware roll-out: ", slack.support)):
            await slack.command(f"/supportmind reflect {question}what did we learn from the roll-out?", channel=channel)
            shown = await slack.modal(containing="from project Firmware roll-out")
            assert "checksum" in shown.text and "rounding" not in shown.text
            await shown.close()
