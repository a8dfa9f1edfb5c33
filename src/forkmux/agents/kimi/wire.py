"""A session's wire: the log from which Kimi Code rebuilds its history and its modes."""

import re
import time
from pathlib import Path

from forkmux.agents.kit import reading, records
from forkmux.agents.kit.records import Record, counts, inside, objects, string
from forkmux.model import UnknownForm
from forkmux.model.conversation import Permission, Settings
from forkmux.model.forkmux_words import JOINER
from forkmux.model.turns import NO_PROMPT, REFUSED, Action, Decided, Decision, Step, Turn, Usage
from forkmux.system import files

# "yolo" runs routine commands unasked. So it is given only to a fork that may do anything.
LEVELS = {"manual": Permission.ASK, "yolo": Permission.EDIT, "auto": Permission.BYPASS}

# The later names are those of Kimi CLI, whose sessions Kimi Code takes over.
_TOOLS = reading.Tools(
    run=("Bash", "Shell"),
    read=("Read", "ReadFile"),
    edit=("Edit", "Write", "StrReplaceFile", "WriteFile"),
    targets=("command", "path", "pattern", "query", "url", "description"),
)
_UNREAD = rb'\{"type":"(?!context\.|usage\.record|tools\.update_store|turn\.ended)'
# Kinds of record that can come before the first message, and may quote it or a system prompt.
_BOOKKEEPING = (
    *("agent.", "config.", "goal.", "llm.", "plugin.", "profile.", "prompt.", "runtime."),
    *("tools.", "turn.prompt", "turn.steer", "turn.ended"),
)
_TOKENS = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")
_SETTINGS = (b"permission.set_mode", b"plan_mode.", b"profile.bind", b"config.update")
_ACTIVITY = (
    rb'(?m)^\{"type":"(?:(turn\.prompt"|llm\.request".*"kind":"loop"|full_compaction\.begin)'
    rb'|turn\.ended|full_compaction\.c).*"time":(\d{1,15})\}$'
)
_TAIL = 1 << 16
_ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_REFUSED = r'(?s)Tool "[^"]*" was not run because the user rejected[^.]*\.(?: Reason: (.*))?'
_APPROVED = r"(?s)(.*?)## Approved Plan:\n(.*)"
_REJECTED = (
    r"(?s)User rejected the plan\. Feedback:\s*(.*)|Plan rejected by user|User requested rev"
)


def usage_of(record: Record) -> Usage:
    return Usage(string(record.get("model")) or None, *counts(inside(record, "usage"), *_TOKENS))


def settings(wire: Path) -> Settings:
    mode, planning, model = "manual", False, None
    starts = tuple(b'{"type":"' + kind for kind in _SETTINGS)
    for record in (records.parse(line) for line in records.lines(wire) if line.startswith(starts)):
        if record.get("type") == "permission.set_mode":
            mode = next((known for known in LEVELS if known == record.get("mode")), "manual")
        elif str(record.get("type")).startswith("plan_mode."):
            planning = record["type"] == "plan_mode.enter"
        model = records.name(record.get("modelAlias", model)) or None
    flags: tuple[str, ...] = () if mode == "manual" else (f"--{mode}",)
    if planning:
        flags += ("--plan",)
    return Settings(model, Permission.READ_ONLY if planning else LEVELS[mode], flags)


def is_working(wire: Path, since: float) -> bool:
    """Whether a turn that began after `since` is under way. A fork can end in an older one."""
    marks = re.findall(_ACTIVITY, files.tail(wire, _TAIL))
    return bool(marks and marks[-1][0]) and int(marks[-1][1]) / 1000 > since


def begin_fork(wire: Path, mode: str, note: str | None, *, may_plan: bool = True) -> None:
    """Set a new fork's mode, for which there is no flag that narrows, and add the note."""
    added: list[Record] = [{"type": "permission.set_mode", "mode": mode}]
    if not may_plan and "--plan" in settings(wire).mode:  # no flag leaves it either
        added.append({"type": "plan_mode.cancel"})
    if note:
        text = f"<system-reminder>\n{note}\n</system-reminder>"
        content = [{"type": "text", "text": text}]
        origin = {"kind": "injection", "variant": "forkmux"}
        message = {"role": "user", "content": content, "toolCalls": [], "origin": origin}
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
    header = records.parse(next(lines, b""))
    if "protocol_version" not in header or not ({"created_at", "type"} & header.keys()):
        return None
    reader = _Reader()
    for line in lines:
        reader.take(line)
    if reader.unknown and not reader.has_user:
        version = header["protocol_version"]
        raise UnknownForm(str(wire), f"{reader.unknown}, in protocol {version}")
    return reading.finished(reader.turns)


class _Reader:
    def __init__(self) -> None:
        self.turns: list[reading.OpenTurn] = []
        self.has_user = False  # a message in the user's role was understood
        self.unknown: str | None = None  # what shows that something was said
        self._has_asked = False  # in this turn, so a good result may be a decision of the user's

    def take(self, line: bytes) -> None:
        if not self.has_user:
            self._suspect(records.parse(line), line)
        if not self._is_bulk(line):
            self._apply(records.parse(line))

    def _suspect(self, record: Record, line: bytes) -> None:
        kind, message = str(record.get("type")), inside(record, "message")
        if kind == "context.append_message" and message.get("role") == "user":
            self.has_user = bool(objects(message.get("content")))
        if not kind.startswith(_BOOKKEEPING) and records.holds_speech(line):
            self.unknown = self.unknown or records.unknown_kind("Kimi Code", record.get("type"))

    def _is_bulk(self, line: bytes) -> bool:
        """Whether it can be passed over unparsed. That shows only as Kimi Code itself writes it."""
        if b'"tool.result"' in line[:120] and b'"isError"' not in line:
            return not self._has_asked
        return re.match(_UNREAD, line) is not None

    def _apply(self, record: Record) -> None:
        kind, turns = record.get("type"), self.turns
        when = records.epoch(record.get("time"), 1000)
        if kind == "context.append_message":
            self._message(inside(record, "message"), when)
        elif kind == "context.undo":
            del turns[max(len(turns) - records.taken_back("Kimi Code", record, "count"), 0) :]
        elif kind == "context.clear":
            turns.clear()
        elif kind == "context.append_loop_event":
            self._event(inside(record, "event"), when)
        elif not turns:
            return
        elif kind == "turn.ended" and record.get("reason") == "failed":
            error = inside(record, "error")
            status = inside(error, "details").get("statusCode")
            is_spent = error.get("name") == "APIProviderQuotaExhaustedError"
            turns[-1].error = reading.api_error(error.get("message"), status, is_spent=is_spent)
            turns[-1].ended = when or turns[-1].ended
        elif kind == "usage.record":
            turns[-1].spend(usage_of(record))
        elif kind == "tools.update_store" and record.get("key") == "todo":
            turns[-1].todos = reading.todos(record.get("value"), "title", ("done",))

    def _message(self, message: Record, when: float | None) -> None:
        if message.get("role") == "assistant":  # as in a session that an older release made
            self._going_on(when).steps += _earlier_answer(message)
        elif (prompt := _prompt(message)) is None:
            return
        elif inside(message, "origin").get("inTurn"):  # /undo does not count it as a turn
            self._going_on(when).steps.append(Decision(Decided.REMARK, words=prompt))
        else:
            self.turns.append(reading.OpenTurn(prompt, message.get("id"), when))
            self._has_asked = False

    def _event(self, event: Record, when: float | None) -> None:
        call = str(event.get("toolCallId"))
        if text := string(inside(event, "part").get("text")).strip():
            self._going_on(when).steps.append(text)
        elif event.get("type") == "tool.call":
            self._going_on(when).call(call, _TOOLS.action(event.get("name"), inside(event, "args")))
            self._has_asked |= event.get("name") in _ASKING_TOOLS
        elif self.turns and call in self.turns[-1].calls:
            _read_result(self.turns[-1], call, inside(event, "result"), when)
        elif self.turns:
            self.turns[-1].ended = when

    def _going_on(self, when: float | None) -> reading.OpenTurn:
        if not self.turns:  # a goal or a schedule set it going
            self.turns.append(reading.OpenTurn(NO_PROMPT, None, when))
        self.turns[-1].ended, self.turns[-1].error = when, None
        return self.turns[-1]


def _read_result(turn: reading.OpenTurn, call: str, result: Record, when: float | None) -> None:
    (_, action), output = turn.calls[call], string(result.get("output"))
    if action.tool in _ASKING_TOOLS or result.get("isError"):
        decided = _decisions(action, output)
        if result.get("isError"):
            turn.fail(call, REFUSED if decided else reading.end_of(output))
        turn.steps += decided
        turn.ended = when


def _prompt(message: Record) -> str | None:
    """The user's own words in a message."""
    origin = inside(message, "origin")
    if message.get("role") != "user":
        return None
    if origin.get("trigger") == "user-slash":
        name = origin.get("skillName") or origin.get("commandName")
        given = origin.get("skillArgs") or origin.get("commandArgs") or ""
        return records.whole(f"/{name} {given}".strip())
    if origin.get("kind", "user") != "user":
        return None
    return _text(message).removeprefix(JOINER) or "[image]"


def _text(message: Record) -> str:
    texts = (string(part["text"]) for part in objects(message.get("content")) if "text" in part)
    return records.whole("".join(texts))


def _earlier_answer(message: Record) -> list[Step]:
    steps: list[Step] = [text] if (text := _text(message).strip()) else []
    for call in objects(message.get("toolCalls")):
        function = inside(call, "function") or call
        given = records.parse(str(function.get("arguments")).encode(errors="replace"))
        steps.append(_TOOLS.action(function.get("name"), given))
    return steps


def _decisions(action: Action, output: str) -> list[Decision]:
    if refused := re.match(_REFUSED, output):
        return [action.refusal(refused[1] or "")]
    if action.tool == "AskUserQuestion":
        return reading.answers(inside(records.parse(output.encode()), "answers").items())
    if action.tool != "ExitPlanMode":
        return []
    if rejected := re.match(_REJECTED, output):
        return [Decision(Decided.PLAN_REFUSAL, words=rejected[1] or "")]
    if not (approved := re.match(_APPROVED, output)):
        return []
    chosen = re.findall(r"Selected approach: (.+)", approved[1])
    choices = [Decision(Decided.ANSWER, "Which approach of the plan?", label) for label in chosen]
    return [Decision(Decided.APPROVAL, words=approved[2]), *choices]
