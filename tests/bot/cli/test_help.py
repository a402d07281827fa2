"""`supportmind --help` lists every command without loading any."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

import bot.cli


def test_every_command_that_a_module_registers_is_listed():
    registered = {}
    for module in iter_modules(bot.cli.__path__):
        if register := getattr(import_module(f"bot.cli.{module.name}"), "register", None):
            register(app := typer.Typer())
            registered |= dict.fromkeys(typer.main.get_group(app).commands, module.name)

    assert registered == {name: module for name, (module, _) in bot.cli.COMMANDS.items()}


def test_help_imports_nothing_of_ours_but_the_list():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bot", "--help"], capture_output=True, text=True, check=True
    )

    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert {one for one in imported if one.split(".")[0] in ("bot", "handlers", "memory", "seed")} == {"bot", "bot.cli"}
    assert all(f" {name} " in ran.stdout for name in bot.cli.COMMANDS)
