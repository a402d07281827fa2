"""`/supportmind help`."""

from handlers.slack.access import Role
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.views.notices import help_blocks

_FOR = {Role.LEAD: " (leads)", Role.ADMIN: " (admins)"}


def register(router: Router) -> None:
    async def explain(asked: Interaction) -> None:
        commands = [(one.usage, one.purpose + _FOR.get(one.route.role, "")) for one in router.commands.values()]
        await asked.tell("How to use SupportMind", help_blocks(commands))

    router.commands["help"] = Command(Route(explain, Role.NOBODY, anywhere=True), "help", "shows this")
