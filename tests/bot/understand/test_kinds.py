"""Wordings that must stay understood. Many are also training examples, so these are no measure of quality."""

import pytest

from bot.understand.kinds import ending_in, meaning_of
from memory.values import Outcome
from memory.values.understanding import Aside, Kind

LOG = "\n".join(f"2026-01-09 10:02:{second:02} ERROR worker 7 failed, retrying: no reply" for second in range(60))


def cases(table):
    return [(text, wanted) for wanted, texts in table.items() for text in texts.split(" | ")]


@pytest.mark.parametrize(
    ("text", "kinds"),
    cases(
        {
            "chatter": "gm | Good morning team :sunny: | who's on L2? | anyone free for lunch? | thanks all! | "
            "my laptop needs a restart, back in 5 | video call at 4 with the vendor | wifi in the office is slow today",
            "problem": "Asha Nair: no internet | anyone seen LOS blinking red? | help, LOS is red | "
            "office VPN drops, back in 5 seconds each time | promised discount is missing from the bill | "
            "the refund promised in July never came | Asha Nair: same as last time",
            "problem promise": "Asha Rao: billed twice, I told her that we would reverse it tomorrow",
            "question": "what plan is Asha Nair on?",
            "fixed": "Asha Nair confirms it is all working now | Acme says exports are fine again, thanks all",
        }
    ),
)
def test_the_kinds_of_a_threads_first_message(text, kinds):
    assert meaning_of(text, opens=True).kinds == set(kinds.split())


@pytest.mark.parametrize(
    ("text", "kinds"),
    cases(
        {
            "next": "what else can I try? | and if that fails | more ideas pls | aur kya try karu | what now",
            "failed": "restarted it, still slow | that didn’t work | not working now | thanks, still slow though | "
            "he called during lunch, still slow | nope, same | tried all that | nahi hua",
            "fixed": "Working now | :white_check_mark: | a restart didn't help, but new firmware fixed it | "
            "cx confirmed working | customer confirmed the internet is back | he's back online | ab chal raha hai",
            "question": "is it working now? | thanks! what about the bill? | who is the account owner? | "
            "explain step 2 | why?",
            "detail": "the LOS light is red as well | changed DNS to 8.8.8.8 | I'll tell you once it is fixed | "
            "suggested a mesh extender | still waiting for him to call back | no response from cx | "
            "checked the line, it's fine | hope it works now",
            "chatter": "who's on L2? | anyone free for lunch? | ok thanks | @teammate any idea?",
            "correction": "sorry, wrong person, this is Asha Nair | not Asha Rao, it's Meera Nair",
            "failed next": "no luck, what else?",
            "fixed promise": "working now, told him we'll credit two days by Friday",
        }
    ),
)
def test_the_kinds_of_a_reply(text, kinds):
    assert meaning_of(text, opens=False).kinds == set(kinds.split())


@pytest.mark.parametrize(
    ("text", "asks"),
    cases(
        {
            "plan": "what plan is he on?",
            "phone": "what's her number?",
            "plan renewal": "what's their tier and renewal date?",
            "plan last_contact": "how much is she paying and when did she last call?",
            "owner renewal": "who owns the account + when do they renew",
            "phone email": "what's her number as well as her email",
            "promises": "he's furious, did we promise him anything?",
            "last_contact": "when did she last write?",
            "ticket": "what was AB-1041 about?",
            "last_ticket": "what fixed it last time? | Asha Nair: same as last time",
            "history": "had this before?",
            "others": "is anybody else seeing this?",
            "summary": "summarise",
            "draft": "shorter please | draft a reply in German",
            "how_to": "how do I change her plan?",
            "": "changed DNS to 8.8.8.8 | her phone has no signal | the last page doesn't print",
        }
    ),
)
def test_what_a_message_asks_for(text, asks):
    assert meaning_of(text, opens=text.startswith("Asha")).asks == set(asks.split())


@pytest.mark.parametrize(
    ("text", "aside"),
    cases(
        {
            Aside.QUIET: "quiet | stop replying | please be quiet, bot",
            Aside.HELP: "help | what can you do?",
            Aside.COURTESY: "thanks | ok thanks | gm | :+1: | ",
            None: "the line is quiet, why? | help, LOS is red | thanks, still slow | fixed | stop calling her | slow | "
            "got it and signed on, ty",
        }
    ),
)
def test_an_aside_says_nothing_of_the_case(text, aside):
    assert meaning_of(text, opens=False).aside is aside


@pytest.mark.parametrize(
    ("text", "outcome"),
    cases(
        {
            Outcome.FIELD_VISIT: "booked a technician for Monday | field visit scheduled",
            Outcome.DUPLICATE: "duplicate of AB-1041",
            Outcome.NO_RESPONSE: "no response from cx | customer not picking up",
            None: "no response on 192.168.1.1 | the router is not responding | duplicate charge on her card",
        }
    ),
)
def test_an_end_other_than_a_fix(text, outcome):
    assert ending_in(text) is outcome


@pytest.mark.parametrize("opens", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "ఇంటర్నెట్ రావడం లేదు",
        "не работает почта",
        "ログインできません",
        "Die Rechnung lässt sich nicht herunterladen",
        "Guten Morgen, der Drucker geht wieder nicht",
        "hola, la clienta no puede pagar",
        "subah se net nahi aa raha hai",
        "klient nemůže otevřít aplikaci",
    ],
)
def test_another_language_is_marked_and_is_never_chatter(text, opens):
    meaning = meaning_of(text, opens=opens)
    assert (meaning.foreign, meaning.sure, meaning.aside) == (True, 0, None)
    assert Kind.CHATTER not in meaning.kinds


@pytest.mark.parametrize(
    "text", ["José Muñoz can't log in", "Jürgen Köhler: no internet", "pppoe auth fails on the ont"]
)
def test_names_and_jargon_are_not_another_language(text):
    assert not meaning_of(text, opens=True).foreign


def test_a_pasted_log_or_a_quoted_mail_does_not_decide_the_kind():
    assert meaning_of(f"{LOG}\nthat fixed it\n{LOG}", opens=False).kinds == {Kind.FIXED}
    assert meaning_of("works now, thanks\n> it is still broken\n> no luck at all", opens=False).kinds == {Kind.FIXED}
    assert Kind.CHATTER not in meaning_of(LOG, opens=True).kinds
