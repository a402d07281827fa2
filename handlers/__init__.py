"""Slack: one thin module for each interaction, the jobs that post, and the views."""
