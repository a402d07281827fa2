import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.understand.markup import plain_text
from handlers.slack.text import escape, fit

TEXTS = st.text("&<>!@ amp;lt😀*\n", max_size=60)


@settings(derandomize=True, database=None, deadline=None)
@given(TEXTS, st.integers(2, 40))
def test_escaped_text_fits_its_field_and_holds_no_markup_or_half_entity(text, limit):
    escaped = escape(text, limit)
    assert len(escaped.encode("utf-16-le")) <= 2 * limit
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", escaped)


@settings(derandomize=True, database=None, deadline=None)
@given(TEXTS)
def test_what_slack_escaped_is_read_back_as_it_was_typed(text):
    assert plain_text(escape(f"a{text}z")) == f"a{text}z"


def test_a_cut_never_leaves_half_a_link():
    assert fit("see <https://example.com/long|the thread>", 30) == "see…"


def test_slacks_links_are_unwrapped_and_people_are_not_named():
    text = "<@UBOT> <@U2> ping <http://8.8.8.8|8.8.8.8>, see <https://a.example/x|the guide> in <#C1|noc>, ab:cd:ef"
    assert plain_text(text, "UBOT") == "@teammate ping 8.8.8.8, see the guide (https://a.example/x) in #noc, ab:cd:ef"
