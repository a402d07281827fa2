"""An answer for a terminal, and as the JSON that scripts rely on."""

from datetime import tzinfo
from typing import Any

from handlers.card import answer_blocks
from handlers.slack.text import printable, text_of
from memory.values import Answer, Customer, Evidence


def as_text(answer: Answer, zone: tzinfo) -> str:
    """The Slack reply, without its markup."""
    text = text_of(answer_blocks(answer, zone))
    if answer.candidates:
        text += printable(
            "\n\nDid you mean: " + ", ".join(one.label for one in answer.candidates) + "? Use --customer ID."
        )
    return text


def as_json(answer: Answer, zone: tzinfo) -> dict[str, Any]:
    briefing, timings = answer.briefing, answer.timings

    def item(one: Evidence, **more: object) -> dict[str, object]:
        dated = {"ticket_id": one.ticket_ref or None, "date": one.at.astimezone(zone).date().isoformat()}
        return {**dated, **more, "text": one.text, "kind": one.kind, **vars(one.caution)}

    return {
        "id": None,
        "customer": briefing.customer and _customer(briefing.customer),
        **({"project": briefing.project.name} if briefing.project else {}),
        "candidates": [_customer(one) for one in answer.candidates],
        "memory": briefing.memory,
        "history": [item(one, related=one.related) for one in briefing.history],
        "playbook": [item(one, router=one.router) for one in briefing.playbook],
        "maybe": [item(one, router=one.router) for one in briefing.maybe],
        "articles": [
            {"title": one.ticket_ref, "section": one.problem, "url": one.url or None, "text": one.text}
            for one in briefing.articles
        ],
        "promises": [{"text": one.text, "due": one.due and one.due.isoformat()} for one in briefing.promises],
        "preferences": [one.text for one in briefing.preferences],
        "reply": as_text(answer, zone),
        "model": answer.reply.model,
        "timings_ms": {"recall": timings.recall_ms, "model": timings.model_ms, "total": timings.total_ms},
    }


def _customer(customer: Customer) -> dict[str, str]:
    return {"id": customer.account_id, "name": customer.name}
