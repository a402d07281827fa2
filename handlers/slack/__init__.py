"""What every feature needs of Slack: transport, intake, routing, access, posting, text and blocks."""
