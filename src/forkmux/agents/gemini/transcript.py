"""Replaying a transcript.

It is a log. A message with an id that was seen before replaces the earlier one, `$patch` changes,
removes and reorders messages, and `$rewindTo` drops one with all that follow. Compaction appends
a summary and copies of the latest messages, and then removes everything before them.
"""

import re
from pathlib import Path
from typing import Any

from forkmux.agents.gemini import messages
from forkmux.agents.gemini.messages import Message
from forkmux.agents.kit import records, resets
from forkmux.agents.kit.reading import OpenTurn, api_error, finished
from forkmux.agents.kit.records import Record, inside
from forkmux.model import NamedTuple, UnknownForm
from forkmux.model.turns import SUMMARY_PROMPT, ErrorKind, Turn, TurnError

_HEAD = re.compile(
    rb'\{"id":"([^"\\]*)","timestamp":"([^"]*)","type":"(?:gemini"|(user)","content":\[\{"functionR)'
)
_SUMMARY_ANSWER = "Got it. Thanks for the additional context!"
_LINES_TO_RECOGNISE = 20
_CONTINUE = "Please continue."  # what Gemini CLI says when it finds that the model is not done
_NOTICES = ("info", "warning", "error")


class Cut(NamedTuple):
    """The first prompt to leave out."""

    offset: int
    id: str | None


class History:
    def __init__(self, path: Path) -> None:
        self.recognised = False
        self._messages: dict[str, Message] = {}
        self._originals: dict[str, str] = {}  # the prompt that each copy stands for
        # Gemini CLI takes back a prompt that fails or is cancelled. It is still the last turn.
        self._unanswered: Message | None = None
        self._error: TurnError | None = None  # of the last request
        self._failed: float | None = None  # when that error came
        self._asked: float | None = None  # when the last request went out
        self._drafts: dict[str, str] = {}
        self._has_spoken = False  # a prompt was understood, though it may be gone since
        self._unknown: str | None = None  # what shows that something was said
        self._unknown_answer: str | None = None
        offset = 0
        for number, line in enumerate(records.lines(path)):
            if number == 0 and line.strip(b"\xef\xbb\xbf\r\n") == b"{":  # the older .json form
                whole = _load_whole(path)
                self._apply(whole, 0)
                self._suspect(whole)
                break
            if number == _LINES_TO_RECOGNISE and not self.recognised:
                break
            if not self._skim(line, offset):
                self._apply(record := records.parse(line), offset)
                self._suspect(record)
            offset += len(line)
        unknown = self._unknown_answer if self._has_spoken else self._unknown
        if self.recognised and unknown:
            raise UnknownForm(str(path), unknown)

    def turns(self) -> list[Turn]:
        turns = finished(map(_turn, self._groups()))
        if turns and self._error:
            turns[-1] = turns[-1]._replace(error=self._error, ended=self._failed or turns[-1].ended)
        return turns

    def cut_after(self, turns: int) -> Cut | None:
        """Where the first turns end. None if they are all of them."""
        if not (later := self._groups()[turns:]):
            return None
        prompt = later[0][0]
        return Cut(prompt.offset, next((k for k, m in self._messages.items() if m is prompt), None))

    def _groups(self) -> list[list[Message]]:
        groups: list[list[Message]] = []
        listed = list(self._messages.values())
        for message, after in zip(listed, [*listed[1:], None], strict=False):
            if message.prompt is not None and after and after.text == _SUMMARY_ANSWER:
                if not groups:  # a copy that was made after a compaction holds nothing older
                    groups.append([message._replace(prompt=SUMMARY_PROMPT, text=message.prompt)])
            elif message.text == _SUMMARY_ANSWER:
                continue
            elif message.prompt is not None and not (groups and _goes_on(groups[-1][0], message)):
                groups.append([message])
            elif groups and message.role in ("user", "gemini"):
                groups[-1].append(message)
        return [*groups, [self._unanswered]] if self._unanswered else groups

    def _suspect(self, record: Record) -> None:
        """Until a prompt is understood, look out for speech that is not."""
        if self._has_spoken or {"$patch", "$rewindTo"} & record.keys():
            return
        metadata = inside(record, "$set") or record
        held = metadata.get("messages") or []
        rest = {key: value for key, value in metadata.items() if key != "messages"}
        for item in [rest, *(held if isinstance(held, list) else [{"messages": held}])]:
            kind = item.get("type") if isinstance(item, dict) else None
            is_known = kind in _NOTICES or (kind == "user" and messages.is_understood(item))
            if not is_known and records.holds_speech(records.line({"": item})):
                self._unknown = self._unknown or records.unknown_kind("Gemini CLI", kind)

    def _skim(self, line: bytes, offset: int) -> bool:
        """Deal with a line without parsing it, if it only adds tools' output or a date."""
        if line.startswith(b'{"$set":{"lastUpdated"'):
            self.recognised = True
            return b'"messages"' not in line
        if not (head := _HEAD.match(line)):
            return False
        name = head[1].decode(errors="replace")
        if head[3]:
            time = records.seconds(head[2].decode(errors="replace"))
            self._messages.setdefault(name, Message(offset, time=time, role="user"))
            self._asked = time
            return True
        # The calls were recorded when they were made. This adds results, of which failures matter.
        known = self._messages.get(name)
        if not known or not known.actions or b'"result":[' not in line:
            return False
        if any(map(messages.may_hold_decision, known.actions)):
            return False
        # From the end, as that is twice as quick on a long line.
        return line.rfind(b"Exit Code: ") < 0 and line.rfind(b'"error":') < 0

    def _apply(self, record: Record, offset: int) -> None:
        if isinstance(target := record.get("$rewindTo"), str):
            names = list(self._messages)
            target = self._originals.get(target, target)
            self._drop(names[names.index(target) :] if target in self._messages else names)
        elif isinstance(patch := record.get("$patch"), dict):
            self._patch(patch)
        elif isinstance(record.get("id"), str):
            self._put(record, offset)
        elif isinstance(metadata := record.get("$set", record), dict):
            self.recognised |= {"sessionId", "projectHash"} <= metadata.keys()
            if "sessionId" in metadata:  # it was resumed
                self._unanswered = None
            if "messages" in metadata:
                self._messages.clear()
                for message in _listed(metadata["messages"], dict):
                    self._put(message, offset)

    def _put(self, record: Record, offset: int) -> None:
        name, kind = str(record.get("id")), record.get("type")
        # A new kind of notice may be passed over, but not what a model has said or done.
        is_new_kind = isinstance(kind, str) and kind not in ("user", "gemini", *_NOTICES)
        if is_new_kind and "model" in record:
            self._unknown_answer = records.unknown_kind("Gemini CLI", kind)
        known = self._messages.get(name)
        message = messages.read(record, known.offset if known else offset, self._drafts)
        if record.get("content") == _CONTINUE:  # as older releases write it, with no other sign
            message = message._replace(prompt=None)
        self._messages[name] = message
        if message.prompt is not None:
            self._unanswered, self._has_spoken = None, True
        if message.role == "user":
            self._asked = message.time
        if message.prompt is not None or message.role == "gemini":
            self._error = None
        elif message.role == "error" and str(record.get("content")).startswith("[API Error"):
            self._error, self._failed = _error(str(record["content"]), self._asked), message.time

    def _patch(self, patch: Record) -> None:
        for update in [patch, *_listed(patch.get("updates"), dict)]:
            if "content" in update and (name := str(update.get("id"))) in self._messages:
                self._messages[name] = self._messages[name].with_content(update["content"])
        removed = [name for name in _listed(patch.get("removeIds"), str) if name in self._messages]
        if removed and not self._restate(set(removed)):
            # A refused call is taken out of the model's history. The refusal still happened.
            if not self._prompts(removed):
                removed = [n for n in removed if not messages.is_refusal(self._messages[n])]
            self._drop([self._originals.get(name, name) for name in removed])
        for name in _listed(patch.get("orderIds"), str):
            if name in self._messages and self._messages[name].role:
                self._messages[name] = self._messages.pop(name)

    def _restate(self, removed: set[str]) -> bool:
        """If what follows the removed messages only sums them up or repeats them, hide it."""
        names = list(self._messages)
        cut = max(place for place, name in enumerate(names) if name in removed) + 1
        rest = names[cut:]
        # A rewind removes the session's context, which is then written again before the summary.
        has_context = bool(rest) and self._messages[rest[0]].prompt is None
        said = rest[1:] if has_context else rest
        compacted = len(said) > 1 and self._messages[said[1]].text == _SUMMARY_ANSWER
        copies = self._prompts(said[2:] if compacted else rest)
        pairs = dict(zip(reversed(copies), reversed(self._prompts(names[:cut])), strict=False))
        gone = {self._originals.get(name, name) for name in removed}
        repeated = pairs and all(
            original in gone and self._messages[copy].prompt == self._messages[original].prompt
            for copy, original in pairs.items()
        )
        if not compacted and not repeated:
            return False
        self._originals |= pairs
        self._messages |= {name: Message(self._messages[name].offset) for name in rest}
        return True

    def _prompts(self, names: list[str]) -> list[str]:
        return [name for name in names if self._messages[name].prompt is not None]

    def _drop(self, names: list[str]) -> None:
        dropped = [self._messages.pop(name) for name in names if name in self._messages]
        said = [m for m in dropped if m.prompt is not None or m.role == "gemini"]
        if said:
            self._unanswered = said[0] if len(said) == 1 and said[0].prompt else None


def _load_whole(path: Path) -> Record:
    """Unless it is some other program's JSON, which may be of any size."""
    with path.open("rb") as file:
        is_ours = re.search(rb'"(projectHash|lastUpdated)"', file.read(4096))
    return records.load(path) if is_ours else {}


def _goes_on(first: Message, message: Message) -> bool:
    """Whether Gemini CLI sent `message` itself, as for a hook. It then repeats what was typed."""
    if message.typed is None or message.prompt == first.prompt:
        return False
    is_same = message.typed == (first.typed or first.prompt)
    return is_same and (message.prompt == _CONTINUE or not message.typed.startswith("/"))


def _turn(group: list[Message]) -> OpenTurn:
    turn = OpenTurn(_as_typed(group[0]), group[0].id, group[0].time)
    for message in group:
        turn.steps += filter(None, [message.text, *message.actions])
        turn.ended = message.time or turn.ended
        turn.spend(message.usage)
        if message.todos is not None:
            turn.todos = message.todos
    return turn


def _error(text: str, asked: float | None) -> TurnError:
    """It quotes the API's reply. Gemini CLI adds advice to one that has the status 429."""
    if span := re.search(r"quota will reset after ([\w.]+)", text):
        # The error is dated when the user leaves the dialog, which may be hours after the reply.
        return TurnError(
            ErrorKind.USAGE_LIMIT, records.whole(text), resets.after_span(span[1], asked)
        )
    if "exhausted your capacity" in text:  # with no reset, it is the model that has none left
        return TurnError(ErrorKind.SERVER, records.whole(text))
    quoted = re.search(r'"code\\?": ?(\d{3})', text)
    return api_error(text, 429 if "]\nPlease wait and try" in text else quoted and int(quoted[1]))


def _as_typed(message: Message) -> str:
    """A custom command, and not the text that it stands for."""
    prompt, typed = message.prompt or "", message.typed or ""
    return typed if typed.startswith("/") and not prompt.startswith("/") else prompt


def _listed(value: object, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
