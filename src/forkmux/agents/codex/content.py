"""What a single record of a rollout means: a tool call, the user's words or decision."""

import re

from forkmux.agents.kit import plans, reading, records
from forkmux.agents.kit.reading import action, end_of, summary
from forkmux.model.secrets import MASK
from forkmux.model.turns import (
    REFUSED,
    Action,
    ActionKind,
    Decided,
    Decision,
    ErrorKind,
    Todo,
    TurnError,
)

ITEMS = ("CommandExecution", "FileChange", "McpToolCall", "WebSearch")
_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_POLLS = ("write_stdin", "wait")  # they go on with an earlier call
_FAILED = r"exited with code -?[1-9]|Exit code: -?[1-9]|aborted by user|verification failed"
_REFUSED = r"(?:exec command|patch) rejected by user"
# Older releases have no tool for a patch. The model gives it to the shell, often after a `cd`.
_PATCHING = r"(?s)(?:\A|&&|[;\n])[ \t]*apply_?patch\b.*?\*\*\* Begin Patch"
_HINT_OF_FAILURE = re.compile(rf'{_FAILED}|{_REFUSED}|exit_code\\": ?-?[1-9]'.encode())
ASKING_TOOL = "request_user_input"
# What Codex submits when the user accepts a plan, in this thread or in a new one.
_IMPLEMENT = "Implement the plan."
_IMPLEMENT_FILE = r"Read the approved plan at (.+) and implement it\."
_IDE_CONTEXT, _IDE_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_INJECTED = r"(?s)\s*(?:<(\w+)[^>]*>.*</\1>\s*\Z|# AGENTS\.md instructions)"
# The errors that Codex names, and so gives no status for.
_STATUSES = {"unauthorized": 401, "internal_server_error": 500, "server_overloaded": 503}


def of_item(item: records.Record) -> list[Action]:
    failure = None
    if item.get("status") in ("failed", "declined"):
        said = item.get("aggregated_output") or item.get("stderr") or item.get("error")
        said = said.get("message") if isinstance(said, dict) else said
        code = item.get("exit_code")
        failure = end_of(said or "") or (f"exit {code}" if code else item["status"])
    if item["type"] == "FileChange":
        return [action(ActionKind.EDIT, "apply_patch", path, failure) for path in item["changes"]]
    if item["type"] == "WebSearch":
        return [action(ActionKind.OTHER, "web_search", summary(item["query"]))]
    if item["type"] == "McpToolCall":
        tool = f"{item['server']}.{item['tool']}"
        return [action(ActionKind.OTHER, tool, summary(item.get("arguments")), failure)]
    # Codex reads files with `cat` and `sed`, and says so when that is all a command does.
    steps = item.get("parsed_cmd") or [{}]
    if not failure and all(step.get("type") == "read" and step.get("name") for step in steps):
        read = (step.get("path") or step["name"] for step in steps)
        return [action(ActionKind.READ, "shell", path) for path in read]
    return [action(ActionKind.RUN, "shell", _command(item["command"]), failure)]


def of_call(call: records.Record) -> list[Action]:
    tool, arguments = call.get("name", "local_shell"), _arguments(call)
    if tool in _POLLS:
        return []
    command = _command(arguments.get("cmd") or arguments.get("command") or "")
    if tool == "apply_patch" or ("Begin Patch" in command and re.search(_PATCHING, command)):
        patch = call.get("input") or arguments.get("input") or command
        return reading.patches("apply_patch", patch)
    if tool in _SHELLS:
        return [action(ActionKind.RUN, "shell", command)]
    if tool == "view_image":
        return [action(ActionKind.READ, tool, arguments["path"])]
    return [action(ActionKind.OTHER, tool, summary(arguments or call.get("input")))]


def todos(call: records.Record) -> tuple[Todo, ...] | None:
    if call.get("name") != "update_plan":
        return None
    return reading.todos(_arguments(call)["plan"], "step")


def may_have_failed(line: bytes) -> bool:
    """A quick look at an output's line. The exit code is at one end or the other."""
    return bool(_HINT_OF_FAILURE.search(line[:600]) or _HINT_OF_FAILURE.search(line[-600:]))


def is_ended_by_user(line: bytes) -> bool:
    """Such an output is short, so the start of its line is enough."""
    return b" by user" in line[:600]


def failure_in(output: str) -> str | None:
    if re.match(_REFUSED, output):
        return REFUSED
    if wrapped := records.parse(output.encode(errors="replace")):
        code = wrapped["metadata"]["exit_code"]
        return (end_of(wrapped["output"]) or f"exit {code}") if code else None
    header, _, text = output.partition("Output:\n")
    return (end_of(text) or end_of(header)) if re.search(_FAILED, header) else None


def _arguments(call: records.Record) -> records.Record:
    return call.get("action") or records.parse(call.get("arguments", "").encode(errors="replace"))


def _command(command: str | list[str]) -> str:
    if isinstance(command, list):
        command = command[2] if command[2:] and command[1] in ("-lc", "-c") else " ".join(command)
    return command


def answers(call: records.Record, output: str) -> list[Decision]:
    given = records.parse(output.encode(errors="replace")).get("answers", {})
    pairs = []
    for question in records.parse(call["arguments"].encode(errors="replace"))["questions"]:
        chosen = given.get(question["id"], {}).get("answers", ())
        words = "\n".join(answer.removeprefix("user_note: ") for answer in chosen)
        pairs.append((question["question"], MASK if words and question.get("isSecret") else words))
    return reading.answers(pairs)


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


def reset_in(token_count: records.Record) -> float | None:
    """When the last of the plan's windows that are used up begins again."""
    windows = records.objects(list(records.inside(token_count, "rate_limits").values()))
    spent = [window for window in windows if (window.get("used_percent") or 0) >= 100]
    return max(filter(None, (records.epoch(w.get("resets_at")) for w in spent)), default=None)


def error_of(error: records.Record, ends: float | None) -> TurnError:
    info = str(error.get("codex_error_info"))  # a name, or an object that holds the status
    if info == "context_window_exceeded":
        return TurnError(ErrorKind.CONTEXT_FULL, records.string(error["message"]))
    given = re.search(r"http_status_code\W+(\d{3})", info)
    status = int(given[1]) if given else _STATUSES.get(info)
    is_spent = info == "usage_limit_exceeded"
    return reading.api_error(error["message"], status, is_spent=is_spent, resets=ends)
