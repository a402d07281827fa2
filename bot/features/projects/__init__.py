"""Projects: a kind of subject whose decisions and outcomes outlast the thread."""
