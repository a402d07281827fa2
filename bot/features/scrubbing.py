"""What the playbook may hold: the rules' scrubbing, then whatever more a model finds."""

from dataclasses import replace
from datetime import datetime

from bot.desk import Desk
from bot.writer import scrubbing as asking
from bot.writer.scrubbing import Finding, Findings
from memory.jobs import rescrub
from memory.ledger import fixes, now
from memory.ledger.jobs import Job
from memory.ledger.pacing import Turns
from memory.ledger.scrubbing import scrub_all
from memory.privacy import rescrubbing
from memory.values import ResolutionDraft

_RETRY_SECONDS = 900.0


async def for_playbook(desk: Desk, draft: ResolutionDraft, owner: str | None) -> ResolutionDraft:
    """The draft as other customers' threads would show it. It may call the model, so hold no transaction."""
    async with desk.ledger.read() as tx:
        texts = await scrub_all(tx, [draft.problem, draft.fix, draft.router, draft.caveat], owner)
    findings = await _findings(desk, texts) or []
    problem, fix, router, caveat = (asking.masked(text, findings) for text in texts)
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

    async def change(_tx: object, _row: object, text: str) -> str:
        return asking.masked(text, findings)

    if findings:
        await rescrubbing.of_fixes(Turns.at(desk.ledger), [fix.id], change, rescrub.refresh)
    return None


async def _findings(desk: Desk, texts: list[str]) -> list[Finding] | None:
    """None if no model answered."""
    found = await desk.writer.structured(asking.INSTRUCTIONS, asking.notes(texts), Findings)
    return None if found is None else found.personal
