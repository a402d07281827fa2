"""Whom a choice in an answer's menu is about."""

from bot.desk import promising, steering
from handlers.interaction import Interaction
from memory.values import Customer


async def customer_of_answer(asked: Interaction) -> Customer:
    """The thread's customer of today, who may not be the one that an old answer names."""
    async with asked.bot.desk.ledger.read() as tx:
        answer = await steering.stored_answer(tx, asked.value)
        ticket = await steering.open_ticket(tx, answer.ticket_id)
        return await promising.listed_customer(tx, ticket.subject_key)
