"""Whom a choice in an answer's menu is about."""

from bot.features.records import listed_customer, open_ticket, stored_answer
from handlers.slack.interaction import Interaction
from memory.values import Customer


async def customer_of_answer(asked: Interaction) -> Customer:
    """The thread's customer of today, who may not be the one that an old answer names."""
    async with asked.bot.desk.ledger.read() as tx:
        answer = await stored_answer(tx, asked.value)
        ticket = await open_ticket(tx, answer.ticket_id)
        return await listed_customer(tx, ticket.subject_key)
