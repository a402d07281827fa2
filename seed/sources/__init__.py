"""One module for each format or service. Each yields `seed.values`, and none touches the ledger."""
