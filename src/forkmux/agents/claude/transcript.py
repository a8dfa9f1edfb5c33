"""Reading turns from a transcript.

Records chain through `parentUuid`, and a rewind starts a new branch further down the same file.
Branches part only at prompts, so each record is filed under its parent's turn. That also keeps
parallel tool calls, which hang off the chain.
"""

import re
from pathlib import Path

from forkmux.agents import names
from forkmux.agents.claude import content
from forkmux.agents.claude.content import TOOLS, Tasks, prompt_in, text_of
from forkmux.agents.claude.words import blocks
from forkmux.agents.kit import reading, records
from forkmux.agents.kit.records import Record, counts, inside, string
from forkmux.model import UnknownForm
from forkmux.model.turns import NO_PROMPT, REFUSED, SUMMARY_PROMPT, Turn, Usage

_RESULT = re.compile(
    rb'\{"parentUuid":"([\w-]+)","isSidechain":false,(?:"\w+":"[\w-]*",)*"message":\{"role":"user",'
    rb'"content":\[\{"tool_use_id":"([\w-]+)","type":"tool_result","content":'
)
_RESULT_END = b'}]},"uuid":"'
_LONGEST_PREAMBLE = 300  # lines before the first record of the chain
_TOKENS = names("input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens")
_BESIDE_RESULT = b'},{"type":"text","text":"'
_BOOKKEEPING = ("attachment", "progress", "system")
_PLAN_PROMPT = "Implement the following plan:"


class _Turn(reading.OpenTurn):
    def __init__(self, before: "_Turn | None", prompt: str, record: Record) -> None:
        super().__init__(prompt, record.get("uuid"), records.seconds(record.get("timestamp")))
        self.before = before  # None for what comes before the first prompt
        self.event_id = string(record.get("promptId")) or None
        self.end: int | None = None  # where in the file the next prompt is
        self.tasks: Tasks = before.tasks if before else Tasks()
        self.replies: dict[str, Usage] = {}  # by message, as each of its blocks repeats the count


class History:
    def __init__(self, path: Path) -> None:
        self.recognised = False
        self._latest = _Turn(None, NO_PROMPT, {})
        self._turn_of: dict[int, _Turn] = {}  # by the hash of a uuid, which takes less memory
        self._offset = 0
        self._asking: dict[str, Record] = {}  # calls whose result is a decision of the user's
        self._has_user = False  # a record in the user's role was understood
        self._unknown: str | None = None  # what shows that something was said
        for number, line in enumerate(records.lines(path)):
            if number > _LONGEST_PREAMBLE and not self._turn_of:
                break  # it is some other agent's file
            if not self._skim_result(line) and b'"parentUuid"' in line:
                self._read(record := records.parse(line))
                if not self._has_user and self._unknown is None:
                    self._unknown = _unknown_speech(record, line)
            self._offset += len(line)
        if self._unknown and not self._has_user:
            raise UnknownForm(str(path), self._unknown)

    def turns(self) -> list[Turn]:
        for turn in (live := self._live()):
            for message in list(turn.replies):
                turn.spend(turn.replies.pop(message))
        return reading.finished(live)

    def size_of(self, count: int) -> int | None:
        """How many bytes of the file hold the first turns. None if it takes them all."""
        live = self._live()
        return 0 if count == 0 else live[count - 1].end if count < len(live) else None

    def _live(self) -> list[_Turn]:
        line = [self._latest]
        while before := line[-1].before:
            line.append(before)
        return [turn for turn in reversed(line) if turn.before or turn.steps]

    def _skim_result(self, line: bytes) -> bool:
        """File a successful tool result without parsing it. These are most of the bytes."""
        start = _RESULT.match(line)
        end = line.find(_RESULT_END, start.end()) if start else -1
        if not start or end < 0 or line.endswith(b'"is_error":true', 0, end):
            return False
        if start[2].decode() in self._asking:
            return False
        is_alone = line.endswith(b'"is_error":false', 0, end)
        if not is_alone and line.find(_BESIDE_RESULT, start.end(), end) > 0:
            return False
        end += len(_RESULT_END)
        uuid = line[end : line.find(b'"', end)]
        turn = self._turn_of.get(hash(start[1].decode()), self._latest)
        self._turn_of[hash(uuid.decode(errors="replace"))] = turn
        return True

    def _read(self, record: Record) -> None:
        uuid, kind = record.get("uuid"), record.get("type")
        if not isinstance(uuid, str) or record.get("isSidechain") or hash(uuid) in self._turn_of:
            return
        self.recognised |= kind in ("user", "assistant") and "message" in record
        parent = record.get("parentUuid") or record.get("logicalParentUuid")
        if parent or record.get("subtype") == "compact_boundary":
            turn = self._turn_of.get(hash(str(parent)), self._latest)
        else:
            turn = _Turn(None, NO_PROMPT, {})

        self._has_user = self._has_user or (kind == "user" and _is_understood(record))
        if kind == "assistant" and not content.is_summary(record):
            _read_answer(turn, record, self._asking)
        elif content.is_summary(record):
            # A copy that Claude Code made after a compaction holds nothing older.
            if turn.before is None:
                turn = self._begin(turn, SUMMARY_PROMPT, record)
                turn.steps.append(text_of(blocks(record)))
        elif plan := content.carried_plan(record):
            turn = self._begin(turn, _PLAN_PROMPT, record)
            turn.steps += plan
        elif (prompt := prompt_in(record)) is not None:
            running, turn = turn, self._begin(turn, prompt, record)
            if content.is_mid_turn(record):
                turn.mid_turn, turn.event_id = True, running.event_id
        elif kind == "user":
            _read_results(turn, record, self._asking)
            turn.steps += content.goal_in(record)
        self._turn_of[hash(uuid)] = turn
        if kind in ("user", "assistant"):
            self._latest = turn

    def _begin(self, before: _Turn, prompt: str, record: Record) -> _Turn:
        if self._latest.end is None:
            self._latest.end = self._offset
        if before.end is None:
            before.end = self._offset
        self._latest = _Turn(before, prompt, record)
        return self._latest


def _is_understood(record: Record) -> bool:
    kinds = (block.get("type") for block in blocks(record))
    return bool(text_of(blocks(record))) or any(k in ("image", "document") for k in kinds)


def _unknown_speech(record: Record, line: bytes) -> str | None:
    """For a record that comes before any of the user's that was understood."""
    kind = record.get("type")
    if "parentUuid" not in record or record.get("isSidechain") or kind in _BOOKKEEPING:
        return None
    return records.unknown_kind("Claude Code", kind) if records.holds_speech(line) else None


def usage_of(model: object, used: Record) -> Usage:
    return Usage(string(model) or None, *counts(used, *_TOKENS))


def _read_answer(turn: _Turn, record: Record, asking: dict[str, Record]) -> None:
    message = record.get("message")
    if not isinstance(message, dict):
        return
    # Claude Code answers for the model to close a turn that was cut off, and to show an error.
    if message.get("model") == "<synthetic>" and not record.get("isApiErrorMessage"):
        return
    turn.ended = records.seconds(record.get("timestamp"))
    turn.started = turn.started or turn.ended
    if turn.mid_turn and turn.taken_up is None:
        turn.taken_up = turn.ended
    turn.error = content.error_in(record)
    if used := inside(message, "usage"):
        turn.replies[str(message.get("id"))] = usage_of(message.get("model"), used)
    for block in blocks(record):
        if block.get("type") == "tool_use":
            turn.call(str(block.get("id")), TOOLS.action(block.get("name"), inside(block, "input")))
            if block.get("name") in content.ASKING_TOOLS:
                asking[str(block.get("id"))] = block
            if (tasks := turn.tasks.after(block)) is not turn.tasks:
                turn.tasks, turn.todos = tasks, tasks.todos()
        elif block.get("type") == "text" and (text := text_of([block]).strip()):
            turn.steps.append(text)


def _read_results(turn: _Turn, record: Record, asking: dict[str, Record]) -> None:
    results = [block for block in blocks(record) if str(block.get("tool_use_id")) in turn.calls]
    for block in results:
        name, output = str(block["tool_use_id"]), text_of(blocks({"message": block}))
        asked = asking.pop(name, None)
        if block.get("is_error"):
            output = re.sub(r"</?tool_use_error>", "", output).strip()
            refusal = content.refusal_in(record, output, turn.calls[name][1])
            turn.fail(name, REFUSED if refusal else reading.end_of(output) or "failed")
            turn.steps += [refusal] if refusal else []
            turn.ended = records.seconds(record.get("timestamp"))
        elif asked:
            turn.steps += content.decisions_in(record, output, asked)
    if results:
        turn.steps += content.remarks_in(record)
