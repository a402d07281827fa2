"""`python -m bot` is `supportmind`."""

from bot.cli import main

main()
