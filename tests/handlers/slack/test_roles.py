"""Every action of the lead's desk checks the role on the server."""

from dataclasses import replace

from handlers import channels, corrections, customers, handovers, home, incidents, memories, reviews
from handlers.customers import customer_search
from handlers.slack import access
from handlers.slack.blocks import actions, button, field, modal, option, select, text_box
from handlers.slack.router import MENU, Router
from tests.support.leads import TAUGHT, WRONG_FIX, import_history, opened
from tests.support.workspace import Form, Message, Workspace

FOR_AGENTS = {
    *("helpful", "wrong", "change_customer", "memory.flag"),
    *(home.TAB, memories.BROWSE, reviews.FLAG_FORM, customers.CHANGE_CUSTOMER_FORM),
    *(customers.PICK_CUSTOMER, customers.SEARCH_CUSTOMER, customers.ADD_CUSTOMER, customers.ADD_CUSTOMER_FORM),
    *(customers.MOVE_TO, customers.MOVE_TO_FOUND, customers.MOVE_TO_NEW, customers.MOVE_TO_NEW_FORM),
    *(customers.KEEP_CUSTOMER, "memories", "playbook", "runbooks", "reflect"),
}


async def test_every_button_form_and_command_is_refused_below_its_role_and_says_who_can(first_day, sandbox):
    desk, agent, outsider = Router(), Workspace.agent, Workspace.second_agent
    for module in (home, reviews, corrections, memories, customers, incidents, channels, handovers):
        module.register(desk)
    groups = {"supportmind_agents": [agent], "supportmind_leads": [Workspace.lead]}
    async with first_day(**{name: (sandbox.add_usergroup(name, who),) for name, who in groups.items()}) as team:
        slack, client = team.slack, team.bot.client
        await team.idle()
        trail = await team.rows("audit")

        def refused(name):
            return (outsider, "agents, leads and admins") if name in FOR_AGENTS else (agent, "leads and admins")

        async def shown(*elements):
            posted = await client.chat_postMessage(channel=slack.support, text="-", blocks=[actions(*elements)])
            return Message(slack, slack.store.posts[posted["ts"]])

        for name in [*desk.actions, *desk.choices, *desk.commands]:
            user, who = refused(name)
            if name in desk.commands:
                await slack.command(f"/supportmind {name}", by=user)
            elif name in desk.choices:
                await (await shown(select("More", MENU, [option("Go", f"{name}/1")]))).choose("Go", by=user)
            else:
                await (await shown(button("Go", name))).click("Go", by=user)
            assert (await slack.ephemeral(user)).text == f"Only {who} can do this. Ask Meera Nair.", name

        for name in desk.forms:
            user, who = refused(name)
            view = modal("Form", [field("text", "Text", text_box("words"))], form=name)
            await client.views_open(trigger_id=sandbox.interactions._trigger(user), view=view)
            form = Form(slack, slack.store.modals[user][-1])
            assert await form.submit() == {"Text": f"Only {who} can do this. Ask Meera Nair."}, name
            await form.close()

        picker = await shown(customer_search(home.FILTER_CUSTOMER))
        assert await picker.search("Ravi", by=agent) == [] and await picker.search("Ravi", by=slack.lead)
        assert "Only agents, leads and admins" in (await slack.home(outsider)).text
        await team.idle()
        assert await team.rows("audit") == trail


async def test_someone_who_leaves_the_leads_group_loses_the_desk_that_is_still_on_their_screen(
    first_day, sandbox, monkeypatch
):
    monkeypatch.setattr(access, "GROUP_SECONDS", 0)
    group = sandbox.add_usergroup("leads", [Workspace.lead, Workspace.second_agent])
    async with first_day(supportmind_leads=(group,)) as team:
        slack, leaver = team.slack, team.slack.second_agent
        await import_history(team, TAUGHT)
        assert "Figures" in (await slack.home(slack.admin)).buttons
        screen = await slack.home(leaver, "Nothing to review")
        form = await opened(slack, "playbook", WRONG_FIX, by=leaver)
        await form.click("Retire")
        await form.until("You can undo this")

        groups = sandbox.store.directory.groups
        groups[group] = replace(groups[group], members=(slack.lead,))
        assert await form.submit({"Reason": "Old"}) == {"Reason": "Only leads and admins can do this. Ask Meera Nair."}
        await form.close()
        await screen.click("Figures")
        await slack.modal(leaver, "Only leads and admins can do this")
        assert (await slack.home(leaver, "My open threads")).buttons == []
        assert (await opened(slack, "playbook", WRONG_FIX, by=leaver)).buttons == []
