"""The user's decisions in a rollout, and the user's own words among those in the user's role."""

import re

from forkmux.agents.kit import plans, records, tool_calls
from forkmux.agents.kit.records import Record
from forkmux.model.secrets import MASK
from forkmux.model.turns import Decided, Decision

ASKING_TOOL = "request_user_input"
# What Codex submits when the user accepts a plan, in this thread or in a new one.
_IMPLEMENT = "Implement the plan."
_IMPLEMENT_FILE = r"Read the approved plan at (.+) and implement it\."
_IDE_CONTEXT, _IDE_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_INJECTED = r"(?s)\s*(?:<(\w+)[^>]*>.*</\1>\s*\Z|# AGENTS\.md instructions)"


def answers(call: Record, output: str) -> list[Decision]:
    given = records.parse(output.encode(errors="replace")).get("answers", {})
    pairs = []
    for question in records.parse(call["arguments"].encode(errors="replace"))["questions"]:
        chosen = given.get(question["id"], {}).get("answers", ())
        words = "\n".join(answer.removeprefix("user_note: ") for answer in chosen)
        pairs.append((question["question"], MASK if words and question.get("isSecret") else words))
    return tool_calls.answers(pairs)


def approval(prompt: str, proposed: str) -> list[Decision]:
    """`proposed` is the last plan so far."""
    if prompt == _IMPLEMENT and proposed:
        return [Decision(Decided.APPROVAL, words=proposed)]
    if named := re.fullmatch(_IMPLEMENT_FILE, prompt):
        return [Decision(Decided.APPROVAL, words=plans.approved(named[1], None, {}))]
    return []


def as_typed(prompt: str) -> str:
    """Less the open tabs and the selection, which an editor puts first."""
    if prompt.lstrip().startswith(_IDE_CONTEXT) and _IDE_REQUEST in prompt:
        return prompt.rpartition(_IDE_REQUEST)[2].strip()
    return prompt


def is_injected(text: str) -> bool:
    """For a rollout with no events, in which nothing else tells context from a prompt."""
    return re.match(_INJECTED, text) is not None
