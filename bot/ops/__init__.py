"""Running the bot as a service: logs, health, metrics and checks."""
