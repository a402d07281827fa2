"""`supportmind ask`: the answer that Slack would get, with nothing stored."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.answer_formats import as_json, as_text
from bot.cli.running import BAD_INPUT, COMMAND_LINE, fail, progress, run
from bot.conversation import replies
from bot.desk import Desk, Refusal
from bot.features import incidents
from bot.features.projects import directory, worker
from bot.measure.questions import read_questions
from bot.measure.records import Unreadable
from bot.settings import Settings
from bot.understand.identity import one_customer
from bot.wiring import open_desk, open_ledger
from memory.ledger.rows import MAX_TEXT
from memory.values import Answer, Project

_CATCH_UP_SECONDS = 30


def register(app: typer.Typer) -> None:
    app.command()(ask)


def ask(
    text: Annotated[
        list[str] | None, typer.Argument(help="The question, as an agent would type it.", metavar="TEXT")
    ] = None,
    customer: Annotated[
        str | None, typer.Option(help="An account ID; without it, TEXT says who it is.", metavar="ID")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Ask a project's memory instead.", metavar="NAME")] = None,
    no_memory: Annotated[
        bool, typer.Option("--no-memory", help="Give the answer only name, plan and product.")
    ] = False,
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
    if customer and project is not None:
        fail("Give either --customer or --project.")

    async def body(settings: Settings) -> None:
        about = None if project is None else await _find_project(settings, project)
        if batch:
            await _ask_all(settings, batch, customer, about, memory_on=not no_memory)
            return
        _check_length(question)
        async with _ready_desk(settings, about) as desk:
            answer = await _ask(desk, question, customer, about, memory_on=not no_memory)
        typer.echo(
            json.dumps(as_json(answer, desk.timezone), ensure_ascii=False)
            if to_json
            else as_text(answer, desk.timezone)
        )

    run(body)


async def _find_project(settings: Settings, name: str) -> Project:
    async with open_ledger(settings) as ledger, ledger.read() as tx:
        return await directory.one_project(tx, name, how="supportmind remember --project NAME TEXT")


@asynccontextmanager
async def _ready_desk(settings: Settings, about: Project | None) -> AsyncIterator[Desk]:
    """An agent that exited at once may have left memories that its project's bank doesn't have yet."""
    async with open_desk(settings, progress) as desk:
        if about and not await worker.wait_for_bank(desk, about, 0):
            async with worker.running(desk, settings.supportmind_lease_seconds):
                await worker.wait_for_bank(desk, about, _CATCH_UP_SECONDS)
        yield desk


async def _ask_all(
    settings: Settings, path: Path, customer: str | None, about: Project | None, *, memory_on: bool
) -> None:
    """A line that can't be answered gets an `error` line of its own, and the rest are still answered."""
    questions, refused = read_questions(path), 0
    async with _ready_desk(settings, about) as desk:
        for one in questions:
            try:
                if isinstance(one, Unreadable):
                    raise Refusal(one.fault)
                answer = await _ask(desk, one.query, one.customer_id or customer, about, memory_on=memory_on)
                result = as_json(answer, desk.timezone) | {"id": one.id}
            except Refusal as error:
                refused += 1
                progress(f"{path.name}, line {one.line}: {error}")
                result = {"id": one.id, "error": str(error)}
            typer.echo(json.dumps(result, ensure_ascii=False))
    if refused:
        fail(f"{refused} of {len(questions)} lines could not be answered.", BAD_INPUT)


async def _ask(desk: Desk, question: str, account: str | None, about: Project | None, *, memory_on: bool) -> Answer:
    _check_length(question)
    if about and account:
        raise Refusal("A question to a project can't have a customer_id.")
    async with desk.ledger.read() as tx:
        customer = await one_customer(tx, account) if account else None
    answer = await replies.ask(desk, question, subject=about or customer, memory_on=memory_on)
    if answer.others is not None:
        async with desk.ledger.write() as tx:
            await incidents.audit_look(tx, answer, by=COMMAND_LINE)
    return answer


def _check_length(question: str) -> None:
    if len(question) > 2 * MAX_TEXT:
        raise Refusal(f"The question has {len(question):,} characters; the limit is {2 * MAX_TEXT:,}.")
