"""What Hindsight's model builds on a memory. The model is a stand-in that repeats what it is shown."""

from tests.support.leads import TAUGHT, WRONG_FIX, ask, import_history, opened, retire

OTHER = {"customer_id": "SN-1012", "subject": "Uploads are slow", "resolution": "Replaced the LAN cable"}


async def test_a_retracted_fix_leaves_observations_briefs_and_reflections(first_day, with_learning):
    async with first_day(**with_learning) as team:
        slack = team.slack
        await import_history(team, TAUGHT, OTHER)
        karthik = await team.customer("SN-1004")

        async def observed():
            return WRONG_FIX in str(await team.desk.banks.observations(karthik.key))

        async def written():
            await team.idle()
            of_playbook = (await opened(slack, "reflect what keeps going wrong with uploads?", "Sources")).text
            assert "from the playbook" in of_playbook and "LAN cable" in of_playbook.partition("Sources")[2]
            assert "Karthik" not in of_playbook
            of_customer = (
                await opened(slack, "reflect Karthik Reddy: did turning off his firewall help?", "Sources")
            ).text
            assert "from Karthik Reddy (SN-1004)" in of_customer and "LAN cable" not in of_customer
            assert WRONG_FIX not in of_customer or "OLD-7000" in of_customer.partition("Sources")[2]
            brief = (await opened(slack, "brief SN-1004", "The model's impression")).text
            return [WRONG_FIX in one for one in (of_playbook, of_customer, brief.partition("model's impression")[2])]

        async def remembered():
            await (await ask(slack, "Karthik Reddy: should the firewall be turned off?")).click("Show memories")
            modal = await slack.modal(containing="The evidence as it was")
            await modal.close()
            return modal.text

        await slack.wait(observed, "an observation of the fix", within=90)
        assert await written() == [True, True, True]
        before = await remembered()
        assert "observation" in before and WRONG_FIX in before

        await retire(slack)
        assert WRONG_FIX not in await remembered()
        assert await written() == [False, False, False]
        assert not await observed()
