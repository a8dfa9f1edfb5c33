"""Qwen Code's transcripts: a tree of JSON records, each of which names the one before it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from forkmux.agents.kit import chains, reading, records
from forkmux.agents.kit.reading import OpenTurn, Tools
from forkmux.agents.kit.records import Record, inside, objects, string
from forkmux.model.turns import REFUSED, Turn, Usage
from forkmux_qwen import words

_TOOLS = Tools(
    run=("run_shell_command",),
    read=("read_file",),
    edit=("edit", "write_file", "notebook_edit"),
    targets=("command", "file_path", "notebook_path", "pattern", "url", "description"),
)
# Its other system records tie a conversation to its title, its goal or its backups of files.
_SYSTEM_KEPT = ("at_command", "chat_compression", "rewind", "slash_command", "ui_telemetry")


def live_branch(path: Path) -> list[Record]:
    """Oldest first. What /rewind took back stays in the file, off this branch."""
    found = [record for record in map(records.parse, records.lines(path)) if "uuid" in record]
    while found and not _is_kept(found[-1]):
        found.pop()
    return list(filter(_is_kept, chains.live_branch(found, "uuid", "parentUuid")))


def _is_kept(record: Record) -> bool:
    return record.get("type") != "system" or record.get("subtype") in _SYSTEM_KEPT


def is_prompt(record: Record) -> bool:
    """A user record of any other subtype is a notice for the model."""
    return record.get("type") == "user" and record.get("subtype") in (None, "mid_turn_user_message")


def parts_of(record: Record) -> list[Record]:
    return objects(inside(record, "message").get("parts"))


def open_calls(branch: Iterable[Record]) -> list[Record]:
    """The tool calls that have no result yet."""
    parts = [part for record in branch for part in parts_of(record)]
    answered = {string(inside(part, "functionResponse").get("id")) for part in parts}
    calls = filter(None, (inside(part, "functionCall") for part in parts))
    return [call for call in calls if string(call.get("id")) not in answered]


def turns(branch: Sequence[Record]) -> list[Turn]:
    opened: list[OpenTurn] = []
    for record in branch:
        time = records.seconds(record.get("timestamp"))
        if is_prompt(record):
            opened.append(OpenTurn(_prompt(record), record["uuid"], time))
            opened[-1].mid_turn = "subtype" in record
        elif opened and record.get("type") == "assistant":
            _add_reply(opened[-1], record)
            opened[-1].ended = time
        elif opened and record.get("type") == "tool_result":
            _add_result(opened[-1], record)
            opened[-1].ended = time
        elif opened:
            _add_event(opened[-1], inside(inside(record, "systemPayload"), "uiEvent"))
    return reading.finished(opened)


def _prompt(record: Record) -> str:
    """Any parts after the first are attached files, or what a hook added."""
    first = next(iter(parts_of(record)), {}).get("text")
    return words.unguarded(string(inside(record, "systemPayload").get("displayText") or first))


def _add_reply(turn: OpenTurn, record: Record) -> None:
    turn.error = None  # a retry has worked
    for part in parts_of(record):
        if call := inside(part, "functionCall"):
            given = inside(call, "args")
            turn.call(string(call.get("id")), _TOOLS.action(call.get("name"), given))
            if call.get("name") == "todo_write":
                turn.todos = reading.todos(given.get("todos"), "content")
        elif part.get("text") and not part.get("thought"):
            turn.steps.append(string(part["text"]))
    keys = "promptTokenCount", "cachedContentTokenCount", "totalTokenCount"
    sent, cached, total = records.counts(inside(record, "usageMetadata"), *keys)
    model = records.name(record.get("model")) or None
    turn.spend(Usage(model, max(sent - cached, 0), max(total - sent, 0), cached))


def _add_result(turn: OpenTurn, record: Record) -> None:
    for result in (inside(part, "functionResponse") for part in parts_of(record)):
        error = string(inside(result, "response").get("error"))
        if error and (call := string(result.get("id"))) in turn.calls:
            turn.fail(call, REFUSED if "did not allow" in error else reading.end_of(error))


def _add_event(turn: OpenTurn, event: Record) -> None:
    # The requests of subagents, and those for titles and suggestions, have ids of other forms.
    if not string(event.get("prompt_id")).partition("########")[2].isdigit():
        return
    turn.event_id = turn.event_id or string(event["prompt_id"])
    if event.get("event.name") == "qwen-code.api_error":
        turn.error = reading.api_error(event.get("error_message"), event.get("status_code"))
