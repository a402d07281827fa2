"""Whom a message is about, among all whom it names."""

import pytest

from bot.understand.identity import identify
from memory.ledger import Ledger, contacts, customers, mentions, new_id, now, tickets, workspace
from memory.values import Customer, Teammate, Ticket, identifiers
from memory.values.people import Contact

PEOPLE = [
    Customer("asha", "AB-1001", "Asha Menon", city="Kochi", area="Edappally"),
    Customer("vikram", "AB-1002", "Vikram Joshi", city="Pune"),
    Customer("tom", "AB-1003", "Tom Okafor"),
    Customer("nitin-s", "AB-1004", "Nitin Shah"),
    Customer("nitin-b", "AB-1005", "Nitin Bose"),
]
COMPANIES = [
    Customer("lindt", "C-11", "Lindqvist & Möller AB", domain="lindmoller.example"),
    Customer("relay", "C-12", "Relay", domain="relayhq.example, gmail.com"),
    Customer("dental", "C-13", "Westbrae Dental Partners", domain="wdp.example"),
    Customer("freight", "C-14", "Westbrae Freight Ltd", domain="wfreight.example"),
    Customer("dale", "C-15", "O'Dalaigh Media Group"),
    Customer("blue", "C-16", "Blue Harbor Logistics, Inc."),
    Customer("api", "C-17", "Customer API Works LLC"),
    Customer("nord", "C-19", "Nørgaard's Söhne A/S", domain="ns.example"),
    Customer("four", "C-20", "4Seasons Travel"),
    Customer("cafe", "C-18", "Cafés Peñalba S.L."),
]
CONTACTS = [
    Contact("c1", "lindt", "Greta Sandoval", "greta@lindmoller.example", "+46 70 123 45 67"),
    Contact("c2", "relay", "Martin Ilunga", "martin.ilunga@gmail.com"),
    Contact("c3", "dental", "Martin Achebe", "m@consult.example"),
    Contact("c4", "dental", "Lee Jenkins"),
    Contact("c5", "freight", "Lee Jenkins"),
]


@pytest.fixture
async def tx(database_url):
    ledger = await Ledger.open(database_url)
    async with ledger.write() as tx:
        for customer in PEOPLE + COMPANIES:
            await customers.save(tx, customer, by="test")
        await contacts.save(tx, [(one, identifiers.contact_aliases(one, "IN")) for one in CONTACTS], by="test")
        for ref, url in (
            ("ZD-5120", "https://help.example/agent/tickets/5120"),
            ("00417", "https://crm.example/r/5Xy/view"),
        ):
            await tickets.add(tx, Ticket(new_id(), ref, now(), "relay", url=url))
        await workspace.meet(tx, Teammate("U1", "Asha Pillai"))
        yield tx
    await ledger.close()


async def misread(tx, cases, reading):
    found = {text: reading((await identify(tx, text)).who) for text in cases}
    return {text: found[text] for text in cases if found[text] != cases[text]}


async def test_a_name_that_only_begins_or_ends_like_a_customers_is_someone_to_add(tx):
    cases = {
        "vikram nair says wifi drops": "Vikram Nair",
        "wifi drops for vikram nair": "Vikram Nair",
        "vikram nair wifi keeps dropping": "Vikram Nair",
        "VIKRAM NAIR: no internet": "Vikram Nair",
        "vikram vellanki can't log in": "Vikram Vellanki",
        "vikram green says the line is dead": "Vikram Green",
        "vikram d'souza's router is dead": "Vikram D'Souza",
        "Vikram K says wifi drops": "Vikram K",
        "deepak joshi says wifi drops": "Deepak Joshi",
        "vikram okafor has no internet": "Vikram Okafor",
        "Vikram Joshi Patil: no internet": "Vikram Joshi Patil",
        "john mathew says the app crashes": "John Mathew",
        "Got a call from Sunita Verma, no internet since morning": "Sunita Verma",
        "Lindqvist Marine says exports fail": "Lindqvist Marine",
    }
    assert await misread(tx, cases, lambda who: who.named and who.customer is None and who.stranger) == {}


async def test_colleagues_vendors_and_relatives_who_share_a_name_are_not_the_customer(tx):
    texts = [
        "Vikram from NOC says the OLT is being upgraded",
        "vikram from billing confirmed the refund run is delayed",
        "Vikram (field team) says the fibre is cut near the depot",
        "Tom in engineering is rolling back the deploy",
        "Tom on the platform team says the queue is backed up",
        "our technician Vikram Joshi is stuck in traffic",
        "technician vikram says the splitter is faulty",
        "Tom, our Cisco rep, says the licence expires on Friday",
        "escalated the DNS errors to Vikram",
        "Vikram is looking into the packet loss",
        "cc Tom, the gateway is returning 502s",
        "Asha Pillai says the portal is down",
        "her neighbour Vikram has no internet either",
    ]
    assert await misread(tx, dict.fromkeys(texts, (None, False)), lambda who: (who.customer, who.named)) == {}
    assert (await identify(tx, texts[0])).who.mentioned == ("vikram",)


async def test_a_message_is_filed_under_whom_it_is_about_and_not_whom_it_mentions(tx):
    cases = {
        "not Vikram Joshi, it's Tom Okafor": "tom",
        "it's Tom Okafor, not Vikram Joshi": "tom",
        "this isn't about Vikram Joshi (AB-1002), the customer is Tom Okafor": "tom",
        "AB-1003 rather than AB-1002": "tom",
        "not Vikram, it's Tom": "tom",
        "not Nitin, Nitin Bose": "nitin-b",
        "Tom Okafor has no internet, Vikram from NOC is checking": "tom",
        "Tom Okafor has the same issue as Vikram Joshi and Nitin Shah": "tom",
        "AB-1003: no internet, Vikram went there yesterday": "tom",
        "looks like Tom Okafor's router is dead": "tom",
        "Vikram from Pune says wifi drops": "vikram",
        "vikram ka net slow hai": "vikram",
        "vikram pppoe keeps dropping": "vikram",
        "vikram also says wifi drops": "vikram",
        "Vikram J says wifi drops": "vikram",
        "Vikram Joshi Netflix keeps buffering": "vikram",
        "Vikram's wife called, no internet": "vikram",
    }
    assert await misread(tx, cases, lambda who: who.customer) == {}


async def test_two_customers_or_a_possible_namesake_are_asked_about(tx):
    cases = {
        "Tom Okafor and Vikram Joshi have no internet": {"tom", "vikram"},
        "Tom Okafor and Vikram both have drops": {"tom", "vikram"},
        "tom okafor & vikram no internet": {"tom", "vikram"},
        "AB-1003 is down and so is Vikram": {"tom", "vikram"},
        "Tom Okafor: no internet. Vikram Joshi is down too": {"tom", "vikram"},
        "Vikram, AB-1003: no internet": {"tom", "vikram"},
        "Tom Okafor says wifi drops, vikram nair says so too": {"tom"},
        "Vikram from Nokia says the firmware is broken": {"vikram"},
        "Vikram from finance can't print": {"vikram"},
        "Vikram's neighbour has no internet": {"vikram"},
        "not Nitin Shah, the other Nitin has no internet": {"nitin-b"},
        "westbrae can't log in": {"dental", "freight"},
        "Lee Jenkins can't log in": {"dental", "freight"},
        "Martin says exports fail": {"relay", "dental"},
        "new@consult.example can't log in": {"dental"},
        "Greta Sandoval from Westbrae Dental can't log in": {"lindt", "dental"},
        "Relay is rejecting every upload": {"relay"},
    }
    assert await misread(tx, cases, lambda who: who.customer or (who.named and set(who.candidates))) == {}


async def test_a_company_is_found_as_agents_shorten_it_and_by_its_people(tx):
    cases = {
        "lindt": ["lindqvist and moller can't export", "Lindqvist & Möller AB: sso loop", "is lindqvist on Gold?",
                  "Greta Sandoval says exports fail", "their engineer greta sandoval can't log in",
                  "greta@lindmoller.example can't log in", "new.hire@eu.lindmoller.example can't log in",
                  "+46 70 123 45 67 called about exports", "Martin from Lindqvist can't log in",
                  "Tom at lindqvist says exports fail"],
        "relay": ["who's the account manager for Relay", "relay's webhooks are failing", "relay says exports fail",
                  "what plan is relay on?", "Relay: sso loop", "martin.ilunga@gmail.com can't log in",
                  "https://help.example/agent/tickets/5120 is back", "see https://help.example/hc/requests/5120?x=1.",
                  "any update on https://crm.example/r/5Xy/view#feed", "what was 5120 about and how did it end?"],
        "dental": ["westbrae dental can't log in", "Lee Jenkins from Westbrae Dental can't log in"],
        "dale": ["on a call with o'dalaigh, exports fail"],
        "blue": ["blue harbor can't log in", "exports fail for Blue Harbor"],
        "nord": ["norgaard can't log in", "norgaards soehne can't log in"],
        "four": ["4seasons can't log in"],
        "cafe": ["cafes penalba can't log in", "Peñalba say exports fail"],
    }  # fmt: skip
    assert await misread(tx, {text: key for key in cases for text in cases[key]}, lambda who: who.customer) == {}


async def test_the_words_of_a_companys_name_are_mostly_just_words(tx):
    texts = [
        "how to relay mail through our smtp host?",
        "the relay is rejecting mail",
        "Relay logs are empty, they say, what fixed it last time?",
        "what does error 5120 mean?",
        "customer says the api works only at night",
        "media uploads fail for a whole group",
        "partners can't see the logistics dashboard",
        "the jenkins job fails on deploy",
        "someone@gmail.com can't log in",
        "is Ltd or AB needed on the invoice?",
        "fixed in https://code.example/tickets/5120",
    ]
    for text in texts:
        assert (await identify(tx, text)).customer is None, text
        assert await mentions.mask_others(tx, text, "tom") == (text, set()), text
    masked, keys = await mentions.mask_others(
        tx, "Greta Sandoval and x@relayhq.example saw it, like O'Dalaigh", "relay"
    )
    assert (masked, keys) == (
        "[another customer] and x@relayhq.example saw it, like [another customer]",
        {"lindt", "dale"},
    )
    found = {typed: [one.key for one in await customers.search(tx, typed)] for typed in ("greta san", "wdp.ex", "14")}
    assert found == {"greta san": ["lindt"], "wdp.ex": ["dental"], "14": ["freight"]}
