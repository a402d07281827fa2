"""No file crashes a reader, or takes it far longer than ordinary words of the same length would."""

import contextlib
import io
import json
import random
import time

import pytest

from bot.understand.markup import plain_text
from seed.faults import BadFile, Unusable
from seed.sources import json_files
from seed.sources.rows import CustomerRows, Reading, TicketRows
from seed.sources.slack import SlackExport
from seed.values import Customer, Ticket
from tests.seed.test_exports import COMMENT_ROWS, EXPORTS, intercom, part
from tests.seed.test_reading import table

HEADER, ROW = EXPORTS["jira"]
POST = {"user": "U1", "ts": "1780000000.1", "text": "a", "attachments": [{"is_share": True, "blocks": [{"rows": [1]}]}]}
SAMPLES = [
    table([HEADER, ROW]),
    table([COMMENT_ROWS, *[["1", "a", "Open", "a@b.example", "2026-08-14", "Ivo", "no", text] for text in "xy"]]),
    intercom(part("user", "<p>a</p>", 0), part("admin", "b", 1)),
    json.dumps({"id": 1, "email": "a@b.example", "subject": "a", "created_at": 1, "comments": [{"body": "a"}]}),
]
PIECES = [*'",;\n\r\t{}[]:<>\\\x00\ufeff', "null", "1e999", "9" * 30, "\\ud800", "<![", "&#", "-1", "[]", "{}", "é"]


def read(kind, path, encoding=None):
    with (
        contextlib.suppress(BadFile),
        contextlib.closing(kind(path, Reading(day_first=True, encoding=encoding))) as rows,
    ):
        return list(rows)
    return []


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(text))
        text = text[:start] + chance.choice(PIECES) + text[start + chance.choice([0, 0, 1, 5]) :]
    return text


def reshaped(value, chance):
    """Valid JSON in which some values are of another type."""
    if chance.random() < 0.1:
        return chance.choice([None, True, -1, 1e300, 10**30, "", "\ud800", [], [[]], [None], {}, {"id": {}}])
    if isinstance(value, dict):
        return {key: reshaped(one, chance) for key, one in value.items()}
    return [reshaped(one, chance) for one in value] if isinstance(value, list) else value


def test_a_damaged_file_is_read_or_refused(tmp_path):
    chance, path, kinds = random.Random(1), tmp_path / "file", set()
    for _ in range(40):
        odd = [
            json.dumps(reshaped(json.loads(sample), chance), indent=chance.choice([None, 1])) for sample in SAMPLES[2:]
        ]
        for text in [*(damaged(sample, chance) for sample in SAMPLES), *odd]:
            path.write_text(text, encoding="utf-8")
            kinds |= {type(row) for kind in (TicketRows, CustomerRows) for row in read(kind, path)}
    assert kinds == {Ticket, Customer, Unusable}


def test_a_damaged_slack_export_is_read_or_refused(tmp_path):
    chance, kinds = random.Random(1), set()
    (tmp_path / "a").mkdir()
    files = {
        "channels.json": [{"id": "C", "name": "a"}],
        "users.json": [{"id": "U1", "profile": {}}],
        "a/2026-01-01.json": [POST] * 3,
    }
    for _ in range(150):
        for name, content in files.items():
            (tmp_path / name).write_text(json.dumps(reshaped(content, chance)))
        with contextlib.suppress(BadFile):
            kinds |= set(map(type, SlackExport(tmp_path, "a")))
    assert kinds == {Ticket, Unusable}


RUNS = [" ", "1", "1,", "<", "<a ", "<!--", "<![", "&", "*", "a@", "a.", "1/", "(", "_", "\n", "<@", "é", "1;", "\x1b["]
RUNS += ["<a b='>", "</", "<?>", "<script>", "<a href=http>x</a>"]


@pytest.mark.parametrize("run", RUNS)
def test_a_long_run_in_every_cell_takes_time_in_step_with_its_length(tmp_path, run):
    """Eight times the length is 64 times the work where it is quadratic. Only this process's CPU time counts."""
    fields = ["phone", "email", "name", "status", "resolved", "description", "comment", "url", "other_id", "promise"]

    def seconds(length):
        long = f"<p>x{run * (length // len(run))}x"
        rows = [["issue key", "account", *fields, long], [1, 1, *[long, long[4:]] * 5, long], [long[4:], long[4:]]]
        (tmp_path / "file").write_text(table(rows), encoding="utf-8")
        start = time.process_time()
        assert read(TicketRows, tmp_path / "file", "utf-8") and plain_text(long)
        return time.process_time() - start

    assert seconds(40_000) < 25 * max(seconds(5_000), 0.04)


def test_a_very_long_json_string_is_gone_over_only_a_few_times(monkeypatch):
    class Counted(io.StringIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            return super().read(size)

    text = Counted(json.dumps(['\\"x' * 2_000_000]))
    assert len(list(json_files._events(text))) == 3 and text.reads < 15
    monkeypatch.setattr(json_files, "MAX_STRING", 10**6)
    with pytest.raises(BadFile, match="more than 1,000,000 characters"):
        list(json_files._events(io.StringIO(text.getvalue())))
