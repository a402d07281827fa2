"""Companies, their contacts and fields, and how their tickets stand in the help desk."""

from memory.ledger import contacts, customers, fields, schema, tickets
from seed.load import import_contacts, import_customers
from seed.sources.rows import Reading
from tests.seed.test_loading import counts

OSTRAVA = {"customer_id": "C-1", "name": "Ostrava Tools a.s.", "domain": "https://www.OTools.example/; gmail.com"}
JANA = {"customer_id": "C-1", "name": "Jana Novak", "email": "jana@otools.example", "role": "CTO"}


async def imports_contacts(importer, *rows, **options):
    return await import_contacts(importer.ledger, importer.file(rows), **options)


async def test_further_columns_are_kept_only_when_asked_and_a_later_file_changes_only_its_own(importer):
    async def keeps(row):
        return await import_customers(importer.ledger, importer.file([row]), Reading(keep_columns=True))

    wide = OSTRAVA | {"CSM": "Ida Berg", "Seats": "40", "Portal password": "hunter2-Xy9", "Notes": ""}
    report = await importer.imports_customers(wide)
    assert "--keep-columns" in report.as_text("off") and "anyone can have an address" in report.warnings[0].reason
    assert ((customer := await importer.customer("C-1")).domain, customer.fields) == ("otools.example", ())

    assert counts(report := await keeps(wide)) == (0, 1, 0, 0) and report.unread_columns == []
    assert counts(await keeps(wide)) == counts(await importer.imports_customers(wide)) == (0, 0, 1, 0)
    assert "hunter2" not in str(await importer.everything())
    await keeps({"customer_id": "C-1", "SEATS": "55", "csm": "", "Portal password": "", "ARR": "12,000"})
    assert (await importer.customer("C-1")).fields == (("Seats", "55"), ("ARR", "12,000"))

    async with importer.ledger.read() as tx:
        assert await fields.get(tx) == fields.Fields("Product", ("CSM", "Seats", "Portal password", "Notes", "ARR"))
    await importer.imports_customers({"customer_id": "C-1", "kit": "Lathe 9"}, maps=["router=kit"])
    await importer.imports_customers({"customer_id": "C-1", "cf_router": "Lathe 9"})
    async with importer.ledger.read() as tx:
        assert (await fields.get(tx)).product == "Kit"


async def test_contacts_are_added_updated_and_find_their_company(importer):
    await importer.imports_customers(OSTRAVA)
    namesake = JANA | {"email": "jana.n@otools.example", "role": "Buyer"}
    rows = (
        JANA,
        namesake,
        {"customer_id": "C-1", "name": "Petr"},
        JANA | {"customer_id": "C-9"},
        {"customer_id": "C-1"},
    )
    before = await importer.everything()
    assert counts(await imports_contacts(importer, *rows, dry_run=True)) == (3, 0, 0, 2)
    assert await importer.everything() == before
    report = await imports_contacts(importer, *rows)
    assert [row.reason.partition(";")[0] for row in report.skipped] == [
        "no customer has the ID C-9",
        "it has no name, e-mail or phone",
    ]
    assert counts(await imports_contacts(importer, namesake, JANA, rows[2])) == (0, 0, 3, 0)
    assert counts(await imports_contacts(importer, JANA | {"name": "Jana Svoboda"})) == (0, 1, 0, 0)
    await importer.imports_customers(OSTRAVA | {"plan": "Gold"})

    company = await importer.customer("C-1")
    async with importer.ledger.read() as tx:
        people = [(one.name, one.role) for one in await contacts.of_customer(tx, company.key)]
        for text in ("jana svoboda", "JANA@otools.example", "anyone@otools.example", "otools.example"):
            assert (await customers.named(tx, text, or_contact=True), await customers.named(tx, text)) == (
                [company],
                [],
            )
    assert people == [("Jana Novak", "Buyer"), ("Jana Svoboda", "CTO"), ("Petr", "")]

    senders = ("jana@otools.example", "new@otools.example", "jana@gmail.com")
    sent = [{"ticket_id": f"T-{n}", "email": email, "subject": "Export fails"} for n, email in enumerate(senders)]
    assert (await importer.imports_tickets(*sent)).customers_created == 1
    assert len(await importer.history("C-1")) == 2


async def test_a_ticket_keeps_its_status_assignee_and_link_and_is_open_only_if_its_desk_says_so(importer):
    async def standing(**columns):
        report = await importer.imports_tickets(
            {"ticket_id": "T-1", "customer_id": "C-1", "subject": "Slow", **columns}
        )
        async with importer.ledger.read() as tx:
            one = await tickets.by_ref(tx, "T-1")
        return report.unchanged, one.is_open, one.status, one.assignee, one.url

    url = "https://help.example/t/1"
    assert await standing() == (0, False, "", "", "")
    assert await standing(status="On hold", assignee="Ida", url=url) == (0, True, "pending", "Ida", url)
    assert await standing() == (1, True, "pending", "Ida", url)
    assert await standing(status="Closed", assignee="") == (0, False, "solved", "", url)
    assert await standing(status="Reopened") == (0, True, "open", "", url)
    assert await standing(status="Triaged by a robot") == (0, False, "", "", url)
    assert [row["number"] for row in await importer.rows(schema.tickets)] == ["1"]
