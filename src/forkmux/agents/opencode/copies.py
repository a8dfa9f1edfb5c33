"""New conversations, made from another's messages or from neutral turns.

`opencode import` keeps the ids that it is given: with the source's, it moves the source.
"""

import itertools
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forkmux.agents.base import NewTranscript
from forkmux.agents.kit.records import Record, counts
from forkmux.agents.opencode import SPEC, arguments, history
from forkmux.agents.opencode.history import Message, inside
from forkmux.model import NamedTuple, UnknownForm, one_line, prompts
from forkmux.model.turns import Turn
from forkmux.system import files

_NOT_HERE = "This conversation was forked during this call. It goes on in the parent, not here."
_UNCHOSEN = {"agent": arguments.NO_AGENT, "model": {"providerID": "", "modelID": ""}}
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
_IN_PROJECT = ".opencode/plans"


class Copy:
    def __init__(self, title: str, new: NewTranscript, rules: Sequence[Record] = ()) -> None:
        self._new = new
        self._now = int(time.time() * 1000)
        # OpenCode orders by id. These ascend, and are older than any that it makes from now on.
        self._serials = itertools.count((self._now - 60_000) << 12)
        self._choice = arguments.choice(new.settings)
        self.id = _id("ses", ~(self._now << 12))
        self.info: Record = {
            "id": self.id,
            "slug": f"fork-{self.id[-4:]}",
            # Short enough for the terminal's title to show it whole, and like no other.
            "title": f"{one_line(title, 28)} (fork {self.id[-4:]})".lstrip(),
            "version": SPEC.tested,
            "permission": list(rules),
            "time": {"created": self._now, "updated": self._now},
        }

    def forked(
        self, source: Record, messages: Iterable[Message], keep: int | None
    ) -> Iterator[Message]:
        kept = _first_turns(history.live(source, history.known(source, messages)), keep)
        kept = (_importable(source, message) for message in kept)
        if os.path.realpath(source["directory"]) != os.path.realpath(self._new.cwd):
            kept = map(_without_snapshots, kept)
        return self._finished(self._renamed(_settled(kept, self._now)))

    def composed(self, turns: Sequence[Turn]) -> Iterator[Message]:
        return self._finished(self._spoken(turns))

    def _spoken(self, turns: Sequence[Turn]) -> Iterator[Message]:
        moments, latest = [], self._now
        for turn in reversed(turns):  # the order is by time, whatever the turns' own clocks say
            latest = min(latest - 2, int(turn.started * 1000) if turn.started else latest)
            moments.append(latest)
        for turn, moment in zip(turns, reversed(moments), strict=True):
            asked = self._message(_UNCHOSEN | {"role": "user"}, moment, {"text": turn.prompt})
            yield asked
            if answer := "\n\n".join(step for step in turn.steps if isinstance(step, str)):
                info = {
                    "role": "assistant",
                    "parentID": asked.info["id"],
                    **dict.fromkeys(("agent", "mode"), arguments.NO_AGENT),
                    **dict.fromkeys(("providerID", "modelID"), "another agent"),
                    "path": {"cwd": self._new.cwd, "root": self._new.cwd},
                    "cost": 0,
                    "tokens": _NO_TOKENS,
                    "finish": "stop",
                }
                yield self._message(info, moment + 1, {"text": answer})

    def _message(self, info: Record, moment: int, text: Record) -> Message:
        times = {"created": moment} | ({} if info["role"] == "user" else {"completed": moment})
        info = info | {"id": self._next("msg"), "sessionID": self.id, "time": times}
        return Message(info, [self._placed(text | {"type": "text"}, info["id"])])

    def _renamed(self, messages: Iterable[Message]) -> Iterator[Message]:
        ids: dict[str, str] = {}

        def relinked(record: Record, key: str) -> Record:
            return record | {key: ids[record[key]]} if str(record.get(key)) in ids else record

        for info, parts in messages:
            written = ids[info["id"]] = self._next("msg")
            yield Message(
                relinked(info, "parentID") | {"id": written, "sessionID": self.id},
                [self._placed(relinked(part, "tail_start_id"), written) for part in parts],
            )

    def _finished(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Add the note. A resume takes its model from the last user message, despite `--model`."""
        held: list[Message] = []  # from the last user message on
        latest = self._now
        for message in messages:
            if message.from_user:
                yield from held
                held = []
            held.append(message)
            latest = max(latest, message.info["time"]["created"] + 1)
        last = held[0].info if held and held[0].from_user else _UNCHOSEN
        chosen = {key: last[key] for key in _UNCHOSEN}
        if last["agent"] != arguments.NO_AGENT:
            chosen["agent"] = self._choice.agent or self._agent_after(str(last["agent"]))
            if self._choice.model and self._choice.model != arguments.model_of(last):
                provider, _, model = self._choice.model.partition("/")
                chosen["model"] = {"providerID": provider, "modelID": model}
            held[0] = Message(last | chosen, held[0].parts)
        yield from held
        if note := self._new.note:
            hidden = {"text": f"<system-reminder>\n{note}\n</system-reminder>", "synthetic": True}
            yield self._message(chosen | {"role": "user"}, latest, hidden)

    def _agent_after(self, last: str) -> str:
        """A fork that was given a level above read-only must not resume in Plan."""
        settings = self._new.settings
        has_level = settings.permission is not None and not settings.mode
        return "build" if last == "plan" and has_level else last

    def _placed(self, part: Record, message_id: str) -> Record:
        return part | {"id": self._next("prt"), "sessionID": self.id, "messageID": message_id}

    def _next(self, prefix: str) -> str:
        return _id(prefix, next(self._serials))


def _id(prefix: str, serial: int) -> str:
    return f"{prefix}_{serial & 0xFFFF_FFFF_FFFF:012x}{os.urandom(7).hex()}"


def _first_turns(messages: Iterable[Message], keep: int | None) -> Iterator[Message]:
    begun = 0
    for message, prompt in history.with_prompts(messages):
        begun += prompt is not None
        if keep is not None and (begun > keep or not keep):
            return
        yield message


def _importable(source: Record, message: Message) -> Message:
    (created,) = counts(inside(message.info, "time"), "created")
    if not created or (message.from_user and not _UNCHOSEN.keys() <= message.info.keys()):
        lacking = "a message that lacks its time, agent or model"
        raise UnknownForm(f"The conversation {source.get('id')}", lacking)
    return message


def _without_snapshots(message: Message) -> Message:
    """These name files in the source's folder, which `/undo` in the copy would revert or delete."""
    parts = [part for part in message.parts if part.get("type") not in ("patch", "snapshot")]
    bare = [{key: value for key, value in part.items() if key != "snapshot"} for part in parts]
    return Message(message.info, bare)


def _settled(messages: Iterable[Message], now: int) -> Iterator[Message]:
    """With nothing under way, which OpenCode would take up again or show a spinner for."""
    for info, parts in messages:
        if info.get("role") == "assistant" and "completed" not in inside(info, "time"):
            info = info | {"time": info["time"] | {"completed": now}}
            if info.get("summary"):  # half a summary must not stand in for the history
                info["error"] = {"name": "MessageAbortedError", "data": {"message": "Forked"}}
            elif parts := _said_so_far(parts):
                info.setdefault("finish", "stop")
            else:
                continue
        yield Message(info, [_ended(part, now) for part in parts])


def _said_so_far(parts: Sequence[Record]) -> list[Record]:
    """Up to the last text or call. APIs refuse empty text, and reasoning that leads to nothing.

    A text is empty in the store until its last word has come.
    """
    kept = [part for part in parts if part.get("type") != "text" or _has_words(part)]
    said = [place for place, part in enumerate(kept) if part.get("type") in ("text", "tool")]
    if not said:
        return []
    return kept[: said[-1]] + [part for part in kept[said[-1] :] if part.get("type") != "reasoning"]


def _has_words(part: Record) -> bool:
    return isinstance(text := part.get("text"), str) and bool(text.strip())


def _ended(part: Record, now: int) -> Record:
    state = inside(part, "state")
    if state.get("status") not in ("pending", "running"):
        return part
    times = {"start": inside(state, "time").get("start", now), "end": now}
    ended = {"status": "error", "input": inside(state, "input"), "error": _NOT_HERE, "time": times}
    return part | {"state": ended}


class Plan(NamedTuple):
    """The plan of a session, and where that of its fork goes."""

    parents: Path
    own: Path
    naming: Record  # what the fork's `info` needs, for OpenCode to look there

    def note(self) -> str:
        return prompts.PLAN_COPIED.format(parents=self.parents, own=self.own)


def plan_for_fork(session: Record, data: Path, cwd: str, *, planning: bool) -> Plan | None:
    """None if the session has no plan, and cannot have been told where to write one."""
    name = f"{session['time']['created']}-{session.get('slug')}.md"
    start = Path(session["directory"])
    top = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)
    folder = top / _IN_PROJECT if top else data / "plans"
    if not ((folder / name).is_file() or (planning and folder.is_dir())):
        return None
    own = Path(os.path.normpath(Path(cwd, os.path.relpath(folder, start)))) if top else folder
    slug, now = f"fork-{files.new_id()[:4]}", int(time.time() * 1000)
    naming = {"slug": slug, "time": {"created": now, "updated": now}}
    return Plan(folder / name, own / f"{now}-{slug}.md", naming)
