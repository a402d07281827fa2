"""Another embedding model is played by the real Hindsight, with its semantic scores changed on the way back."""

import json
from dataclasses import astuple

import pytest

from memory.jobs.rebuild import rebuild
from memory.search.calibration import ModelChanged, calibrate
from memory.search.scale import USUAL, Marks, Scale
from memory.values import MemoryState
from tests.memory.remembering import Road, team_on

STUCK, RUDE = "Uploads are stuck at zero percent", "The technician was rude during the visit"


class OtherModel(Road):
    times = 1

    def changed(self, body):
        if b'"semantic"' not in body:
            return body
        reply = json.loads(body)
        for result in reply["results"]:
            result["scores"]["semantic"] *= self.times
        return json.dumps(reply).encode()


async def test_a_changed_model_is_noticed_and_calibrated_against_once_the_banks_are_rebuilt(hindsight, tmp_path):
    async with OtherModel(hindsight.url).open() as road, team_on(hindsight, tmp_path, url=road.url) as team:
        asha = await team.customer("Asha Rao")
        await team.ticket(asha, STUCK, "Updated the firmware")
        await team.sync()
        assert await calibrate(team.ledger, team.banks) == USUAL

        road.times = 0.25
        assert (await team.ask("uploads are stuck")).state is MemoryState.UNREACHABLE
        with pytest.raises(ModelChanged, match="supportmind rebuild"):
            await calibrate(team.ledger, team.banks)

        await rebuild(team.ledger, team.banks)
        assert [len((await team.ask(question)).playbook) for question in ("uploads are stuck", RUDE)] == [1, 0]
        scale = team.banks.scale
        measured, usual = (astuple(one.short) + astuple(one.long) for one in (scale, USUAL))
        assert [mark / road.times for mark in measured] == pytest.approx(usual, abs=0.003)
        assert not scale.multilingual

        retains = len(road.retains)
        async with team_on(hindsight, tmp_path, url=road.url) as restarted:
            assert (await restarted.ask("uploads are stuck")).playbook and restarted.banks.scale == scale
        assert len(road.retains) == retains


def test_a_model_that_scores_everything_high_is_spread_over_the_usual_scale():
    narrow = Scale(Marks(0.80, 0.83), Marks(0.82, 0.84))
    for question, own, usual in (("slow", narrow.short, USUAL.short), ("word " * 50, narrow.long, USUAL.long)):
        assert [narrow.as_usual(mark, question) for mark in astuple(own)] == pytest.approx(astuple(usual))
