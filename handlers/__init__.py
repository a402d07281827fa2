"""Slack: one module for each feature, with its action IDs, its listeners and its views. `slack/` is what all share.

A listener parses, calls its feature in `bot.features` and renders a view; it opens no transaction. An action ID
stands beside its listener, and never changes, because posted messages keep it. A view that shows another feature's
button imports the ID from there, and such imports run one way: `answers` shows everyone's buttons, so nothing imports
it, and `card` has an answer's text for those who need only that.
"""
