from tests.bot.writer.briefings import briefing
from tests.support.groq import reply


async def test_a_step_is_shown_in_the_agents_language_only_if_its_english_passed_and_its_figures_agree(groq, writer):
    english = reply(
        ("Update the firmware to 1.3.6.", [4]), ("Change DNS to 8.8.8.8.", [5]), ("Tell her we will refund it.", [1])
    )
    steps = ["Die Firmware auf 1.3.6 aktualisieren.", "DNS auf 9.9.9.9 ändern.", "Wir erstatten den Betrag."]
    groq.script(english | {"translated": {"summary": "", "steps": steps}})
    answer = await writer.reply(briefing(question="Das Internet ist wieder langsam"), foreign=True)
    assert [step.text for step in answer.steps] == [steps[0], "Change DNS to 8.8.8.8."]
