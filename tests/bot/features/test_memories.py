"""Searching what is remembered, and a playbook that starts from the team's know-how."""

from tests.support.leads import TAUGHT, ask, import_history, opened, retire

KNOWN = {"Problem": "The landline has no dial tone", "Fix": "Move the cable to the PHONE1 port", "Router": "ZTE F670L"}


async def test_a_lead_adds_a_fix_that_the_next_answer_offers_and_retires_it(any_team):
    slack = any_team.slack
    modal = await opened(slack, "playbook", "Nothing here yet")
    await modal.click("Add a fix")
    await modal.until("As an agent would describe it")
    assert await modal.submit(KNOWN | {"Problem": "Joseph Prakash: the landline has no dial tone"}) == {}
    await (await modal.until("Added to the playbook")).click("Add another")
    await modal.until("As an agent would describe it")
    assert await modal.submit(KNOWN | {"Problem": "Phone is silent"}) == {}
    await modal.until("already had this fix")
    await any_team.idle()
    answer = await ask(slack, "Suresh Babu: no dial tone on the landline")
    assert f"{KNOWN['Fix']} (team's playbook)" in answer.text and "Joseph" not in answer.text

    found = await opened(slack, "playbook dial tone", "PHONE1", by=slack.agent)
    assert found.text.count("PHONE1") == 1 and found.buttons == []
    await opened(slack, "playbook GST invoice", "Nothing that is remembered matches", by=slack.agent)

    modal = await retire(slack, KNOWN["Fix"])
    assert "PHONE1" not in (await ask(slack, "Divya Mallela: no dial tone on the landline")).text
    await modal.click("← Playbook")
    await (await modal.until("Nothing here yet")).click("Add a fix")
    await modal.until("As an agent would describe it")
    assert "retracted this very fix" in (await modal.submit(KNOWN))["Fix"]


async def test_memories_searches_one_customer_and_says_what_is_wrong_with_a_request(new_team):
    slack, agent = new_team.slack, new_team.slack.agent
    await import_history(
        new_team,
        TAUGHT,
        {"customer_id": "SN-1004", "subject": "Needs a GST invoice"},
        {"customer_id": "SN-1012", "subject": "Uploads to the cloud fail"},
    )
    for who in ("Karthik Reddy", "sn-1004", "+91 55500 01004", "karthik.reddy@example.com"):
        text = (await opened(slack, f"memories {who} stuck uploads", "Karthik Reddy (SN-1004)", by=agent)).text
        assert "Uploads are stuck" in text and "GST" not in text and "cloud" not in text
    modal = await opened(slack, "memories SN-1004 firewall", f"Resolution: {TAUGHT['resolution']}")
    await modal.click("Correct or retract")
    assert "Playbook fix" in (await modal.until("What this memory is made of")).text
    assert "GST" in (await opened(slack, "memories Karthik", "newest first", by=agent)).text

    for words, said in (
        ("memories", "Name a customer"),
        ("memories Ravi slow", "SN-1005"),
        ("memories Zoya Quereshi", "Zoya"),
        (f"playbook {'slow ' * 70}", "at most 300 characters"),
        ("reflect", "Add a question"),
    ):
        await slack.command(f"/supportmind {words}")
        assert said in (await slack.ephemeral()).text


async def test_reflect_without_a_model_says_that_it_needs_one(new_team):
    await import_history(new_team, TAUGHT)
    for question in ("what keeps going wrong on the Archer C6?", "Karthik Reddy: what helps?"):
        await opened(new_team.slack, f"reflect {question}", "This needs a model", by=new_team.slack.agent)
