"""`supportmind export`."""

import json
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, progress, run
from bot.desk.identify import one_customer
from bot.settings import Settings
from bot.wiring import open_banks, open_ledger
from memory.export import everything_about
from memory.ledger import audit, documents


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    customer: Annotated[list[str], typer.Argument(help="An account ID, phone, e-mail or name.", metavar="CUSTOMER")],
    ledger_only: Annotated[
        bool, typer.Option("--ledger-only", help="Don't ask Hindsight what it has inferred about them.")
    ] = False,
    _json: Annotated[bool, typer.Option("--json", help="The default, and the only format.")] = True,
) -> None:
    """Print all that is held about one customer, and nothing about anyone else, as JSON."""

    async def body(settings: Settings) -> None:
        async with open_ledger(settings) as ledger:
            async with ledger.read() as tx:
                key = (await one_customer(tx, " ".join(customer))).key
                has_bank = await documents.has_bank(tx, key)
            observations: list[str] | None = None if ledger_only else []
            if has_bank and not ledger_only:
                async with open_banks(settings, ledger, progress) as banks:
                    observations = await banks.observations(key)
            async with ledger.read() as tx:
                held = await everything_about(tx, key, observations)
            async with ledger.write() as tx:
                await audit.record(tx, COMMAND_LINE, "customer.exported", key, subject_key=key)
        typer.echo(json.dumps(held, ensure_ascii=False, indent=2, default=lambda when: when.isoformat()))

    run(body)
