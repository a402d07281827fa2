"""The lead's desk: App Home, flags, audits, corrections, and the controls over outages and channels."""

from handlers.leads import browse, changes, controls, customers, home, review, shifts
from handlers.slack.router import Router


def register(router: Router) -> None:
    for module in (home, review, changes, browse, customers, controls, shifts):
        module.register(router)
