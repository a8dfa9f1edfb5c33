"""Turns from a rollout.

Current rollouts record what the user saw as items. Legacy ones have events for the messages, and
only the model's own calls for the tools. A call stands for a tool until its item replaces it.
The oldest have no events at all, only what the model was sent.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from operator import sub

from forkmux.agents import names
from forkmux.agents.codex import content, rollouts
from forkmux.agents.kit import reading, records
from forkmux.model import NamedTuple, UnknownForm
from forkmux.model.turns import NO_PROMPT, REFUSED, Action, Decided, Decision, Step, Turn, Usage

PROMPTS = ("UserMessage", "user_message")
CALLS = ("function_call", "custom_tool_call", "local_shell_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
_CALL_ID = re.compile(rb'"call_id": ?"([^"]+)"')
_TIMESTAMP = re.compile(rb'"timestamp": ?"([\w:.+-]+)"')
_TASK_ID = re.compile(rb'"turn_id": ?"([\w-]+)"')
_MODEL = re.compile(rb'"model": ?"([^"]+)"')
_TOKENS_SO_FAR = re.compile(rb'"total_token_usage": ?(\{[^}]*\})')
TOKENS = [f"{kind}_tokens" for kind in names("total input output cached_input cache_write_input")]
_STAND_INS = dict.fromkeys(("image", "input_image", "local_image"), "[image] ")
_SUCCEEDED = b',"status":"completed"'
# What a rollout can hold before its first prompt, besides the kinds that have a handler.
_BOOKKEEPING = (
    *("session_meta", "world_state", "thread_settings_applied", "compacted"),
    *("reasoning", "Reasoning", "agent_reasoning", "HookPrompt", "error", "warning"),
    *("ContextCompaction", "token_usage_record", "retained_context", "ghost_snapshot"),
)


class Reading(NamedTuple):
    turns: list[Turn]
    starts: list[int]  # for each turn, the number of lines before it


def read(lines: Iterable[bytes]) -> Reading:
    reader = _Reader()
    unexplained: list[bytes] = []  # the lines so far, until one begins a turn
    for number, line in enumerate(lines):
        reader.take(number, line)
        if not reader.has_spoken:
            unexplained.append(line)
    if not reader.has_spoken:
        reader = _read_without_events(unexplained, reader.handlers.keys())
    for turn in reader.turns:
        turn.ended = records.seconds(turn.last_time)
        turn.steps = [s for group in turn.groups.values() for s in _with_refusal(group) if s]
    return Reading(reading.finished(reader.turns), [turn.start for turn in reader.turns])


def _read_without_events(lines: Sequence[bytes], handled: Container[str]) -> "_Reader":
    """Empty for a conversation that has not begun, and an error for one that we cannot read."""
    reader = _BareReader()
    first = records.parse(next((line for line in lines if line.strip()), b""))
    # A prompt's message is written just before its event, so alone it shows nothing.
    found = (_unread_speech(line, handled) for line in _without_summaries(lines))
    unread = next(filter(None, found), None)
    if unread or rollouts.is_bare_header(first):
        for number, line in enumerate(lines):
            reader.take(number, line)
    if unread and not reader.has_spoken:
        thread = (rollouts.payload(first) or first).get("id")
        raise UnknownForm(f"The conversation {thread}", unread)
    return reader


def _without_summaries(lines: Sequence[bytes]) -> Iterator[bytes]:
    """The model's last message before a compaction is the summary, which answers no prompt."""
    is_summary_next = False
    kept = []
    for line in reversed(lines):
        kind = rollouts.kind(line)
        if not (is_summary_next and kind == "message"):
            kept.append(line)
        if kind in ("compacted", "message", "task_started"):
            is_summary_next = kind == "compacted"
    return reversed(kept)


def _unread_speech(line: bytes, handled: Container[str]) -> str | None:
    kind = rollouts.kind(line)
    is_answer = kind == "message" and b'"assistant"' in line[: rollouts.HEAD]
    is_spoken = is_answer or kind in (*PROMPTS, *CALLS, "AgentMessage", "agent_message")
    record = records.parse(line) if is_spoken else {}
    if record and rollouts.payload(record).get("kind") in (None, "plain"):
        return f'a Codex record of the kind "{kind}" with no prompt that can be read'
    if kind in handled or kind in _BOOKKEEPING or not records.holds_speech(line):
        return None
    return records.unknown_kind("Codex", kind if kind != "None" else None)


def usage_of(model: str | None, counted: Sequence[int]) -> Usage:
    """From the counts of TOKENS. Codex counts the cache's tokens as input too."""
    _, sent, output, read, written = counted
    return Usage(model, max(sent - read - written, 0), output, read, written)


def call_id(line: bytes) -> str:
    found = _CALL_ID.search(line)
    return found[1].decode(errors="replace") if found else ""


class _Turn(reading.OpenTurn):
    def __init__(self, prompt: str, record: records.Record, start: int) -> None:
        own_id = records.inside(rollouts.payload(record), "item").get("id")
        super().__init__(prompt, own_id, records.seconds(record.get("timestamp")))
        self.start, self.last_time = start, record.get("timestamp")
        self.groups: dict[object, Sequence[Step]] = {}  # its steps, by call id or line number
        self.plan = ""  # the last that was proposed, in this turn or before


def _with_refusal(group: Sequence[Step]) -> Iterator[Step]:
    yield from group
    if group and isinstance(call := group[0], Action) and call.failure == REFUSED:
        yield call.refusal()


class _Reader:
    def __init__(self) -> None:
        self.number = 0
        self.turns: list[_Turn] = []
        # None during a task with no prompt: a `!command`, a compaction, one that a hook blocked.
        self._turn: _Turn | None = None
        self._task_start: int | None = None
        self._user_message: int | None = None
        self._unanswered: dict[str, list[Action]] = {}
        self._asking: dict[str, records.Record] = {}  # calls whose output is the user's answers
        # A call's item says that it was declined, and its output by whom. Either may come first.
        self._declined: dict[str, list[Action]] = {}
        self._ended_by_user: set[str] = set()
        self._goal = ""
        self._in_task = False
        self._task_id: str | None = None
        self._model: str | None = None
        self._tokens = records.counts({}, *TOKENS)
        self._quota = b""  # the last token count of this task, which has the plan's windows
        self.has_spoken = False  # a turn has begun, though it may have been rolled back since
        self.handlers: dict[str, Callable[[bytes], None]] = {
            **dict.fromkeys(PROMPTS, self._prompt),
            **dict.fromkeys(("AgentMessage", "agent_message"), self._answer),
            **dict.fromkeys(CALLS, self._call),
            **dict.fromkeys(OUTPUTS, self._output),
            **dict.fromkeys(content.ITEMS, self._item),
            **dict.fromkeys(("task_complete", "turn_aborted"), self._task_ended),
            "task_started": self._task_started,
            "turn_context": self._context,
            "message": self._message,
            "Plan": self._plan,
            "thread_goal_updated": self._goal_updated,
            "token_count": self._token_count,
            "thread_rolled_back": self._rolled_back,
        }

    def take(self, number: int, line: bytes) -> None:
        self.number = number
        try:
            if handle := self.handlers.get(rollouts.kind(line)):
                handle(line)
        except (AttributeError, KeyError, TypeError):
            return  # a known type in an unknown shape is passed over, like an unknown type

    def _task_started(self, line: bytes) -> None:
        self._task_start, self._turn, self._in_task = self.number, None, True
        self._quota = b""
        self._task_id = found[1].decode() if (found := _TASK_ID.search(line)) else None

    def _task_ended(self, line: bytes) -> None:
        if self._turn and (found := _TIMESTAMP.search(line)):
            self._turn.last_time = found[1].decode()
        self._task_start, self._in_task = None, False
        if self._turn and b'"error":' in line and (error := self._parse(line).get("error")):
            ends = content.reset_in(rollouts.payload(records.parse(self._quota)))
            self._turn.error = content.error_of(error, ends)

    def _context(self, line: bytes) -> None:
        if found := _MODEL.search(line):
            self._model = found[1].decode(errors="replace")

    def _message(self, line: bytes) -> None:
        """The model's copy of a prompt comes before the event that tells it from context."""
        self._user_message = self.number if b'"user"' in line[: rollouts.HEAD] else None

    def _prompt(self, line: bytes) -> None:
        record = records.parse(line)
        is_plain = record and record["payload"].get("kind") in (None, "plain")
        if is_plain and (prompt := _text(record["payload"])):
            self._begin(content.as_typed(prompt), record)

    def _begin(self, prompt: str, record: records.Record) -> _Turn:
        turn = _Turn(prompt, record, self._task_start or self._user_message or self.number)
        turn.mid_turn = self._in_task and self._turn is not None
        turn.event_id = self._task_id if self._in_task else None
        turn.plan = self.turns[-1].plan if self.turns else ""
        turn.groups["approval"] = content.approval(prompt, turn.plan)
        self.turns.append(turn)
        self._turn, self.has_spoken = turn, True
        self._task_start = self._user_message = None
        return turn

    def _goal_updated(self, line: bytes) -> None:
        record = records.parse(line)
        goal = records.whole(record["payload"]["goal"]["objective"])
        if goal != self._goal:
            turn = self.turns[-1] if self.turns else self._begin(NO_PROMPT, record)
            turn.groups[self.number] = [Decision(Decided.GOAL, words=goal)]
        self._goal = goal

    def _plan(self, line: bytes) -> None:
        self._answer(line)
        if self._turn:
            self._turn.plan = _text(self._parse(line))

    def _answer(self, line: bytes) -> None:
        # A goal or a subagent's report makes Codex go on with no new prompt.
        self._turn = self._turn or (self.turns[-1] if self.turns else None)
        if self._turn:
            self._turn.groups[self.number] = [_text(self._parse(line)).strip()]

    def _call(self, line: bytes) -> None:
        call = self._parse(line)
        if self.turns and call:
            if (todos := content.todos(call)) is not None:
                self.turns[-1].todos = todos
            else:
                name = call.get("call_id") or call["id"]
                self.turns[-1].groups[name] = self._unanswered[name] = content.of_call(call)
                if call.get("name") == content.ASKING_TOOL:
                    self._asking[name] = call

    def _output(self, line: bytes) -> None:
        name = call_id(line)
        done = self._unanswered.pop(name, None)
        if (done or name in self._declined) and content.is_ended_by_user(line):
            self._ended_by_user.add(name)
            self._mark_if_refused(name)
        if (asked := self._asking.pop(name, None)) and self.turns:
            output = self._parse(line)["output"]
            self.turns[-1].groups[self.number] = content.answers(asked, output)
        if done and content.may_have_failed(line):
            failure = content.failure_in(self._parse(line)["output"])
            done[:] = [action._replace(failure=failure) for action in done]

    def _item(self, line: bytes) -> None:
        # What follows a good status is the output, which is most of a rollout.
        end = line.find(_SUCCEEDED)
        item = self._parse(line[:end] + b"}}}").get("item", {}) if end > 0 else {}
        if "type" not in item or not ("parsed_cmd" in item or "arguments" in item):
            item = self._parse(line)["item"]
        if self.turns and item.get("source") != "user_shell":
            self._unanswered.pop(item["id"], None)
            done = self.turns[-1].groups[item["id"]] = content.of_item(item)
            if item.get("status") == "declined":
                self._declined[item["id"]] = done
                self._mark_if_refused(item["id"])

    def _mark_if_refused(self, name: str) -> None:
        if name in self._ended_by_user and (declined := self._declined.pop(name, None)):
            declined[:] = [action._replace(failure=REFUSED) for action in declined]

    def _token_count(self, line: bytes) -> None:
        self._quota = line
        if not (found := _TOKENS_SO_FAR.search(line)):
            return
        before, self._tokens = self._tokens, records.counts(records.parse(found[1]), *TOKENS)
        added = [max(count, 0) for count in map(sub, self._tokens, before)]
        if self._turn:
            self._turn.spend(usage_of(self._model, added))

    def _rolled_back(self, line: bytes) -> None:
        self._turn = None
        count = records.taken_back("Codex", self._parse(line), "num_turns")
        del self.turns[max(len(self.turns) - count, 0) :]

    def _parse(self, line: bytes) -> records.Record:
        record = records.parse(line)
        if self._turn:
            self._turn.last_time = record.get("timestamp", self._turn.last_time)
        return rollouts.payload(record) or record


class _BareReader(_Reader):
    """Takes prompts and answers from the model's own messages, for want of events."""

    def __init__(self) -> None:
        super().__init__()
        del self.handlers["AgentMessage"], self.handlers["agent_message"]

    def _message(self, line: bytes) -> None:
        message = self._parse(line)
        if message["role"] == "assistant":
            self._answer(line)
        elif message["role"] == "user":
            texts = (_text({"content": [part]}) for part in message["content"])
            if prompt := "".join(text for text in texts if not content.is_injected(text)):
                self._begin(content.as_typed(prompt), records.parse(line))


def _text(event: records.Record) -> str:
    item = event.get("item", event)
    parts = (p.get("text") or _STAND_INS.get(p.get("type"), "") for p in item.get("content", ()))
    text = item.get("message") or item.get("text") or "".join(parts)
    has_image = item.get("images") or item.get("local_images")
    return records.whole(text or ("[image]" if has_image else ""))
