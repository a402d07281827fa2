import pytest

from memory.values.sentences import clauses, sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Is it slow?", "Yes!", "Restart it."],
        ["Refund Rs. 200 to Mrs. Rao, e.g. by UPI.", "Dr. Rao agreed."],
        ["1. Open 192.168.1.1 in a browser.", "Log in."],
        ["राउटर बंद करें।", "फिर चालू करें।"],
    ],
)
def test_a_text_is_cut_where_its_sentences_end(parts):
    assert sentences(" ".join(parts)) == sentences("\n\n".join(parts) + "\n") == parts


def test_clauses_keep_figures_and_hyphens_whole():
    found = clauses("Re-synced 1,200 rows but it failed; next - the DNS, maybe")
    assert found == ["Re-synced 1,200 rows", "it failed", "next", "the DNS", "maybe"]
