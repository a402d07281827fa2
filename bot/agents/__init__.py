"""Project memory for programs. These names, and `bot.agents.framework.ProjectMemoryProvider`, are the public API."""

from bot.agents.project_memory import Memory, ProjectMemory, Reflection
from bot.settings import SettingsError
from memory.search.banks import MemoryUnreachable
from memory.search.reflection import CannotReflect

__all__ = ["CannotReflect", "Memory", "MemoryUnreachable", "ProjectMemory", "Reflection", "SettingsError"]
