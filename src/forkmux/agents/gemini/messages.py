"""One message of a transcript, reduced to what a turn needs."""

import json
import re
from typing import Any, NamedTuple

from forkmux.agents.gemini import decisions, words
from forkmux.agents.kit import records
from forkmux.agents.kit.fields import inside, objects
from forkmux.agents.kit.records import Record
from forkmux.model.text import one_line
from forkmux.model.turns import FAILURE_LIMIT, REFUSED, Action, ActionKind, Decided, Decision, Todo

_ACTION_KINDS = {
    "run_shell_command": ActionKind.RUN,
    "read_file": ActionKind.READ,
    "write_file": ActionKind.EDIT,
    "replace": ActionKind.EDIT,
}
_TARGETS = ("command", "file_path", "absolute_path", "pattern", "query", "dir_path", "prompt")
# What Gemini CLI says in the user's name, or in the model's.
_INJECTED = (
    "<session_context>",
    "<hook_context>",
    words.NOTE,
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
    "System: Potential loop detected.",
    "[System: You ",
    "System: Please continue.",
    "Background execution update:\n<background_output>",
    "This is the Gemini CLI. We are setting up the context for our chat.",
    words.INTERRUPTED,
)
_ATTACHMENTS = "\n--- Content from referenced files ---"
_SHELL_MODE = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced"


class Message(NamedTuple):
    offset: int  # of the line that first held it
    prompt: str | None = None
    text: str = ""  # the model's
    actions: tuple[Action | Decision, ...] = ()
    started: float | None = None
    ended: float | None = None
    tokens: int | None = None
    todos: tuple[Todo, ...] | None = None
    role: str = ""
    typed: str | None = None  # what the user typed, where the model was sent something else

    def with_content(self, content: object) -> "Message":
        texts = _texts(content)
        if self.role == "gemini":
            return self._replace(text="".join(texts).strip())
        if self.role != "user":
            return self
        text = "".join(texts).partition(_ATTACHMENTS)[0]
        if command := re.match(_SHELL_MODE, text):
            return self._replace(actions=(Action(ActionKind.RUN, "shell mode", command[1]),))
        if hints := [hint for part in texts for hint in decisions.steering(part)]:
            return self._replace(actions=tuple(hints))
        if any("functionResponse" in part for part in objects(content)):
            return self
        return self._replace(prompt=words.unguarded(text)) if text else Message(self.offset)


def read(record: Record, offset: int, drafts: dict[str, str]) -> Message:
    """`drafts` is kept up to date with the Markdown files that the agent writes, such as plans."""
    content, time = record.get("content"), records.seconds(record.get("timestamp"))
    calls = objects(record.get("toolCalls")) or objects(
        [part.get("functionCall") for part in objects(content)]
    )
    used = _object(record.get("tokens"))
    counts = [used[key] for key in ("input", "output") if isinstance(used.get(key), int)]
    return Message(
        offset,
        actions=tuple(step for call in calls for step in _steps(call, drafts)),
        started=time,
        ended=time,
        tokens=sum(counts) if counts else None,
        todos=next((_todos(c) for c in reversed(calls) if c.get("name") == "write_todos"), None),
        role=str(record.get("type")),
        typed="".join(_texts(record.get("displayContent"))) or None,
    ).with_content(content)


def _texts(content: object) -> list[str]:
    """Content is a string, a part or a list of either. Reasoning is left out."""
    parts = content if isinstance(content, list) else [content]
    spoken = (part for part in parts if not _object(part).get("thought"))
    texts = (part.get("text") if isinstance(part, dict) else part for part in spoken)
    return [records.whole(t) for t in texts if isinstance(t, str) and not t.startswith(_INJECTED)]


def is_understood(record: Record) -> bool:
    """Whether a message has an id, and content in a form that we know."""
    content = record.get("content")
    parts = content if isinstance(content, list) else [content]
    known = {"text", "functionResponse", "inlineData", "fileData"}
    readable = (isinstance(part, str) or known & _object(part).keys() for part in parts)
    return isinstance(record.get("id"), str) and all(readable)


def is_refusal(message: Message) -> bool:
    kinds = (step.kind for step in message.actions if isinstance(step, Decision))
    return any(kind in (Decided.REFUSAL, Decided.PLAN_REFUSAL) for kind in kinds)


def may_hold_decision(step: Action | Decision) -> bool:
    """Whether the good result of this call has to be read."""
    if isinstance(step, Decision) or step.tool in decisions.ASKING_TOOLS:
        return True
    return step.kind is ActionKind.EDIT and step.target.endswith(".md")


def _steps(call: Record, drafts: dict[str, str]) -> list[Action | Decision]:
    action, shown = _action(call), inside(call, "resultDisplay")
    if action.failure is None and str(shown.get("filePath")).endswith(".md"):
        drafts[shown["filePath"]] = records.whole(str(shown.get("newContent")))
    responses = (
        inside(inside(p, "functionResponse"), "response") for p in objects(call.get("result"))
    )
    decided = decisions.of_call(call, action, next(responses, {}), drafts)
    if decided and action.failure is not None:
        action = action._replace(failure=REFUSED)
    return [action, *decided]


def _action(call: Record) -> Action:
    tool, given = records.whole(str(call.get("name"))), _object(call.get("args"))
    kind = _ACTION_KINDS.get(tool, ActionKind.OTHER)
    target = next((given[key] for key in _TARGETS if isinstance(given.get(key), str)), None)
    if target is None or kind is ActionKind.OTHER:
        target = one_line(target or json.dumps(given, ensure_ascii=False), 200)
    return Action(kind, tool, records.whole(target), _failure(call, kind))


def _failure(call: Record, kind: ActionKind) -> str | None:
    for part in objects(call.get("result")):
        response = _object(_object(part.get("functionResponse")).get("response"))
        output = str(response.get("error") or response.get("output"))[-2 * FAILURE_LIMIT :]
        output = re.sub(r"</?untrusted_context>|\nProcess Group PGID: \d+", "", output).strip()
        # A command that exits with an error still has the status "success".
        exited = kind is ActionKind.RUN and re.search(
            r"\nExit Code: -?[1-9]\d*(\n.*){0,2}\Z", output
        )
        if exited or response.get("error"):
            return records.whole(output.removeprefix("Output: ")[-FAILURE_LIMIT:])
    return call["status"] if call.get("status") in ("error", "cancelled") else None


def _todos(call: Record) -> tuple[Todo, ...]:
    return tuple(
        Todo(records.whole(str(item.get("description"))), item.get("status") == "completed")
        for item in objects(_object(call.get("args")).get("todos"))
        if item.get("status") != "cancelled"
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
