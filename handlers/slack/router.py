"""Where each handler says what it reacts to, and the least role that may ask for it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from handlers.slack.access import Role
from handlers.slack.blocks import Rendered
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.text import Json
from memory.jobs.failures import JobError
from memory.ledger.jobs import Job
from memory.ledger.posts import Post

MENU = "answer.menu"
"""The action ID of an answer's menu and feedback buttons. A value is a choice, a slash, and its handler's value."""

Result = TypeVar("Result")
Entry = TypeVar("Entry")
Renderer = Callable[[Bot, Post], Awaitable[Rendered | None]]
Listener = Callable[[Bot, Mapping[str, Any]], Awaitable[None]]


@dataclass(frozen=True)
class Route(Generic[Result]):
    """A handler raises `Refusal` to tell the person why not. `anywhere` lifts the limit to the bot's own channels.

    With `changes_home`, App Home is published again afterwards, if that is where the person began.
    """

    handle: Callable[[Interaction], Awaitable[Result]]
    role: Role = Role.AGENT
    anywhere: bool = False
    changes_home: bool = False


@dataclass(frozen=True)
class Command:
    route: Route[None]
    usage: str
    purpose: str


@dataclass(frozen=True)
class Work:
    """A kind of job. A `periodic` one is queued at start, and returns the seconds until its next run.

    `on_dead` is called when one becomes a dead letter, to tell whoever was waiting for it.
    """

    run: Callable[[Bot, Job], Awaitable[float | None]]
    live: int = 4
    background: int = 1
    periodic: bool = False
    on_dead: Callable[[Bot, Job, JobError], Awaitable[None]] | None = None


class Once(dict[str, Entry]):
    def __setitem__(self, key: str, entry: Entry) -> None:
        if key in self:
            raise ValueError(f"{key!r} has two handlers")
        super().__setitem__(key, entry)


@dataclass(frozen=True)
class Router:
    """Each handler module's `register(router)` fills these."""

    actions: Once[Route[None]] = field(default_factory=Once)
    """Buttons and selects by action ID, and message shortcuts by callback ID."""
    choices: Once[Route[None]] = field(default_factory=Once)
    """An answer's menu. The interaction's value is the answer's ID, or `answer ID/evidence number`."""
    forms: Once[Route[Json | None]] = field(default_factory=Once)
    """By callback ID. A handler returns the view that replaces the form, or None to close it."""
    searches: Once[Route[list[Json]]] = field(default_factory=Once)
    commands: Once[Command] = field(default_factory=Once)
    """By the first word after `/supportmind`."""
    events: Once[Listener] = field(default_factory=Once)
    """Run after the event is acknowledged."""
    posts: Once[Renderer] = field(default_factory=Once)
    """By a post's kind. A renderer that returns None has the post deleted, or never sent."""
    on_home_change: list[Callable[[Interaction], Awaitable[None]]] = field(default_factory=list)
    """Run after a route that `changes_home`. App Home imports the features, so they can't call it themselves."""
    jobs: Once[Work] = field(default_factory=Once)
