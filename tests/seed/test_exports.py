"""Help desks' exports read with no flags, whichever company made them. Every name and sentence is invented."""

import contextlib
import json
import random
import re
import shlex
from datetime import UTC, date, datetime

import pytest

from seed.faults import DELETED, SCRUBBED, BadFile, Unusable
from seed.load import import_tickets
from seed.load.endings import with_ending
from seed.sources import dates
from seed.sources.rows import Reading, TicketRows
from tests.seed.test_reading import INDIA, table

MAIL, SUBJECT, PROBLEM = "wren@mill.example", "Scanner is offline", "It drops off the network at noon."
FIX, THANKS = "Replaced the switch port and renewed its lease.", "All good here, thank you very much."
WORDS = [SUBJECT, PROBLEM]
JOURNAL = (
    f"2026-08-14 11:00:00 - Wren Aldous (Additional comments)\n{THANKS}\n\n"
    f"2026-08-14 10:00:00 - Ivo Marsh (Additional comments)\n{FIX}\n"
)


def jira(header, status, code, day):
    """Its comments are `date;author;text`, in columns of one name."""
    said = [f"{day} 10:00 AM;5b10ac8d82e05b22cc7d4ef5;{FIX}", f"{day} 11:00 AM;qm:1:2;{THANKS}"]
    return [*header.split(","), header.split(",")[-1]], ["K-7", *WORDS, status, code, MAIL, f"{day} 9:10 AM", *said]


EXPORTS = {
    "jira": jira(
        "Issue key,Summary,Description,Status,Resolution,Reporter,Created,Comment", "Shipped", "Fixed", "14/Aug/26"
    ),
    "jira in spanish": jira(
        "Clave de incidencia,Resumen,Descripción,Estado,Resolución,Informador,Creada,Comentario",
        "Resuelta", "No se puede reproducir", "14/ago/26",
    ),
    "jira in german": jira(
        "Vorgangsschlüssel,Zusammenfassung,Beschreibung,Status,Lösung,Autor,Erstellt,Kommentar",
        "Erledigt", "Fertig", "14.08.2026",
    ),
    "jira in french": jira(
        "Clé de ticket,Résumé,Description,État,Résolution,Rapporteur,Création,Commentaire",
        "Terminé(e)", "Terminé", "14/août/26",
    ),
    "jira in portuguese": jira(
        "Chave da item,Resumo,Descrição,Status,Resolução,Relator,Criado,Comentar",
        "Concluído", "Itens concluídos", "14/ago/26",
    ),
    "zoho desk": (
        "Id,Subject,Ticket Description,Email \uff08Contact\uff09,Status (Ticket),Created Time (Ticket),Resolution",
        ["K-7", *WORDS, MAIL, "Closed", "14 Aug 2026 09:10 AM", FIX],
    ),
    "salesforce's data loader": (
        "ID,CASENUMBER,ACCOUNTID,OWNERID,SUBJECT,DESCRIPTION,SUPPLIEDEMAIL,STATUS,CREATEDDATE,ISDELETED,NS__RESOLUTION__C",
        ["500A", "K-7", "000000000000000AAA", "005A", *WORDS, MAIL, "Closed", "2026-08-14T03:40:00.000Z", "false", FIX],
    ),
    "a salesforce report": (
        "Case Number,Subject,Description,Contact: Email,Status,Date/Time Opened,Resolution Summary",
        ["K-7", *WORDS, MAIL, "Closed", "14/08/2026, 09:10", FIX],
    ),
    "a salesforce report in spanish": (
        "Número del caso,Asunto,Descripción,Correo electrónico Web,Estado,Fecha/Hora de apertura,Solución",
        ["K-7", *WORDS, MAIL, "Cerrado", "14/08/2026 9:10", FIX],
    ),
    "servicenow's fields": (
        "number,short_description,description,caller_id,caller_id.email,state,sys_created_on,close_code,close_notes",
        ["K-7", *WORDS, "Wren Aldous", MAIL, "7", "14-08-2026 09:10:00", "Solved (Work Around)", FIX],
    ),
    "servicenow's labels and journal": (
        "Number,Short description,Description,Caller,Email,State,Opened,Additional comments",
        [
            "K-7", *WORDS, "Wren Aldous", MAIL, "Resolved", "2026-08-14 09:10:00",
            JOURNAL,
        ],
    ),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(content, **reading):
        path = tmp_path / "export"
        path.write_text(content if isinstance(content, str) else table(content), encoding="utf-8")
        with contextlib.closing(TicketRows(path, Reading(**reading))) as rows:
            read.notes = list(rows.file.notes)
            found = list(rows)
            assert len(found) == len(rows)
        return found

    return read


def assert_is_the_ticket(found):
    (ticket,) = map(with_ending, found)
    assert (ticket.ticket_id, ticket.emails, ticket.account_id, ticket.other_ids) == ("K-7", (MAIL,), "", ())
    assert (ticket.problem, ticket.resolution, ticket.status) == (f"{SUBJECT}\n{PROBLEM}", FIX, "solved")
    assert (ticket.opened_at, ticket.warnings) == (datetime(2026, 8, 14, 9, 10, tzinfo=INDIA), ())


@pytest.mark.parametrize("product", EXPORTS)
def test_an_export_reads_the_same_in_any_column_order_and_with_further_columns(read, product):
    header, row = EXPORTS[product]
    columns = [*zip(header.split(",") if isinstance(header, str) else header, row, strict=True), ("Team", "North")]
    for seed in range(3):
        random.Random(seed).shuffle(columns)
        assert_is_the_ticket(read(list(zip(*columns, strict=True))))


def part(kind, body, minute, part_type="comment"):
    author = {"type": kind, "id": kind, "email": MAIL if kind == "user" else "team@desk.example"}
    return {"part_type": part_type, "body": body, "author": author, "created_at": 1786678800 + 60 * minute}


def intercom(source, *parts):
    opening = {"id": "K-7", "state": "closed", "created_at": 1786678800, "source": source | {"subject": SUBJECT}}
    return json.dumps({"conversations": [opening | {"conversation_parts": {"conversation_parts": parts}}]})


def test_intercom_tells_replies_from_notes_and_bots_and_its_customer_is_never_the_team(read):
    asked, answered = part("user", f"<p>{PROBLEM}</p>", 0), part("admin", FIX, 2)
    assert_is_the_ticket(read(intercom(asked, part("admin", None, 1, "assignment"), answered)))
    greeting, note, survey = part("admin", "Hello!", 0), part("admin", "Odd.", 3, "note"), part("bot", "Rate us", 4)
    (ticket,) = read(intercom(greeting, asked, answered, note, survey))
    assert (ticket.emails, ticket.contact_id) == ((MAIL,), "user")
    roles = [(said.role, said.private) for said in ticket.conversation]
    assert roles == [("customer", False), ("agent", False), ("agent", True), ("automatic", False)]


def test_jiras_api_gives_the_text_of_its_documents(read):
    def document(text):
        return {"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": text}]}]}

    fields = {
        "summary": SUBJECT,
        "description": document(PROBLEM),
        "created": "2026-08-14T09:10:00.000+0530",
        "status": {"name": "Done"},
        "reporter": {"accountId": "a1", "emailAddress": MAIL},
        "comment": {"comments": [{"author": {"accountId": "b2"}, "body": document(FIX)}]},
    }
    assert_is_the_ticket(read(json.dumps({"total": 1, "issues": [{"id": "1007", "key": "K-7", "fields": fields}]})))


COMMENT_ROWS = ["Ticket", "Title", "Status", "Customer Email", "Date", "Author", "Internal", "Message"]


def test_rows_of_one_ticket_are_its_conversation_wherever_they_stand(read):
    rows = [
        ["K-7", SUBJECT, "Open", MAIL, "2026-08-14 09:10", MAIL, "no", PROBLEM],
        ["K-8", "Another", "Pending", "lio@mill.example", "2026-08-14 09:20", "ivo@desk.example", "yes", "Ask Mo."],
        ["", "", "", "", "", "", "", "Whose is this?"],
        ["K-7", "", "Solved", "", "2026-08-14 10:00", "ivo@desk.example", "no", FIX],
        ["", "", "", "", "", "", "", "And this?"],
    ]
    other, lost, ticket, lost_too = read([COMMENT_ROWS, *rows])
    assert_is_the_ticket([ticket])
    assert (other.status, [(said.text, said.private) for said in other.conversation]) == (
        "pending",
        [("Ask Mo.", True)],
    )
    assert [lost, lost_too] == [Unusable(f"line {line}", "it has no ticket_id") for line in (4, 6)]


def test_rows_of_one_ticket_that_name_two_customers_are_not_joined(read):
    (listed,) = read(
        [["id", "From address", "comment"], [1, MAIL, PROBLEM], [1, "ivo@desk.example", FIX]],
        maps=["email=From address"],
    )
    assert "differ in email" in listed.reason and '--map "comment_author=From address"' in listed.reason


def test_deleted_and_scrubbed_tickets_are_listed_and_a_reports_footer_is_no_ticket(read):
    header = ["Case Number", "Email", "Subject", "Status", "IsDeleted"]
    rows = [[1, MAIL, "Scrubbed pans", "New", 0], [2, MAIL, "a", "deleted", ""], [3, "", "SCRUBBED", "Closed", ""]]
    kept, *listed = read([header, *rows, [4, MAIL, "a", "New", "1.0"], [], ["Open cases"], ["", "Confidential"]])
    assert (kept.ticket_id, [one.reason for one in listed]) == ("1", [DELETED, SCRUBBED, DELETED])
    assert read.notes == ["Taken for the report's footer: line 7 to the end."]


def test_a_ticket_has_its_status_assignee_link_and_caveat(read):
    header = ["id", "email", "subject", "status", "assignee", "url", "caveat"]
    api = "https://desk.example/api/v2/tickets/1.json"
    first, second = read(
        [header, [1, MAIL, "a", "On-hold", "Ivo", api, "Ask first"], [2, MAIL, "a", "Odd", "", "file:x", ""]]
    )
    assert (first.status, first.assignee, first.caveat) == ("pending", "Ivo", "Ask first")
    assert first.url == "https://desk.example/agent/tickets/1"
    assert (second.status, second.url) == ("", "") and "not a web address" in second.warnings[0]


@pytest.mark.parametrize(
    "spelling",
    [
        "9/dic/26",
        "09/déc./26 9:10 AM",
        "9. Dez. 2026 09:10",
        "9 de diciembre de 2026",
        "9/dez/26",
        "9 DIC 2026",
        "9 дек. 2026",
    ],
)
def test_a_month_is_read_in_the_exports_language(spelling):
    assert dates.moment(spelling, UTC, day_first=True).date() == date(2026, 12, 9)


def flags_in(message):
    return shlex.split(message[message.index("--map") :])[1::2]


def test_the_flags_that_a_message_offers_make_the_file_import(read):
    rows = [
        ["Prio", "Logged", "Ref $", "Who", "What happened", "Fix applied"],
        ["P1", "2026-08-14 09:10", "K-7", MAIL, PROBLEM, FIX],
        ["P1", "2026-08-15 09:10", "K-8", MAIL, "The till prints blank receipts.", "Turned the paper roll around."],
    ]
    with pytest.raises(BadFile, match=re.escape("Likely: 'Ref $' (such as 'K-7')")) as refused:
        read(rows)
    maps = flags_in(str(refused.value))
    assert maps == ["ticket_id=Ref $", "email=Who", "description=What happened"]
    read(rows, maps=maps)
    ticket, _ = read(rows, maps=[*maps, *(flag for note in read.notes for flag in flags_in(note))])
    assert (ticket.problem, ticket.resolution, ticket.opened_at.day) == (PROBLEM, FIX, 14)


def test_a_name_alone_is_not_taken_to_tell_customers_apart_unless_asked(read):
    rows = [["number", "caller_id", "short_description"], ["INC1", "Wren Aldous", SUBJECT]]
    with pytest.raises(BadFile, match="only if no two customers share a name") as refused:
        read(rows)
    (ticket,) = read(rows, maps=flags_in(str(refused.value)))
    assert (ticket.contact_id, ticket.name) == ("Wren Aldous", "Wren Aldous")


async def test_each_contact_of_a_salesforce_account_finds_it_and_a_repeat_changes_nothing(importer):
    case = {"AccountId": "001A", "OwnerId": "005A", "Subject": SUBJECT, "Resolution__c": FIX}
    path = importer.file(
        [case | {"CaseNumber": n, "ContactEmail": mail} for n, mail in enumerate([MAIL, "lio@mill.example"])]
    )
    assert (await import_tickets(importer.ledger, path)).customers_created == 1
    assert [(await importer.customer(mail)).account_id for mail in (MAIL, "lio@mill.example")] == ["001A", "001A"]
    assert (await import_tickets(importer.ledger, path)).unchanged == 2
