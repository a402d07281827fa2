"""Hindsight with a model. The model is a stand-in, so these tests say nothing about the quality of what it learns."""

import pytest

from memory.embedded import ServerOptions
from memory.ledger.jobs import Priority
from memory.search import reflection
from memory.search.reflection import CannotReflect, mental_model, reflect
from memory.values import EvidenceKind, State
from tests.memory.remembering import eventually, team_on
from tests.support.groq import GroqStandIn, Refusal
from tests.support.hindsight import running_hindsight

STUCK = "Uploads are stuck at zero percent"


@pytest.fixture(scope="module")
def learning(tmp_path_factory):
    with GroqStandIn() as groq:
        options = ServerOptions(api_key=groq.api_key, base_url=groq.url, model="openai/gpt-oss-20b")
        with running_hindsight(tmp_path_factory.mktemp("learning"), options) as server:
            yield server, groq


@pytest.fixture
def model(learning):
    learning[1].reset()
    return learning[1]


@pytest.fixture
async def team(learning, model, tmp_path):
    async with team_on(learning[0], tmp_path, learning="observations") as team:
        yield team


async def observations(team, customer, ticket=None):
    found = await team.ask(STUCK, customer, ticket)
    return [item for item in found.history if item.kind is EvidenceKind.OBSERVATION]


async def test_an_observation_stands_only_while_its_sources_do(team):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, STUCK)
    await team.sync()

    (observation,) = await eventually(lambda: observations(team, asha))
    assert (observation.ticket_id, len(observation.sources)) == (ticket.id, 1)
    assert await observations(team, asha, ticket) == []
    assert await team.banks.observations(asha.key) == [observation.text]
    assert await team.banks.observations("nobody") == []

    await team.change_problem(ticket, text="Wants a copy of the invoice")
    assert await observations(team, asha) == []
    await team.sync()
    assert await team.traces(asha.key, "zero percent") == []


async def test_reflect_names_its_sources_and_refuses_while_the_bank_holds_a_retraction(team, monkeypatch):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, STUCK, "Updated the firmware")
    await team.sync()
    await eventually(lambda: observations(team, asha))

    own = await reflect(team.ledger, team.banks, asha.key, "Why are uploads stuck?")
    shared = await reflect(team.ledger, team.banks, team.playbook, "Why are uploads stuck?")
    assert own.text and {source.ticket_id for source in own.sources} == {ticket.id}
    assert {source.kind for source in own.sources} == set(EvidenceKind)
    assert [source.fix for source in shared.sources] == ["Updated the firmware"]

    monkeypatch.setattr(reflection, "_CATCH_UP_SECONDS", 0.5)
    await team.change_fix(ticket, state=State.RETRACTED)
    with pytest.raises(CannotReflect, match="catching up"):
        await reflect(team.ledger, team.banks, team.playbook, "Why are uploads stuck?")


async def test_a_mental_model_is_written_once_and_goes_with_a_correction(team, model):
    asha = await team.customer("Asha Rao")
    ticket = await team.ticket(asha, STUCK)
    await team.sync()

    first = await mental_model(team.ledger, team.banks, asha.key, "Why are uploads stuck?")
    calls = len(model.calls("reflect"))
    assert first and calls
    assert await mental_model(team.ledger, team.banks, asha.key, "Why are uploads stuck?") == first
    assert len(model.calls("reflect")) == calls

    await team.change_problem(ticket, text="Uploads are slow")
    await team.sync()
    assert await team.stored(asha.key, "mental_models") == []
    assert await team.traces(asha.key, "zero percent") == []
    assert await mental_model(team.ledger, team.banks, asha.key, "Why are uploads stuck?")
    assert len(model.calls("reflect")) > calls


@pytest.mark.parametrize("mode", ["off", "observations"])
async def test_reflect_without_a_model_says_that_it_needs_one(hindsight, tmp_path, mode):
    async with team_on(hindsight, tmp_path, learning=mode) as team:
        asha = await team.customer("Asha Rao")
        await team.ticket(asha, STUCK)
        await team.sync()
        with pytest.raises(CannotReflect, match="needs a model"):
            await reflect(team.ledger, team.banks, asha.key, "Why?")


async def test_with_learning_off_the_model_is_never_called(learning, model, tmp_path):
    async with team_on(learning[0], tmp_path) as team:
        asha = await team.customer("Asha Rao")
        await team.ticket(asha, "The zeppelin app won't load", "Reinstalled it")
        await team.sync()
        assert not [row for row in await team.stored(asha.key, "async_operations") if "consol" in row["operation_type"]]
        assert "zeppelin" not in model.everything_sent


@pytest.mark.parametrize("answer", [{"facts": []}, Refusal(400), None], ids=["empty", "failed", "extracted"])
async def test_in_facts_mode_a_ticket_is_recalled_whatever_the_extraction_does(learning, model, tmp_path, answer):
    model.always(answer, kind="extraction")
    async with team_on(learning[0], tmp_path, learning="facts") as team:
        asha = await team.customer("Asha Rao")
        await team.ticket(asha, STUCK)
        await team.sync()

        assert model.calls("extraction")
        first = (await team.ask("uploads are stuck", asha)).history[0]
        assert (first.text, first.related) == (STUCK, True)
        assert answer is None or await team.texts(asha.key) == [STUCK]


@pytest.mark.parametrize("mode", ["observations", "facts"])
async def test_an_import_calls_no_model_until_its_customer_writes_or_it_is_asked_to(learning, model, tmp_path, mode):
    async with team_on(learning[0], tmp_path, learning=mode) as team:
        asha, binod = await team.customer("Asha Rao"), await team.customer("Binod Das")
        await team.ticket(asha, "The zeppelin app won't load", priority=Priority.BACKGROUND)
        await team.sync()
        assert (await team.ask("zeppelin app", asha)).history[0].related
        assert not [row for row in await team.stored(asha.key, "async_operations") if "consol" in row["operation_type"]]
        assert "zeppelin" not in model.everything_sent

        await team.ticket(asha, STUCK)
        team.banks.learns_imports = True
        await team.ticket(binod, "The airship app won't load", priority=Priority.BACKGROUND)
        await team.sync()

        async def learned():
            texts = str([await team.banks.observations(one.key) for one in (asha, binod)])
            return "zeppelin" in texts and "airship" in texts

        await eventually(learned)
