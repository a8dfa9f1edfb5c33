"""Chat Completions. Its vendors differ, and each rule is that of the strictest."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from forkmux.agents.kit.records import Record
from forkmux.system.files import new_uuid
from forkmux.testing.api_rules.common import Api, Breach, Posted
from forkmux.testing.api_rules.responses import error

RULES = {
    "C1": "A message with tool_calls is followed at once by a tool message for each.",
    "C2": "A tool message answers a call of the assistant message before it.",
    "C3": "An assistant message has text or tool_calls.",
    "C4": "A call's id is 9 letters and digits.",
    "C5": "The last message is the user's or a tool's.",
    "C6": "An assistant message with tool_calls keeps its reasoning_content.",
    "C7": "The messages fit the context window.",
}
_ID_LENGTH = 9


def call_id() -> str:
    return new_uuid()[-_ID_LENGTH:]


def check(posted: Posted) -> Iterator[Breach]:
    if not (messages := posted.body.get("messages")):
        return
    if posted.overflows:
        yield Breach("C7", "messages", code="context_length_exceeded")
    unanswered: list[str] = []
    for place, message in enumerate(messages):
        where = f"messages.{place}"
        if message["role"] != "tool":
            unanswered = _ids(message)
        elif message.get("tool_call_id") in unanswered:
            unanswered.remove(message["tool_call_id"])
        else:
            yield Breach("C2", where)
        if message["role"] == "assistant":
            yield from _answer(message, messages[place + 1 :], where)
    if messages[-1]["role"] not in ("user", "tool"):
        yield Breach("C5", f"messages.{len(messages) - 1}")


def _ids(message: Record) -> list[str]:
    return [call.get("id", "") for call in message.get("tool_calls") or ()]


def _answer(message: Record, later: Sequence[Record], where: str) -> Iterator[Breach]:
    calls, content = _ids(message), message.get("content") or ""
    results = takewhile(lambda other: other["role"] == "tool", later)
    if set(calls) - {result.get("tool_call_id") for result in results}:
        yield Breach("C1", where)
    text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    if not calls and not text.strip():
        yield Breach("C3", where)
    if not all(re.fullmatch(rf"[A-Za-z0-9]{{{_ID_LENGTH}}}", call) for call in calls):
        yield Breach("C4", where)
    if calls and message.get("reasoning_content") is None:
        yield Breach("C6", where)


API = Api(RULES, check, error)
