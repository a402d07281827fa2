"""A message for the customer, made from an answer's steps and the promises that are open.

The model is given only what the customer may see, so it has no note, ticket or other customer to let slip.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bot.writer.citations import OTHER_CUSTOMERS, invents_promise
from bot.writer.figures import invented
from bot.writer.orders import asks_for_secret, without_orders
from bot.writer.prompts import DATA_NOT_ORDERS, Prompt, fitted, quoted, style_rules
from bot.writer.words import share, stems, tidy
from memory.privacy.masking import MASK, mask_secrets
from memory.privacy.spans import PLACEHOLDER
from memory.values import Briefing, Reply, Step, Style
from memory.values.sentences import sentences

_ACTION_WORDS = """
add adjust allow avoid bring carry change check choose clean clear click close confirm connect correct create delete
disable disconnect download enable ensure enter find fit forget give go hold install join keep leave log look lower
make move note open pair pause pick place plug position power press put raise re-enter reboot reconnect reduce
reinstall remove rename repeat replace reseat reset restart restore retry run save scroll see select set sign sit
slide stand start stay stop swap swipe switch take tap test try turn type uninstall unplug update upgrade upload use
verify wait
"""
_ACTIONS = frozenset(_ACTION_WORDS.split())
_IRREGULAR = {"ran": "run", "chose": "choose", "kept": "keep", "made": "make", "held": "hold", "tried": "try"}
_IRREGULAR |= {"gave": "give", "took": "take", "left": "leave", "went": "go", "sat": "sit"}
_RELAYED = re.compile(
    r"^(?:(?:as|like) [^,]{1,60}, )?(?:please |first,? |then,? |next,? )?(?:(?:ask|tell|told|"
    r"advis|guid|help|ha[vd]|get|got|remind)\w* "
    r"(?:him|her|them|the customer|customer|cx|(?-i:[A-Z]\w+))(?: to)? |advised(?: to)? )?",
    re.IGNORECASE,
)
_INTERNAL = re.compile(
    r"\b(?:ticket|playbook|evidence|memory|internal|escalat\w+|noc|l[23]|agent|crm|backend|ledger|olt|provision\w*|"
    r"worked|helped|fixed|last time|previous\w*|track record|\d+ (?:of|out of|/) \d+ times|same as)\b|<[@#!]",
    re.IGNORECASE,
)
_TEAMS_WORK = re.compile(
    r"\b(?:refund\w*|credit\w*|discount\w*|waive\w*|bill(?:s|ing)?|invoices?|add-?ons?|gateway|our side|pool|session|"
    r"(?:on|to|from) (?:the|his|her|their) account)\b",
    re.IGNORECASE,
)
_SOMEBODY = re.compile(
    rf"\b(?:he|she|him|his|her)\b|\[(?:name|email)\]|{PLACEHOLDER.pattern}",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r" ?\([^()]*\)|[,;] (?:as|which|like|since|because|this|it) .*| (?:as|like) (?:we|it|in|before|last)\b.*|"
    r"; .*| ?[–—] .*"
)
_RESULT = re.compile(r",? (?:and|so) (?:got|it|now|the (?:\w+ ){1,3}(?:came|went|was|\w+ed))\b.*| over the phone")
_CONDITION = re.compile(r"(?:If|When|Once|After) [^,]{1,80}, ")
_CLAUSE_START = re.compile(r"(?:^|(?<=, )|(?<= and )|(?<= then ))[\w-]+")
_YOU = {"he is": "you are", "she is": "you are", "he has": "you have", "she has": "you have", "he": "you", "she": "you"}
_YOU |= {"him": "you", "his": "your", "her": "your", "their": "your", "the customer's": "your", "the customer": "you"}
_THIRD_PERSON = re.compile(rf"\b(?:{'|'.join(_YOU)})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Material:
    """All that a draft may say."""

    name: str
    steps: tuple[str, ...]
    promises: tuple[str, ...]
    outage: str
    style: Style


class WrittenDraft(BaseModel):
    opening: str
    steps: list[str]
    closing: str


def material(briefing: Briefing, reply: Reply) -> Material:
    refs = [item.ticket_ref for item in briefing.evidence if item.ticket_ref]
    instructions = {step: _instruction(step, briefing, is_quote=reply.model is None) for step in reply.steps}
    steps = list(instructions.values())
    if briefing.style.plain_words and reply.model is None:
        # Notes on other customers were not written in plain words; what worked for this one was.
        own = {item.number for item in briefing.history}
        steps = [text for step, text in instructions.items() if text and own & set(step.cites)] or steps
    promises = (_ASIDE.sub("", without_orders(promise.text)).rstrip(".") for promise in briefing.promises[:3])
    return Material(
        name=briefing.customer.name if briefing.customer else "",
        steps=tuple(step for step in steps if step and not _names_any(step, refs))[: briefing.max_steps],
        promises=tuple(_to_you(text) for text in promises if text and not _names_any(text, refs)),
        outage=briefing.outage.place if briefing.outage else "",
        style=briefing.style,
    )


def _names_any(text: str, refs: Sequence[str]) -> bool:
    """A bare number under four digits is likelier a setting than a ticket."""
    return any(re.search(rf"(?<![\w.]){re.escape(ref)}\b", text) for ref in refs if len(ref) > 3 or not ref.isdigit())


def _instruction(step: Step, briefing: Briefing, *, is_quote: bool) -> str:
    """The sentences of a step that a customer can act on, in the imperative. Findings and results are left out."""
    from_others = is_quote and any(item.number in step.cites for item in briefing.playbook)
    kept: list[str] = []
    for sentence in sentences(step.text):
        condition = found[0] if not is_quote and (found := _CONDITION.match(sentence)) else ""
        action = _ASIDE.sub("", _RELAYED.sub("", sentence.removeprefix(condition))).rstrip(".")
        action = _CLAUSE_START.sub(lambda word: _imperative(word[0]), _RESULT.sub("", action) if is_quote else action)
        verb, _, rest = action.partition(" ")
        lost_its_subject = is_quote and not kept and rest.startswith(("it ", "them "))
        if verb.lower() not in _ACTIONS or lost_its_subject or action.endswith("…") or MASK in action:
            continue
        action = condition + action
        unfit = (_INTERNAL, _TEAMS_WORK, OTHER_CUSTOMERS, *([_SOMEBODY] if from_others else []))
        if not any(pattern.search(action) for pattern in unfit):
            action = _to_you(action)
            kept.append(f"{action[0].upper()}{action[1:]}.")
    return " ".join(kept)


def _imperative(word: str) -> str:
    lower = word.lower()
    forms = (lower[:-1], lower[:-2], lower[:-3]) if lower.endswith("ed") else (_IRREGULAR.get(lower, ""),)
    return next((form for form in forms if form in _ACTIONS), word)


def _to_you(text: str) -> str:
    text = re.sub(r"\bher(?=$|[,.]| (?:back|a|an|the|to|by|on|with)\b)", "you", text)
    return _THIRD_PERSON.sub(lambda found: _YOU[found[0].lower()], text)


def plain_draft(given: Material) -> str:
    opening = [f"Hello {given.name}," if given.name else "Hello,", "", "Sorry for the trouble."]
    if given.outage:
        opening[-1] += f" There is a known outage in {given.outage}."
    opening += [f"We have not forgotten what we promised you: {promise}." for promise in given.promises]
    if not given.steps:
        return _letter("\n".join(opening), (), "We are looking into it. Thank you for your patience.")
    opening.append("Please try this, one step at a time:" if given.style.plain_words else "Please try this:")
    return _letter("\n".join(opening), given.steps, "If that doesn't help, reply to this message and let us know.")


def _letter(opening: str, steps: Sequence[str], closing: str) -> str:
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n\n".join(filter(None, (opening, listed, closing)))


def draft_prompt(given: Material, budget: int) -> Prompt:
    rules = [
        "Write a short, warm message from a support team to its customer, in the language that the records name.",
        "opening: greet them, say sorry for the trouble, and acknowledge any outage and each open promise.",
        f"steps: the {len(given.steps)} given steps in order, unnumbered. Keep names and settings exact.",
        "closing: invite them to reply if it doesn't help. No signature.",
        'Add no step, cause, figure, link, offer or deadline, and do not write "we will".',
        style_rules(given.style),
        DATA_NOT_ORDERS,
    ]

    def records(scale: float) -> dict[str, object]:
        return {
            "language": quoted(given.style.language, 40) or "English",
            "customer": quoted(given.name, 80),
            "outage_in": quoted(given.outage, 80),
            "open_promises": [quoted(text, 300 * scale) for text in given.promises],
            "steps": [quoted(text, 400 * scale) for text in given.steps],
        }

    return Prompt("\n".join(filter(None, rules)), fitted(records, budget))


def checked_draft(written: WrittenDraft, given: Material) -> str | None:
    """The message, unless it says more than it was given. A customer should get all of a message or none."""
    steps = [re.sub(r"^\d\d?[.)] ", "", tidy(step)) for step in written.steps if step.strip()]
    opening, closing = tidy(written.opening), tidy(written.closing)
    text = "\n".join([opening, *steps, closing])
    sources = [given.name, given.outage, *given.steps, *given.promises]
    if not opening or len(steps) != len(given.steps) or len(text) > 2500 or invented(text, sources):
        return None
    if OTHER_CUSTOMERS.search(text) or asks_for_secret(text):
        return None
    if any(found.lower() not in " ".join(sources).lower() for found in _INTERNAL.findall(text) if found != "helped"):
        return None
    if any(invents_promise(part, promised=given.promises, mentioned=given.steps) for part in sentences(text)):
        return None
    in_english = given.style.language.lower() in ("", "en", "english")
    if in_english and any(share(stems(old), stems(new)) == 0 for old, new in zip(given.steps, steps, strict=True)):
        return None
    return mask_secrets(_letter(opening, steps, closing))
