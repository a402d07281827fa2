"""All that the ledger holds about one customer or contact, without other customers or the team."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Table, select

from memory.ledger import Transaction, answers, contacts, customers, mentions, now, schema, workspace
from memory.ledger import tickets as ticket_rows
from memory.ledger.pacing import batches
from memory.ledger.schema import entries, messages, tickets
from memory.privacy import places, spans
from memory.privacy.erasure import belongings, mentioned
from memory.privacy.erasure.person import Person, load
from memory.values import Answer, SubjectKind, identifiers
from memory.values.people import Contact
from memory.values.sentences import sentences

Json = dict[str, Any]

FORMAT = 1
_DETAILS = ("account_id", "name", "phone", "email", "city", "area", "plan", "router", "status", "status_on", "domain")
_OF_A_CONTACT = ("name", "email", "phone", "role")
_TOLD_IN = (entries, schema.promises, schema.preferences)
_FROM_THE_PLAYBOOK = "[a fix from the playbook]"


async def everything_about(tx: Transaction, key: str, observations: list[str] | None = None) -> Json:
    """Ready for `json.dumps` but for its dates. `observations` are what Hindsight inferred, if it was asked."""
    person = await load(tx, key)
    export = _Export(tx, person, [one.name for one in (await workspace.team(tx)).values()])
    contact = await contacts.get(tx, key)
    return await (export.of_contact(contact) if contact else export.build(observations))


class _Export:
    def __init__(self, tx: Transaction, person: Person, teammates: list[str]) -> None:
        self._tx, self._person = tx, person
        self._teammates = [name for name in teammates if len(name.split()) > 1 and not person.spans(name)]

    async def build(self, observations: list[str] | None) -> Json:
        tx, person = self._tx, self._person
        own, *merged = person.records
        theirs = await self._rows(tickets, tickets.c.subject_key.in_(person.keys), "opened_at")
        loose = await belongings.loose_threads(tx, person)
        found, _ = await mentioned.find(tx, person)
        promised = await self._rows(schema.promises, schema.promises.c.subject_key == own.key, "made_at")
        preferred = await self._rows(schema.preferences, schema.preferences.c.subject_key == own.key, "made_at")
        trail = await self._rows(schema.audit, schema.audit.c.subject_key.in_(person.keys), "id")
        return {
            "format": FORMAT,
            "exported_at": now(),
            "customer": {name: getattr(own, name) for name in _DETAILS},
            "fields": {name: await self._words(value) for name, value in own.fields},
            "contacts": [{name: getattr(one, name) for name in _OF_A_CONTACT} for one in person.contacts],
            "merged_accounts": [record.account_id for record in merged],
            "identifiers": sorted(one for one in person.aliases if one.startswith(("id:", "mail:", "tel:"))),
            "tickets": [await self._ticket(row) for row in theirs],
            "unlinked_threads": [{"messages": await self._messages(*thread)} for thread in loose],
            "promises": [
                await self._show(row, "text", plain=("made_at", "due", "state", "closed_at")) for row in promised
            ],
            "preferences": [
                await self._show(row, "text", "language", plain=("max_steps", "plain_words", "made_at", "state"))
                for row in preferred
            ],
            "observations": observations and [await self._words(text) for text in observations],
            "mentions_elsewhere": sum(len(keys) for _, keys in found),
            "audit": [{"at": row["at"], "action": row["action"]} for row in trail],
        }

    async def of_contact(self, contact: Contact) -> Json:
        """Their record, and the sentences that name them. The rest of a ticket is their company's."""
        tx, person = self._tx, self._person
        company = await customers.get(tx, contact.account_key)
        found, _ = await mentioned.find(tx, person)
        theirs = []
        for place, keys in found:
            for some in batches(keys, 50):
                rows = await places.rows(tx, place, places.with_keys(place, some))
                theirs += [(place, row) for row in rows if contact.account_key in (row["ticket_owner"], row["about"])]
        told = [(place.table.name, row) for place, row in theirs if place.table in _TOLD_IN]
        refs = await ticket_rows.many(tx, {row["on_ticket"] for _, row in told} - {None})
        trail = await self._rows(schema.audit, schema.audit.c.subject_key == contact.key, "id")
        return {
            "format": FORMAT,
            "exported_at": now(),
            "contact": {name: getattr(contact, name) for name in _OF_A_CONTACT},
            "customer": company and {"account_id": company.account_id, "name": company.name},
            "fields": {
                name: await self._about_them(value)
                for name, value in (company.fields if company else ())
                if person.spans(value)
            },
            "mentions": [
                {
                    "in": table,
                    "ticket_id": refs[row["on_ticket"]].ref if row["on_ticket"] else None,
                    "at": row.get("at") or row["made_at"],
                    "text": await self._about_them(row["text"]),
                }
                for table, row in told
            ],
            "unlinked_threads": [
                {"messages": await self._messages(*thread)} for thread in await belongings.loose_threads(tx, person)
            ],
            "mentions_elsewhere": sum(len(keys) for _, keys in found) - len(theirs),
            "audit": [{"at": row["at"], "action": row["action"]} for row in trail],
        }

    async def _about_them(self, text: str) -> str:
        """The sentences that name the contact, without their colleagues."""
        text = " ".join(one for one in sentences(text) if self._person.spans(one))
        own = self._person.spans(text)
        colleagues = [
            (one.start, one.end, "[person]")
            for one in await mentions.find(self._tx, text)
            if any(bearer.is_contact for bearer in one.bearers)
            and not any(span.start <= one.start and one.end <= span.end for span in own)
        ]
        return await self._words(spans.replace(text, colleagues))

    async def _ticket(self, ticket: RowMapping) -> Json:
        said = await self._rows(entries, entries.c.ticket_id == ticket["id"], "at")
        endings = await self._rows(schema.resolutions, schema.resolutions.c.ticket_id == ticket["id"], "at")
        tried = await self._rows(schema.attempts, schema.attempts.c.ticket_id == ticket["id"], "at")
        taught = await self._rows(schema.fix_sources, schema.fix_sources.c.ticket_id == ticket["id"], "at")
        given = [await answers.get(self._tx, one) for one in await answers.ids_on(self._tx, ticket["id"])]
        return {
            "ticket_id": ticket["ref"],
            **await self._show(ticket, "router", plain=("opened_at", "resolved_at", "status", "url")),
            "entries": [await self._entry(row) for row in said],
            "messages": await self._messages(ticket["channel"], ticket["thread_ts"]) if ticket["channel"] else [],
            "answers": [await self._answer(answer) for answer in given if answer],
            "resolutions": [await self._show(row, "caveat", plain=("at", "outcome", "undone")) for row in endings],
            "fixes_tried": [await self._show(row, "router", plain=("at", "worked")) for row in tried],
            "in_playbook": [
                await self._show(row, "problem", "router", "caveat", plain=("at", "state")) for row in taught
            ],
        }

    async def _entry(self, entry: RowMapping) -> Json:
        changes = await self._rows(schema.corrections, schema.corrections.c.source_id == entry["id"], "at")
        return {
            "from": "customer" if entry["author"] == "customer" else "team",
            **await self._show(entry, "text", plain=("kind", "at", "state")),
            "corrections": [
                await self._show(
                    {"text": "", **json.loads(row["before"] or "{}"), **row}, "text", "reason", plain=("at", "action")
                )
                for row in changes
            ],
        }

    async def _messages(self, channel: str, thread_ts: str) -> list[Json]:
        stored = await self._rows(messages, (messages.c.channel == channel) & (messages.c.thread_ts == thread_ts), "ts")
        return [await self._show(row, "text", plain=("stored_at", "deleted")) for row in stored]

    async def _answer(self, answer: Answer) -> Json:
        """The playbook's evidence is other people's. So is a whole reply from when the thread was taken for theirs."""
        briefing, reply = answer.briefing, answer.reply
        shown: Json = {"at": answer.at, "question": await self._words(briefing.question)}
        own = [item for item in briefing.history if item.ticket_id in self._person.ticket_ids]
        if not briefing.customer or briefing.customer.key not in self._person.keys or len(own) < len(briefing.history):
            return shown
        borrowed = {item.number for item in briefing.evidence if item.bank is SubjectKind.PLAYBOOK}
        verdicts = await self._rows(schema.flags, schema.flags.c.answer_id == answer.id, "at")
        return shown | {
            "summary": "" if borrowed else await self._words(reply.summary),
            "steps": [
                _FROM_THE_PLAYBOOK if borrowed.intersection(step.cites) else await self._words(step.text)
                for step in reply.steps
            ],
            "evidence": [{"kind": item.kind, "at": item.at, "text": await self._words(item.text)} for item in own],
            "flags": [await self._show(row, "reason", plain=("at", "verdict")) for row in verdicts],
        }

    async def _show(self, row: Mapping[Any, Any], *words: str, plain: tuple[str, ...]) -> Json:
        return {name: row[name] for name in plain} | {name: await self._words(row[name]) for name in words}

    async def _words(self, text: str) -> str:
        """Without other customers, teammates' full names, or any phone or e-mail that isn't the customer's own."""
        if not text:
            return text
        text, _ = await mentions.mask_others(self._tx, text, self._person.account_key or self._person.key)
        own = self._person.aliases
        text = identifiers.EMAIL.sub(lambda one: one[0] if identifiers.email_alias(one[0]) in own else "[e-mail]", text)
        region = self._tx.region
        kept = [(start, end) for start, end, alias in identifiers.phones_in(text, region) if alias in own]
        strangers = {
            text[start:end]
            for start, end in identifiers.digit_runs(text)
            if identifiers.is_phone(text[start:end], region)
            and not any(start < stop and begin < end for begin, stop in kept)
        }
        for phone in sorted(strangers, key=len, reverse=True):
            text = text.replace(phone, "[phone]")
        for name in self._teammates:
            text = text.replace(name, "[teammate]")
        return text

    async def _rows(self, table: Table, condition: ColumnElement[bool], order: str) -> list[RowMapping]:
        return list(await self._tx.rows(select(table).where(condition).order_by(table.c[order])))
