"""The IDs of these buttons and forms. Posted messages keep them for ever, so a value never changes."""

from enum import StrEnum


class Care(StrEnum):
    """A button about one promise or preference has its ID as the value."""

    SAVE_SUGGESTION = "suggestion.save"
    DISMISS_SUGGESTION = "suggestion.dismiss"
    RECORD_PAGE = "care.record.page"
    ADD_PROMISE = "care.promise.add"
    EDIT_PROMISE = "care.promise.edit"
    PROMISE_FORM = "care.promise.form"
    KEEP_PROMISE = "care.promise.keep"
    WITHDRAW_PROMISE = "care.promise.withdraw"
    REOPEN_PROMISE = "care.promise.reopen"
    REASSIGN_PROMISE = "care.promise.reassign"
    """A choice of user, in a block whose ID ends with `/promise ID`."""
    ADD_PREFERENCE = "care.preference.add"
    EDIT_PREFERENCE = "care.preference.edit"
    PREFERENCE_FORM = "care.preference.form"
    REMOVE_PREFERENCE = "care.preference.remove"
    RESOLVE_WITH_FIX = "verdict.resolve"
    DRAFT_FORM = "draft.form"
