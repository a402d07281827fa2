"""The `supportmind` command. Each module's `register(app)` adds its own."""

from importlib import import_module
from pkgutil import iter_modules

import typer


def main() -> None:
    app = typer.Typer(
        help="A support team's memory, in Slack.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in iter_modules(__path__, f"{__name__}."):
        if register := getattr(import_module(module.name), "register", None):
            register(app)
    app(prog_name="supportmind")
