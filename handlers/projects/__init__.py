"""Projects in Slack: `/supportmind project`, "Remember this", and the work that follows a project's messages."""

from handlers.projects import command, remember, threads
from handlers.slack.router import Router


def register(router: Router) -> None:
    for module in (command, remember, threads):
        module.register(router)
