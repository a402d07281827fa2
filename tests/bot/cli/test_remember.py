"""`supportmind remember --project` and `supportmind ask --project`, each as a process."""

import json

from tests.support.team import free_port, supportmind


async def test_remember_makes_the_project_and_ask_gives_the_decision_that_holds_now(settings):
    first, second = "We decided to deploy on AWS Lambda because it is cheap", "The deployment target is now Azure"
    code, out, err = await supportmind(settings, "remember", "--project", "Status page", first)
    assert (code, out) == (0, "Kept in project Status page.\n") and "Made the project" in err
    code, out, err = await supportmind(settings, "remember", "--project", "status-page", second)
    assert code == 0 and f"It replaces: {first}" in out and "Made the project" not in err

    code, out, _ = await supportmind(settings, "ask", "--project", "Status page", "--json", "Where do we deploy?")
    answer = json.loads(out)
    assert (code, answer["project"], answer["customer"], answer["memory"]) == (0, "Status page", None, "ok")
    assert [one["text"] for one in answer["history"]] == [second, f"Replaced by [1]: {first}"]
    assert answer["reply"].index(second) < answer["reply"].index(first) and answer["playbook"] == []

    code, out, err = await supportmind(settings, "ask", "--project", "Status pgae", "Where do we deploy?")
    assert (code, out) == (2, "") and "Did you mean “Status page”?" in err
    code, out, err = await supportmind(settings, "remember", "--project", "Empty", "...")
    assert (code, out) == (2, "") and "no words to remember" in err


async def test_what_is_remembered_while_hindsight_is_down_is_there_once_it_is_back(settings):
    down = settings.model_copy(update={"hindsight_url": f"http://127.0.0.1:{free_port()}"})
    code, _, err = await supportmind(down, "remember", "--project", "Atlas", "Invoices go out on the first Monday")
    assert code == 1 and "It is kept" in err
    code, out, _ = await supportmind(settings, "ask", "--project", "Atlas", "When do customers get their bills?")
    assert code == 0 and "first Monday" in out
