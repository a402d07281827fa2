"""A stored answer: its post, the memories behind it, and whether its thread uses memory."""

from bot.desk import Desk, Refusal
from bot.features.records import open_ticket, stored_answer
from memory.ledger import answers, audit, posts, tickets
from memory.ledger.posts import Post
from memory.values import Answer, Ticket


async def with_ticket(desk: Desk, post: Post) -> tuple[Answer, Ticket] | None:
    """The answer that a post shows, and its thread's ticket as it now stands."""
    async with desk.ledger.read() as tx:
        answer, ticket = await answers.get(tx, post.ref), await tickets.get(tx, post.ticket_id)
    return (answer, ticket) if answer and ticket else None


async def view_memories(desk: Desk, answer_id: str, *, by: str) -> tuple[Answer, list[Ticket]]:
    """The answer and the tickets that its evidence came from, with an audit entry that says who saw them."""
    async with desk.ledger.write() as tx:
        answer = await stored_answer(tx, answer_id)
        sources = await tickets.many(tx, [item.ticket_id for item in answer.briefing.memories if item.ticket_id])
        subject = answer.briefing.customer or answer.briefing.project
        await audit.record(tx, by, "memories.viewed", answer.id, subject_key=subject.key if subject else None)
    return answer, list(sources.values())


async def switch_memory(desk: Desk, answer_id: str, *, on: bool, by: str) -> None:
    """Switch the answer's thread, and answer its question again."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, answer_id)).ticket_id)
        if ticket.memory_on == on:
            raise Refusal(f"Memory is already {'on' if on else 'off'} in this thread.")
        ticket = await tickets.change(tx, ticket, memory_on=on)
        await audit.record(tx, by, f"ticket.memory_{'on' if on else 'off'}", ticket.id, subject_key=ticket.subject_key)
        await answers.request(tx, ticket, by=by)
        await posts.refresh(tx, ticket_id=ticket.id)


async def summarise(desk: Desk, answer_id: str, *, by: str) -> None:
    """Have a summary of the answer's thread posted in it."""
    async with desk.ledger.write() as tx:
        ticket = await open_ticket(tx, (await stored_answer(tx, answer_id)).ticket_id)
        await answers.request(tx, ticket, by=by, summary=True)
