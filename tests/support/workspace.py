"""Drives the sandbox as a conversation, by what people see: labels and text, never IDs.

Messages, modals and homes are live: they always show what the bot last put there.
"""

import asyncio
import html
import inspect
import re
import time
from collections.abc import Callable, Mapping

from bot.sandbox import ADMIN, AGENT, LEAD, PROJECTS, SECOND_AGENT, SUPPORT, Sandbox, forms
from bot.sandbox.limits import elements_of, options_of
from bot.sandbox.store import Post, View

TIMEOUT = 30.0


async def eventually(check: Callable, *, within: float = TIMEOUT, saying: Callable[[], str] | str = ""):
    """Returns the first truthy result of `check`, which may be async. Fails with `saying` if none comes."""
    deadline = time.monotonic() + within
    while True:
        result = check()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        if time.monotonic() > deadline:
            why = saying() if callable(saying) else saying
            raise AssertionError(f"Still {result!r} after {within:g} s. {why}")
        await asyncio.sleep(0.02)


def _label(thing: dict) -> str:
    return next((thing[key]["text"] for key in ("text", "label", "placeholder") if key in thing), "")


def _labelled(label: str, candidates: list[tuple[str, object]], where: object) -> list:
    """Those with exactly this label, or else those whose label contains it."""
    found = [thing for name, thing in candidates if name == label]
    found = found or [thing for name, thing in candidates if label.lower() in name.lower()]
    assert found, f"No {label!r} among {[name for name, _ in candidates]} in:\n{where}"
    return found


def _option(label: str, options: list[dict], where: object) -> dict:
    return _labelled(label, [(_label(option), option) for option in options], where)[0]


class Surface:
    """Anything made of blocks. Where a label repeats, `near` (text in or above its block) or `nth` picks one."""

    def __init__(self, slack: "Workspace", shown: Post | View, user: str) -> None:
        self.slack, self.shown, self.user = slack, shown, user

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.text!r}>"

    @property
    def blocks(self) -> list[dict]:
        return self.shown.data.get("blocks", [])

    @property
    def text(self) -> str:
        """All that a reader sees, in order: no markup, names for mentions, labels for links and buttons."""
        if not self.blocks:
            return self.slack.readable(self.shown.data.get("text", ""))
        return "\n".join(filter(None, map(self._text_of, self.blocks)))

    def _text_of(self, block: dict) -> str:
        texts = [block.get("text"), block.get("label"), *block.get("fields", []), block.get("hint")]
        texts += block["elements"] if block["type"] == "context" else []
        for element in elements_of(block):
            texts += [element.get("text"), element.get("placeholder")]
            if element["type"] in ("radio_buttons", "checkboxes"):
                texts += [option["text"] for option in element["options"]]
        return "\n".join(self.slack.readable(t["text"]) if t["type"] == "mrkdwn" else t["text"] for t in texts if t)

    def _elements(self, *kinds: str, near: str | None = None) -> list[tuple[dict, dict]]:
        blocks = self.blocks
        if near is not None:
            start = next((i for i, block in enumerate(blocks) if near in self._text_of(block)), None)
            assert start is not None, f"No {near!r} in:\n{self.text}"
            blocks = blocks[start:]
        return [(block, e) for block in blocks for e in elements_of(block) if not kinds or e["type"] in kinds]

    @property
    def buttons(self) -> list[str]:
        return [_label(button) for _, button in self._elements("button")]

    @property
    def choices(self) -> list[str]:
        """The labels in every menu, select, radio group and set of checkboxes."""
        return [_label(option) for _, element in self._elements() for option in options_of(element)]

    async def until(self, text: str):
        """Waits until it shows `text`."""
        await self.slack.wait(lambda: text in self.text, f"{text!r} in {type(self).__name__}")
        return self

    async def _act(self, block: dict, element: dict, value, by: str | None) -> None:
        ids = block["block_id"], element["action_id"]
        await self.slack.sandbox.interactions.act(by or self.user, self.shown, *ids, value)

    async def click(self, label: str, *, by: str | None = None, near: str | None = None, nth: int = 0) -> None:
        """Presses a button, agreeing to its confirmation if it has one, and waits for the ack."""
        buttons = [(_label(button), (block, button)) for block, button in self._elements("button", near=near)]
        await self._act(*_labelled(label, buttons, self.text)[nth], None, by)

    async def choose(self, label: str, *, by: str | None = None, near: str | None = None, nth: int = 0) -> None:
        """Chooses an option of any menu, select, radio group or set of checkboxes."""
        options = [(_label(o), (block, e, o)) for block, e in self._elements(near=near) for o in options_of(e)]
        block, element, option = _labelled(label, options, self.text)[nth]
        await self._act(block, element, [option] if element["type"] == "checkboxes" else option, by)

    def _field(self, label: str, *kinds: str, near: str | None = None) -> tuple[dict, dict]:
        fields = [(block, e) for block, e in self._elements(*kinds, near=near) if e["type"] != "button"]
        named = [(name, (block, e)) for block, e in fields for name in (_label(block), _label(e))]
        return _labelled(label, named, self.text)[0]

    async def _suggestions(self, block: dict, element: dict, query: str, by: str | None) -> list[dict]:
        ids = block["block_id"], element["action_id"]
        return await self.slack.sandbox.interactions.suggest(by or self.user, self.shown, *ids, query)

    async def search(self, query: str, *, field: str = "", by: str | None = None) -> list[str]:
        """Types into a picker. Returns each option's label, followed by its description if it has one."""
        options = await self._suggestions(*self._field(field, "external_select"), query, by)
        return [" ".join(o[key]["text"] for key in ("text", "description") if key in o) for o in options]

    async def pick(self, query: str, label: str | None = None, *, field: str = "", by: str | None = None) -> None:
        """Types `query` into a picker and takes the option with `label`, or the first."""
        block, element = self._field(field, "external_select")
        options = await self._suggestions(block, element, query, by)
        await self._act(block, element, _option(label or "", options, self.text), by)

    async def _value_for(self, block: dict, element: dict, value, by: str | None):
        if value is None:
            return None
        if element["type"] == "external_select":
            query, label = value if isinstance(value, tuple) else (value, "")
            return _option(label, await self._suggestions(block, element, query, by), self.text)
        if element["type"] == "checkboxes":
            return [_option(label, element["options"], self.text) for label in value]
        return _option(value, options_of(element), self.text) if options_of(element) else str(value)

    async def set(self, label: str, value, *, by: str | None = None, near: str | None = None) -> None:
        """Gives the field with this label or placeholder a value.

        That is text, a date, a user ID, an option's label, a list of labels for checkboxes, or for a picker a query
        (its first option is taken) or `(query, label)`. None empties the field.
        """
        block, element = self._field(label, near=near)
        await self._act(block, element, await self._value_for(block, element, value, by), by)


class Message(Surface):
    def __init__(self, slack: "Workspace", post: Post) -> None:
        super().__init__(slack, post, post.only_for or slack.agent)
        self.ts, self.channel = post.ts, post.channel.id

    @property
    def data(self) -> dict:
        """The message in Slack's shape, with its fallback `text` and its `metadata`."""
        return self.shown.wire()

    @property
    def deleted(self) -> bool:
        return self.shown.deleted or self.data.get("subtype") == "tombstone"

    @property
    def reactions(self) -> list[str]:
        return [reaction["name"] for reaction in self.data.get("reactions", [])]

    @property
    def files(self) -> dict[str, bytes]:
        return {file["name"]: self.slack.store.files[file["id"]].content for file in self.data.get("files", [])}

    @property
    def permalink(self) -> str:
        return self.slack.store.permalink(self.shown)

    @property
    def chosen(self) -> list[str]:
        """What its selects show in place of their placeholders."""
        held = forms.carried_over(self.blocks, self.shown.values_by_user.get(self.user, {}))
        return [_label(option) for block in held.values() for option in block.values() if option]

    @property
    def status(self) -> str:
        return self.shown.status

    async def rate(self, label: str, *, by: str | None = None) -> None:
        """Presses one of Slack's two feedback buttons."""
        ((block, element),) = self._elements("feedback_buttons")
        pair = [(_label(element[which]), which) for which in ("positive_button", "negative_button")]
        await self._act(block, element, _labelled(label, pair, self.text)[0], by)

    async def edit(self, text: str) -> None:
        self.slack.sandbox.people.edit(self.data["user"], self.ts, text)

    async def delete(self) -> None:
        author = self.slack.admin if "bot_id" in self.data else self.data["user"]
        self.slack.sandbox.people.delete(self.shown.only_for or author, self.ts)

    async def react(self, name: str = "white_check_mark", *, by: str | None = None, add: bool = True) -> None:
        self.slack.sandbox.people.react(by or self.user, self.ts, name, add=add)

    async def shortcut(self, label: str, *, by: str | None = None) -> None:
        shortcuts = [(name, callback_id) for callback_id, name in self.slack.store.app.shortcuts.items()]
        callback_id = _labelled(label, shortcuts, "the message's menu")[0]
        await self.slack.sandbox.interactions.shortcut(by or self.user, self.shown, callback_id)


class Thread(Message):
    """A first message and its replies."""

    @property
    def replies(self) -> list[Message]:
        return [Message(self.slack, post) for post in self.shown.replies]

    @property
    def bot_replies(self) -> list[Message]:
        return [reply for reply in self.replies if reply.shown.by_app]

    async def say(self, text: str, *, by: str | None = None, **how) -> Message:
        """Replies, by default as whoever began the thread. Takes `files`, `broadcast` and `raw`."""
        by = by or (self.data["user"] if self.data.get("user") in self.slack.store.directory.users else self.user)
        return Message(self.slack, self.slack.sandbox.people.say(by, self.channel, text, thread_ts=self.ts, **how))

    async def next_reply(self, containing: str = "") -> Message:
        """Waits for a reply by the bot that no earlier call has returned."""
        return await self.slack.next_of(lambda: self.bot_replies, containing, f"a reply in thread {self.ts}")


class Form(Surface):
    """A modal or an App Home."""

    def __init__(self, slack: "Workspace", view: View) -> None:
        super().__init__(slack, view, view.user)

    @property
    def title(self) -> str:
        return self.shown.data.get("title", {}).get("text", "")

    @property
    def is_open(self) -> bool:
        return self.shown in self.slack.store.modals.get(self.user, [])

    def value(self, label: str):
        """What a field holds: its text, or the label of what is chosen."""
        block, element = self._field(label)
        held = self.shown.values[block["block_id"]][element["action_id"]]
        if isinstance(held, list):
            return [_label(option) for option in held]
        return _label(held) if isinstance(held, dict) else held

    async def submit(self, values: Mapping[str, object] | None = None) -> dict[str, str]:
        """Sets fields as `set` does and submits. Returns the errors shown, by label; none means it was accepted."""
        for label, value in (values or {}).items():
            await self.set(label, value)
        errors = await self.slack.sandbox.interactions.submit(self.slack.store.view(self.user, self.shown.id))
        return {_label(block): errors[block["block_id"]] for block in self.blocks if block["block_id"] in errors}

    async def close(self) -> None:
        await self.slack.sandbox.interactions.close(self.shown)


class Workspace:
    agent, second_agent, lead, admin = AGENT, SECOND_AGENT, LEAD, ADMIN
    support, projects = SUPPORT, PROJECTS

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.store = sandbox, sandbox.store
        self.mention = f"@{self.store.app.name}"
        self._returned: set[str] = set()

    def readable(self, mrkdwn: str) -> str:
        directory = self.store.directory

        def token(match: re.Match) -> str:
            target, _, label = match[1].partition("|")
            known = directory.users.get(target[1:]) or directory.channels.get(target[1:])
            return target[0] + known.name if known else label or re.sub("^!", "@", target)

        text = re.sub(r"<([^<>]+)>", token, mrkdwn)
        for mark in "*_~`":
            styled = rf"[{mark}]([^\s{mark}](?:[^\n{mark}]*[^\s{mark}])?)[{mark}]"
            text = re.sub(rf"(?<![^\W_]|[{mark}]){styled}(?![^\W_])", r"\1", text)
        return re.sub("&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), text)

    def transcript(self) -> str:
        """What the workspace holds, for a failure's message."""
        lines = []
        for post in list(self.store.posts.values())[-30:]:
            place = f"#{post.channel.name} {post.thread_ts}" + (f" only for {post.only_for}" if post.only_for else "")
            lines.append(f"[{place}] {post.data.get('user', 'workflow')}: {Message(self, post).text[:1500]}")
        views = [*(view for stack in self.store.modals.values() for view in stack), *self.store.homes.values()]
        lines += [f"[{view.data['type']} of {view.user}] {Form(self, view).text[:1500]}" for view in views]
        lines += [f"Refused: {refusal}" for refusal in self.sandbox.refusals]
        delivery = self.sandbox.delivery
        return "\n".join([*lines, f"Sockets: {delivery.sockets}. Unacknowledged events: {delivery.pending}."])

    async def wait(self, check: Callable, what: str = "a condition", *, within: float = TIMEOUT):
        """`eventually`, with the transcript in its failure."""
        return await eventually(check, within=within, saying=lambda: f"Waited for {what}.\n{self.transcript()}")

    async def next_of(self, messages: Callable[[], list[Message]], containing: str, what: str) -> Message:
        def fresh() -> Message | None:
            return next((m for m in messages() if m.ts not in self._returned and containing in m.text), None)

        message = await self.wait(fresh, f"{what} containing {containing!r}")
        self._returned.add(message.ts)
        return message

    async def connected(self, sockets: int = 1, *, within: float = TIMEOUT) -> None:
        await self.wait(lambda: self.sandbox.delivery.sockets >= sockets, "the bot to connect", within=within)

    async def delivered(self) -> None:
        """Waits until no event awaits its ack. The bot may still be working on them."""
        await self.wait(lambda: not self.sandbox.delivery.pending, "every event to be acknowledged")

    async def say(self, text: str, *, by: str = AGENT, channel: str = SUPPORT, **how) -> Thread:
        """Types a message: `@Name` mentions, and `<` is escaped. Takes `files={name: bytes}` and `raw=True`."""
        return Thread(self, self.sandbox.people.say(by, channel, text, **how))

    async def workflow(self, text: str, *, channel: str = SUPPORT, name: str = "Workflow") -> Thread:
        return Thread(self, self.sandbox.people.workflow(channel, text, name=name))

    async def command(self, line: str, *, by: str = AGENT, channel: str = SUPPORT) -> None:
        """Runs a slash command. Read its answer with `ephemeral()` or `modal()`."""
        await self.sandbox.interactions.command(by, channel, line)

    def messages(self, channel: str = SUPPORT) -> list[Thread]:
        """The first message of each thread in a channel."""
        posts = self.store.posts.values()
        return [Thread(self, p) for p in posts if p.channel.id == channel and p.in_channel and not p.only_for]

    def ephemerals(self, by: str = AGENT) -> list[Message]:
        return [Message(self, post) for post in self.store.posts.values() if post.only_for == by]

    async def ephemeral(self, by: str = AGENT, containing: str = "") -> Message:
        """Waits for the next message that only this person sees."""
        return await self.next_of(lambda: self.ephemerals(by), containing, f"an ephemeral message for {by}")

    def dms(self, to: str = AGENT) -> list[Thread]:
        return [message for message in self.messages(self.store.directory.direct(to).id) if message.shown.by_app]

    async def dm(self, to: str = AGENT, containing: str = "") -> Message:
        """Waits for the bot's next direct message to this person."""
        return await self.next_of(lambda: self.dms(to), containing, f"a direct message to {to}")

    async def modal(self, by: str = AGENT, containing: str = "") -> Form:
        """Waits for the person's topmost modal to show `containing`, in its title or its blocks."""

        def front() -> Form | None:
            forms = [Form(self, view) for view in self.store.modals.get(by, [])[-1:]]
            return next((form for form in forms if containing in f"{form.title}\n{form.text}"), None)

        return await self.wait(front, f"a modal for {by} containing {containing!r}")

    async def home(self, by: str = AGENT, containing: str = "") -> Form:
        """Opens App Home and waits for the bot to publish it afresh."""
        before = self.store.homes[by].hash if by in self.store.homes else None
        self.sandbox.people.open_home(by)
        await self.wait(lambda: by in self.store.homes and self.store.homes[by].hash != before, f"{by}'s App Home")
        return await Form(self, self.store.homes[by]).until(containing)
