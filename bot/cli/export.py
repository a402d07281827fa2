"""`supportmind export`."""

import json
from typing import Annotated

import typer

from bot.cli.running import COMMAND_LINE, progress, run
from bot.desk import Refusal
from bot.ops.home import existing_ledger
from bot.settings import Settings
from bot.understand.identity import one_person
from bot.wiring import open_banks
from memory.ledger import Transaction, audit, documents
from memory.privacy import erasure
from memory.privacy.export import everything_about


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    customer: Annotated[list[str], typer.Argument(help="An account ID, phone, e-mail or name.", metavar="CUSTOMER")],
    ledger_only: Annotated[
        bool, typer.Option("--ledger-only", help="Don't ask Hindsight what it has inferred about them.")
    ] = False,
    _json: Annotated[bool, typer.Option("--json", help="The default, and the only format.")] = True,
) -> None:
    """Print all that is held about one customer or contact, and nothing about anyone else, as JSON."""

    async def body(settings: Settings) -> None:
        async with existing_ledger(settings) as ledger:
            async with ledger.read() as tx:
                key = await _key_of(tx, " ".join(customer))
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


async def _key_of(tx: Transaction, text: str) -> str:
    try:
        return (await one_person(tx, text)).key
    except Refusal:
        if text.strip() and (gone := await erasure.earlier(tx, text)):
            raise Refusal(
                f"That customer was erased. `supportmind erase {gone.reference}` shows the receipt."
            ) from None
        raise
