"""What the playbook may hold: the rules' scrubbing, then whatever more a model finds."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from bot.desk import Desk
from bot.writer import scrubbing as asking
from bot.writer.scrubbing import Finding, Findings
from memory.jobs import rescrub
from memory.ledger import fixes, now
from memory.ledger.jobs import Job
from memory.ledger.pacing import Turns
from memory.ledger.scrubbing import scrub, scrub_all
from memory.privacy import rescrubbing
from memory.privacy.scrubbing import Keep
from memory.values import ResolutionDraft

_RETRY_SECONDS = 900.0


async def for_playbook(desk: Desk, draft: ResolutionDraft, owner: str | None) -> ResolutionDraft:
    """The draft as other customers' threads would show it. It may call the model, so hold no transaction."""
    async with desk.ledger.read() as tx:
        texts = await scrub_all(tx, [draft.problem, draft.fix, draft.router], owner)
        caveat = await scrub(tx, draft.caveat, owner, Keep.COLLEAGUES)
    findings = await _findings(desk, [*texts, caveat]) or []
    problem, fix, router = (asking.masked(text, findings) for text in texts)
    caveat = asking.masked(caveat, _but_people(findings))
    return replace(draft, problem=problem, fix=fix, router=router, caveat=caveat)


async def scrub_with_model(desk: Desk, job: Job) -> float | None:
    """Mask what the model finds in a fix and one of its problems, also in the answers that have quoted them since."""
    async with desk.ledger.read() as tx:
        fix, problem = await fixes.taught_by(tx, job.ref)
    if fix is None or not desk.writer.has_model:
        return None
    findings = await _findings(desk, [problem, fix.text, fix.caveat])
    if findings is None:
        return _RETRY_SECONDS if now() < datetime.fromisoformat(job.payload["until"]) else None

    async def change(_tx: object, row: Mapping[Any, Any], text: str) -> str:
        return asking.masked(text, _but_people(findings) if text == row.get("caveat") else findings)

    if findings:
        await rescrubbing.of_fixes(Turns.at(desk.ledger), [fix.id], change, rescrub.refresh)
    return None


def _but_people(findings: list[Finding]) -> list[Finding]:
    """For a caveat, which names colleagues. A model can't tell them from customers; the directory already has."""
    return [one for one in findings if one.kind != "person"]


async def _findings(desk: Desk, texts: list[str]) -> list[Finding] | None:
    """None if no model answered."""
    found = await desk.writer.structured(asking.INSTRUCTIONS, asking.notes(texts), Findings)
    return None if found is None else found.personal
