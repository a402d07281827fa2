"""A team that supports businesses: their own fields, their people, and what is open in the help desk."""

import json
import re

from memory.ledger import now
from seed.load import import_contacts, import_customers, import_tickets
from seed.sources.rows import Reading
from tests.support.leads import ask, opened
from tests.support.team import supportmind

TODAY = now().date()
DESK = "https://help.example/agent/tickets"
FILES = {
    "customers": """customer_id,name,domain,plan,CSM,Contract end,Licences,ARR,Data centre
C-1,Quorvane Freight Ltd,qvf.example,Gold,Ida Berg,2031-05-01,75,48000 EUR,Frankfurt
C-2,Tindrum Media,tindrum.example,Silver,Omar Said,2030-11-30,12,9000 EUR,Dublin
""",
    "contacts": """customer_id,name,email,role
C-1,Marta Zielinska,mz@qvf.example,CTO
C-1,Pavel Drozd,pavel@qvf.example,Billing lead
C-1,Ines Roque,ines@qvf.example,IT administrator
""",
    "tickets": f"""ticket_id,customer_id,opened_at,status,assignee,subject,description,resolution,url
HD-501,C-1,{TODAY},open,Noor Aziz,Invoice PDF download fails,It times out. We await a trace.,,{DESK}/501
HD-502,C-1,2024-02-01,pending,,Wants a dark theme,,,{DESK}/502
HD-503,C-1,2024-01-01,,Noor Aziz,Map tiles are grey,,,
HD-504,C-1,2024-01-02,solved,Noor Aziz,Webhooks arrive twice,Each comes twice.,Made the receiver idempotent,{DESK}/504
HD-505,C-2,2024-03-01,open,Lev Katz,Font is too small,,,
""",
}


def write(folder):
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


async def with_companies(team, folder):
    write(folder)
    for load, name in ((import_customers, "customers"), (import_contacts, "contacts"), (import_tickets, "tickets")):
        assert not (await load(team.ledger, folder / f"{name}.csv", Reading(keep_columns=True))).skipped
    await team.idle()


async def test_any_field_can_be_asked_for_and_a_lead_chooses_those_on_the_card(new_team, tmp_path):
    slack = new_team.slack
    await with_companies(new_team, tmp_path)
    thread = await slack.say("Marta Zielinska says the route planner crashes")
    card = await thread.next_reply("Quorvane Freight Ltd (C-1)")
    assert "Ida Berg" not in card.text
    answers = {
        "who owns the account?": "CSM: Ida Berg",
        "when do they renew?": "Contract end: 2031-05-01",
        "how many seats do they have?": "Licences: 75",
        "ARR?": "ARR: 48000 EUR",
        "what's their data centre?": "Data centre: Frankfurt",
        "what's Pavel's email?": "pavel@qvf.example",
        "who is their billing contact?": "Pavel Drozd · Billing lead",
        "who's their IT admin?": "Ines Roque",
    }
    for question, answer in answers.items():
        await thread.say(question)
        said = (await thread.next_reply()).text
        assert answer in said and said.count("customer record") == 1, question

    form = await opened(slack, "fields", "Show on the card")
    assert await form.submit({"What you call a product": "App", "Show on the card": ["CSM", "Licences"]}) == {}
    card = await ask(slack, "new.hire@tindrum.example can't log in")
    assert "CSM: Omar Said · Licences: 12" in card.text and "Dublin" not in card.text
    await card.click("Resolve")
    shown = [(await slack.modal(containing="App")).text, (await opened(slack, "fields", "App")).text]
    assert not re.search("router", " ".join([*shown, *(one.text for one in thread.bot_replies)]), re.IGNORECASE)


async def test_open_tickets_are_listed_linked_and_one_case_with_a_thread_that_names_them(new_team, tmp_path):
    slack = new_team.slack
    await with_companies(new_team, tmp_path)
    listed = await ask(slack, "what's open for Quorvane, and who has it?")
    assert "fails → Open, with Noor Aziz" in listed.text and "theme → Pending, unassigned" in listed.text
    assert not re.search("HD-50[345]|Last ticket", listed.text) and f"<{DESK}/501|" in json.dumps(listed.data)
    for text in (f"what's the status of {DESK}/501 ?", f"any news on {DESK}/501?"):
        assert "We await a trace" in (await ask(slack, text)).text

    noted = await ask(slack, "Quorvane: downloading the invoice PDF fails")
    assert "Already open: HD-501" in noted.text and "with Noor Aziz" in noted.text
    for text in (
        "HD-501: the invoice PDF download still fails",
        "Quorvane: the invoice PDF download fails, see HD-501",
    ):
        card = await ask(slack, text)
        await new_team.idle()
        assert "This is ticket HD-501" in card.text and "Already open: HD-501" not in card.text
        assert "at risk" not in card.text
    thread = await slack.say("HD-501: the invoice PDF download fails for Pavel too")
    await thread.next_reply()
    await thread.say("who has it at the moment?")
    assert "with Noor Aziz" in (await thread.next_reply()).text
    for text in ("HD-504 is back, webhooks arrive twice", "HD-504 is back"):
        back = await ask(slack, text)
        assert "This is ticket" not in back.text and "idempotent (last time)" in back.text and "HD-501" not in back.text

    early = await slack.say("Tindrum: the editor freezes, raised as HD-506")
    await early.next_reply()
    late = tmp_path / "late.csv"
    late.write_text(f"ticket_id,customer_id,opened_at,status,subject\nHD-506,C-2,{TODAY},open,Editor freezes\n")
    await import_tickets(new_team.ledger, late)
    assert (await ask(slack, "what's open for Tindrum?")).text.count("Open:") == 2


async def test_eval_scores_a_companys_folder(settings, tmp_path):
    questions = [
        {"id": "right", "query": "what plan is tindrum on?", "customer": "C-2", "must": ["silver"], "never": ["Gold"]},
        {"id": "ticket", "query": "what was the fix on HD-504", "customer": None, "must": ["idempotent"]},
        {"id": "lacks", "query": "what plan is tindrum on?", "customer": "C-2", "must": ["Platinum"]},
        {"id": "misfiled", "query": "what plan is tindrum on?", "customer": None},
    ]
    (write(tmp_path) / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    code, out, err = await supportmind(settings, "eval", tmp_path, "--json")
    report = json.loads(out)
    assert (code, report["right"], report["of"], report["wrong_account"]) == (0, 2, 4, 1), err
