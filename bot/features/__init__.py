"""What the bot does, without Slack: one module for each feature. Its functions own their transactions."""
