"""What a single record of a transcript means: the user's words, a tool call, a to-do."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from forkmux.agents.claude import words
from forkmux.agents.kit import records, tool_calls
from forkmux.agents.kit.records import Record, inside, objects, string
from forkmux.model.turns import Todo

# The later names are those of older releases.
TOOLS = tool_calls.Tools(
    run=("Bash", "PowerShell"),
    read=("Read", "NotebookRead", "ReadNotebook", "View"),
    edit=("Edit", "MultiEdit", "Write", "NotebookEdit", "NotebookEditCell", "Replace"),
    targets=("command", "file_path", "notebook_path", "pattern", "url", "query", "description"),
)
# What Claude Code writes in the user's name. A built-in command starts with <command-name>, and
# one that goes to the model with <command-message>.
_NOT_A_PROMPT = (
    *("<local-command-", "<command-name>", "<bash-input>", "<bash-stdout>", "<bash-stderr>"),
    *("<task-notification>", "[Request interrupted by user", "<teammate-message"),
    # Older releases mark none of these as their own.
    *("<bash-notification>", "<agent-notification>", "<background-task-", "<user-memory-input>"),
    *("Stop hook feedback:", "Operation stopped by hook", "Caveat: The messages below were"),
)
_INJECTED = r"(?s)<(system-reminder|ide_\w+|[a-z-]+-hook)>.*?(?:</\1>|(?P<unclosed>\Z))"
_SUMMARY = "This session is being continued from a previous conversation that ran out of context"
_HUMAN = "human"


def blocks(record: Record) -> list[Record]:
    content = inside(record, "message").get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)


def text_of(content: list[Record]) -> str:
    texts = (block.get("text") for block in content if block.get("type") == "text")
    return records.whole("\n".join(text for text in texts if isinstance(text, str)))


def is_mid_turn(record: Record) -> bool:
    """Whether it was typed during a turn, and given to the model between two tool calls."""
    return inside(record, "attachment").get("type") == "queued_command"


def is_summary(record: Record) -> bool:
    if record.get("isCompactSummary"):
        return True
    is_unmarked = record.get("type") == "user" and "origin" not in record
    return is_unmarked and text_of(blocks(record)).startswith(_SUMMARY)


def prompt_in(record: Record) -> str | None:
    """The user's own words, if this record starts a turn."""
    if is_mid_turn(record):
        queued = record["attachment"]
        record = queued | {"type": "user", "message": {"content": queued.get("prompt")}}
    origin = inside(record, "origin").get("kind")
    if record.get("type") != "user" or record.get("isMeta") or origin not in (None, _HUMAN):
        return None
    if record.get("promptSource") == "system" or record.get("commandMode", "prompt") != "prompt":
        return None
    content = blocks(record)
    if any(block.get("type") == "tool_result" for block in content):
        return None
    text = users_own(content, is_typed=origin == _HUMAN)
    if text.startswith("<command-message>"):
        return " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text)).strip()
    return words.as_written(text) or (
        "[image]" if any(block.get("type") == "image" for block in content) else None
    )


def users_own(content: list[Record], *, is_typed: bool = False) -> str:
    """The text of blocks in the user's role, less what Claude Code put there."""
    texts = [_without_injected(text_of([block]), is_typed) for block in content]
    own = (text for text in texts if is_typed or not text.startswith(_NOT_A_PROMPT))
    return "\n".join(filter(None, own))


def _without_injected(text: str, is_typed: bool) -> str:
    """Older releases join a reminder and a prompt in one text. The user may quote one, too."""
    if "<" not in text:
        return text
    rest = re.sub(_INJECTED, lambda found: "" if found["unclosed"] is None else found[0], text)
    return text if rest == text or (is_typed and rest.strip()) else rest.strip()


class Tasks(NamedTuple):
    """The to-do list. TodoWrite replaces it, and the Task tools change it by number."""

    by_number: Mapping[str, Todo] = {}
    made: int = 0

    def todos(self) -> tuple[Todo, ...]:
        return tuple(self.by_number.values())

    def after(self, call: Record) -> "Tasks":
        tool, given = call.get("name"), inside(call, "input")
        if tool == "TodoWrite" and isinstance(items := given.get("todos"), list):
            todos = tool_calls.todos(items, "content")
            return Tasks({f"todo {place}": todo for place, todo in enumerate(todos)}, self.made)
        if tool == "TaskCreate":
            new = {str(self.made + 1): _todo(given.get("subject"), given)}
            return Tasks({**self.by_number, **new}, self.made + 1)
        if tool == "TaskUpdate" and (number := str(given.get("taskId"))) in self.by_number:
            old, changed = self.by_number[number], dict(self.by_number)
            status = {"status": "completed" if old.done else "pending"} | given
            changed[number] = _todo(given.get("subject", old.text), status)
            if status["status"] == "deleted":
                del changed[number]
            return Tasks(changed, self.made)
        return self


def _todo(text: object, item: Record) -> Todo:
    return Todo(string(text), item.get("status") == "completed")
