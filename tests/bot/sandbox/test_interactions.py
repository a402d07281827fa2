import pytest

from bot.sandbox import RefusedError
from tests.bot.sandbox.sample_app import actions, button, chosen, field, option
from tests.support.workspace import eventually


@pytest.fixture
async def reply(slack, app):
    return await (await slack.say("Is it down?")).next_reply()


@pytest.fixture
async def form(slack, reply):
    await reply.click("Resolve")
    return await slack.modal(containing="Fix")


async def test_a_reply_reads_as_a_person_sees_it(slack, app):
    thread = await slack.say("@Meera is a < b & *c_d* in #support?")
    reply = await thread.next_reply()
    assert reply.text.splitlines()[:3] == ["Heard", "You said: @Meera Nair is a < b & c_d in #support?", "Plan"]
    assert (reply.buttons, reply.choices) == (["Resolve", "Forget"], ["Whisper", "Shout"])
    assert slack.sandbox.refusals == []


async def test_a_form_carries_every_kind_of_value(slack, form):
    assert (form.value("Fix"), form.value("Outcome")) == ("Restarted", "Fixed")
    values = {"Outcome": "Visit", "Tags": ["Wi-Fi", "Billing"], "Router": "Deco", "Town": ("gu", "Gudur")}
    assert await form.submit(values | {"Owner": slack.lead, "Due": "2026-10-01", "Minutes": 5}) == {}
    assert not form.is_open
    assert (await slack.dm()).text == (
        f"Saved fix=Restarted outcome=visit tags=wi-fi+billing router=deco town=gudur owner={slack.lead} "
        "due=2026-10-01 minutes=5"
    )


@pytest.mark.parametrize(
    ("values", "errors"),
    [
        ({"Fix": "done"}, {"Fix": "Say what was done."}),
        ({"Fix": None}, {"Fix": "Please complete this required field."}),
        ({"Fix": "x" * 41}, {"Fix": "Enter at most 40 characters."}),
        ({"Minutes": "1.5"}, {"Minutes": "Enter a whole number."}),
    ],
)
async def test_a_form_with_errors_stays_open(form, values, errors):
    assert await form.submit(values) == errors
    assert form.is_open


@pytest.mark.parametrize(("action", "depth"), [("update", 1), ("push", 2)])
async def test_a_submission_can_be_answered_with_a_view(slack, form, action, depth):
    await form.submit({"Fix": action})
    assert (await slack.modal(containing="Thanks")).title == "Saved"
    assert len(slack.store.modals[slack.agent]) == depth


async def test_an_updated_view_keeps_what_its_inputs_held(form):
    await form.click("Refresh")
    await form.until("Refreshed")
    assert (form.value("Fix"), form.value("Note")) == ("Restarted", "New")


async def test_a_stack_holds_three_modals(slack, form):
    stack = slack.store.modals[slack.agent]
    for depth in (2, 3):
        await (await slack.modal()).click("More")
        await eventually(lambda depth=depth: len(stack) == depth)
    await (await slack.modal()).click("More")
    await eventually(lambda: slack.sandbox.refusals)
    assert [refusal.error for refusal in slack.sandbox.refusals] == ["push_limit_reached"]


async def test_a_picker_in_a_message_searches_and_its_answer_replaces_the_message(reply):
    assert await reply.search("g") == []
    assert await reply.search("gu") == ["Guntur", "Gudur"]
    await reply.pick("gu", "Gudur")
    assert (await reply.until("Town is gudur")).buttons == []


async def test_a_click_carries_what_that_person_chose_in_the_same_message(slack, app, client):
    choice = field("Router", "static_select", options=[option("Deco")])
    await client.chat_postMessage(channel=slack.support, text="x", blocks=[choice, actions(button("Resolve"))])
    [message] = slack.messages()
    await message.choose("Deco")
    await message.click("Resolve")
    await message.click("Resolve", by=slack.lead)
    assert [chosen(body["state"]["values"]["router"]["value"]) for body in app.bodies] == ["deco", None]


async def test_an_ephemeral_message_is_for_whoever_chose(slack, reply):
    await reply.choose("Whisper", by=slack.lead)
    assert (await slack.ephemeral(slack.lead)).text == "Chose whisper"
    assert slack.ephemerals(slack.agent) == []


async def test_a_click_on_a_commands_answer_carries_no_message(slack, app):
    await slack.command("/sample memory")
    answer = await slack.ephemeral(containing="Help on memory")
    await answer.click("Forget")
    await answer.until("Forgotten")
    assert app.bodies[-1]["container"]["is_ephemeral"]
    assert "message" not in app.bodies[-1]


async def test_a_shortcut_carries_its_message(slack, app):
    await (await slack.say("We chose the blue one")).shortcut("Keep this")
    assert (await slack.ephemeral()).text == "Kept We chose the blue one"


async def test_app_home_is_each_persons_own_and_its_buttons_work(slack, app):
    home = await slack.home(slack.lead)
    assert "Home of @Meera Nair" in home.text
    await home.click("Resolve")
    assert (await slack.modal(slack.lead)).title == "Resolve"


async def test_a_click_that_is_not_acknowledged_fails_and_is_not_retried(slack, app, reply):
    app.deaf, slack.store.patience = True, 0.1
    with pytest.raises(RefusedError, match="operation_timeout"):
        await reply.click("Resolve")
    assert [envelope.type for envelope in slack.sandbox.delivery.envelopes].count("interactive") == 1


async def test_a_wait_that_fails_shows_what_was_there(slack):
    await slack.say("Only this")
    with pytest.raises(AssertionError, match=r"(?s)Waited for a miracle.*Only this"):
        await slack.wait(lambda: False, "a miracle", within=0)
