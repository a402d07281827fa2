"""What a form that edits one of a customer's records remembers: the record, and the view that it was opened from."""

from dataclasses import astuple, dataclass, replace
from typing import Self, cast

from handlers.slack.interaction import Interaction, Surface


@dataclass(frozen=True)
class Editing:
    """`record_id` is empty for a new record. The last three fields describe the view beneath the form."""

    customer_key: str
    record_id: str
    surface: str
    view_id: str
    view_metadata: str

    @classmethod
    def from_click(cls, asked: Interaction, customer_key: str, record_id: str = "") -> Self:
        return cls(customer_key, record_id, asked.surface, asked.view_id or "", asked.metadata)

    @classmethod
    def from_form(cls, form: Interaction) -> Self:
        return cls(*form.metadata.split("/", 4))

    @property
    def metadata(self) -> str:
        return "/".join(astuple(self))

    def beneath(self, form: Interaction) -> Interaction:
        """The form's submission as if it were a click in the view beneath, which can then be drawn again."""
        return replace(form, surface=cast("Surface", self.surface), view_id=self.view_id, metadata=self.view_metadata)
