"""OpenCode's messages, and the turns in them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from forkmux.agents.kit import forms, records
from forkmux.agents.kit.fields import inside as inside
from forkmux.agents.kit.records import Record, whole
from forkmux.agents.opencode import decisions
from forkmux.model.text import one_line
from forkmux.model.turns import (
    FAILURE_LIMIT,
    REFUSED,
    Action,
    ActionKind,
    Decided,
    Step,
    Todo,
    Turn,
)

_ACTION_KINDS = {
    "bash": (ActionKind.RUN, "command"),
    "read": (ActionKind.READ, "filePath"),
    "edit": (ActionKind.EDIT, "filePath"),
    "multiedit": (ActionKind.EDIT, "filePath"),
    "write": (ActionKind.EDIT, "filePath"),
}
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_USER_PARTS = ("text", "file", "agent", "subtask", "compaction")


class Message(NamedTuple):
    info: Record
    parts: list[Record]

    @property
    def from_user(self) -> bool:
        return self.info.get("role") == "user"

    def of_type(self, kind: str) -> list[Record]:
        return [part for part in self.parts if part.get("type") == kind]


def live(session: Record, messages: Iterable[Message]) -> Iterator[Message]:
    """Less what `/undo` took back, which stays in the store until the next prompt."""
    revert = inside(session, "revert")
    for message in messages:
        if revert and message.info.get("id") == revert.get("messageID"):
            ids = [part.get("id") for part in message.parts]
            if revert.get("partID") and revert["partID"] in ids:
                yield Message(message.info, message.parts[: ids.index(revert["partID"])])
            return
        yield message


def known(session: Record, messages: Iterable[Message]) -> Iterator[Message]:
    """The same messages, or an error if something was said and no prompt can be read."""
    rest, unknown = iter(messages), None
    held: list[Message] = []
    for message in rest:
        held.append(message)
        if message.from_user and any(map(_is_understood, message.parts)):
            break
        unknown = unknown or _unknown_speech(message)
    else:
        if unknown:
            raise forms.UnknownForm(f"The conversation {session.get('id')}", unknown)
    return chain(held, rest)


def _is_understood(part: Record) -> bool:
    kind = part.get("type")
    return isinstance(part.get("text"), str) if kind == "text" else kind in _USER_PARTS


def _unknown_speech(message: Message) -> str | None:
    kind = message.info.get("role") or message.info.get("type")
    if "role" not in message.info and kind in ("user", "assistant"):
        return "the messages of OpenCode 2"
    # A prompt's parts are stored a moment after its message.
    if message.from_user and not message.parts:
        said = {key: value for key, value in message.info.items() if key != "role"}
        if not forms.holds_speech(records.line(said)):
            return None
    elif not forms.holds_speech(records.line({"": [message.info, *message.parts]})):
        return None
    return forms.unknown_record("OpenCode", kind)


def with_prompts(messages: Iterable[Message]) -> Iterator[tuple[Message, str | None]]:
    """Each message, with its prompt if it begins a turn."""
    last, overflowed = None, False
    for message in messages:
        prompt = _prompt(message) if message.from_user else None
        if prompt is not None:
            # After a compaction that an overflow forced, OpenCode repeats the prompt.
            last, prompt = prompt, None if overflowed and prompt == last else prompt
        if message.from_user:
            overflowed = any(part.get("overflow") for part in message.of_type("compaction"))
        yield message, prompt


def turns(session: Record, messages: Iterable[Message]) -> list[Turn]:
    found: list[Turn] = []
    steps: list[list[Step]] = []
    plans, busy_until = decisions.Plans(), 0.0
    for message, prompt in with_prompts(live(session, known(session, messages))):
        created = _seconds(message, "created")
        if prompt is not None:
            found.append(Turn(prompt, started=created, mid_turn=0 < (created or 0) < busy_until))
            steps.append([])
        elif found and message.from_user:
            steps[-1] += [step for part in message.parts for step in plans.approval(part, created)]
        # A compaction's summary answers nobody.
        elif found and "role" in message.info and not message.info.get("summary"):
            plans.root = str(inside(message.info, "path").get("root", plans.root))
            for part in message.of_type("tool"):
                plans.follow(part)
            busy_until = _seconds(message, "completed") or 0
            steps[-1] += [step for part in message.parts for step in _steps(part)]
            found[-1] = _tallied(found[-1], message)
    return [
        turn._replace(steps=tuple(done), ended=turn.ended or turn.started)
        for turn, done in zip(found, steps, strict=True)
    ]


def _prompt(message: Message) -> str | None:
    typed = [_text(part) for part in message.of_type("text")]
    handed = [str(part.get("prompt", "")) for part in message.of_type("subtask")]
    attached = [f"[{part.get('filename') or 'file'}]" for part in message.of_type("file")]
    return whole("\n\n".join(filter(None, typed + handed)) or " ".join(attached)) or None


def _text(part: Record) -> str:
    text = part.get("text")
    injected = part.get("synthetic") or part.get("ignored")
    return text if isinstance(text, str) and not injected else ""


def _seconds(message: Message, moment: str) -> float | None:
    value = inside(message.info, "time").get(moment)
    return value / 1000 if isinstance(value, int | float) else None


def _steps(part: Record) -> Iterator[Step]:
    if part.get("type") == "text" and _text(part).strip():
        yield whole(_text(part))
    if part.get("type") != "tool" or not (actions := list(_actions(part))):
        return
    decided = decisions.of_call(part, actions[0])
    is_refused = any(decision.kind is not Decided.ANSWER for decision in decided)
    yield from (action._replace(failure=REFUSED) if is_refused else action for action in actions)
    yield from decided


def _actions(part: Record) -> Iterator[Action]:
    tool, state = str(part.get("tool")), inside(part, "state")
    given, failure = inside(state, "input"), _failure(state)
    if tool in _ACTION_KINDS:
        kind, key = _ACTION_KINDS[tool]
        yield Action(kind, tool, whole(str(given.get(key, ""))), failure)
    elif paths := re.findall(_PATCHED, str(given.get("patchText", ""))):
        yield from (Action(ActionKind.EDIT, tool, whole(path.strip()), failure) for path in paths)
    elif tool != "todowrite":
        summary = given.get("description") or json.dumps(given, ensure_ascii=False)
        yield Action(ActionKind.OTHER, tool, one_line(str(summary), 200), failure)


def _failure(state: Record) -> str | None:
    code = inside(state, "metadata").get("exit")
    if state.get("status") == "error":
        text = str(state.get("error") or "failed")
    elif code not in (None, 0, "0"):
        text = f"{str(state.get('output', ''))[-FAILURE_LIMIT:].rstrip()}\nexit code {code}"
    else:
        return None
    return whole(text.strip()[-FAILURE_LIMIT:])


def _tallied(turn: Turn, message: Message) -> Turn:
    used = inside(message.info, "tokens")
    tokens = sum(n for key in ("input", "output", "reasoning") if type(n := used.get(key)) is int)
    for part in message.of_type("tool"):
        state = inside(part, "state")
        if part.get("tool") == "todowrite" and state.get("status") == "completed":
            turn = turn._replace(todos=_todos(inside(state, "input").get("todos")))
    return turn._replace(
        ended=_seconds(message, "completed") or _seconds(message, "created"),
        tokens=(turn.tokens or 0) + tokens or None,
        error=_error(inside(message.info, "error")),
    )


def _error(error: Record) -> str | None:
    if not error or error.get("name") == "MessageAbortedError":  # the user pressed Esc
        return None
    return whole(str(inside(error, "data").get("message") or error.get("name")))


def _todos(items: Any) -> tuple[Todo, ...]:
    return tuple(
        Todo(whole(str(item.get("content", ""))), item.get("status") in ("completed", "cancelled"))
        for item in (items if isinstance(items, list) else [])
        if isinstance(item, dict)
    )
