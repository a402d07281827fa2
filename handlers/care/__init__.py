"""Looking after a customer: promises and preferences, verdicts on fixes, the brief, and the draft."""

from handlers.care import brief, draft, record, reminders, suggestions, verdicts
from handlers.slack.router import Router


def register(router: Router) -> None:
    for module in (brief, record, suggestions, reminders, verdicts, draft):
        module.register(router)
