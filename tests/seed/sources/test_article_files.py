"""Markdown, HTML and text become the same sections."""

import pytest

from seed.faults import BadFile, Unusable
from seed.sources.articles import MAX_BYTES, ArticleFiles
from seed.sources.sections import MAX_SECTION, sections_of

MARKDOWN = """---
title: Moving a depot
url: https://wiki.example/depots
---
For a café that
moves house.

## Steps

1. Open **Depots**.
2. Type <depot id> &amp; save.

```sh
# not a heading
depot move
```

### Afterwards

| Plan | Wait |
| --- | --- |
| Basic | 2 days |
"""
PAGE = """<!doctype html><html><head><title>Help | Moving</title>
<link rel="canonical" href="https://wiki.example/depots"><style>p {}</style></head>
<body><nav>Home</nav><main><h1>Moving a depot</h1><p>For a café that
moves house.</p><h2>Steps</h2><ol><li><p>Open <b>Depots</b>.</p></li><li>Type &lt;depot id&gt; &amp; save.</li></ol>
<pre># not a heading
depot move</pre><script>track()</script><h3>Afterwards</h3>
<table><tr><th>Plan</th> <th>Wait</th></tr><tr><td>Basic</td><td>2 days</td></tr></table></main>
<footer>Cookies</footer></body></html>"""
SECTIONS = [
    ("", "For a café that moves house."),
    ("Steps", "1. Open Depots.\n2. Type <depot id> & save.\n# not a heading\ndepot move"),
    ("Steps › Afterwards", "Plan | Wait\nBasic | 2 days"),
]


def read(path, **options):
    (article,) = ArticleFiles(path, **options)
    return article.title, article.url, [(one.heading, one.text) for one in sections_of(article.html, article.title)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "text"), [("a.MD", MARKDOWN), ("a.html", PAGE)], ids=["markdown", "html"])
def test_an_article_is_read_by_section_with_its_title_and_link(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert read(tmp_path / name) == ("Moving a depot", "https://wiki.example/depots", SECTIONS)


def test_plain_text_has_headings_where_a_short_line_stands_alone(tmp_path):
    (tmp_path / "a b.txt").write_text("Refunds \n=======\n \nLimits \n\nUp to <50> a month.\n\nAsk finance")
    assert read(tmp_path, base_url="https://wiki.example/") == (
        "Refunds",
        "https://wiki.example/a%20b.txt",
        [("Limits", "Up to <50> a month.\nAsk finance")],
    )


def test_a_long_section_is_cut_between_sentences_and_secrets_are_masked(tmp_path):
    said = " ".join(f"Sentence {number} is here." for number in range(200))
    (tmp_path / "long_one.md").write_text(f"{said}\n\nThe admin password is Tr0ub4dor&3x")
    title, _, sections = read(tmp_path)
    whole = " ".join(text for _, text in sections)
    assert title == "Long one"
    assert all(len(text) <= MAX_SECTION for _, text in sections)
    assert whole.startswith(said)
    assert "Tr0ub4dor" not in whole


def test_what_cannot_be_read_is_named_and_the_rest_is_kept(tmp_path):
    with pytest.raises(BadFile, match="holds no file"):
        ArticleFiles(tmp_path)
    files = {
        "big.md": b"a" * (MAX_BYTES + 1),
        "good.md": b"Words.",
        "scan.txt": b"%PDF-1.7",
        "logo.png": b"",
        ".x.md": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    found = ArticleFiles(tmp_path)
    assert [(one.where, isinstance(one, Unusable)) for one in found] == [
        ("big.md", True),
        ("good.md", False),
        ("scan.txt", True),
    ]
    assert found.notes[0].endswith(": 1.")
