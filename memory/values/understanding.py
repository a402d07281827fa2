"""What a message means. It is worked out once, and nothing after that reads the words again."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from memory.values.records import EntryKind, Outcome

SURE = 0.6
"""How sure a reading must be for a message that names a customer to go without a card."""


class Kind(StrEnum):
    """A message can be of several kinds: "no luck, told her we'd call by Friday" is `failed` and a `promise`."""

    PROBLEM = "problem"
    QUESTION = "question"
    NEXT = "next"
    DETAIL = "detail"
    FIXED = "fixed"
    FAILED = "failed"
    PROMISE = "promise"
    PREFERENCE = "preference"
    CORRECTION = "correction"
    CHATTER = "chatter"


class Ask(StrEnum):
    """What a question asks for. Up to `FIELD`, which is any other, they are fields of the customer."""

    PLAN = "plan"
    PHONE = "phone"
    EMAIL = "email"
    ADDRESS = "address"
    PRODUCT = "product"
    STATUS = "status"
    ACCOUNT_ID = "account_id"
    OWNER = "owner"
    RENEWAL = "renewal"
    SEATS = "seats"
    FIELD = "field"
    PROMISES = "promises"
    PREFERENCES = "preferences"
    LAST_CONTACT = "last_contact"
    TICKET = "ticket"
    LAST_TICKET = "last_ticket"
    HISTORY = "history"
    OPEN = "open"
    OTHERS = "others"
    TRIED = "tried"
    SUMMARY = "summary"
    DRAFT = "draft"
    HOW_TO = "how_to"
    OTHER = "other"


class Aside(StrEnum):
    """A message that is only about the conversation itself."""

    COURTESY = "courtesy"
    QUIET = "quiet"
    HELP = "help"


class Topic(StrEnum):
    """What an outage can explain, and what it can't."""

    SERVICE = "service"
    ACCOUNT = "account"


@dataclass(frozen=True)
class Who:
    """Whom a message is about, by customers' keys: one for certain, or else the `candidates`.

    `named` says that it is about some customer, though perhaps one whom we don't know.
    """

    customer: str | None = None
    candidates: tuple[str, ...] = ()
    named: bool = False
    stranger: str = ""
    """The name that it gives, where nobody in the directory has it."""
    mentioned: tuple[str, ...] = ()
    """Those who only come up in it: in a comparison, as a relative, or as a colleague's namesake."""
    denied: tuple[str, ...] = ()
    """Those whom it says it is not about."""
    tickets: tuple[str, ...] = ()
    """The IDs of the customer's tickets that it is about."""
    from_colleague: bool = False
    """It names only someone who works here or for a vendor."""
    renamed: bool = False
    """It named the thread's customer until it was edited."""


@dataclass(frozen=True)
class ProjectName:
    """What follows the word "project". Without a `key` it is unknown, and a `slip` if it was surely meant as a name.

    `leads` is true where the message begins with it.
    """

    key: str | None
    name: str
    leads: bool = True
    slip: bool = False


@dataclass(frozen=True)
class Noted:
    """A promise or a preference, in the words that would be kept."""

    text: str
    due: date | None = None


@dataclass(frozen=True)
class Statement:
    """Something for a project to keep."""

    kind: EntryKind
    text: str


class Standing(StrEnum):
    """How a message presents a remedy. One that is `EXPLAINED` gives the cause alone."""

    DONE = "done"
    EXPLAINED = "explained"
    SUGGESTED = "suggested"


@dataclass(frozen=True)
class Remedy:
    """Words that could be the thread's fix: never a step that their own message says has failed.

    One that `continues` adds to the message before it ("and moved it"), or can't be understood without it.
    """

    text: str
    standing: Standing
    continues: bool = False
    sure: float = 1.0


class Result(StrEnum):
    """What came of the steps so far. `UNAIDED` is a problem that went away by itself.

    A step is `MOOT` if it wasn't taken, because it was already so or can't be done.
    """

    WORKED = "worked"
    FAILED = "failed"
    UNAIDED = "unaided"
    PASSED_ON = "passed_on"
    AWAITED = "awaited"
    MOOT = "moot"


@dataclass(frozen=True)
class StepNumbers:
    """Steps of the bot's last answer that the message points at. No `numbers` means all of them."""

    numbers: tuple[int, ...]
    worked: bool = False


@dataclass(frozen=True)
class Ending:
    """How a thread ended, and the words that say by what."""

    outcome: Outcome = Outcome.FIXED
    text: str = ""


@dataclass(frozen=True)
class Understanding:
    """`reader` is the version of the reader that made it, and `subject` the key of the thread's subject at that time.

    Its words have every other customer masked, so it is made again when either changes.
    """

    reader: int
    subject: str | None
    kinds: frozenset[Kind]
    sure: float = 1.0
    aside: Aside | None = None
    asks: frozenset[Ask] = frozenset()
    """Empty unless it is a question, or points at the last ticket: "same as last time"."""
    numbers: tuple[str, ...] = ()
    """The keys of its words with a digit, any of which may name a ticket."""
    fields: tuple[str, ...] = ()
    """The names of the customer's own fields that it asks for."""
    foreign: bool = False
    """It isn't English, so the classifier's kinds are only a guess, and never chatter."""
    who: Who = Who()
    project: ProjectName | None = None
    problem: str = ""
    """The words to search for: the message, less those that only say whom it is about."""
    stands_alone: bool = True
    """False where `problem` says too little to be searched for without the rest of the thread."""
    topic: Topic | None = None
    tried: tuple[str, ...] = ()
    step_numbers: tuple[StepNumbers, ...] = ()
    remedy: Remedy | None = None
    results: tuple[Result, ...] = ()
    """In the order in which the message gives them. Any that rules a step out is about what came before `remedy`."""
    ending: Ending | None = None
    """An end other than a fix."""
    promises: tuple[Noted, ...] = ()
    preferences: tuple[Noted, ...] = ()
    statements: tuple[Statement, ...] = ()
    pinned: bool = False
    """Someone asked for the statements to be kept, whatever they are."""

    @property
    def has_substance(self) -> bool:
        return self.aside not in (Aside.COURTESY, Aside.QUIET)

    @property
    def brings_a_problem(self) -> bool:
        """Whether it can be what the thread is about. In doubt it is, unless it only names the customer."""
        if not (self.has_substance and any(map(str.isalnum, self.problem))):
            return False
        is_asked_as_one = self.kinds == {Kind.QUESTION} and self.asks <= {Ask.HOW_TO, Ask.OTHER, Ask.OTHERS}
        is_unsure = self.sure < SURE and Kind.QUESTION not in self.kinds
        return bool(self.kinds & {Kind.PROBLEM, Kind.DETAIL, Kind.FAILED, Kind.NEXT}) or is_asked_as_one or is_unsure

    def named_subject(self, channel_project: str | None) -> str | None:
        """The key of the subject that this message gives a thread without one.

        A project that is named in passing doesn't take a thread from the channel's project, or from a customer.
        """
        named = self.project
        if named and named.key and (named.leads or not (channel_project or self.who.customer)):
            return named.key
        return channel_project or self.who.customer
