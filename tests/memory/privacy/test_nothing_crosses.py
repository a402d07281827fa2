"""What is particular to one customer is planted in her fixes, and looked for wherever another customer's go."""

import random
import re
import string
from dataclasses import dataclass

from faker import Faker

from bot.features import corrections, erasure, scrubbing
from memory.ledger import Ledger, customers, fixes, new_id, now, schema
from memory.ledger.scrubbing import scrub
from memory.privacy.scrubbing import lexicon
from memory.values import Customer, ResolutionDraft
from seed.load import import_tickets
from tests.memory.privacy.erasure.searching import in_bot_posts, in_ledger
from tests.support.groq import INVALID_JSON
from tests.support.leads import bank_text
from tests.support.team import supportmind

STEPS = (
    ("uploads are stuck", "Changed the DNS to 8.8.8.8"),
    ("the VPN drops every minute", "Set the MTU to 1452"),
    ("the camera can't be reached from outside", "Opened port 8443 on 192.168.1.1"),
)


@dataclass
class Planted:
    """A generated customer, and things of hers as people write them. `telling` is what would give each away."""

    customer: Customer
    phrases: list[str]
    telling: set[str]

    @property
    def pattern(self):
        return "|".join(map(re.escape, sorted(self.telling)))

    def found_in(self, text):
        return set(re.findall(self.pattern, text, re.IGNORECASE))


def plant(seed):
    chance, fake = random.Random(seed), Faker(["en_IN", "en_GB", "de_DE"])
    fake.seed_instance(seed)

    def drawn(alphabet, count):
        return "".join(chance.choices(alphabet, k=count))

    def long_name(make):
        """Long enough that finding it in a table or a bank is no accident."""
        return next(name for name in iter(make, None) if len(name) > 6 and name.isascii() and name.isalpha())

    first, last = long_name(lambda: fake.first_name()), long_name(lambda: fake.last_name())  # noqa: PLW0108
    number, phone, area = (
        drawn("123456789", 7),
        "98" + drawn("123456789", 8),
        f"{drawn('bdkmr', 1).upper()}{drawn('aiu', 1)}zhampet",
    )
    cut = chance.randrange(2, len(first) - 2)
    slips = [first[:cut] + first[cut + 1 :], first[:cut] + first[cut + 1] + first[cut] + first[cut + 2 :]]
    slips = [slip for slip in slips if not lexicon().is_word(slip.lower())]
    key, password = drawn(string.ascii_letters + string.digits, 30) + "42", f"Sommer{drawn('123456789', 5)}"
    ip = f"203.0.113.{chance.randint(100, 250)}"
    names = [first, first.lower(), last.upper(), f"{first} {last}", f"{last}, {first}", *slips]
    joinings = [f"{first}{gap}{last}{end}" for gap in ("", "_", ".", "-") for end in ("", "_302", "5G")]
    joinings += [
        f"{first[0]}{last}",
        f"{last}{first}",
        f"{first}sWifi",
        f"the{last}family",
        *(f"{s}_tv" for s in slips),
    ]
    cases = (str, str.lower, str.upper)
    phrases = [f"checked it with {name}" for name in names]
    phrases += [f"renamed the ssid to {chance.choice(cases)(joined)}" for joined in joinings]
    phrases += [f"pointed it at {first}{last}-home.ddns.example".lower(), f"allowed her IP {ip}", f"tested in {area}"]
    phrases += [f"logged in as {one}" for one in (f"ZZ-{number}", f"zz{number}_home", f"{first}.{last}@example.com")]
    phrases += [f"rang {one}" for one in (phone, f"+91 {phone[:5]} {phone[5:]}", f"0{phone}")]
    phrases += [f"sent Authorization: Bearer {key}", f"used sk_{'live'}_{key}", f"Passwort ist {password}"]
    chance.shuffle(phrases)
    customer = Customer(new_id(), f"ZZ-{number}", f"{first} {last}", phone, f"{first}.{last}@example.com", area=area)
    return Planted(
        customer, phrases, {first, last, *slips, number, phone, f"{phone[:5]} {phone[5:]}", area, key, password, ip}
    )


async def test_nothing_of_a_generated_customer_survives_scrubbing_and_the_step_does(tmp_path):
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")
    try:
        async with ledger.write() as tx:
            for seed in range(30):
                planted = plant(seed)
                await customers.save(tx, planted.customer, by="test")
                for index, (_, step) in enumerate(STEPS):
                    scrubbed = await scrub(tx, "; ".join([step, *planted.phrases[index::3]]), planted.customer.key)
                    assert planted.found_in(scrubbed) == set() and scrubbed.startswith(step), (seed, scrubbed)
    finally:
        await ledger.close()


async def test_no_answer_prompt_or_draft_for_another_customer_shows_her_and_nothing_does_after_erasure(
    start, sandbox, with_model, groq, tmp_path
):
    her = plant(1000)
    threaded, imported = ("; ".join([STEPS[n][1], *her.phrases[n::2]]) for n in (0, 1))
    # A lead's entry has no customer, so it is held to what the directory and a secret's shape give away.
    joined = her.customer.name.replace(" ", "")
    by_lead = f"{STEPS[2][1]}; as for {her.customer.name} on {joined}_302, {her.customer.phone}; NOC 040 2345 6789"
    async with start(demo=False, **with_model) as team:
        slack = team.slack
        async with team.ledger.write() as tx:
            await customers.save(tx, her.customer, by="test")
            await customers.save(tx, Customer(new_id(), "AB-2", "Meena Iyer"), by="test")
        own = await slack.say(f"{her.customer.name}: {STEPS[0][0]}")
        await (await own.next_reply()).click("Resolve")
        assert await (await slack.modal(containing="Outcome")).submit({"Fix": threaded}) == {}
        file = tmp_path / "tickets.csv"
        file.write_text(
            "ticket_id,customer_id,opened_at,subject,resolution\n"
            f'T-1,{her.customer.account_id},2026-01-05,{STEPS[1][0]} on {joined}5G,"{imported}"\n'
        )
        await import_tickets(team.ledger, file)
        await corrections.add_fix(team.desk, ResolutionDraft(STEPS[2][0], by_lead), by=slack.lead)
        await team.idle()
        home = await slack.home(slack.lead)
        await home.click("Answers")
        await home.until(her.customer.name)

        groq.reset()
        shown = []
        for problem, step in STEPS:
            thread = await slack.say(f"Meena Iyer: {problem}")
            answer = await thread.next_reply(step)
            await answer.choose("Draft for the customer")
            draft = await slack.modal(containing="select all and copy")
            shown += [answer.text, repr(draft.blocks)]
            await draft.close()
        assert len(groq.calls("draft")) == 3 and her.found_in("\n".join([*shown, groq.everything_sent])) == set()
        assert any("NOC 040 2345 6789" in fix["text"] for fix in await team.rows("fixes"))

        await thread.say(f"her laptop keeps joining {joined.lower()}-guest")
        await team.idle()
        await erasure.erase(team.ledger, her.customer.key, by=slack.admin, tell=slack.admin)
        await slack.dm(slack.admin, "Erased.")
        await team.idle()
        keys = [team.ledger.installation.playbook_key, (await team.customer("AB-2")).key]
        banks = "".join([await bank_text(team, key) for key in keys])
        assert await in_ledger(team.ledger, her) == her.found_in(banks) == set() and STEPS[0][0] in banks
        assert in_bot_posts(slack, her) == her.found_in(home.text) == set() and "Meena Iyer" in home.text
        assert {fix["problem"].lower() for fix in await team.rows("fixes")} == {problem.lower() for problem, _ in STEPS}
    assert sandbox.refusals == []


async def test_a_model_can_mask_more_and_nothing_else_also_in_an_answer_that_came_first(
    start, with_model, groq, tmp_path
):
    fix = "Changed the DNS to 8.8.8.8 on the router of Pumpkin at the old mill, and wrote to ravi@example.com"
    found = [("Pumpkin", "person"), ("the old mill", "address"), ("8.8.8.8", "host"), ("the router", "host")]
    found += [("e-mail", "person"), ("never said", "person")]
    findings = {"personal": [{"text": text, "kind": kind} for text, kind in found]}
    expected = "Changed the DNS to 8.8.8.8 on the router of [person] at [address], and wrote to [e-mail]"
    async with start(demo=False, **with_model) as team:
        async with team.ledger.write() as tx:
            await customers.save(tx, Customer(new_id(), "AB-2", "Meena Iyer"), by="test")
        groq.always(INVALID_JSON, kind="structured")
        await corrections.add_fix(team.desk, ResolutionDraft("uploads are stuck", fix), by=team.slack.lead)
        await team.idle()
        answer = await (await team.slack.say("Meena Iyer: uploads are stuck")).next_reply("Pumpkin")
    groq.always(findings, kind="structured")
    async with start(demo=False, **with_model) as team:
        async with team.ledger.write() as tx:
            await tx.run(schema.jobs.update().where(schema.jobs.c.kind == fixes.SCRUB).values(due_at=now()))
        await answer.until(expected)
        await team.idle()
        assert not re.search("Pumpkin|old mill", await team.ledger_text())
        preview = await scrubbing.for_playbook(team.desk, ResolutionDraft("uploads are stuck", fix), None)
        assert preview.fix == expected

        file, asked = tmp_path / "tickets.csv", len(groq.calls("structured"))
        for number, flags in enumerate([(), ("--scrub-with-model",)]):
            row = f"T-{number},AB-2,2026-01-05,no dial tone,Moved Pumpkin to port {number}"
            file.write_text(f"ticket_id,customer_id,opened_at,subject,resolution\n{row}\n")
            assert (await supportmind(team.settings, "import", "tickets", file, *flags))[0] == 0
        await team.idle()
        assert len(groq.calls("structured")) == asked + 1
        taught = {one["text"] for one in await team.rows("fixes")}
        assert taught >= {"Moved Pumpkin to port 0", "Moved [person] to port 1"}
