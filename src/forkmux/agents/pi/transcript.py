"""A session's file: a header, and then entries that form a tree."""

import re
from collections.abc import Sequence
from pathlib import Path

from forkmux.agents.kit import chains, reading, records, resets
from forkmux.agents.kit.records import Record, counts, inside, objects, string
from forkmux.model import UnknownForm
from forkmux.model.forkmux_words import JOINER
from forkmux.model.turns import NO_PROMPT, Turn, TurnError, Usage

_TOOLS = reading.Tools(
    run=("bash", "powershell"),
    read=("read",),
    edit=("edit", "write"),
    targets=("command", "pattern", "path"),
)
_KINDS = ("branch_summary", "compaction", "context_edit", "custom", "custom_message")
_ROLES = ("assistant", "bashExecution", "custom", "hookMessage", "system", "toolResult", "user")
_SKILL = r'(?s)<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>\s*'
# Subscriptions' words for a limit. Pi keeps none of the headers that would say more.
_SPENT = r"(?i)usage.?limit|exceed your account's rate limit"


def header(path: Path) -> Record:
    """Empty for a file that is not Pi's."""
    first = records.parse(next((line for line in records.lines(path) if not line.isspace()), b""))
    return first if first.get("type") == "session" and records.name(first.get("id")) else {}


def entries(path: Path) -> list[Record]:
    found = map(records.parse, records.lines(path))
    return [entry for entry in found if entry and entry.get("type") != "session"]


def live_branch(path: Path) -> list[Record]:
    """From the root to the last entry. In the first version of the format, none has a parent."""
    return chains.live_branch(entries(path), "id", "parentId")


def role_of(entry: Record) -> object:
    return inside(entry, "message").get("role")


def text_of(message: Record) -> str:
    content = message.get("content")
    if isinstance(content, str):
        return string(content)
    return "\n".join(string(part["text"]) for part in objects(content) if "text" in part)


def calls_in(message: Record) -> list[Record]:
    return [part for part in objects(message.get("content")) if part.get("type") == "toolCall"]


def usage_of(entry: Record) -> Usage:
    """That of a reply, a summary, or a tool that has called a model."""
    holder = inside(entry, "message") or entry
    used = counts(inside(holder, "usage"), "input", "output", "cacheRead", "cacheWrite")
    return Usage(string(holder.get("model")) or None, *used)


def tools(branch: Sequence[Record]) -> list[str] | None:
    """Those of the last request. None if the session records none."""
    names: list[str] | None = None
    for message in (entry["message"] for entry in branch if role_of(entry) == "system"):
        removed = [tool.get("name") for tool in objects(message.get("toolsRemoved"))]
        added = [records.name(tool.get("name")) for tool in objects(message.get("toolsAdded"))]
        names = [name for name in names or () if name not in (*removed, *added)] + added
    return names


def model(branch: Sequence[Record]) -> str | None:
    """A model that `--model` chose for a resumed session shows only in its replies."""
    for entry in reversed(branch):
        message = inside(entry, "message")
        if entry.get("type") == "model_change":
            return records.name(f"{entry.get('provider')}/{entry.get('modelId')}") or None
        if role_of(entry) == "assistant" and "model" in message:
            return records.name(f"{message.get('provider')}/{message['model']}") or None
    return None


def turns(path: Path, branch: Sequence[Record]) -> list[Turn]:
    """Compaction removes no entry, so it changes nothing here."""
    opened: list[reading.OpenTurn] = []
    for entry in branch:
        role, message = role_of(entry), inside(entry, "message")
        when = records.seconds(entry.get("timestamp"))
        if role == "user":
            opened.append(_turn(entry, when, opened[-1] if opened else None))
        elif role == "assistant":
            opened = opened or [reading.OpenTurn(NO_PROMPT, entry.get("id"), when)]
            _read_reply(opened[-1], entry, when)
        elif role == "toolResult" and opened:
            opened[-1].ended = when
            if message.get("isError") and str(message.get("toolCallId")) in opened[-1].calls:
                opened[-1].fail(str(message["toolCallId"]), reading.end_of(text_of(message)))
    if not opened:
        for entry in branch:
            is_known = entry.get("type") in _KINDS or role_of(entry) in _ROLES
            if not is_known and records.holds_speech(records.line(entry)):
                raise UnknownForm(str(path), records.unknown_kind("Pi", entry.get("type")))
    return reading.finished(opened)


def _turn(entry: Record, when: float | None, before: reading.OpenTurn | None) -> reading.OpenTurn:
    prompt = text_of(entry["message"]).removeprefix(JOINER) or "[image]"
    if skill := re.match(_SKILL, prompt):
        prompt = f"/skill:{skill[1]} {prompt[skill.end() :]}".strip()
    turn = reading.OpenTurn(prompt, entry.get("id"), when)
    (typed,) = counts(entry["message"], "timestamp")
    turn.event_id = str(typed) if typed else None
    turn.mid_turn = before is not None and 0 < typed < round((before.ended or 0) * 1000)
    return turn


def _read_reply(turn: reading.OpenTurn, entry: Record, when: float | None) -> None:
    message = entry["message"]
    if text := text_of(message).strip():
        turn.steps.append(text)
    for call in calls_in(message):
        turn.call(str(call.get("id")), _TOOLS.action(call.get("name"), inside(call, "arguments")))
    turn.spend(usage_of(entry))
    has_failed = message.get("stopReason") == "error"
    turn.error = _error(string(message.get("errorMessage")), when) if has_failed else None
    turn.ended = when


def _error(text: str, when: float | None) -> TurnError:
    status = re.match(r"(?:[\w ]+ error \()?(\d{3})\b", text)
    ends = None
    if moment := re.search(r'"resets_at": ?(\d+)', text):
        ends = records.epoch(float(moment[1]))
    elif span := re.search(r"Try again in ~(\d+ min)", text):
        ends = resets.after_span(span[1], when)
    is_spent = re.search(_SPENT, text) is not None
    return reading.api_error(text, status and int(status[1]), is_spent=is_spent, resets=ends)
