import pytest

from bot.understand.audience import advice_from, fit_to_read, promise_to_read


@pytest.mark.parametrize(
    ("fix", "instruction"),
    [
        ('Had her join the network "Home_5G". Speed went up to 94 Mbps.', 'Join the network "Home_5G".'),
        ("Firmware was old. Updated it to 1.3.6.", "Update it to 1.3.6. (Possible cause: Firmware was old.)"),
        ("Plugged the desktop into the router and got 204 Mbps.", "Plug the desktop into the router."),
        ("Setting lazyLoad to false left one request per page.", "Set lazyLoad to false."),
        ("Dana uploaded the new key under Setup > Keys and it worked.", "Upload the new key under Setup > Keys."),
        ("Re-entered the host, the port and the password.", "Re-enter the host, the port and the password."),
        ("Changed the issuer in their SAML app (he is clueless).", "Change the issuer in your SAML app."),
        ("Removed the add-on and refunded Rs 299.", ""),
        ("Moved [customer] to port 2.", ""),
        ("Field visit", ""),
    ],
)
def test_a_fix_becomes_what_a_customer_can_do_of_it(fix, instruction):
    assert advice_from(fix).text == instruction


@pytest.mark.parametrize(
    ("promise", "told"),
    [
        ("10% off coz he is threatening to leave and being really rude", "10% off"),
        ("Call her back, she's a right piece of work", "Call you back"),
        ("Send a new router (dont tell finance)", "Send a new router"),
        ("Refund the setup fee to shut him up", "Refund the setup fee"),
        ("Share the audit report and the signed contract", "Share the audit report and the signed contract"),
        ("Refund 40 euros and send a return label", "Refund 40 euros and send a return label"),
    ],
)
def test_a_promise_is_told_whole_and_without_what_the_agent_thinks(promise, told):
    assert promise_to_read(promise) == told


def test_a_remark_is_cut_from_the_middle_of_a_fix():
    said = "their certificate had expired, what a mess, uploaded the new one"
    assert fit_to_read(said) == "your certificate had expired; uploaded the new one"
