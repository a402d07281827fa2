import pytest

from bot.ops.checks import examine
from bot.ops.findings import Verdict
from memory.jobs.rebuild import delete_banks, distrust_banks, rebuild
from memory.ledger import upkeep
from memory.search.banks import Banks, MemoryUnreachable
from tests.bot.ops.history import FIX, changed, one_solved_ticket, recalled_fixes, remembering
from tests.support.team import supportmind


async def test_lost_banks_are_noticed_and_refilled_and_other_installations_left_alone(settings, tmp_path):
    async with remembering(settings) as ours, remembering(changed(settings, supportmind_home=tmp_path)) as theirs:
        customer = await one_solved_ticket(ours)
        await one_solved_ticket(theirs)
        await delete_banks(ours.banks)
        assert await recalled_fixes(ours) == []
        (banks,) = [finding async for finding in examine(settings, print) if finding.check == "Banks"]
        assert (banks.verdict, banks.mend) == (Verdict.FAILED, "Run `supportmind rebuild`.")

        assert (await supportmind(settings, "rebuild"))[:2] == (0, "The banks are rebuilt (documents: 3).\n")
        assert await recalled_fixes(ours) == await recalled_fixes(theirs) == [FIX]
        assert (await ours.ask("my uploads are stuck", customer)).history[0].related


async def test_a_rebuild_that_was_cut_short_is_finished_by_the_next_sync(settings):
    async with remembering(settings) as memory:
        await one_solved_ticket(memory)
        async with memory.ledger.write() as tx:
            await distrust_banks(tx)
        await delete_banks(memory.banks)
        await memory.sync()
        assert await recalled_fixes(memory) == [FIX]


async def test_a_rebuild_with_a_wrong_key_changes_nothing(settings):
    async with remembering(settings) as memory:
        await one_solved_ticket(memory)
        banks = Banks(settings.hindsight_url, "wrong", memory.ledger.installation.prefix, "off")
        with pytest.raises(MemoryUnreachable, match="HINDSIGHT_API_KEY"):
            await rebuild(memory.ledger, banks)
        await banks.close()
        assert (await upkeep.backlog(memory.ledger)).documents == 0
