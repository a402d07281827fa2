"""SupportMind: what the bot does, how it is assembled, and its commands."""
