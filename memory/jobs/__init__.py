"""The worker that runs the ledger's job queue, and the jobs that keep the banks up to date."""
