from dataclasses import replace

from bot.writer import ModelOptions, Writer
from memory.values import Project, Step, Style, SubjectKind, TrackRecord
from tests.bot.writer.briefings import DNS, FIRMWARE, OWN_FIX, briefing, playbook_fix, remembered


async def cited(**changes):
    return [step.cites[0] for step in (await Writer(None).reply(briefing(**changes))).steps]


async def test_without_a_model_her_own_fix_comes_first_and_the_reply_says_why_there_is_no_prose():
    writer = Writer(ModelOptions())
    answer = await writer.reply(briefing())
    assert not writer.has_model
    assert answer.steps == (Step(OWN_FIX.fix, (1,)), Step(FIRMWARE.fix, (4,)), Step(DNS.fix, (5,)))
    assert answer.notice == "No model wrote this: none is set up (GROQ_API_KEY)."


async def test_the_step_limit_holds():
    assert await cited(style=Style(max_steps=1)) == [1]


async def test_what_was_tried_makes_room_for_the_next_fix():
    assert await cited(style=Style(max_steps=2), tried=("updated firmware, no change",)) == [1, 5]


async def test_her_own_fix_is_not_repeated_from_the_playbook():
    assert await cited(playbook=(playbook_fix(4, "Slow", OWN_FIX.fix), DNS)) == [1, 5]


async def test_a_fix_that_has_only_ever_failed_is_not_a_step():
    assert await cited(playbook=(replace(FIRMWARE, record=TrackRecord(worked=0, tried=2)), DNS)) == [1, 5]


async def test_a_project_gets_its_memories():
    decision = remembered(1, "Deploy on Azure.", bank=SubjectKind.PROJECT)
    assert await cited(project=Project("p", "Move"), customer=None, history=(decision,), playbook=()) == [1]
