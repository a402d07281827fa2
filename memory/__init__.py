"""What the team knows: the ledger, the Hindsight banks derived from it, and masking."""
