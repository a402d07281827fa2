import pytest

from bot.understand import endings
from bot.understand.kinds import ending_in, meaning_of
from bot.understand.steps import as_a_fix, is_a_fix, steps_in
from bot.understand.titles import title_of
from memory.values import Outcome
from memory.values.understanding import Ending, StepNumbers, Understanding

PPPD = "\n".join(
    f"Mar 11 08:02:07 gw pppd[812]: {line}"
    for line in ("sent [LCP EchoReq id=0x4]", "No response to 4 echo-requests", "Connect time 58.2 minutes.", "Exit.")
)


def thread(*replies, opening="the till won't take cards"):
    read = []
    for text in (opening, *replies):
        meaning, ending = meaning_of(text, opens=not read), ending_in(text)
        told = vars(steps_in(text, opens=not read)) | {"ending": ending and Ending(ending, text)}
        read.append(
            Understanding(0, None, meaning.kinds, meaning.sure, meaning.aside, meaning.asks, problem=text, **told)
        )
    return read


@pytest.mark.parametrize(
    ("text", "opens", "steps"),
    [
        ("a power cut reset the router", True, []),
        ("changed her password and now mail won't load", True, []),
        ("no internet, already restarted the router", True, ["already restarted the router"]),
        ("moved him to 5 GHz, no luck", False, ["moved him to 5 GHz"]),
        ("should I try updating the firmware?", False, []),
        ("rebooted rtr no use", False, ["rebooted rtr"]),
        ("asked her to restart", False, ["asked her to restart"]),
        ("defragmented the warehouse index", False, ["defragmented the warehouse index"]),
        ("tried that, didn't work", False, []),
        ("tried step 2", False, []),
        ("firmware already latest, no luck", False, []),
        ("told him we will refund by Friday", False, []),
    ],
)
def test_only_reported_steps_count_as_tried(text, opens, steps):
    assert list(steps_in(text, opens=opens).tried) == steps


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("step 2 worked", [StepNumbers((2,), worked=True)]),
        ("did step 2, all good now", [StepNumbers((2,), worked=True)]),
        ("tried steps 1 and 2, no luck", [StepNumbers((1, 2))]),
        ("step 1 didn't help but the second one did it", [StepNumbers((1,)), StepNumbers((2,), worked=True)]),
        ("tried step 1, then swapped the cable and it works now", [StepNumbers((1,))]),
        ("tried all that", [StepNumbers(())]),
        ("1 didnt work", [StepNumbers((1,))]),
        ("2 phones didn't work", []),
        ("what does step 2 mean?", []),
        ("going to try step 2", []),
    ],
)
def test_a_step_is_named_by_its_number(text, numbers):
    assert list(steps_in(text).step_numbers) == numbers


@pytest.mark.parametrize(
    "text",
    [
        *("fixed", "Done.", "closed", "fixed it, thanks a lot", "step 2 worked", "working now, thanks", ""),
        *(":white_check_mark:", "told him we will refund by Friday", "restarted it, no luck"),
    ],
)
def test_a_bare_verdict_a_promise_or_a_failure_is_not_a_fix(text):
    assert not is_a_fix(text)


@pytest.mark.parametrize("text", ["Reset", "New adapter", "MTU 1452", "Use the web version", "రౌటర్ మార్చాము"])
def test_what_a_person_gives_as_the_fix_is_trusted(text):
    assert is_a_fix(text)


@pytest.mark.parametrize(
    ("replies", "fix"),
    [
        (["rebooted it, no change", "reloaded the parameters", "works now, thanks"], "reloaded the parameters"),
        (["swapped the cable", "still declining", "all good now"], ""),
        (["told him we will refund by Friday", "working now"], ""),
        (["rebooted it", "escalated to the acquirer", "working now"], ""),
        (["rebooted it", "came back by itself"], ""),
        (["swapped the sim", "works now", "spoke too soon, down again"], ""),
        (["pushed the update", "waiting for him to test"], ""),
        (["can you try a new cable?"], ""),
        (["can you try a new cable?", "checked the line, it's fine"], ""),
        (["can you try a new cable?", "that did it"], "a new cable"),
        (["restart didn't help, then cleared the batch and it works. will call him tomorrow"], "cleared the batch"),
        (["its key had expired", "renewed it", "all good", "also waived the fee"], "its key had expired; renewed it"),
        (["fixed", "what was it?", "the sim was loose, reseated it"], "the sim was loose, reseated it"),
        (["ran this:\n```\npos --resync\n```", "works now"], "ran this: `pos --resync`"),
        (["no response on 192.168.1.1", "replaced the adapter", "works now"], "replaced the adapter"),
        (["try a new cable", "no reply from him yet", "he wrote back, works now"], "a new cable"),
        (["all 3 are up", "re-pair the reader", "that did it"], "re-pair the reader"),
    ],
)
def test_the_fix_is_what_stood_when_the_good_news_came(replies, fix):
    assert endings.ending_of(thread(*replies)) == Ending(Outcome.FIXED, fix)


def test_a_request_to_the_bot_is_no_part_of_the_fix():
    said = thread("write me something i can send them", "found it - the column was unticked, ticked it", "works now")
    assert "ticked it" in (fix := endings.ending_of(said).text) and "write me" not in fix


def test_a_silent_device_is_not_a_silent_customer():
    assert endings.ending_of(thread("no response on 192.168.1.1")).outcome is Outcome.FIXED
    assert endings.ending_of(thread("no response from him since monday")).outcome is Outcome.NO_RESPONSE


def test_no_candidate_is_a_failed_step_a_promise_or_thanks():
    said = ["swapped the cable", "no luck", "told her we'd call on Friday", "try the backup apn", "thanks a lot"]
    assert list(endings.candidates(thread(*said, "reloaded the menu")).values()) == [
        "reloaded the menu",
        "the backup apn",
    ]


def test_a_message_that_is_pointed_out_loses_its_good_news_and_its_promise():
    assert as_a_fix("Thanks all! Relinked the feed, works now. Told her we'd call tomorrow") == "Relinked the feed"


@pytest.mark.parametrize(
    ("problem", "title"),
    [
        ("says his internet is slow again", "Internet is slow"),
        ("called to say that she can't log in, already reset her password, no luck. any ideas?", "Can't log in"),
        ("reports are empty since monday", "Reports are empty since monday"),
        ("iPhone won't pair, error 14 on the screen", "iPhone won't pair, error 14 on the screen"),
        ("is getting a 502 at checkout", "Getting a 502 at checkout"),
        ("charged twice", "Charged twice"),
        (f"{PPPD}\nline drops every hour", "Line drops every hour"),
        (f"line drops every hour\n{PPPD.replace('Mar 11 08:02:07 gw ', '')}", "Line drops every hour"),
        ("Mar  1 08:02:07 gw kernel: eth0 link down\nline drops every hour", "Line drops every hour"),
        (PPPD, "No response to 4 echo-requests"),
    ],
)
def test_a_problem_reads_as_a_title(problem, title):
    assert title_of(problem) == title
