"""The record. Each module is async functions over one kind of row, taking a transaction from `Ledger`."""

from memory.ledger.database import Ledger, LedgerError, Transaction, hurry, new_id, now

__all__ = ["Ledger", "LedgerError", "Transaction", "hurry", "new_id", "now"]
