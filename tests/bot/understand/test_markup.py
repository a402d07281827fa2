"""All that a Slack message says becomes its text, and nothing that it doesn't say."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.understand.markup import mentioned, plain_text, words_of


def rich(*elements, kind="rich_text_section"):
    return {"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}


def text(words, kind="text"):
    return {"type": kind, "text": words}


SECTION = {"type": "section", "text": text("Till is down", "mrkdwn"), "fields": [text("*Who*\nWren", "mrkdwn")]}
BUTTONS = {"type": "actions", "elements": [{"type": "button", "text": text("Open", "plain_text"), "value": "7"}]}
TABLE = {
    "type": "table",
    "rows": [[text("Who", "raw_text"), text("What", "raw_text")], [rich(text("Wren")), text("a < b", "raw_text")]],
}
MAIL = {
    "mode": "email",
    "subject": "Till",
    "from": [{"name": "Wren", "address": "w@mill.example"}],
    "plain_text": "<@U1> & co",
}
LINK = {"type": "link", "url": "mailto:w@mill.example"}
POSTS = {
    "rich text that repeats the text": ({"text": "*down*", "blocks": [rich(text("down"))]}, "*down*"),
    "rich text alone": (
        {"blocks": [rich(LINK, text(" ask "), {"type": "user", "user_id": "U1"})]},
        "w@mill.example ask @teammate",
    ),
    "a list": ({"blocks": [rich(text("one"), text("two"), kind="rich_text_list")]}, "- one\n- two"),
    "an app's rich text": ({"bot_id": "B", "text": "New", "blocks": [rich(text("Till is down"))]}, "New\nTill is down"),
    "a workflow's form": ({"bot_id": "B", "blocks": [SECTION, BUTTONS]}, "Till is down\n*Who*\nWren"),
    "an attachment": (
        {
            "bot_id": "B",
            "attachments": [{"pretext": "New", "title": "#7", "fields": [{"title": "Who", "value": "Wren"}]}],
        },
        "New\n#7\nWho: Wren",
    ),
    "a pasted table": (
        {"text": "see", "attachments": [{"fallback": "none", "blocks": [TABLE]}]},
        "see\nWho | What\nWren | a < b",
    ),
    "a forwarded message": (
        {
            "attachments": [
                {
                    "is_share": True,
                    "from_url": "x",
                    "text": "down",
                    "message_blocks": [{"message": {"blocks": [rich(text("down")), TABLE]}}],
                }
            ]
        },
        "down\nWho | What\nWren | a < b",
    ),
    "forwarded mail": ({"files": [MAIL]}, "From: Wren w@mill.example\nTill\n<@U1> & co"),
    "a snippet and a picture": (
        {"files": [{"mode": "snippet", "preview": "E502"}, {"mode": "hosted", "title": "a.png"}]},
        "E502",
    ),
    "a link's preview": ({"text": "look", "attachments": [{"original_url": "x", "title": "Buy now"}]}, "look"),
}


@pytest.mark.parametrize("name", POSTS)
def test_a_post_reads_as_people_see_it(name):
    post, said = POSTS[name]
    assert plain_text(words_of(post)) == said


def test_what_a_customer_wrote_in_a_mail_mentions_nobody():
    assert mentioned(words_of({"files": [MAIL]})) == set()


KEYS = "type text blocks attachments files elements fields rows value mode from message_blocks message bot_id url"
TYPES = "link table rich_text rich_text_list rich_text_section email snippet text user"
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(TYPES.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=15,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ANY_JSON)
def test_no_shape_of_post_hides_its_text(odd):
    post = {"text": "hello"} | {key: [odd] for key in ("blocks", "attachments", "files")}
    assert words_of(post).startswith("hello")
