"""Rules that every handler module keeps."""

import ast
import importlib
import inspect
import pkgutil
from functools import reduce

import handlers
from handlers.app import routes
from handlers.slack.router import MENU

MODULES = [importlib.import_module(one.name) for one in pkgutil.walk_packages(handlers.__path__, "handlers.")]
ID_ARGUMENT = {"button": 1, "select": 1, "pager": 0, "customer_search": 0}


def nodes(module):
    return ast.walk(ast.parse(inspect.getsource(module)))


def shown_ids(module):
    """The constants that its views give to buttons, selects and forms."""
    for call in nodes(module):
        if isinstance(call, ast.Call):
            at = ID_ARGUMENT.get(ast.unparse(call.func), len(call.args))
            for argument in [*call.args[at : at + 1], *(one.value for one in call.keywords if one.arg == "form")]:
                names = ast.unparse(argument).split(".")
                if names[-1].isidentifier() and names[-1].isupper():
                    yield reduce(getattr, names, module)


def test_every_button_and_menu_entry_has_a_handler():
    router = routes()
    choices = {value for module in MODULES for name, value in vars(module).items() if name.endswith("_CHOICE")}
    assert choices == set(router.choices)
    shown = {one for module in MODULES for one in shown_ids(module)}
    assert shown - {*router.actions, *router.forms, *router.searches} == {MENU}


def test_no_handler_opens_a_transaction_or_calls_the_ledger():
    opened, imported = [], set()
    for module in MODULES:
        for node in nodes(module):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("ledger.read", "ledger.write")):
                opened.append(f"{module.__name__}:{node.lineno}")
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("memory.ledger"):
                imported |= {one.name for one in node.names if one.name.islower() or one.name == "Transaction"}
    assert opened == []
    assert imported <= {"hurry", "clean"}  # these two read and write no rows
