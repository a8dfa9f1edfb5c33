"""Anthropic's Messages API."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from forkmux.agents.kit.records import Record
from forkmux.model import NamedTuple
from forkmux.testing.api_rules.common import Api, Breach, Posted, fingerprint, is_from, seal, unseal

RULES = {
    "A1": "Each tool_use needs a tool_result with its id in the very next message.",
    "A2": "In a message, tool results come before any text.",
    "A3": "A result needs its call before it.",
    "A4": "The id of a tool_use is unique in a request.",
    "A5": "An id has only letters, digits, _ and -, and a server tool's starts with srvtoolu_.",
    "A6": "Only a final assistant message may be empty.",
    "A7": "A text block needs more than white space.",
    "A8": "The first message is the user's.",
    "A9": "The last message is not the assistant's.",
    "A10": "A system message stands after a user message or a server tool's result, and before "
    "an assistant message or the end. Older models take none.",
    "A11": "An assistant message does not end in a thinking block.",
    "A12": "A thinking block keeps its signature, and the latest ones keep their text.",
    "A13": "A thinking block is bound to the system prompt, tools and messages before it.",
    "A14": "A thinking block from another model is dropped.",
    "A15": "At most 4 blocks have cache_control, and no empty text block has it.",
    "A16": "The body holds no lone surrogate.",
    "A17": "The prompt fits the context window, and the body is at most 32 MB.",
}
# Claude Code goes by these words of the real API to try again without its thinking.
_OWN_WORDS = {
    "A12": "Invalid `signature` in `thinking` block.",
    "A13": "Invalid `signature` in `thinking` block. "
    "The block is bound to a different conversation.",
}
_LARGEST_BODY = 32_000_000
_MOST_CACHE_MARKS = 4
_THINKING = ("thinking", "redacted_thinking")
_CALLS = ("tool_use", "server_tool_use")
_VERSION = r"claude-(?:[a-z]+-)?(\d+)(?:-(\d)(?!\d))?"
# Claude Code puts this first in `system`. It is for billing, and differs between requests.
_BILLING = "x-anthropic-billing-header:"


class _Message(NamedTuple):
    where: str
    role: str
    blocks: list[Record]

    def ids(self, kind: str, key: str) -> set[object]:
        return {block.get(key) for block in self.blocks if block.get("type") == kind}


def blocks(content: str | list[Record] | None) -> list[Record]:
    if not content:
        return []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def signature(body: Mapping[str, Any], thought: str) -> str:
    """For the thinking block that starts the answer to this request."""
    messages = _merged(body["messages"])
    earlier = [b for message in messages for b in message.blocks if b["type"] in _THINKING]
    return seal(
        model=body.get("model"),
        thought=fingerprint(thought),
        prefix=_prefixes(body, messages)[-1],
        tools=sorted(_tool_names(body)),
        previous=fingerprint(earlier[-1].get("signature")) if earlier else None,
    )


def has_fewer_tools(body: Mapping[str, Any]) -> bool:
    """Whether tools have been taken away, and none added, since the first thinking block."""
    said = (block for message in _merged(body["messages"]) for block in message.blocks)
    first = next((block for block in said if block["type"] in _THINKING), {})
    return _tool_names(body) < set(unseal(first.get("signature")).get("tools", ()))


def _tool_names(body: Mapping[str, Any]) -> set[str]:
    return {str(tool.get("name")) for tool in body.get("tools", ())}


def check(posted: Posted) -> Iterator[Breach]:
    if "messages" not in posted.body or "count_tokens" in posted.path:
        return
    messages = _merged(posted.body["messages"])
    yield from _size(posted)
    yield from _calls(messages)
    yield from _emptiness(posted.body["messages"])
    yield from _order(messages, str(posted.body.get("model")))
    yield from _thinking(posted.body, messages)
    yield from _cache_marks(posted.body, messages)
    if re.search("[\ud800-\udfff]", json.dumps(posted.body, ensure_ascii=False)):
        yield Breach("A16", "the body")


def _merged(messages: Sequence[Record]) -> list[_Message]:
    """The API takes neighbours with the same role for one message."""
    merged: list[_Message] = []
    for place, message in enumerate(messages):
        if not merged or merged[-1].role != message["role"]:
            merged.append(_Message(f"messages.{place}", message["role"], []))
        merged[-1].blocks.extend(blocks(message.get("content")))
    return merged


def _size(posted: Posted) -> Iterator[Breach]:
    if len(json.dumps(posted.body)) > _LARGEST_BODY:
        yield Breach("A17", "the body", status=413, code="request_too_large")
    elif posted.overflows:
        yield Breach("A17", "messages")


def _calls(messages: Sequence[_Message]) -> Iterator[Breach]:
    seen: set[object] = set()
    nothing = _Message("", "", [])
    threes = zip([nothing, *messages], messages, [*messages[1:], nothing], strict=False)
    for before, message, after in threes:
        if message.ids("tool_use", "id") - after.ids("tool_result", "tool_use_id"):
            yield Breach("A1", message.where)
        if message.ids("tool_result", "tool_use_id") - before.ids("tool_use", "id"):
            yield Breach("A3", message.where)
        kinds = [block["type"] for block in message.blocks]
        if "text" in kinds and "tool_result" in kinds[kinds.index("text") :]:
            yield Breach("A2", message.where)
        for block in message.blocks:
            if block["type"].endswith("_tool_result") and block.get("tool_use_id") not in seen:
                yield Breach("A3", message.where)
            if block["type"] not in (*_CALLS, "mcp_tool_use"):
                continue
            if block.get("id") in seen:
                yield Breach("A4", message.where)
            seen.add(block.get("id"))
            start = "srvtoolu_" if block["type"] == "server_tool_use" else ""
            if not re.fullmatch(start + r"[a-zA-Z0-9_-]+", block.get("id", "")):
                yield Breach("A5", message.where)


def _emptiness(messages: Sequence[Record]) -> Iterator[Breach]:
    for place, message in enumerate(messages):
        content = blocks(message.get("content"))
        is_final_answer = place == len(messages) - 1 and message["role"] == "assistant"
        only_sets_effort = message["role"] == "system" and "output_config" in message
        if not content and not is_final_answer and not only_sets_effort:
            yield Breach("A6", f"messages.{place}")
        if any(block["type"] == "text" and not block["text"].strip() for block in content):
            yield Breach("A7", f"messages.{place}")


def _order(messages: Sequence[_Message], model: str) -> Iterator[Breach]:
    if not messages or messages[0].role != "user":
        yield Breach("A8", "messages.0")
    if messages and messages[-1].role == "assistant" and is_from((4, 6), model, _VERSION):
        yield Breach("A9", messages[-1].where)
    for place, message in enumerate(messages):
        if message.role == "system" and not _may_be_system(messages, place, model):
            yield Breach("A10", message.where)
        last = message.blocks[-1]["type"] if message.blocks else None
        if message.role == "assistant" and last in _THINKING:
            yield Breach("A11", message.where)


def _may_be_system(messages: Sequence[_Message], place: int, model: str) -> bool:
    if place == 0 or not is_from((4, 8), model, _VERSION):
        return False
    before, after = messages[place - 1], messages[place + 1 : place + 2]
    after_result = any(block["type"].endswith("_tool_result") for block in before.blocks[-1:])
    return (before.role == "user" or after_result) and all(m.role == "assistant" for m in after)


def _thinking(body: Mapping[str, Any], messages: Sequence[_Message]) -> Iterator[Breach]:
    model = str(body.get("model"))
    binds = is_from((5, 1) if re.search("fable|mythos", model) else (5, 5), model, _VERSION)
    binding = (body.get("thinking") or {}).get("block_binding") or {}
    drops = binding.get("prefix_mismatch_behavior") == "drop_block"
    latest = next((m for m in reversed(messages) if m.role == "assistant"), None)
    previous = None
    for message, prefix in zip(messages, _prefixes(body, messages), strict=False):
        for block in (block for block in message.blocks if block["type"] in _THINKING):
            facts = unseal(block.get("signature"))
            is_changed = facts.get("thought") != fingerprint(block.get("thinking"))
            if not facts or (message is latest and is_changed):
                yield Breach("A12", message.where)
            elif facts["model"] != body.get("model"):
                yield Breach("A14", message.where, refused=False)
            # The oldest blocks may be left out, so the first that is there can follow any.
            elif binds and (facts["prefix"] != prefix or previous not in (None, facts["previous"])):
                yield Breach("A13", message.where, refused=not drops)
            previous = fingerprint(block.get("signature"))


def _prefixes(body: Mapping[str, Any], messages: Sequence[_Message]) -> list[str]:
    """The fingerprint of what comes before each message, and then that of the whole request."""
    system = [b for b in blocks(body.get("system")) if not b["text"].startswith(_BILLING)]
    # A deferred tool is no part of the prompt until a message refers to it.
    tools = [tool for tool in body.get("tools", ()) if not tool.get("defer_loading")]
    prefixes = [fingerprint(_uncached([system, tools]))]
    for message in messages:
        said = [block for block in message.blocks if block["type"] not in _THINKING]
        prefixes.append(fingerprint([prefixes[-1], message.role, _uncached(said)]))
    return prefixes


def _uncached(value: object) -> object:
    if isinstance(value, list):
        return [_uncached(item) for item in value]
    if isinstance(value, dict):
        return {key: _uncached(item) for key, item in value.items() if key != "cache_control"}
    return value


def _cache_marks(body: Mapping[str, Any], messages: Sequence[_Message]) -> Iterator[Breach]:
    said = (block for message in messages for block in message.blocks)
    everything = [*body.get("tools", ()), *blocks(body.get("system")), *said]
    marked = [block for block in everything if block.get("cache_control")]
    if len(marked) > _MOST_CACHE_MARKS or any(block.get("text") == "" for block in marked):
        yield Breach("A15", "cache_control")


def _error(breach: Breach, message: str) -> Record:
    kind = breach.code or "invalid_request_error"
    if words := _OWN_WORDS.get(breach.rule):
        message = f"{breach.where}.content.0: {words} {message}"
    return {"type": "error", "error": {"type": kind, "message": message}}


API = Api(RULES, check, _error)
