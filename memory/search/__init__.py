"""Hindsight's banks, recall from them, and the check of what comes back against the ledger."""
