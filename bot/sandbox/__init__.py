"""A small Slack on loopback: the Web API, Socket Mode and a browser page."""

from bot.sandbox.directory import ADMIN, AGENT, LEAD, PROJECTS, SECOND_AGENT, SUPPORT
from bot.sandbox.refusal import RefusedError
from bot.sandbox.server import Sandbox

__all__ = ["ADMIN", "AGENT", "LEAD", "PROJECTS", "SECOND_AGENT", "SUPPORT", "RefusedError", "Sandbox"]
