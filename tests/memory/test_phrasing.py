import pytest

from bot.writer.words import repeats
from memory.values.phrasing import covers, fingerprint, same_step

DIFFERENT = [
    ("Changed the ONT from bridge to route mode", "Changed the ONT from route to bridge mode"),
    ("Changed the ONT from bridge to route mode", "switched the ONT to bridge mode"),
    ("set the office ONT to route mode", "set the office ONT to bridge mode"),
    ("ONT mode bridge -> route", "ONT mode route -> bridge"),
    ("DNS to 8.8.8.8", "DNS to 1.1.1.1"),
    ("from 2.4 to 5 GHz", "from 5 to 2.4 GHz"),
    ("enabled IPv6", "disabled IPv6"),
    ("turned QoS on", "turned QoS off"),
    ("Disabled IPv6 and enabled UPnP", "Enabled IPv6 and disabled UPnP"),
    ("Replaced the CSV export with the JSON export", "Replaced the JSON export with the CSV export"),
    ("Restarted the modem before the switch box", "Restarted the modem after the switch box"),
    ("Use the app instead of the browser", "Use the browser instead of the app"),
    ("Raised the webhook retry timeout", "Lowered the webhook retry timeout"),
    ("Locked the user's payroll period", "Unlocked the user's payroll period"),
    ("Copied the contacts from the phone", "Copied the contacts to the phone"),
    ("Moved billing from monthly to annual", "Moved billing from annual to monthly"),
]


@pytest.mark.parametrize(("one", "other"), [*DIFFERENT, *(pair[::-1] for pair in DIFFERENT)])
def test_a_step_is_never_taken_for_its_opposite(one, other):
    assert fingerprint(one) != fingerprint(other)
    assert not (same_step(one, other) or covers(one, other) or repeats(one, other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Replaced the power adapter", "Replaced the power cable"),
        ("Reseated the fibre patch cable", "Replaced the fibre patch cable"),
    ],
)
def test_another_verb_or_thing_is_another_step(one, other):
    assert not same_step(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Changed DNS to 8.8.8.8", "set dns 8.8.8.8, works now"),
        ("Changed the ONT from bridge to route mode", "switched ONT to route mode from bridge"),
        ("Told him to restart the router", "rebooted the router"),
        ("Disabled IPv6 on the router", "disabled ipv6 in router"),
    ],
)
def test_a_rewording_is_the_same_step_but_not_the_same_text(one, other):
    assert same_step(one, other) and covers(one, other) and repeats(one, other)
    assert fingerprint(one) != fingerprint(other)


def test_case_spacing_and_punctuation_make_no_other_text():
    assert fingerprint("Cleared the cache, then signed in.") == fingerprint(" cleared the  cache then signed in")
