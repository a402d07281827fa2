"""`supportmind doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from bot.cli.running import BAD_INPUT, FAILURE, progress, run
from bot.ops.checks import examine
from bot.ops.findings import Finding, Verdict
from bot.settings import Settings

_COLOURS = {Verdict.OK: "green", Verdict.WARNING: "yellow", Verdict.FAILED: "red"}


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as one JSON list.")] = False,
) -> None:
    """Check Slack, the models, the ledger, Hindsight and the help desk, and say how to mend what is wrong."""

    async def body(settings: Settings) -> list[Finding]:
        findings = []
        async for finding in examine(settings, progress):
            findings.append(finding)
            if not as_json:
                _show(finding)
        return findings

    findings = run(body)
    if as_json:
        typer.echo(json.dumps([asdict(finding) for finding in findings]))
    if failures := [finding for finding in findings if finding.verdict is Verdict.FAILED]:
        raise typer.Exit(BAD_INPUT if any(finding.setting for finding in failures) else FAILURE)


def _show(finding: Finding) -> None:
    verdict = typer.style(f"{finding.verdict:<8}", fg=_COLOURS[finding.verdict])
    typer.echo(f"{verdict} {finding.check}: {finding.detail}")
    if finding.mend:
        typer.echo(f"{'':<8} → {finding.mend}")
