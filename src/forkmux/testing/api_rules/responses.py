"""OpenAI's Responses API."""

import re
from collections.abc import Iterator, Sequence

from forkmux.agents.kit.records import Record
from forkmux.system.files import new_id
from forkmux.testing.api_rules.common import Api, Breach, Posted, seal, unseal

RULES = {
    "O1": "Each call has an output with its call_id.",
    "O2": "Each output has a call_id, and a call with that id before it.",
    "O3": "A call_id has at most 64 characters.",
    "O4": "An item's id has only letters, digits, _ and -, and starts as its type demands.",
    "O5": "A reasoning item with an id is followed by the message or call that it led to.",
    "O6": "A call that keeps its id needs its reasoning item.",
    "O7": "encrypted_content is unchanged, and from the same organisation.",
    "O8": "With store: false, an item that is only named by its id is not found.",
    "O9": "A reasoning item's content is empty.",
    "O10": "The input fits the context window.",
}
_LONGEST_CALL_ID = 64
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = tuple(f"{call}_output" for call in _CALLS)
_ID_STARTS = {"function_call": "fc", "custom_tool_call": "ctc", "reasoning": "rs", "message": "msg"}


def reasoning(posted: Posted, thought: str) -> Record:
    """The item that starts the answer to this request."""
    name = f"rs_{new_id()}"
    return {
        "type": "reasoning",
        "id": name,
        "summary": [{"type": "summary_text", "text": thought}],
        "encrypted_content": seal(account=posted.account, item=name),
    }


def id_after(reasoning: Record, kind: str) -> str:
    """An id that shows which reasoning led to the item, so the model needs no memory of it."""
    return f"{_ID_STARTS[kind]}_after_{reasoning['id']}"


def check(posted: Posted) -> Iterator[Breach]:
    items = posted.body.get("input")
    if posted.overflows:
        yield Breach("O10", "input", code="context_length_exceeded")
    if isinstance(items, list):
        yield from _calls(items)
        yield from _reasoning(items)
        for place, item in enumerate(items):
            yield from _item(posted, item, f"input.{place}")


def _calls(items: Sequence[Record]) -> Iterator[Breach]:
    answered = {item.get("call_id") for item in items if item.get("type") in _OUTPUTS}
    called = set()
    for place, item in enumerate(items):
        call = item.get("call_id")
        if item.get("type") in _CALLS:
            called.add(call)
            if call not in answered:
                yield Breach("O1", f"input.{place}")
        elif item.get("type") in _OUTPUTS and (not call or call not in called):
            # Codex itself hands over a goal as an output with a name and no call.
            is_handed_over = "name" in item and not call
            yield Breach("O2", f"input.{place}", refused=not is_handed_over)
        if len(call or "") > _LONGEST_CALL_ID:
            yield Breach("O3", f"input.{place}", code="string_above_max_length")


def _reasoning(items: Sequence[Record]) -> Iterator[Breach]:
    thoughts = set()
    for place, (item, after) in enumerate(zip(items, [*items[1:], {}], strict=False)):
        name = item.get("id") or ""
        if item.get("type") == "reasoning" and name:
            thoughts.add(name)
            led_on = after.get("role") == "assistant" or after.get("type", "").endswith("_call")
            if not led_on:  # Codex itself sends this after Esc, so the API may well take it
                yield Breach("O5", f"input.{place}", refused=False)
        elif item.get("type") in _CALLS and name:
            _, is_ours, needed = name.partition("_after_")
            if not (needed in thoughts if is_ours else thoughts):
                yield Breach("O6", f"input.{place}")


def _item(posted: Posted, item: Record, where: str) -> Iterator[Breach]:
    kind, name, sealed = item.get("type", "message"), item.get("id"), item.get("encrypted_content")
    is_well_formed = re.fullmatch(r"[A-Za-z0-9_-]+", name or "")
    if name is not None and not (is_well_formed and name.startswith(_ID_STARTS.get(kind, ""))):
        yield Breach("O4", where)
    if sealed is not None and unseal(sealed).get("account") != posted.account:
        yield Breach("O7", where, code="invalid_encrypted_content")
    only_named = kind == "item_reference" or (kind == "reasoning" and name and sealed is None)
    if only_named and posted.body.get("store") is False:
        yield Breach("O8", where, status=404)
    if kind == "reasoning" and item.get("content"):
        yield Breach("O9", where)


def error(breach: Breach, message: str) -> Record:
    details = {"type": "invalid_request_error", "param": breach.where, "code": breach.code}
    return {"error": {"message": message, **details}}


API = Api(RULES, check, error)
