import pytest

from memory.ledger import Ledger, customers, entries, mentions, now, tickets
from memory.ledger.scrubbing import scrub
from memory.privacy.scrubbing import Keep
from memory.privacy.scrubbing.gist import gist
from memory.values import Customer, EntryKind
from tests.proof import strangers
from tests.proof.scrubbing import FOUND, share_found

DIRECTORY = (
    Customer("own", "AB-1003", "Lakshmi Devi", "+91 98480 22338", "zippylux@example.com", "Guntur", "Brodipet"),
    Customer("archer", "AB-1004", "Jeff Archer", router="TP-Link Archer C6"),
    Customer("bill", "AB-1005", "Bill Page"),
    Customer("other", "AB-1006", "Karthik Reddy", "+91 98480 11111"),
    Customer("firm", "AB-1007", "Northgate Health Partners"),
    Customer("plain", "AB-1009", "English Ltd"),
    Customer("umlaut", "AB-1008", "Jörg Wendland"),
)

# Owner, what was written, and what the playbook holds.
CHANGED = [
    ("own", "set ddns to lakshmidevi-home.ddns.example", "set ddns to [host]"),
    ("own", "renamed the ssid to LakshmiDevi_302", "renamed the ssid to [customer]"),
    ("own", "Laxmi tried, then Lakshimi and लक्ष्मी", "[customer] tried, then [customer] and [customer]"),
    ("own", "removed l4kshm1s-tv, LDevi and zippylux77", "removed [customer], [customer] and [customer]"),
    ("own", "PPPoE user ab1003_home, ssid Net9848022338", "PPPoE user [account], ssid [phone]"),
    ("own", "moved her to the Brodipet splitter", "moved her to the [address] splitter"),
    ("own", "Lakshmi (AB-1003): his wife Sunita reset it", "his wife [person] reset it"),
    ("own", "now lakshmi cant log in", "now [customer] cant log in"),
    ("own", "spoke to oluwaseun and Mr Quill", "spoke to [person] and Mr [person]"),
    ("own", "went to Flat 302, Sai Residency, Kukatpally and respliced", "went to [address] and respliced"),
    ("own", "Sent it to 12 Baker Street, London NW1 6XE. It works", "Sent it to [address]. It works"),
    ("own", "allowed 203.0.113.45 and 2a02:8071:1:2::5, port 8443", "allowed [ip address] and [ip address], port 8443"),
    ("own", "static IP 49.5.3.17 was blocked", "static IP [ip address] was blocked"),
    ("own", "pointed it at cam77.duckdns.org:8080", "pointed it at [host]:8080"),
    ("own", "renewed their domain shop.bluefern.io", "renewed their domain [host]"),
    ("own", "bound A4:2B:B0:11:22:33, serial ZTEG12345678", "bound [device], serial [device]"),
    ("own", r"cleared C:\Users\jdoe\AppData", r"cleared C:\Users\[person]\AppData"),
    ("own", "karthikreddy5G and Sunita_iPhone, karthik said", "[customer] and [person], [customer] said"),
    ("own", "refunded Rs 150 to his UPI venky77@okaxis.", "refunded Rs 150 to his UPI [account]."),
    ("own", "paid to v.k-rao@ybl, then DMed @venky_77", "paid to [account], then DMed [account]"),
    ("own", "user=vk77, login: vkrao, username is vk_r", "user=[account], login: [account], username is [account]"),
    ("own", "paid DE89 3704 0044 0532 0130 00 and GB82WEST12345698765432 back", "paid [account] and [account] back"),
    ("own", "NEFT to a/c no. 50100234567891, sort code 20-45-77", "NEFT to a/c no. [account], sort code [account]"),
    ("archer", "Archer reset his TP-Link Archer C6", "[customer] reset his TP-Link Archer C6"),
    ("bill", "told bill to pay the bill on the billing page", "told [customer] to pay the bill on the billing page"),
    ("firm", "ran a health check on northgate-eu.example", "ran a health check on [host]"),
    ("umlaut", "Joerg hat die Zeitzone umgestellt", "[customer] hat die Zeitzone umgestellt"),
]  # fmt: skip

NEEDED = """
Swapped the TP-Link Archer C6 for an Archer AX23 and opened 192.168.1.1
Set DNS to 8.8.8.8 and 1.1.1.1, mask 255.255.255.0, gateway 10.0.0.1, port 8443
Changed the DNS to 202.53.8.8, ours
Updated the firmware to 3.0.0.4, then Thunderbird to 128.3.1.2
Joined SwiftNet_5G and used imap.gmail.com:993, see https://support.mozilla.org/kb/profiles
Right-click the folder and choose Mark Folder Read, then Page Down
Asked Alexa to forget the network; Mikrotik Winbox showed it, and Okta, Datadog and Zapier synced
Die Zeitzone des Projekts stand noch auf UTC. Wir haben sie auf Europe/Berlin umgestellt.
With 7 mnths left, gave a flat 10% off, 2 poles down the road, on Windows 11 Mail View
Pinned pkg@1.2.3, npm@latest, @types/node and actions/checkout@v4, then ssh root@192.168.1.1 and admin@router
Set user=admin on the login page, a user error; allowed @mail.example in the @media rule of account 2
English is the default, so the menus changed
Deleted prefs.js and set mail.server.default.check_new_mail on ticket T-77 for Rs 299
""".strip().split("\n")


@pytest.fixture
async def tx(tmp_path):
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")
    async with ledger.write() as tx:
        for customer in DIRECTORY:
            await customers.save(tx, customer, by="test")
        yield tx
    await ledger.close()


async def test_what_is_one_customers_becomes_a_typed_placeholder_once_and_for_all(tx):
    for owner, text, expected in CHANGED:
        assert await scrub(tx, text, owner) == await scrub(tx, expected, owner) == expected


async def test_what_a_fix_needs_stays_whoever_the_customers_are(tx):
    for owner in ("own", "archer", None):
        assert [await scrub(tx, text, owner) for text in NEEDED] == NEEDED
    assert await mentions.mask_others(tx, NEEDED[0], "own") == (NEEDED[0], set())


async def test_the_teams_own_words_keep_its_contacts_and_nobody_elses(tx):
    ours = "Call the NOC on 040 2345 6789 or write to noc@isp.example"
    theirs = "not 98480 11111, her number 98765 43210 or sunita.rao@mail.example"
    assert await scrub(tx, f"{ours}, {theirs}", keep=Keep.TEAM_CONTACTS) == (
        f"{ours}, not [phone], her number [phone] or [e-mail]"
    )
    assert await scrub(tx, ours, "own") == "Call the NOC on [phone] or write to [e-mail]"
    note = "Cut on Gandhi Road, found by Karthik Reddy"
    assert await scrub(tx, note, keep=Keep.PLACES) == "Cut on Gandhi Road, found by [customer]"


async def test_the_teams_own_words_keep_a_colleagues_name_and_no_customers(tx):
    ours = "only after Deepa in finance approves, or ask @noc-oncall"
    theirs = "not Karthik Reddy, Lakshmi, his wife Sunita, her Twitter @sun77 or venky77@okaxis"
    assert await scrub(tx, f"{ours}; {theirs}", "own", Keep.COLLEAGUES) == (
        f"{ours}; not [customer], [customer], his wife [person], her Twitter [account] or [account]"
    )
    assert "Deepa" not in await scrub(tx, ours, "own")


async def test_a_moved_message_loses_the_wrong_name_and_a_neighbours_stays_marked(tx):
    ticket = await tickets.open_thread(tx, "C1", "1.0", by="U1", at=now(), subject_key="other")
    for origin, text in enumerate(["Karthik Reddy (AB-1006): no signal", "Jeff Archer: has it too"]):
        await entries.put(tx, ticket, str(origin), EntryKind.MESSAGE, text, author="U1", at=now())
    await tickets.link(tx, ticket, "own", by="U1")
    said = [entry.bank_text for entry in await entries.of_tickets(tx, [ticket.id])]
    assert said == ["no signal", "[another customer]: has it too"]


async def test_most_strangers_and_their_addresses_are_found_with_no_model(tx):
    given = strangers.TUNED
    assert await share_found(tx, given.names, strangers.names(given.seed, 100)) >= FOUND
    assert await share_found(tx, given.addresses, strangers.addresses(given.seed, 60)) >= FOUND


@pytest.mark.parametrize(
    ("problem", "kept"),
    [
        ("uploads are stuck since my daughter's wedding", "uploads are stuck"),
        ("Video calls freeze in the pottery studio", "Video calls freeze"),
        ("The VPN drops every minute on [host]", "The VPN drops every minute"),
        ("The Wi-Fi drops in the evening", "The Wi-Fi drops in the evening"),
        ("Since the divorce, I can't log in. The reset link is dead.", "I can't log in; The reset link is dead"),
        ("Webhook signatures don't match. Our auditor in Toronto is waiting.", "Webhook signatures don't match"),
        ("[person]'s tablet can't reach Zqabcdef servers", "tablet can't reach … servers"),
    ],
)
def test_an_erased_customers_problem_still_reads_as_one_and_tells_nothing_of_them(problem, kept):
    fix = "Re-sent the webhook"
    assert gist(problem, fix) == gist(kept, fix) == kept
