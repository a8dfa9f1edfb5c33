"""A session's wire: the log from which Kimi Code rebuilds its history and its modes."""

import json
import os
import re
import time
from pathlib import Path
from typing import Any

from forkmux.agents import records
from forkmux.agents.records import Record
from forkmux.model.settings import Permission, Settings
from forkmux.model.text import one_line
from forkmux.model.turns import FAILURE_LIMIT, Action, Deed, Todo, Turn
from forkmux.system import files

JOINER = "\u2060"  # invisible, and not trimmed

# "yolo" runs routine commands unasked. So it is given only to a fork that may do anything.
LEVELS = {"manual": Permission.ASK, "yolo": Permission.EDIT, "auto": Permission.BYPASS}

_DEEDS = {"Bash": Deed.RUN, "Read": Deed.READ, "Edit": Deed.EDIT, "Write": Deed.EDIT}
_TARGETS = ("command", "path", "pattern", "query", "url", "description")
_SETTINGS = (b"permission.set_mode", b"plan_mode.", b"profile.bind", b"config.update")
_ACTIVITY = (
    rb'(?m)^\{"type":"(?:(turn\.prompt"|llm\.request".*"kind":"loop"|full_compaction\.begin)'
    rb'|turn\.ended|full_compaction\.c).*"time":(\d+)\}$'
)
_TAIL = 1 << 16


def settings(wire: Path) -> Settings:
    mode, planning, model = "manual", False, None
    starts = tuple(b'{"type":"' + kind for kind in _SETTINGS)
    for record in (records.parse(line) for line in records.lines(wire) if line.startswith(starts)):
        if record.get("type") == "permission.set_mode":
            mode = next((known for known in LEVELS if known == record.get("mode")), "manual")
        elif str(record.get("type")).startswith("plan_mode."):
            planning = record["type"] == "plan_mode.enter"
        model = record.get("modelAlias", model)
    flags = (f"--{mode}",) * (mode != "manual") + ("--plan",) * planning
    return Settings(model, Permission.READ_ONLY if planning else LEVELS[mode], flags)


def is_working(wire: Path, since: float) -> bool:
    """Whether a turn that began after `since` is under way. A fork can end in an older one."""
    with wire.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL, 0))
        marks = re.findall(_ACTIVITY, file.read())
    return bool(marks and marks[-1][0]) and int(marks[-1][1]) / 1000 > since


def begin_fork(wire: Path, mode: str, note: str | None) -> None:
    """Set a new fork's mode, for which there is no flag that narrows, and add the note."""
    added: list[Record] = [{"type": "permission.set_mode", "mode": mode}]
    if note:
        text = f"<system-reminder>\n{note}\n</system-reminder>"
        message = {
            "role": "user",
            "content": [{"type": "text", "text": text}],
            "toolCalls": [],
            "origin": {"kind": "injection", "variant": "forkmux"},
        }
        added.append({"type": "context.append_message", "message": message})
    stamp = {"agentId": "main", "time": int(time.time() * 1000)}
    left_out = _last_thoughts(wire)
    with files.replacing(wire) as file:
        file.writelines(line for n, line in enumerate(records.lines(wire)) if n not in left_out)
        file.writelines(records.line(record | stamp) for record in added)


def _last_thoughts(wire: Path) -> set[int]:
    """The lines of reasoning in a last step that has nothing else, which APIs refuse.

    A call is recorded only once the user has answered its dialog.
    """
    thoughts: set[int] = set()
    has_more = False
    for number, line in enumerate(records.lines(wire)):
        kind = re.search(rb'"event":\{"type":"(step\.begin|content\.part|tool\.call)"', line[:120])
        if not kind:
            continue
        if kind[1] == b"step.begin":
            thoughts, has_more = set(), False
        elif b'"part":{"type":"think"' in line:
            thoughts.add(number)
        else:
            has_more = True
    return set() if has_more else thoughts


def read(wire: Path) -> list[Turn] | None:
    """Compaction removes nothing from the wire, so only /undo changes what came before."""
    lines = (line for line in records.lines(wire) if not line.isspace())
    if not {"protocol_version", "created_at"} <= records.parse(next(lines, b"")).keys():
        return None
    turns: list[Turn] = []
    calls: dict[str, int] = {}  # where each is among the last turn's steps
    for line in lines:
        if not _is_bulk(line):
            _apply(records.parse(line), turns, calls)
    return turns


def _is_bulk(line: bytes) -> bool:
    """Whether it can be passed over unparsed. That shows only as Kimi Code itself writes it."""
    if b'"tool.result"' in line[:120] and b'"isError"' not in line:
        return True
    return re.match(rb'\{"type":"(?!context\.|usage\.record|tools\.update_store)', line) is not None


def _apply(record: Record, turns: list[Turn], calls: dict[str, int]) -> None:
    kind, event = record.get("type"), _object(record.get("event"))
    when = record["time"] / 1000 if isinstance(record.get("time"), int) else None
    if kind == "context.append_message" and (prompt := _prompt(_object(record.get("message")))):
        turns.append(Turn(records.whole(prompt), started=when, ended=when))
        calls.clear()
    elif kind == "context.undo" and isinstance(count := record.get("count"), int):
        del turns[max(len(turns) - count, 0) :]
        calls.clear()
    elif kind == "context.clear":
        turns.clear()
        calls.clear()
    elif not turns:
        return
    elif kind == "context.append_loop_event":
        turns[-1] = turns[-1]._replace(steps=_steps(turns[-1], event, calls), ended=when)
    elif kind == "usage.record":
        used = sum(n for n in _object(record.get("usage")).values() if isinstance(n, int))
        turns[-1] = turns[-1]._replace(tokens=(turns[-1].tokens or 0) + used)
    elif kind == "tools.update_store" and record.get("key") == "todo":
        items = _objects(record.get("value"))
        todos = (Todo(records.whole(str(i.get("title"))), i.get("status") == "done") for i in items)
        turns[-1] = turns[-1]._replace(todos=tuple(todos))


def _prompt(message: Record) -> str | None:
    """The text of a message that /undo counts as a turn."""
    origin = _object(message.get("origin"))
    if message.get("role") != "user" or origin.get("inTurn"):
        return None
    if origin.get("trigger") == "user-slash":
        name = origin.get("skillName") or origin.get("commandName")
        return f"/{name} {origin.get('skillArgs') or origin.get('commandArgs') or ''}".strip()
    if origin.get("kind", "user") != "user":
        return None
    texts = (str(part["text"]) for part in _objects(message.get("content")) if "text" in part)
    return "".join(texts).removeprefix(JOINER) or "[image]"


def _steps(turn: Turn, event: Record, calls: dict[str, int]) -> tuple[str | Action, ...]:
    steps, call = list(turn.steps), str(event.get("toolCallId"))
    if text := str(_object(event.get("part")).get("text", "")).strip():
        steps.append(records.whole(text))
    elif event.get("type") == "tool.call":
        calls[call] = len(steps)
        steps.append(_action(records.whole(str(event.get("name"))), _object(event.get("args"))))
    elif call in calls and isinstance(action := steps[calls[call]], Action):
        result = _object(event.get("result"))
        if result.get("isError"):
            failure = records.whole(str(result.get("output"))[-FAILURE_LIMIT:])
            steps[calls[call]] = action._replace(failure=failure)
    return tuple(steps)


def _action(tool: str, given: Record) -> Action:
    deed = _DEEDS.get(tool, Deed.OTHER)
    target = next((given[key] for key in _TARGETS if isinstance(given.get(key), str)), None)
    if target is None or deed is Deed.OTHER:
        target = one_line(target or json.dumps(given, ensure_ascii=False), 200)
    return Action(deed, tool, records.whole(target))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
