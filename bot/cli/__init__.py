"""The `supportmind` command. A module is imported only when its command is run, so that `--help` is instant."""

from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

COMMANDS = {
    "demo": ("demo", "Try the bot in a local Slack, with fictional customers."),
    "run": ("serve", "Serve your Slack workspace until stopped."),
    "doctor": ("doctor", "Check the set-up, and say how to mend what is wrong."),
    "dead-letters": ("dead_letters", "List the jobs that can't succeed, and retry them."),
    "import": ("importing", "Bring in customers, contacts, tickets, articles or a Slack export."),
    "sync": ("sync", "Read what has changed in your help desk."),
    "seed": ("importing", "Load the fictional demo data into SUPPORTMIND_HOME."),
    "ask": ("ask", "Ask a question. Stores nothing about the customer."),
    "remember": ("remember", "Keep a text in a project's memory."),
    "replay": ("replay", "Play threads against this home's memory, as Slack would."),
    "report": ("report", "Print the team's figures as CSV, one row a week."),
    "audit": ("audit", "Print the audit trail as CSV or JSON lines."),
    "export": ("export", "Print all that is held about one customer or contact."),
    "erase": ("erase", "Erase a customer or one contact for good, and print a receipt."),
    "backup": ("backup", "Save the ledger to one file."),
    "restore": ("backup", "Replace the ledger with a backup's, and refill the banks."),
    "rebuild": ("rebuild", "Empty the banks and refill them from the ledger."),
    "eval": ("evaluate", "Measure the answers on labelled questions."),
    "bench": ("bench", "Measure speed, as ratios to baselines."),
}
"""For each command, the module whose `register(app)` adds it, and its line in `--help`."""


class _LazyGroup(TyperGroup):
    """Lists a placeholder for each command, and loads the one that is named."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, help=line) for name, (_, line) in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            app = typer.Typer(add_completion=False)
            import_module(f"{__name__}.{COMMANDS[name][0]}").register(app)
            self.commands[name] = typer.main.get_group(app).commands[name]
        return super().resolve_command(ctx, args)


def main() -> None:
    app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="A support team's memory, in Slack.")(lambda: None)
    app(prog_name="supportmind")
