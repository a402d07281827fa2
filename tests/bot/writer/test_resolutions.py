import pytest

from bot.writer import Writer
from memory.values import Line, Outcome, ResolutionDraft
from tests.support.groq import RATE_LIMITED

THREAD = [Line("U1", "uploads are stuck"), Line("U1", "changed dns to 8.8.8.8"), Line("U2", "working now")]
SUMMARY = {"problem": "Uploads get stuck.", "fix": "Changed the DNS to 8.8.8.8.", "product": "", "outcome": "fixed"}


@pytest.mark.parametrize("router", ["", "C6", "Nokia G-2425"])
async def test_the_form_is_filled_from_the_thread_and_the_router_is_never_invented(groq, writer, router):
    groq.script(SUMMARY | {"product": router})
    expected = ResolutionDraft("Uploads get stuck.", "Changed the DNS to 8.8.8.8.", "Archer C6", Outcome.FIXED)
    assert await writer.summarise_resolution(THREAD, "Archer C6") == expected


@pytest.mark.parametrize(
    "change",
    [{"fix": "Changed DNS to 1.1.1.1."}, {"fix": "Replaced the adapter."}, {"fix": ""}, {"problem": "No dial tone."}],
)
async def test_a_summary_that_the_thread_does_not_bear_out_is_not_offered(groq, writer, change):
    groq.script(SUMMARY | change)
    assert await writer.summarise_resolution(THREAD) is None


async def test_without_a_working_model_there_is_no_summary(groq, writer):
    groq.always(RATE_LIMITED)
    assert await writer.summarise_resolution(THREAD) is None
    assert await Writer(None).summarise_resolution(THREAD) is None


async def test_a_long_thread_keeps_its_first_and_last_messages(groq, writer):
    await writer.summarise_resolution([THREAD[0], *[Line("U1", "hmm " * 500)] * 300, *THREAD[1:]])
    (call,) = groq.requests
    assert (call.status, call.data["thread"][0], call.data["thread"][-1]) == (200, "uploads are stuck", "working now")
