import json

from seed.load import import_tickets

COMMENTS = [
    (1, "My uploads are stuck"),
    (2, "Hello Asha,\n\nI have lowered the MTU to 1452 on your line.\n\nBest wishes,\nOren"),
    (2, "How did we do? Please rate the help you received."),
]


async def test_a_fix_from_a_comment_is_unconfirmed_until_someone_says_that_it_worked(new_team, tmp_path):
    ticket = {
        "id": 123,
        "subject": "Uploads are stuck",
        "description": "My uploads are stuck",
        "status": "closed",
        "requester": {"id": 1, "name": "Asha Rao", "email": "asha@example.com"},
        "comments": [{"author_id": author, "body": body, "public": True} for author, body in COMMENTS],
    }
    (path := tmp_path / "export.json").write_text(json.dumps(ticket))
    assert (await import_tickets(new_team.ledger, path)).with_fix == 1
    assert (await import_tickets(new_team.ledger, path)).unchanged == 1
    await new_team.idle()

    answer = await (await new_team.slack.say("SN-1001: my uploads are stuck")).next_reply()
    assert (
        "I have lowered the MTU to 1452 on your line." in answer.text and "from ticket 123, unconfirmed" in answer.text
    )
    assert not any(words in answer.text for words in ("worked 1", "Oren", "rate the help"))
    await answer.click("Worked")
    await new_team.idle()
    later = await (await new_team.slack.say("SN-1004: my uploads are stuck")).next_reply()
    assert "worked 1 of 1" in later.text and "unconfirmed" not in later.text
