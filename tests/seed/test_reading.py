"""Files as people really save them read like the clean file, or are refused with the cause."""

import codecs
import contextlib
import csv
import dataclasses
import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.measure.records import objects_in
from bot.understand.closings import Closing, closing
from seed.faults import BadFile, BadRow, Unusable
from seed.load.endings import with_ending
from seed.sources import dates
from seed.sources.rows import ContactRows, CustomerRows, Reading, TicketRows
from seed.sources.text import cell, prose

INDIA = ZoneInfo("Asia/Kolkata")
HEADER = ["ticket_id", "customer_id", "opened_at", "subject", "description", "resolution"]
TICKETS = [
    ["T-1", "1001", "2026-06-02", "Slow, café Wi-Fi", 'José says "slow"; again\nat night', "Moved to 5 GHz"],
    ["T-2", "1002", "2026-06-14", "No line", "Red light – since noon", ""],
]


def table(rows=(HEADER, *TICKETS), **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", kind=TicketRows, **reading):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with contextlib.closing(kind(path, Reading(**reading))) as rows:
            finish = with_ending if kind is TicketRows else lambda row: row
            return [row if isinstance(row, Unusable) else finish(dataclasses.replace(row, where="")) for row in rows]

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def dated(first, second):
    return table().replace("2026-06-02", first).replace("2026-06-14", second)


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in TICKETS]
SAVED_AS = {
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "pipes": table(delimiter="|"),
    "excel's separator line": "sep=;\r\n" + table(delimiter=";"),
    "byte-order mark": codecs.BOM_UTF8 + table().encode(),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "windows-1252": table().encode("cp1252"),
    "mixed encodings": table([HEADER, TICKETS[0]]).encode() + table([TICKETS[1]]).encode("cp1252"),
    "old mac line ends": table(lineterminator="\r").replace("\nat", "\rat"),
    "headers as words": table([[name.replace("_", " ").title() + " " for name in HEADER], *TICKETS]),
    "title and empty rows": table([["Ticket"], ["Date", "25 Dec"], [], HEADER, TICKETS[0], [""] * 6, TICKETS[1], []]),
    "header repeated": table([HEADER, TICKETS[0], HEADER, TICKETS[1]]),
    "columns reversed": table([row[::-1] for row in (HEADER, *TICKETS)]),
    "ids as numbers": table().replace("1001", "1001.0"),
    "ids with separators": table(delimiter=";").replace("1001", "1,001").replace("1002", "1002,0"),
    "a workbook's line ends": table().replace("\nat", "_x000D_\nat"),
    "escaped html": table().replace("Moved to 5 GHz", "&lt;p&gt;Moved to &lt;b&gt;5 GHz&lt;/b&gt;&lt;/p&gt;"),
    "dates with spaces": dated("02 06 2026", "14 06 2026"),
    "dates kept as text": dated('="2026-06-02"', "'14/06/2026"),
    "day first": dated("02/06/2026", "14/06/2026"),
    "month first": dated("6/2/26", "6/14/26"),
    "month names": dated("2 Jun 2026", "14-Jun-26"),
    "year first": dated("2026/06/02", "2026.06.14"),
    "serial numbers": dated("46175", "46187"),
    "json": json.dumps(OBJECTS, indent=2),
    "json under a key": json.dumps({"count": 2, "tickets": OBJECTS}),
    "json under any key": json.dumps({"meta": {"page": 1}, "export": {"cases": OBJECTS}}, indent=1),
    "json beside users": json.dumps({"users": [{"id": 1}], "tickets": OBJECTS}),
    "json with a record a line": "[\n" + ",\n".join(map(json.dumps, OBJECTS)) + "\n]",
    "json objects in turn": "\n".join(json.dumps(item, indent=1) for item in OBJECTS),
    "json lines with lists first": "\n".join(json.dumps({"followers": [{"id": 1}], **item}) for item in OBJECTS),
    "json pages": "\n".join(json.dumps({"tickets": [item]}) for item in OBJECTS),
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "json in utf-16": json.dumps(OBJECTS, ensure_ascii=False).encode("utf-16"),
    "xlsx": workbook(
        Notes=[["Exported by billing"]],
        Data=[["Tickets"], [], HEADER, *([r[0], int(r[1]), date.fromisoformat(r[2]), *r[3:]] for r in TICKETS)],
    ),
}


def test_a_clean_file_gives_typed_rows(read):
    first, second = read(table())
    assert (first.ticket_id, first.account_id) == ("T-1", "1001")
    assert first.opened_at == datetime(2026, 6, 2, 12, tzinfo=INDIA)
    assert first.problem == 'Slow, café Wi-Fi\nJosé says "slow"; again\nat night'
    assert (first.closing, second.closing) == (Closing.FIX, Closing.NOTHING_SAID)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_saved_another_way_reads_like_the_clean_one(read, form):
    assert read(SAVED_AS[form]) == read(table())


def test_an_accent_far_down_a_windows_file_is_still_read(read):
    text = "customer_id,name\n" + "".join(f"C{n},{'x' * 150}\n" for n in range(2500)) + "Z,José\n"
    assert read(text.encode("cp1252"), kind=CustomerRows)[-1].details["name"] == "José"


def test_another_encoding_can_be_named(read):
    (row,) = read("customer_id,name\n1,Иван\n".encode("cp1251"), kind=CustomerRows, encoding="cp1251")
    assert row.details["name"] == "Иван"


def test_dates_that_read_either_way_are_refused_until_a_flag_settles_them(read):
    with pytest.raises(BadFile, match=r"'02/06/2026' \(line 2\).*--day-first"):
        read(dated("02/06/2026", "03/06/2026"))
    assert read(dated("02/06/2026", "03/06/2026"), day_first=False)[0].opened_at.date() == date(2026, 2, 6)


def test_a_column_with_both_orders_is_refused_and_a_flag_never_swaps_a_date(read):
    with pytest.raises(BadFile, match="mixed"):
        read(dated("06/13/2026", "14/06/2026"))
    assert "not a date with the day first" in read(dated("06/13/2026", "14/06/2026"), day_first=True)[0].reason


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-06-02T08:37:00.000Z",
        "2026-06-02 14:07",
        "02/Jun/26 2:07 PM",
        "2/6/2026 2:07 pm IST",
        "Tue Jun 02 2026 14:07:00 GMT+0530 (India Standard Time)",
        "02.06.2026 14.07",
        "2026/6/2 14:07",
        "1780389420",
        "1780389420000",
    ],
)
def test_a_time_means_the_same_however_it_is_spelled(spelling):
    assert dates.moment(spelling, INDIA, day_first=True) == datetime(2026, 6, 2, 8, 37, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling", ["June 2026", "14 June", "Friday", "12", "31/02/2026", "2026/14/06", "0001-01-01", "020626"]
)
def test_an_incomplete_or_impossible_date_is_not_made_up(spelling):
    with pytest.raises(BadRow):
        dates.moment(spelling, INDIA, day_first=True)


def test_a_zone_that_is_not_known_is_named_as_the_fault():
    with pytest.raises(BadRow, match="SUPPORTMIND_TIMEZONE"):
        dates.moment("2 Jun 2026 14:07 CST", INDIA, day_first=True)


def test_a_phone_is_never_misread_as_another_number(read):
    exact, comma, short = read("Acct No.;phone\n3E10;9.876543210E9\nB;9876543210,0\nC;9.8765432E9\n", kind=CustomerRows)
    assert (exact.account_id, exact.details["phone"], comma.details["phone"]) == ("3E10", "9876543210", "9876543210")
    assert "phone" not in short.details and "lost its digits" in short.warnings[0]


@pytest.mark.parametrize("footer", ["Total: 1", "Grand Total", "Total rows: 1", "(1 row)"])
def test_a_reports_last_line_is_listed_and_is_no_customer(read, footer):
    kept, last = read(f"customer_id,name\nTOTAL-1,Asha Rao\n{footer}\n", kind=CustomerRows)
    assert kept.account_id == "TOTAL-1" and "last line" in last.reason


def test_a_packed_file_is_named_for_what_it_is(read):
    with pytest.raises(BadFile, match="gzip"):
        read(gzip.compress(table().encode()))


def test_rows_that_cannot_be_used_are_listed_with_their_line_and_the_rest_are_read(read):
    rows = read(
        "ticket_id,customer_id,opened_at,subject\n"
        'T1,C1,2026-06-02,"two\nlines"\n'
        ",C1,2026-06-02,a\nT3,,2026-06-02,a\nT4,C1,soon,a\nT5,C1,2026-06-02,\nT6,C1,2026-06-02,a,b\n"
        'T7,1.23E+11,2026-06-02,a\nT8,C1,2026-06-02,fine\nT9,C1,2026-06-02,"open\nT10,C1,2026-06-02,a\n'
    )
    assert [row.ticket_id for row in rows if not isinstance(row, Unusable)] == ["T1", "T8"]
    reasons = {row.where: row.reason for row in rows if isinstance(row, Unusable)}
    expected = {
        "line 4": "no ticket_id",
        "line 5": "no customer_id",
        "line 6": "'soon' is not a date",
        "line 7": "no subject",
        "line 8": "5 values for 4 columns",
        "line 9": "lost its digits",
        "lines 11-12": "quotation mark",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[where] in reason for where, reason in reasons.items())


def test_a_broken_json_line_costs_only_itself(read):
    first, broken, deep, last = read(f"{json.dumps(OBJECTS[0])}\n{{oops\n{'[' * 50_000}\n{json.dumps(OBJECTS[1])}")
    assert (first.ticket_id, broken.where, deep.where, last.ticket_id) == ("T-1", "line 2", "line 3", "T-2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (table([HEADER]), "holds no tickets"),
        ("ref,who,what\n1,2,3\n", "no column for ticket_id.*'ref', 'who', 'what'.*--map"),
        (json.dumps(OBJECTS, indent=1)[:-20], "not valid JSON after record 1"),
        ("[" * 200_000, "nested"),
        ("[]", "holds no tickets"),
        ("<?xml version='1.0'?><tickets/>", "XML"),
        (b"PK\x03\x04 cut short", "spreadsheet"),
        (bytes(range(256)) * 20, "column"),
        (workbook(June=[HEADER, TICKETS[0]], July=[HEADER, TICKETS[1]]), "June, July.*--sheet"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_imported_is_refused_with_the_cause(read, content, message):
    with pytest.raises(BadFile, match=message):
        read(content)


def test_a_sheet_too_big_for_memory_is_refused_before_it_is_opened(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/></worksheet>')
    with pytest.raises(BadFile, match="cells"):
        read(packed.getvalue())


def test_tickets_given_as_customers_are_refused(read):
    with pytest.raises(BadFile, match="import tickets"):
        read(table(), kind=CustomerRows)


def test_map_names_any_column_and_further_ids(read):
    text = "Kunde,Wer,Login,ONT,name\nK1,Asha Rao,asha@fibre,ALCL1234,ignored\n"
    maps = ["customer_id=kunde,name=Wer", "other_id=Login", "other_id=ONT"]
    (row,) = read(text, kind=CustomerRows, maps=maps)
    assert (row.account_id, row.details, row.other_ids) == ("K1", {"name": "Asha Rao"}, ("asha@fibre", "ALCL1234"))
    with pytest.raises(BadFile, match="no column 'Kunden'"):
        read(text, kind=CustomerRows, maps=["customer_id=Kunden"])
    with pytest.raises(BadFile, match="Did you mean customer_id"):
        read(text, kind=CustomerRows, maps=["custmer_id=Kunde"])


def test_phones_survive_a_spreadsheet_unless_their_digits_are_gone(read):
    text = "customer_id,phone\n1,5550001001.0\n2,'+91 55500 01002\n3,5550001003 / 5550001004\n4,9.15550E+11\n"
    rows = read(text, kind=CustomerRows)
    assert [row.details.get("phone") for row in rows] == [
        "5550001001",
        "+91 55500 01002",
        "5550001003, 5550001004",
        None,
    ]
    assert "lost its digits" in rows[3].warnings[0]
    rows = read('customer_id,name,phone\n1,Nan,5.550001001E+09\n2,NULL,"5,550,001,001"\n', kind=CustomerRows)
    assert [row.details for row in rows] == [{"name": name, "phone": "5550001001"} for name in ("Nan", "")]
    (row,) = read(workbook(A=[["customer_id", "phone"], [7, 915550001001]]), kind=CustomerRows)
    assert (row.account_id, row.details["phone"]) == ("7", "915550001001")


def test_zendesks_full_export_gives_the_agents_last_real_answer_as_the_resolution(read):
    def comment(author, body):
        return {"author_id": author, "html_body": body, "public": True, "created_at": "2026-06-02T10:00:00.000Z"}

    ticket = {
        "id": 7,
        "subject": "Slow",
        "description": "It is slow",
        "status": "closed",
        "requester": {"id": 1, "name": "Asha Rao", "email": "asha@example.com", "external_id": "A-1"},
        "custom_fields": [{"id": 360001, "value": "Archer C6"}],
        "comments": [
            comment(1, "It is slow"),
            comment(2, "<p>Changed the Wi-Fi channel to 11.</p>"),
            comment(1, "The laptop streams smoothly tonight"),
            comment(2, "Glad to hear it! Closing this ticket. Could you rate our service today?"),
            {"error": "MaximumCommentsSizeExceeded"},
        ],
    }
    lines = "\n".join(map(json.dumps, [ticket, {**ticket, "id": 8, "status": "open"}]))
    solved, still_open = read(lines, "export.json", maps=["router=custom_fields.360001"])
    assert (solved.resolution, solved.router) == ("Changed the Wi-Fi channel to 11.", "Archer C6")
    assert (solved.other_ids, solved.emails, solved.contact_id) == (("A-1",), ("asha@example.com",), "1")
    assert [said.role for said in solved.conversation] == ["customer", "agent"]
    assert "left out some of its comments" in solved.warnings[0]
    assert still_open.resolution == ""


def test_freshdesks_json_is_read_and_its_spam_is_listed(read):
    ticket = {
        "id": 3,
        "requester_id": 50,
        "subject": "Bill",
        "description": "<div>Charged&nbsp;twice</div>",
        "status": 4,
        "created_at": "2026-06-02T18:37:00+10:00",
        "conversations": [{"body_text": "Removed the second add-on and refunded it", "incoming": False}],
    }
    row, spam = read(json.dumps({"results": [ticket, {**ticket, "id": 4, "spam": True}]}))
    assert (row.problem, row.closing) == ("Bill\nCharged twice", Closing.FIX)
    assert row.opened_at == datetime(2026, 6, 2, 8, 37, tzinfo=UTC)
    assert spam == Unusable("record 2", "the help desk marks it as spam or deleted")


def test_the_help_desks_csv_files_are_recognised_and_their_timings_are_no_fixes(read):
    (zendesk,) = read(
        "Summation column,Id,Requester,Requester id,Requester external id,Requester email,Subject,Status,Created at,"
        "Resolution time,Router [list]\n1,9,Asha Rao,77,-,asha@example.com,Slow,Solved,2026-06-02 14:07,35,C6\n"
    )
    (freshdesk,) = read(
        "Ticket ID,Subject,Description,Status,Created time,Resolution status,Summary,Full name,Email,Contact ID\n"
        "9,Slow,,Closed,2026-06-02 14:07:00,Within SLA,,Asha Rao,asha@example.com,asha@example.com\n"
    )
    assert dataclasses.replace(zendesk, contact_id="", router="", fields=freshdesk.fields) == freshdesk
    assert (zendesk.router, zendesk.resolution, zendesk.solved, zendesk.name) == ("C6", "", True, "Asha Rao")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Done", Closing.NOTHING_SAID),
        ("closed.", Closing.NOTHING_SAID),
        ("Issue resolved, customer confirmed. Thanks!", Closing.NOTHING_SAID),
        ("Won't Fix", Closing.NOT_FIXED),
        ("Escalated to NOC", Closing.NOT_FIXED),
        ("Restarted the router, didn't help", Closing.NOT_FIXED),
        ("Field visit", Closing.FIELD_VISIT),
        ("Technician visit scheduled for Monday", Closing.FIELD_VISIT),
        ("Closed - no response from customer after 3 days", Closing.NO_RESPONSE),
        ("Duplicate of TK-2001", Closing.DUPLICATE),
        ("Duplicate", Closing.DUPLICATE),
        ("Known Error", Closing.NOTHING_SAID),
        ("Closed/Resolved by Caller", Closing.NOTHING_SAID),
        ("Your request has been solved. To reopen, reply to this email.", Closing.NOTHING_SAID),
        ("Listo", Closing.NOTHING_SAID),
        ("Hardware failure, so replaced the power adapter", Closing.FIX),
        ("Reset", Closing.FIX),
        ("Rebooted", Closing.FIX),
        ("Refunded duplicate charge", Closing.FIX),
        ("No response from the router, so replaced its power adapter", Closing.FIX),
        ("రౌటర్ మార్చాము", Closing.FIX),
    ],
)
def test_only_words_that_say_what_was_done_are_a_fix(text, kind):
    assert closing(text) is kind


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p{}</style><p>One&amp;two</p><ul><li>a</li><li>b<br>c</li></ul>", "One&two\n- a\n- b\nc"),
        ('<p>See <a href="https://example.com/kb">this</a></p>', "See this (https://example.com/kb)"),
        ("speed < 5 and > 2 for <name>, AT&T", "speed < 5 and > 2 for <name>, AT&T"),
        ("<div>From <asha@example.com></div>", "From <asha@example.com>"),
    ],
)
def test_html_becomes_text_and_other_angle_brackets_stay(html, text):
    assert prose(html) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["<p>", "<![", "]>", "<!--", "&#", "99999999", "/", "-", ":", "12", "pm", "\x00", "+"]))
)
def test_no_cell_crashes_the_readers(pieces):
    text = cell("".join(pieces))
    assert "\x00" not in prose(text)
    with contextlib.suppress(BadRow):
        assert dates.moment(text, INDIA, day_first=True).tzinfo


def test_valid_utf_8_is_never_taken_for_another_encoding(tmp_path):
    text = 'customer_id,name,email,phone,role\n00123,\x1b[32mZoë Müller\x1b[0m,zoe@qvh.example,,"Head of IT, EMEA"\n'
    (tmp_path / "people.csv").write_text(text, "utf-8")
    assert [one.details["name"] for one in ContactRows(tmp_path / "people.csv", Reading())] == ["Zoë Müller"]
    record = {"text": "膘秤跌焙" * 5 + "膘秤", "more": "no signal at the café"}
    (tmp_path / "threads.jsonl").write_text(json.dumps(record, ensure_ascii=False), "utf-8")
    assert list(objects_in(tmp_path / "threads.jsonl")) == [(1, record)]
