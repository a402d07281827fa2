"""An answer, and everything that it stood on."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from memory.values.helpdesk import TicketState
from memory.values.incidents import Incident, Sighting
from memory.values.people import Customer, Preference, Project, Promise, Style, SubjectKind
from memory.values.records import Caution, TrackRecord

DEFAULT_MAX_STEPS = 4
NO_MODEL = "none is set up (GROQ_API_KEY)"
NO_MODEL_NOTICE = f"No model wrote this: {NO_MODEL}."


class MemoryState(StrEnum):
    OK = "ok"
    OFF = "off"
    UNREACHABLE = "unreachable"


class EvidenceKind(StrEnum):
    FACT = "fact"
    OBSERVATION = "observation"


class SourceKind(StrEnum):
    ENTRY = "entry"
    FIX = "fix"


@dataclass(frozen=True)
class Source:
    """A ledger row, at the revision that was read."""

    kind: SourceKind
    id: str
    revision: int


@dataclass(frozen=True)
class Evidence:
    """One checked memory.

    `text` is the whole item as it is frozen and shown. For a ticket or a playbook fix, `problem` and `fix` are its two
    halves, and `worked` says that `fix` is known to have solved it (a field visit or a failed attempt did not).
    `related` is false for a customer's tickets that are only background, and for a fix that is only a maybe.
    `number` is what a step cites. A runbook's section has its title in `ticket_ref` and its heading in `problem`.
    """

    bank: SubjectKind
    text: str
    at: datetime
    sources: tuple[Source, ...]
    kind: EvidenceKind = EvidenceKind.FACT
    number: int = 0
    related: bool = True
    problem: str = ""
    fix: str = ""
    worked: bool = False
    router: str = ""
    ticket_id: str | None = None
    ticket_ref: str = ""
    fix_id: str | None = None
    record: TrackRecord | None = None
    cited: bool = False
    caution: Caution = field(default_factory=Caution)
    url: str = ""
    reworded: bool = False
    """A lead has corrected the fix since, and these are the new words."""


@dataclass(frozen=True)
class Recollection:
    """What a recall found, best first. `unreadable`: the question's script is beyond the embedding model.

    `maybe` are tickets and fixes that fell just short. `shortlist` is what a model may choose among, if asked for.
    """

    state: MemoryState = MemoryState.OK
    history: tuple[Evidence, ...] = ()
    playbook: tuple[Evidence, ...] = ()
    unreadable: bool = False
    maybe: tuple[Evidence, ...] = ()
    shortlist: tuple[Evidence, ...] = ()
    articles: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Line:
    """One earlier message of the current thread."""

    author: str
    text: str


@dataclass(frozen=True)
class Briefing:
    """Everything that an answer is given. With a `project`, `history` holds that project's memories."""

    question: str
    today: date
    customer: Customer | None = None
    project: Project | None = None
    thread: tuple[Line, ...] = ()
    memory: MemoryState = MemoryState.OK
    unreadable: bool = False
    history: tuple[Evidence, ...] = ()
    playbook: tuple[Evidence, ...] = ()
    promises: tuple[Promise, ...] = ()
    preferences: tuple[Preference, ...] = ()
    style: Style = field(default_factory=Style)
    tried: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()
    """The steps of the thread's earlier answers."""
    outage: Incident | None = None
    """The incident that the question matches, of whatever kind."""
    contacts: int = 1
    """How many times, this one included, the customer has brought this problem in the last 90 days."""
    maybe: tuple[Evidence, ...] = ()
    """Playbook fixes that may be related. They are shown, but are no evidence: no step or draft stands on them."""
    own_maybes: tuple[int, ...] = ()
    """The numbers of the tickets in `history` that may be related. They stay background."""
    card_fields: tuple[str, ...] = ()
    """The names of the customer's fields that a lead chose for the card."""
    tickets: tuple[TicketState, ...] = ()
    """How the tickets in `history` stand, where that is known."""
    own_ticket: TicketState | None = None
    """The help desk's ticket that this thread is one case with."""
    articles: tuple[Evidence, ...] = ()
    """Sections of the runbooks. They are the team's internal words: quoted to agents, and given to no draft."""

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return self.history + self.playbook

    @property
    def memories(self) -> tuple[Evidence, ...]:
        """All that is frozen with the answer."""
        return self.evidence + self.articles + self.maybe

    def state_of(self, item: Evidence) -> TicketState | None:
        return next((one for one in self.tickets if one.ref == item.ticket_ref), None)

    @property
    def cited_articles(self) -> tuple[Evidence, ...]:
        return tuple(item for item in self.articles if item.cited)

    @property
    def max_steps(self) -> int:
        return self.style.max_steps or DEFAULT_MAX_STEPS


@dataclass(frozen=True)
class Step:
    """A step that cites no evidence is general advice."""

    text: str
    cites: tuple[int, ...] = ()


@dataclass(frozen=True)
class Removal:
    """Something that the model wrote and the citation check took out."""

    text: str
    reason: str


@dataclass(frozen=True)
class Reply:
    """Checked wording. Without a `model` the steps are the evidence itself, and `notice` says why."""

    steps: tuple[Step, ...] = ()
    summary: str = ""
    model: str | None = None
    notice: str = ""
    fell_back: bool = False
    removed: tuple[Removal, ...] = ()
    cites: tuple[int, ...] = ()
    """The evidence that the `summary` rests on, where it answers a question."""


@dataclass(frozen=True)
class Fact:
    """One line of a direct answer, printed from the ledger. `when` is the date that goes with its `source`."""

    label: str
    text: str
    source: str = ""
    when: date | None = None
    cites: tuple[int, ...] = ()
    url: str = ""
    """Where the `source` can be opened."""


class Form(StrEnum):
    """A card is for a new problem. A follow-up has only new steps, and a direct answer only what was asked."""

    CARD = "card"
    FOLLOW_UP = "follow_up"
    DIRECT = "direct"


@dataclass(frozen=True)
class Timings:
    recall_ms: int = 0
    model_ms: int = 0
    total_ms: int = 0


@dataclass(frozen=True)
class Answer:
    """`shadow` answers are shown to leads only. `candidates` are who was meant, where that isn't certain."""

    id: str
    at: datetime
    briefing: Briefing
    reply: Reply
    ticket_id: str | None = None
    asked_by: str = ""
    candidates: tuple[Customer, ...] = ()
    unread_attachment: bool = False
    shadow: bool = False
    timings: Timings = Timings()
    form: Form = Form.CARD
    facts: tuple[Fact, ...] = ()
    first_step: int = 1
    """A follow-up goes on counting from the thread's last step, so that "step 4" means one thing."""
    untried: tuple[int, ...] = ()
    """The numbers of earlier steps that nobody has reported on."""
    is_first: bool = True
    """The thread has had no other answer about this customer."""
    brings_a_problem: bool = True
    """False where only the customer was named, so that there was nothing to search for."""
    others: tuple[Sighting, ...] | None = None
    """Other customers' tickets on the problem, if the agent asked. Outside the briefing, so no prompt has them."""
    is_draft: bool = False
    """The reply's `summary` is a message for the customer."""


@dataclass(frozen=True)
class Draft:
    """A message that an agent can paste to the customer."""

    text: str
    model: str | None = None
    notice: str = ""
