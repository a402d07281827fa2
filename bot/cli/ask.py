"""`supportmind ask`: the answer that Slack would get, with nothing stored."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.answer_formats import as_json, as_text
from bot.cli.batch import read_batch
from bot.cli.running import BAD_INPUT, fail, progress, run
from bot.desk import Desk, Refusal, answering
from bot.desk.identify import one_customer
from bot.settings import Settings
from bot.wiring import open_desk
from memory.ledger.rows import MAX_TEXT
from memory.values import Answer


def register(app: typer.Typer) -> None:
    app.command()(ask)


def ask(
    text: Annotated[
        list[str] | None, typer.Argument(help="The question, as an agent would type it.", metavar="TEXT")
    ] = None,
    customer: Annotated[
        str | None, typer.Option(help="An account ID; without it, TEXT says who it is.", metavar="ID")
    ] = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Give the answer only name, plan and router.")] = False,
    to_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON.")] = False,
    batch: Annotated[
        Path | None,
        typer.Option(help='Lines of {"id", "query", "customer_id"?}; prints a JSON line for each.', metavar="FILE"),
    ] = None,
) -> None:
    """Ask a question. Stores nothing about the customer."""
    question = " ".join(text or []).strip()
    if bool(question) == bool(batch):
        fail(
            "Give either a question or --batch FILE."
            if batch
            else 'Give a question: supportmind ask "no signal upstairs"'
        )

    async def body(settings: Settings) -> None:
        if batch:
            await _ask_all(settings, batch, customer, memory_on=not no_memory)
            return
        _check_length(question)
        async with open_desk(settings, progress) as desk:
            answer = await _ask(desk, question, customer, memory_on=not no_memory)
        typer.echo(
            json.dumps(as_json(answer, desk.timezone), ensure_ascii=False)
            if to_json
            else as_text(answer, desk.timezone)
        )

    run(body)


async def _ask_all(settings: Settings, path: Path, customer: str | None, *, memory_on: bool) -> None:
    """A line that can't be answered gets an `error` line of its own, and the rest are still answered."""
    questions, refused = read_batch(path), 0
    async with open_desk(settings, progress) as desk:
        for one in questions:
            try:
                if one.fault:
                    raise Refusal(one.fault)  # noqa: TRY301
                answer = await _ask(desk, one.query, one.customer_id or customer, memory_on=memory_on)
                result = as_json(answer, desk.timezone) | {"id": one.id}
            except Refusal as error:
                refused += 1
                progress(f"{path.name}, line {one.line}: {error}")
                result = {"id": one.id, "error": str(error)}
            typer.echo(json.dumps(result, ensure_ascii=False))
    if refused:
        fail(f"{refused} of {len(questions)} lines could not be answered.", BAD_INPUT)


async def _ask(desk: Desk, question: str, account: str | None, *, memory_on: bool) -> Answer:
    _check_length(question)
    async with desk.ledger.read() as tx:
        customer = await one_customer(tx, account) if account else None
    return await answering.ask(desk, question, customer=customer, memory_on=memory_on)


def _check_length(question: str) -> None:
    if len(question) > 2 * MAX_TEXT:
        raise Refusal(f"The question has {len(question):,} characters; the limit is {2 * MAX_TEXT:,}.")
