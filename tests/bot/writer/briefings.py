"""A fictional customer and what is remembered about her."""

from dataclasses import replace
from datetime import UTC, date, datetime

from memory.values import Briefing, Customer, Evidence, Promise, Style, SubjectKind

MEERA = Customer(
    "k1", "AC-77", "Meera Nair", "+91 55500 09999", "meera@example.com", plan="100 Mbps", router="Archer C6"
)
DISCOUNT = Promise("p1", "k1", "10% loyalty discount", datetime(2026, 7, 5, tzinfo=UTC), due=date(2026, 8, 1))


def remembered(number, problem, fix="", *, bank=SubjectKind.CUSTOMER, on="2026-06-14", **more):
    at = datetime.fromisoformat(on).replace(tzinfo=UTC)
    more = {"worked": bool(fix), "ticket_ref": f"TK-10{number}", **more}
    return Evidence(bank, f"{problem}\n{fix}".strip(), at, (), number=number, problem=problem, fix=fix, **more)


def playbook_fix(number, problem, fix, **more):
    return remembered(number, problem, fix, bank=SubjectKind.PLAYBOOK, **{"on": "2026-05-02", **more})


OWN_FIX = remembered(1, "Internet slow, 18 Mbps", 'Had her join the 5 GHz network "Home_5G". Speed went up to 94 Mbps.')
UNSOLVED = remembered(2, "Slow upstairs. Discussed a mesh extender (Rs 2,499), nothing ordered.", on="2026-08-11")
BACKGROUND = remembered(3, "Power cut reset the router", "Re-entered the PPPoE login.", on="2026-09-10", related=False)
FIRMWARE = playbook_fix(
    4, "Slow uploads", "Router was on old firmware 1.1.2. Updated the firmware to 1.3.6 and restarted."
)
DNS = playbook_fix(5, "Pages load slowly", "Changed DNS to 8.8.8.8.")


def briefing(**changes):
    usual = Briefing(
        question="My internet is slow again",
        today=date(2026, 10, 1),
        customer=MEERA,
        history=(OWN_FIX, UNSOLVED, BACKGROUND),
        playbook=(FIRMWARE, DNS),
        style=Style(max_steps=3),
    )
    return replace(usual, **changes)
