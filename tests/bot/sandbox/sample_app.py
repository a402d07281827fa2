"""A small Bolt app that uses every kind of block and interaction, and knows nothing of the sandbox."""

import contextlib

from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

TOWNS = ("Guntur", "Gudur", "Warangal")


def plain(text):
    return {"type": "plain_text", "text": text}


def mrkdwn(text, **more):
    return {"type": "mrkdwn", "text": text, **more}


def section(text, **more):
    return {"type": "section", "text": mrkdwn(text), **more}


def option(text):
    return {"text": plain(text), "value": text.lower()}


def button(text, **more):
    return {"type": "button", "text": plain(text), "action_id": text.lower(), **more}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def field(label, kind="plain_text_input", *, optional=True, **more):
    element = {"type": kind, "action_id": "value", **more}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "optional": optional, "element": element}


def modal(title, *blocks, **more):
    return {"type": "modal", "title": plain(title), "blocks": list(blocks), **more}


def answer(text):
    return [
        {"type": "header", "text": plain("Heard")},
        section(f"*You said:* {text}"),
        {"type": "section", "fields": [mrkdwn("*Plan*\n200 Mbps"), mrkdwn("*Router*\n`Archer C6`")]},
        {"type": "divider"},
        actions(
            button("Resolve", style="primary"),
            button("Forget", style="danger", confirm={"text": plain("Forget it all?"), "confirm": plain("Yes")}),
            {"type": "external_select", "action_id": "town", "placeholder": plain("Town"), "min_query_length": 2},
            {"type": "overflow", "action_id": "menu", "options": [option("Whisper"), option("Shout")]},
        ),
        {"type": "context", "elements": [mrkdwn(":brain: _sample_ <!date^1781438400^{date_short}|14 June>")]},
    ]


FORM = modal(
    "Resolve",
    field("Fix", optional=False, initial_value="Restarted", multiline=True, max_length=40),
    field("Outcome", "radio_buttons", options=[option("Fixed"), option("Visit")], initial_option=option("Fixed")),
    field("Tags", "checkboxes", options=[option("Wi-Fi"), option("Billing")]),
    field("Router", "static_select", options=[option("Archer"), option("Deco")]),
    field("Town", "external_select", min_query_length=0),
    field("Owner", "users_select"),
    field("Due", "datepicker"),
    field("Minutes", "number_input", is_decimal_allowed=False),
    actions(button("More"), button("Refresh")),
    submit=plain("Save"),
    callback_id="form",
)


def chosen(entry):
    value = next(value for key, value in entry.items() if key != "type")
    if isinstance(value, list):
        return "+".join(one["value"] for one in value)
    return value["value"] if isinstance(value, dict) else value


class SampleApp:
    def __init__(self, token, api_url, signing_secret):
        self.client = AsyncWebClient(token, base_url=api_url, retry_handlers=[])
        self.bolt = bolt = AsyncApp(client=self.client, signing_secret=signing_secret)
        self.bodies = []
        self.deaf = False
        bolt.use(self.record)
        bolt.event("message")(self.on_message)
        bolt.event("app_home_opened")(self.on_home)
        for name in ("app_mention", "reaction_added", "reaction_removed"):
            bolt.event(name)(self.ignore)
        for name in ("resolve", "forget", "town", "menu", "more", "refresh"):
            bolt.action(name)(getattr(self, f"on_{name}"))
        bolt.options("town")(self.on_search)
        bolt.options("value")(self.on_search)
        bolt.view("form")(self.on_submit)
        bolt.shortcut("keep")(self.on_shortcut)
        bolt.command("/sample")(self.on_command)

    def events(self, kind):
        """The bodies of the events of this type or subtype."""
        return [b for b in self.bodies if "event" in b and b["event"].get("subtype", b["event"]["type"]) == kind]

    async def record(self, body, next_):
        self.bodies.append(body)
        if self.deaf:
            raise RuntimeError("not listening")
        await next_()

    async def ignore(self):
        pass

    async def on_message(self, event, say):
        if "subtype" not in event and "?" in event["text"]:
            await say(text="Heard", blocks=answer(event["text"]), thread_ts=event.get("thread_ts", event["ts"]))

    async def on_home(self, event, client):
        blocks = [section(f"Home of <@{event['user']}>"), actions(button("Resolve"))]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    async def on_resolve(self, ack, body, client):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)

    async def on_more(self, ack, body, client):
        await ack()
        with contextlib.suppress(SlackApiError):
            await client.views_push(trigger_id=body["trigger_id"], view=modal("More", actions(button("More"))))

    async def on_refresh(self, ack, body, client):
        await ack()
        blocks = [field("Fix", initial_value="Replaced"), field("Note", initial_value="New"), section("Refreshed")]
        await client.views_update(view_id=body["view"]["id"], hash=body["view"]["hash"], view=FORM | {"blocks": blocks})

    async def on_forget(self, ack, respond):
        await ack()
        await respond("Forgotten")

    async def on_town(self, ack, action, respond):
        await ack()
        await respond(f"Town is {action['selected_option']['value']}")

    async def on_menu(self, ack, body, action, client):
        await ack()
        where = {"channel": body["channel"]["id"], "thread_ts": body["container"]["thread_ts"]}
        text = f"Chose {action['selected_option']['value']}"
        await client.chat_postEphemeral(**where, user=body["user"]["id"], text=text, blocks=[section(text)])

    async def on_search(self, ack, body):
        await ack(options=[option(town) for town in TOWNS if town.lower().startswith(body["value"].lower())])

    async def on_submit(self, ack, body, view, client):
        values = {name: chosen(block["value"]) for name, block in view["state"]["values"].items()}
        if values["fix"] == "done":
            await ack(response_action="errors", errors={"fix": "Say what was done."})
        elif values["fix"] in ("update", "push"):
            await ack(response_action=values["fix"], view=modal("Saved", section("Thanks")))
        else:
            await ack()
            saved = " ".join(f"{name}={value}" for name, value in values.items() if value)
            await client.chat_postMessage(channel=body["user"]["id"], text=f"Saved {saved}")

    async def on_shortcut(self, ack, shortcut, respond):
        await ack()
        await respond(f"Kept {shortcut['message']['text']}")

    async def on_command(self, ack, command):
        await ack(text="Help", blocks=[section(f"Help on {command['text']}"), actions(button("Forget"))])
