"""What the Groq stand-in says when nothing is scripted: well-formed answers that only quote the request.

The shapes for Hindsight's calls are internal to its version 1.2.0.
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property

HINDSIGHT_KINDS = ("extraction", "consolidation", "reflect", "hindsight")
_BOTS_KINDS = {
    ("summary", "steps"): "reply",
    ("summary", "steps", "translated"): "reply",
    ("answer", "evidence", "show"): "answer",
    ("need", "chosen"): "choice",  # Its canned answer is blank, which leaves the choosing to search.
    ("kinds", "asks", "problem", "tried", "promise", "when", "due", "preference"): "reading",  # Blank too.
    ("problem", "fix", "product", "outcome"): "resolution",
    ("opening", "steps", "closing"): "draft",
}
_SCHEMA_IN_PROMPT = re.compile(r"(?:follows|matching) this schema:\s*(?=\{)")


@dataclass
class Call:
    """One request for a completion. `status` is None until it has been answered."""

    body: dict
    status: int | None = None

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        return "\n".join(message["content"] for message in self.body["messages"] if message["role"] == "system")

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        return "\n".join(message["content"] or "" for message in self.body["messages"])

    @property
    def data(self):
        """The JSON document in one of the bot's own prompts."""
        return json.loads(self.user)

    @property
    def tokens(self):
        return len(self.text.encode()) // 4

    @property
    def answer_tokens(self):
        return self.body.get("max_completion_tokens") or self.body.get("max_tokens") or 1024

    @cached_property
    def schema(self):
        if named := (self.body.get("response_format") or {}).get("json_schema"):
            return named["schema"]
        found = _SCHEMA_IN_PROMPT.search(self.text)
        return json.JSONDecoder().raw_decode(self.text, found.end())[0] if found else {}

    @cached_property
    def kind(self):
        """The bot's: reply, resolution, draft, structured, probe. Hindsight's: those in `HINDSIGHT_KINDS`."""
        fields = tuple(self.schema.get("properties", ()))
        if fields in _BOTS_KINDS:
            return _BOTS_KINDS[fields]
        if re.search(r"\nAnswer (?:in JSON\.$|with one JSON object that follows)", self.system):
            return "structured"
        if "You act by calling these functions" in self.system:
            return "reflect"
        if "facts" in fields:
            return "consolidation" if "fact_id" in json.dumps(self.schema) else "extraction"
        return "hindsight" if self.system else "probe"


def canned(call):
    answers = {
        "reply": _reply,
        "resolution": _resolution,
        "draft": _draft,
        "extraction": _extraction,
        "consolidation": _consolidation,
        "reflect": _reflect,
    }
    if call.kind in answers:
        return answers[call.kind](call)
    return _least(call.schema, call.schema) if call.schema else "OK"


def _reply(call):
    """Every related fix as a cited step, within the limit; with none, one piece of general advice."""
    steps = [
        {"text": text[:300].rpartition(" ")[0] if len(text) > 300 else text, "evidence": [item["number"]]}
        for item in call.data.get("evidence", ())
        if "background" not in item["source"] and item.get("outcome", "worked") == "worked"
        if (text := item.get("fix") or item.get("observation") or ("project" in item["source"] and item["text"]))
    ]
    limit = int(re.search(r"at most (\d+) steps", call.system)[1])
    untranslated = {"translated": {"summary": "", "steps": []}} if "translated" in call.schema["properties"] else {}
    return {"summary": "", "steps": steps[:limit] or [{"text": "Ask when it started.", "evidence": []}]} | untranslated


def _resolution(call):
    problem, *later = call.data["thread"]
    done = [line for line in later if re.search(r"\w{3}(?:ed|ing) ", line)]
    return {"problem": problem, "fix": max(done or later or [""], key=len), "product": "", "outcome": "fixed"}


def _draft(call):
    opening = " ".join([f"Dear {call.data.get('customer', 'customer')},", *call.data.get("open_promises", ())])
    return {"opening": opening, "steps": call.data.get("steps", []), "closing": "Write back if it continues."}


def _extraction(call):
    text = re.split(r"(?m)^(?:Text|Content):\s*", call.user)[-1].strip()
    return {"facts": [{"what": text, "fact_type": "world"}]}


def _consolidation(call):
    """One observation for each new fact, which repeats it."""
    facts = re.findall(r"(?ms)^\s*\[(F\d+)\] (.*?)(?: \((?:\w+=[^()]*)\)$|(?=\n\s*\[F\d+\] |\n\n|\Z))", call.user)
    entry = {"about": "", "kind": "lasting", "existing": [], "adds": "yes"}
    return {"facts": [{"fact_id": label, **entry, "new": [" ".join(text.split())]} for label, text in facts]}


def _reflect(call):
    """Search when told to, then answer with the texts that the searches returned."""
    told = re.match(r"Call `(\w+)` now", call.user)
    if told and told[1] not in ("done", "answer_ready"):
        return {"query": call.body["messages"][1]["content"][:300], "reason": "asked"}
    results = "\n".join(turn["content"] for turn in call.body["messages"] if turn["content"].startswith("Result of"))
    texts = dict.fromkeys(json.loads(text) for text in re.findall(r'"text": ?("(?:[^"\\]|\\.)*")', results))
    answer = "\n".join(f"- {' '.join(text.split())}" for text in texts) or "Nothing is remembered."
    ids = list(dict.fromkeys(re.findall(r'"id": ?"([^"]+)"', results)))
    arguments = {"answer": answer, "markdown": answer, "answer_found": bool(texts)}
    arguments |= {"memory_ids": ids, "observation_ids": ids}
    if told:
        return arguments
    return {
        "call": {"name": "answer_ready" if '"name": "answer_ready"' in call.system else "done", "arguments": arguments}
    }


def _least(node, root):
    """The emptiest value that a schema allows."""
    if "$ref" in node:
        return _least(root["$defs"][node["$ref"].rpartition("/")[2]], root)
    if "default" in node or "enum" in node:
        return node.get("default", node.get("enum", [None])[0])
    if "anyOf" in node:
        return _least(node["anyOf"][-1], root)
    if node.get("type") == "object":
        return {name: _least(part, root) for name, part in node.get("properties", {}).items()}
    return {"array": [], "string": "", "integer": 0, "number": 0, "boolean": False}.get(str(node.get("type")))
