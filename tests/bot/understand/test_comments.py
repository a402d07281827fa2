import pytest

from bot.understand.comments import Comment, fix_among

SIGNATURE = "\n\nKind regards,\nMaja Lindgren\nCustomer Care\nThis message is confidential."
QUOTED = "\n\nFrom: Sam\nSent: Monday\nTo: Support\nSubject: help\n\nI restarted Outlook and changed my password."
FIX = "I have corrected the VAT number and reissued the invoice."


def customer(text):
    return Comment(text, by_customer=True)


def note(text):
    return Comment(text, private=True)


def fix(*comments):
    return fix_among("The invoice is wrong", [Comment(one) if isinstance(one, str) else one for one in comments])


def test_a_fix_loses_its_greeting_its_signature_and_the_mail_that_it_quotes():
    mail = f"Dear Sam,\n\nThanks for writing in. {FIX} If anything still looks off, just reply.{SIGNATURE}{QUOTED}"
    assert fix(mail) == FIX


def test_a_wrapped_paragraph_is_one_sentence():
    wrapped = "I have switched the billing country on your account from Austria to\nthe one on your contract."
    assert fix(wrapped) == wrapped.replace("\n", " ")


@pytest.mark.parametrize(
    "last",
    [
        "Your opinion matters. Please click the link below and tell us about your experience.",
        "We haven't heard from you for a week, so we're closing this request.",
        f"Wonderful! I'll close this now. Have a nice evening.{SIGNATURE}",
        'Request #8841 "Again" was closed and merged into this request.',
        note("Swapped Thursday's shift with Omar, he will take this one."),
        note("He was pretty short with me on the phone."),
    ],
)
def test_what_closes_a_ticket_is_never_its_fix(last):
    assert (fix(FIX, last), fix(last)) == (FIX, "")


@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        ([FIX, customer("It is still wrong, nothing has changed.")], ""),
        ([FIX, customer("Still wrong."), "Please clear the saved address.", customer("That worked!")], "saved address"),
        (["Please restart the printer.", "As we've had no reply, I'm closing this ticket."], ""),
        (["This has been escalated to our engineers.", "Good news: this is resolved."], ""),
        ([customer("I reinstalled the app yesterday."), "Closing as requested."], ""),
        ([customer("I turned on e-invoices in my profile and it works now."), "Thanks for telling us!"], "e-invoices"),
        ([note("Regenerated the invoice from the order."), "All sorted for you now."], "Regenerated the invoice"),
    ],
)
def test_a_fix_is_taught_only_if_nothing_speaks_against_it(comments, expected):
    assert expected in fix(*comments) if expected else fix(*comments) == ""
