"""New rollouts: a copy of another, or turns from another agent.

Codex's own fork points into its parent's file, breaks when that is deleted, and takes the sandbox
from the config. A copy stands alone, and needs no process started.
"""

import itertools
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from forkmux.agents import Handle, base, parts
from forkmux.agents.codex import SPEC, backend, rollouts, transcript
from forkmux.agents.codex.history import History
from forkmux.agents.kit import records, stores
from forkmux.model import ForkmuxError, prompts
from forkmux.model.turns import Turn
from forkmux.system import files

_NOT_RUN_HERE = (
    "This call belongs to the conversation that this one was forked from. Do not repeat it."
)
_OWNER = re.compile(rb'("(?:thread|session)_id": ?")[0-9a-f-]{36}')
_ORDINAL = re.compile(rb'"ordinal": ?\d+')
# They describe the source's file and its place among Codex's own forks and subagents.
_SOURCE_ONLY = ("history_base", "forked_from_ordinal_exclusive", "parent_thread_id", "git")


def new_id() -> str:
    """A version 7 UUID, which sorts by time as Codex's own do."""
    millis, rest = f"{time.time_ns() // 1_000_000:012x}", files.new_uuid()
    return f"{millis[:8]}-{millis[8:]}-7{rest[15:]}"


class Writer(History, parts.Writer):
    def fork(self, source: Handle, new: base.NewTranscript, keep: int | None) -> str:
        store, path = rollouts.Rollouts(self.home), self.require(source)
        # Codex keeps a goal by the thread's id, so a fork has none. Its history still speaks of it.
        if any(records.lines_from_end(path, b'"type":"thread_goal_updated"')):
            new = new.with_notes(prompts.GOAL_STAYS)
        original = rollouts.meta(path)
        if "id" not in original:
            raise ForkmuxError(f"{path} does not start as Codex's rollouts do.", rollouts.SELFTEST)
        if rollouts.is_bare_header(original):
            hint = "Add `--context brief`, or fork it to another agent."
            raise ForkmuxError(f"{path} is too old for Codex to resume.", hint)
        starts = transcript.read(store.history(path)).starts if keep is not None else []
        end = starts[keep] if keep is not None and keep < len(starts) else None
        new.claim(thread := new_id())
        inherited = {key: value for key, value in original.items() if key not in _SOURCE_ONLY}
        described = {**inherited, **_identity(thread, new.cwd), "forked_from_id": original["id"]}
        history = itertools.islice(store.history(path), end)
        copied = _copy(
            _without_last_reasoning(history),
            thread,
            has_turns=lambda: bool(starts or transcript.read(store.history(path)).turns),
        )
        _write(store, described, itertools.chain(copied, _moved(path, thread, new), _note(new)))
        return thread

    def create(self, turns: Sequence[Turn], new: base.NewTranscript) -> str:
        model_provider = backend.Backend(self.agent).model_provider(new.settings, new.cwd)
        new.claim(thread := new_id())
        described = {
            **_identity(thread, new.cwd),
            "originator": "codex-tui",
            "cli_version": SPEC.tested,
            "model_provider": model_provider,
            "history_mode": "paginated",
        }
        history = (line for turn in turns for line in _turn(turn, thread))
        _write(rollouts.Rollouts(self.home), described, itertools.chain(history, _note(new)))
        return thread


def _write(store: rollouts.Rollouts, described: records.Record, body: Iterable[bytes]) -> None:
    name = time.strftime(f"sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{described['id']}.jsonl")
    with files.replacing(store.home / name) as file:
        # Codex wants the records numbered with no gap.
        for number, line in enumerate(itertools.chain([_line("session_meta", described)], body)):
            file.write(_ORDINAL.sub(b'"ordinal":%d' % number, line[: rollouts.HEAD], 1))
            file.write(line[rollouts.HEAD :])


def _identity(thread: str, cwd: str) -> records.Record:
    named = {"id": thread, "session_id": thread, "timestamp": records.timestamp()}
    place = {"cwd": cwd, "runtime_workspace_roots": [cwd]}
    return {**named, **place, "source": "cli", "thread_source": "user"}


def _without_last_reasoning(history: Iterable[bytes]) -> Iterator[bytes]:
    """The API may refuse reasoning that led to no message or call, as when it is cut off."""
    held: list[bytes] = []
    for line in history:
        if not held and b'"reasoning"' not in line[: rollouts.HEAD]:
            yield line
            continue
        held.append(line)
        kind = rollouts.kind(line)
        is_answer = kind == "message" and b'"assistant"' in line[: rollouts.HEAD]
        if (is_answer or kind.endswith("_call")) and line.endswith(b"\n"):
            yield from held
            held = []
    yield from (line for line in held if rollouts.kind(line) != "reasoning")


def _copy(lines: Iterable[bytes], thread: str, *, has_turns: Callable[[], bool]) -> Iterator[bytes]:
    """The records as the fork's own, with the turn that is under way brought to an end.

    `has_turns` reads the whole source, so it is asked only if no prompt is among them.
    """
    task, source, has_prompt = None, "", False
    unanswered: dict[str, str] = {}  # the kind of output that each call awaits
    for line in lines:
        kind = rollouts.kind(line)
        if kind == "session_meta":
            source = rollouts.payload(records.parse(line)).get("id", "")
        if kind in ("session_meta", "") or not line.endswith(b"\n"):
            continue
        if kind in transcript.PROMPTS:
            has_prompt = True
        elif kind == "task_started":
            task = rollouts.payload(records.parse(line)).get("turn_id")
        elif kind in ("task_complete", "turn_aborted"):
            task, unanswered = None, {}
        elif kind in transcript.CALLS:
            unanswered[transcript.call_id(line)] = transcript.OUTPUTS[kind == "custom_tool_call"]
        elif kind in transcript.OUTPUTS:
            unanswered.pop(transcript.call_id(line), None)
        yield _OWNER.sub(rb"\g<1>" + thread.encode(), line[: rollouts.HEAD]) + line[rollouts.HEAD :]
    if not has_prompt and not has_turns():
        raise stores.no_history(SPEC, source)
    for call, kind in unanswered.items():
        yield _line("response_item", {"type": kind, "call_id": call, "output": _NOT_RUN_HERE})
    if task:
        yield _event("task_complete", turn_id=task, last_agent_message=None)


def _moved(source: Path, thread: str, new: base.NewTranscript) -> Iterator[bytes]:
    """The source's settings as they are now, in the fork's folder. Only this keeps plan mode."""
    applied = rollouts.last(source, "thread_settings_applied")
    if settings := records.inside(applied, "thread_settings"):
        moved = _relocated(settings, records.name(settings.get("cwd")) or new.cwd, new.cwd)
        yield _event("thread_settings_applied", thread_id=thread, thread_settings=moved)


def _relocated(value: object, old: str, new: str) -> object:
    if isinstance(value, dict):
        return {key: _relocated(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_relocated(item, old, new) for item in value]
    if isinstance(value, str) and (value + os.sep).startswith(old + os.sep):
        return new + value[len(old) :]
    return value


def _turn(turn: Turn, thread: str) -> Iterator[bytes]:
    """The model reads the messages, and the screen shows the items."""
    task, answer = new_id(), "\n\n".join(step for step in turn.steps if isinstance(step, str))

    def item(kind: str, part: str, text: str, moment: float | None) -> bytes:
        shown = {"type": kind, "id": new_id(), "content": [{"type": part, "text": text}]}
        return _event("item_completed", moment, thread_id=thread, turn_id=task, item=shown)

    prompt, answer = records.whole(turn.prompt), records.whole(answer)
    yield _event("task_started", turn.started, turn_id=task)
    yield _message("user", "input_text", prompt)
    yield item("UserMessage", "text", prompt, turn.started)
    if answer:
        yield _message("assistant", "output_text", answer)
        yield item("AgentMessage", "Text", answer, turn.ended)
    yield _event("task_complete", turn.ended, turn_id=task, last_agent_message=None)


def _note(new: base.NewTranscript) -> Iterator[bytes]:
    if new.note:
        yield _message("developer", "input_text", records.whole(new.note))


def _message(role: str, part: str, text: str) -> bytes:
    content = [{"type": part, "text": text}]
    return _line("response_item", {"type": "message", "role": role, "content": content})


def _event(kind: str, moment: float | None = None, /, **fields: object) -> bytes:
    return _line("event_msg", {"type": kind, **fields}, moment)


def _line(kind: str, payload: records.Record, moment: float | None = None) -> bytes:
    when = records.timestamp(moment)
    return records.line({"timestamp": when, "ordinal": 0, "type": kind, "payload": payload})
