"""The IDs that buttons, menus and forms carry. Posted messages keep them for ever, so a value never changes."""

from enum import StrEnum


class Action(StrEnum):
    MENU = "answer.menu"
    SHOW_MEMORIES = "answer.memories"
    MEMORIES_PAGE = "answer.memories.page"
    FLAG_MEMORY = "memory.flag"
    FIX_WORKED = "fix.worked"
    FIX_FAILED = "fix.failed"
    RESOLVE = "resolve.open"
    RESOLVE_FORM = "resolve.form"
    RESOLVE_NOW = "resolve.now"
    UNDO_RESOLVE = "resolve.undo"
    PICK_CUSTOMER = "customer.pick"
    SEARCH_CUSTOMER = "customer.search"
    ADD_CUSTOMER = "customer.add"
    ADD_CUSTOMER_FORM = "customer.add.form"
    CUSTOMER_FIELD = "customer.field"
    """A searchable customer picker in any form; its value is the customer's key."""


class Choice(StrEnum):
    """An answer's menu. An option's value is `choice/answer ID`, and `/evidence number` for one about a fix."""

    WORKED = "worked"
    FAILED = "failed"
    DRAFT = "draft"
    BRIEF = "brief"
    PROMISES = "promises"
    CHANGE_CUSTOMER = "change_customer"
    MEMORY_OFF = "memory_off"
    MEMORY_ON = "memory_on"
    HELPFUL = "helpful"
    WRONG = "wrong"
    AUDIT = "audit"
