from dataclasses import replace
from datetime import UTC

import pytest

from bot.conversation.moves import Move, Thread, decide
from bot.features.notices import Notice
from bot.understand.reader import Context, read_thread
from memory.ledger import Ledger
from memory.values import Message
from memory.values.understanding import Who

IF_EVIDENCE = Move.ANSWER_IF_EVIDENCE


def message(text, ts):
    mentioned = text.startswith("@bot")
    text = text.removeprefix("@bot").strip()
    return Message("C1", ts, "1", "U1", text, ts, mentions_bot=mentioned, mentions_people="@teammate" in text)


@pytest.fixture
async def main_move(tmp_path):
    """The one move that matters to a reader of the thread, for a message as the real reader understands it."""
    ledger = await Ledger.open(f"sqlite:///{tmp_path}/ledger.db")

    async def main_move(thread, said, *, named=False):
        before = [] if said.ts == said.thread_ts else [message("the internet is slow", "1")]
        async with ledger.read() as tx:
            *_, read = await read_thread(tx, [*before, said], Context(UTC))
        moves = decide(thread, said, replace(read, who=Who(named=named)))
        silent = (Move.REMEMBER, Move.SUGGEST, Move.RECORD_FAILURE, Move.WITHDRAW_OFFER)
        return next((move for move in moves if move not in silent), moves[0] if moves else None)

    yield main_move
    await ledger.close()


@pytest.mark.parametrize(
    ("text", "names_customer", "move"),
    [
        ("gm", False, None),
        ("Good morning team :sunny:", False, None),
        ("who's on L2?", False, None),
        ("anyone free for lunch?", False, None),
        ("thanks all!", False, None),
        ("@teammate is the router swap done?", False, None),
        ("@teammate can you take Asha Nair?", True, Move.REMEMBER),
        ("Asha Nair: no internet, cc @teammate", True, Move.ANSWER),
        ("Asha Nair: no internet", True, Move.ANSWER),
        ("anyone seen LOS blinking red?", False, IF_EVIDENCE),
        ("@bot who's on L2?", False, Move.ANSWER),
        ("Asha Nair confirms that it is fixed now, thanks all", True, Move.REMEMBER),
        ("told Asha Nair we will refund her by Friday", True, Move.REMEMBER),
        ("what plan is Asha Nair on?", True, Move.ANSWER),
        ("@bot", False, Notice.GREETING),
        ("my laptop needs a restart, back in 5", False, None),
        ("video call at 4 with the vendor", False, None),
        ("wifi in the office is slow today", False, None),
        ("office VPN drops, back in 5 seconds each time", False, IF_EVIDENCE),
        ("@bot what can you do?", False, Notice.GREETING),
        ("@bot help, LOS is red", False, Move.ANSWER),
        ("@bot thanks", False, Notice.GREETING),
        ("@bot ఇంటర్నెట్ రావడం లేదు", False, Move.ANSWER),
    ],
)
async def test_what_the_bot_does_with_a_new_message(main_move, text, names_customer, move):
    assert await main_move(Thread(), message(text, "1"), named=names_customer) is move


@pytest.mark.parametrize(
    ("text", "alone", "waiting"),
    [
        ("what else can I try?", Move.ANSWER, Move.REMEMBER),
        ("and if that fails", Move.ANSWER, Move.REMEMBER),
        ("restarted it, still slow", Move.ANSWER, Move.REMEMBER),
        ("that didn’t work", Move.ANSWER, Move.REMEMBER),
        ("not working now", Move.ANSWER, Move.REMEMBER),
        ("is it working now?", Move.ANSWER, Move.REMEMBER),
        ("the LOS light is red as well", Move.REMEMBER, Move.REMEMBER),
        ("changed DNS to 8.8.8.8", Move.REMEMBER, Move.REMEMBER),
        ("I'll tell you once it is fixed", Move.REMEMBER, Move.REMEMBER),
        ("Working now", Move.OFFER_RESOLVE, Move.REMEMBER),
        (":white_check_mark:", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("a restart didn't help, but new firmware fixed it", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("thanks! what about the bill?", Move.ANSWER, Move.REMEMBER),
        ("thanks, still slow though", Move.ANSWER, Move.REMEMBER),
        ("he called during lunch, still slow", Move.ANSWER, Move.REMEMBER),
        ("who is the account owner?", Move.ANSWER, Move.REMEMBER),
        ("who's on L2?", Move.REMEMBER, Move.REMEMBER),
        ("anyone free for lunch?", Move.REMEMBER, Move.REMEMBER),
        ("explain step 2", Move.ANSWER, Move.REMEMBER),
        ("suggested a mesh extender", Move.REMEMBER, Move.REMEMBER),
        ("more ideas pls", Move.ANSWER, Move.REMEMBER),
        ("aur kya try karu", Move.ANSWER, Move.REMEMBER),
        ("nope, same", Move.ANSWER, Move.REMEMBER),
        ("tried all that", Move.ANSWER, Move.REMEMBER),
        ("nahi hua", Move.ANSWER, Move.REMEMBER),
        ("still waiting for him to call back", Move.REMEMBER, Move.REMEMBER),
        ("no response from cx", Move.REMEMBER, Move.REMEMBER),
        ("checked the line, it's fine", Move.REMEMBER, Move.REMEMBER),
        ("cx confirmed working", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("customer confirmed the internet is back", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("he's back online", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("ab chal raha hai", Move.OFFER_RESOLVE, Move.REMEMBER),
        ("stop replying", Move.GO_QUIET, Move.GO_QUIET),
        ("ok thanks", Move.REMEMBER, Move.REMEMBER),
        ("@teammate any idea?", Move.REMEMBER, Move.REMEMBER),
        ("quiet", Move.GO_QUIET, Move.GO_QUIET),
        ("the line is quiet, why?", Move.ANSWER, Move.REMEMBER),
        ("@bot", Move.ANSWER, Move.ANSWER),
        ("@bot what now", Move.ANSWER, Move.ANSWER),
        ("@bot working now", Move.OFFER_RESOLVE, Move.OFFER_RESOLVE),
    ],
)
async def test_what_the_bot_does_with_a_reply(main_move, text, alone, waiting):
    moves = [
        await main_move(Thread(has_ticket=True, has_problem=True, has_answered=True, waiting=w), message(text, "2"))
        for w in (False, True)
    ]
    assert moves == [alone, waiting]
