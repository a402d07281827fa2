"""The record that a button points to. A button outlives its record, so each look-up can refuse."""

from bot.desk import Refusal
from memory.ledger import Transaction, answers, customers, tickets
from memory.values import Answer, Customer, Ticket


async def open_ticket(tx: Transaction, ticket_id: str | None) -> Ticket:
    """The ticket that a button points to, or a `Refusal`."""
    if ticket := await tickets.get(tx, ticket_id):
        return ticket
    raise Refusal("This thread's record no longer exists. Ask again in a new thread.")


async def stored_answer(tx: Transaction, answer_id: str) -> Answer:
    """The answer that a button points to, or a `Refusal`."""
    if answer := await answers.get(tx, answer_id):
        return answer
    raise Refusal(
        "This answer is no longer held: it is past the retention period, its customer was erased, or the ledger was "
        "restored from before it. Mention me to ask again."
    )


async def listed_customer(tx: Transaction, key: str | None) -> Customer:
    """The customer that a button points to, or a `Refusal`."""
    if customer := await customers.get(tx, key):
        return customer
    raise Refusal("That customer is no longer in the directory.")
