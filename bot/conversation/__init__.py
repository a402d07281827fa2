"""Following a thread, deciding what to do about each message, and answering."""
