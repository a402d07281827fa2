"""Projects: a second kind of subject, whose decisions and outcomes outlast the thread."""
