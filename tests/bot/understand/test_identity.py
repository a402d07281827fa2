import pytest

from bot.understand.identity import identify
from bot.understand.markup import plain_text
from memory.ledger import Ledger, customers, mentions, new_id, now, tickets, workspace
from memory.ledger.scrubbing import scrub
from memory.values import Customer, Teammate, Ticket

PEOPLE = [
    Customer("kumar", "AB-1001", "Ravi Kumar", "+91 98480 22338", "Ravi.K@example.com", "Hyderabad"),
    Customer("teja", "AB-1002", "Ravi Teja", "040-2345 6789", city="Warangal"),
    Customer("karthik", "AB-1003", "Karthik Reddy"),
    Customer("bill", "AB-1004", "Bill Hope"),
    Customer("meena", "AB-1005", "Meena Iyer"),
    Customer("cafe", "1499", "Sunrise Internet Cafe"),
    Customer("lakshmi", "10041", "Lakshmi Priya"),
    Customer("jose", "AB-1007", "José Müller"),
    Customer("telugu", "AB-1008", "లక్ష్మి దేవి"),
]


@pytest.fixture
async def tx(database_url):
    ledger = await Ledger.open(database_url)
    async with ledger.write() as tx:
        for customer in PEOPLE:
            await customers.save(
                tx, customer, by="test", other_ids=["kreddy_pppoe"] if customer.key == "karthik" else []
            )
        await tickets.add(tx, Ticket(new_id(), "T-77", now(), "karthik"))
        await tickets.add(tx, Ticket(new_id(), "T-2004", now(), "jose"))
        await workspace.meet(tx, Teammate("U1", "Meena Das"))
        yield tx
    await ledger.close()


async def test_a_customer_is_found_however_they_are_named(tx):
    cases = {
        "kumar": [
            "AB-1001 is down", "ab1001: slow", "acct AB 1001", "ab - 1001 slow", "Ravi Kumar: slow", "ravi kumar slow",
            "Kumar Ravi's net",
            "9848022338 called", "+91-98480-22338", "(0) 98480 22338 slow", "919848022338", "98480.22338",
            "<tel:+919848022338|98480 22338> slow", "<tel:9848022338>",
            "<mailto:ravi.k@example.com|ravi.k@example.com>",
            "RAVI.K@EXAMPLE.COM.", "Ravi (AB-1001): slow", "Ravi from Hyderabad is down",
            "Ravi Kumar: same as Karthik's", "Ravi Kumar: his friend Karthik Reddy has it too",
        ],
        "teja": ["04023456789 no dial tone", "Mr. Ravi Teja garu"],
        "karthik": ["Karthik: stuck", "Karthik: patchy since lunch", "karthik's uploads",
                    "uploads stuck for karthik", "t-77 again", "kreddy_pppoe"],
        "bill": ["Bill Hope: slow"],
        "cafe": ["account 1499 is down", "1499: down", "Sunrise Internet Cafe is down"],
        "lakshmi": ["10041 wifi slow"],
        "jose": ["jose muller: slow"],
        "telugu": ["లక్ష్మి దేవి: no internet"],
    }  # fmt: skip
    for key, texts in cases.items():
        for text in texts:
            found = (await identify(tx, plain_text(text))).customer
            assert found and found.key == key, text


async def test_doubt_gives_candidates_and_never_a_guess(tx):
    cases = {
        "Ravi: slow": {"kumar", "teja"},
        "Bill says it's slow": {"bill"},
        "Meena: no internet": {"meena"},
        "Karthik Sharma: no internet": {"karthik"},
        "Karthk Reddy: no internet": {"karthik"},
        "karthick uploads stuck": {"karthik"},
        "Laxmi: no internet": {"lakshmi"},
        "preeya has no internet": {"lakshmi"},
        "ravikumar net slow": {"kumar"},
        "10041 rs charged twice": {"lakshmi"},
        "ticket 2004 is back": {"jose"},
        "cx 1002 again": {"teja"},
        "AB-9999 no internet": set(),
        "99887 76655 no internet": set(),
        "someone@example.org can't log in": set(),
        "Kartik: no internet": {"karthik"},
        "AB-1001 or AB-1003 is down": {"kumar", "karthik"},
        "Karthik Reddy (AB-1001) is down": {"kumar", "karthik"},
        "Suresh Babu: no internet, same as Karthik's": set(),
    }
    for text, keys in cases.items():
        identity = await identify(tx, text)
        assert (identity.customer, {one.key for one in identity.candidates}, identity.named) == (None, keys, True), text


async def test_ordinary_talk_names_nobody(tx):
    for text in (
        "the bill is wrong", "I hope the internet holds", "charged 1499 twice", "gateway is 98.48.0.223",
        "Meena is on leave", "Reminder: the router training is at 5", "thanks Meena",
        "thanks Karthik", "happy birthday Karthik!", "Good morning Ravi", "Karthik, can you take this one?",
        "lunch with Karthik anyone?", "DIR-825 keeps dropping",
    ):  # fmt: skip
        identity = await identify(tx, text)
        assert (identity.customer, identity.named) == (None, False), text


async def test_a_name_that_many_share_does_not_hide_the_others_in_a_message(tx):
    for number in range(120):
        await customers.save(tx, Customer(f"a{number}", f"N-{number}", "Anil Rao"), by="test")
    assert (await identify(tx, "Anil Rao, N-119: slow")).customer.key == "a119"
    assert (await identify(tx, "Anil Rao: slow")).customer is None
    masked, _ = await mentions.mask_others(tx, "Anil Rao has what Karthik had", "a99")
    assert masked == "Anil Rao has what [another customer] had"


async def test_the_playbook_gets_no_personal_data_and_keeps_the_technical(tx):
    text = (
        "Bill (AB-1004, 99887 76655, x@y.example): told Bill and ravi kumar the bill, DNS 8.8.8.8, v1.3.6, T-77, Rs 299"
    )
    scrubbed = await scrub(tx, text, "bill")
    assert scrubbed == "told [customer] and [customer] the bill, DNS 8.8.8.8, v1.3.6, T-77, Rs 299"
