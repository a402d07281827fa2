import json
import subprocess
import sys

import pytest

WORDS = "my-neighbour-steals-wifi"


def logged(script: str, style: str = "text", level: str = "INFO") -> str:
    """What a program that configures logging and then runs `script` prints. WORDS reaches it as `words`."""
    program = (
        "import logging, sys; from bot.ops.logs import configure_logging\n"
        f"configure_logging({style!r}, {level!r}); words = sys.argv[1]; log = logging.getLogger('bot.desk')\n{script}"
    )
    result = subprocess.run([sys.executable, "-c", program, WORDS], capture_output=True, text=True, check=False)
    assert result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("style", ["text", "json"])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("logging.getLogger('slack_bolt.App').warning(f'Unhandled request {words}')", "slack_bolt.App"),
        ("log.warning('Job %s failed: %s', 'J1', ValueError(words))", "Job J1 failed: ValueError"),
        ("try: raise KeyError(words)\nexcept KeyError: log.exception('No answer')", "KeyError"),
        ("raise RuntimeError(words) from OSError(28, words)", "OSError (errno 28)"),
        ("raise ExceptionGroup(words, [LookupError(words)])", "LookupError"),
        ("import threading; threading.Thread(target=int, args=[words]).start()", "ValueError"),
        ("import warnings; warnings.warn(words)", "py.warnings"),
    ],
)
def test_a_customers_words_reach_the_log_by_no_route(script, expected, style):
    output = logged(script, style)
    assert expected in output
    assert WORDS not in output


def test_tokens_and_database_passwords_are_hidden():
    output = logged("log.info('%s %s %s', 'xoxb-1-abc', 'gsk_abc', 'postgresql://bot:abc@127.0.0.1/ledger')")
    assert output.endswith("[secret] [secret] postgresql://[secret]@127.0.0.1/ledger\n")


def test_json_logs_are_one_object_a_line():
    output = logged("log.info('Answered %s', 'A1'); 1 / 0", "json")
    first, second = map(json.loads, output.splitlines())
    assert (first["level"], first["logger"], first["message"]) == ("INFO", "bot.desk", "Answered A1")
    assert second["error"] == "ZeroDivisionError"


def test_debug_logging_does_not_turn_on_the_libraries_chatter():
    output = logged("log.debug('ours'); logging.getLogger('aiosqlite').debug(words)", level="DEBUG")
    assert len(output.splitlines()) == 1
    assert output.endswith("ours\n")
