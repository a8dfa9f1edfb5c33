"""Writing a transcript that `gemini --resume` takes for its own."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from forkmux.agents import Handle, base, parts
from forkmux.agents.gemini import keeping, store, words
from forkmux.agents.gemini.transcript import Cut, History
from forkmux.agents.kit import records, stores
from forkmux.agents.kit.records import inside, objects
from forkmux.model import UnknownForm
from forkmux.model.conversation import Settings
from forkmux.model.forkmux_words import JOINER
from forkmux.model.turns import Turn
from forkmux.system.files import new_uuid

_FORGETTABLE = rb'\{"id":"[^"]*","timestamp":"[^"]*","type":"user","content":\[\{"text":"(?=[/?])'
_MESSAGE = re.compile(rb'\{"id":"[^"]*","timestamp":"[^"]*","type":"(?:user|gemini)"')
_NOT_HERE = (
    "This call was interrupted here, because the conversation was forked during it. "
    "It goes on in the original conversation. Do not run it again."
)
_NO_ANSWER = "(This request failed or was cancelled, and nothing was done about it.)"


class Writer(store.Store, parts.Writer):
    def fork(self, source: Handle, new: base.NewTranscript, keep: int | None) -> str:
        path = self.require(source)
        history = _history(path)
        if not _can_be_resumed(path, history):
            raise stores.no_history(self.agent.spec, source.id)
        cut = None if keep is None else history.cut_after(keep)
        written = Handle(new_uuid(), new.cwd)
        parents = self.belongings(path, source.id)
        own = self.belongings(self.place_for(written), written.id)
        note = new.with_notes(*keeping.notes(parents, own)).note
        self.save(written, new, copied(path, cut, written, note))
        keeping.keep(parents, own)  # after the transcript, by which a rollback finds them
        return written.id

    def create(self, turns: Sequence[Turn], new: base.NewTranscript) -> str:
        written = Handle(new_uuid(), new.cwd)
        return self.save(written, new, composed(turns, written, new.note))

    def resumable(self, handle: Handle, claims: base.Claims) -> str | None:
        """The id to resume, or None for an empty conversation, whose id would be refused."""
        history = _history(path := self.require(handle))
        if _can_be_resumed(path, history):
            return handle.id
        # Gemini CLI deletes a transcript whose only prompt was taken back. A new one holds the
        # user's words, with an answer that keeps the model from acting on them now.
        turns = [turn._replace(steps=(_NO_ANSWER,)) for turn in history.turns()]
        new = base.NewTranscript(handle.cwd, Settings(), None, claims.transcript)
        return self.create(turns, new) if turns else None


def _history(path: Path) -> History:
    history = History(path)
    if not history.recognised:
        raise UnknownForm(str(path), "it does not start as Gemini CLI's transcripts do")
    return history


def _can_be_resumed(path: Path, history: History) -> bool:
    """Gemini CLI refuses a transcript that has no message left."""
    first_prompt = history.cut_after(0)
    if first_prompt and first_prompt.id:  # one that was taken back has no id
        return True
    # Our note is no turn, but it is a message.
    return any(words.NOTE.encode() in line for line in records.lines(path))


def copied(source: Path, cut: Cut | None, new: Handle, note: str | None) -> Iterator[bytes]:
    """A transcript is a log, so what comes before a cut is the conversation as it was then."""
    yield records.line(store.new_header(new.id, new.cwd))
    offset, last = 0, b""
    for line in records.lines(source):
        if line.startswith((b'{"sessionId"', b'{"$set"')):
            # These hold the source's id, dates and title. In older versions, messages too.
            record = records.parse(line)
            if messages := objects((inside(record, "$set") or record).get("messages")):
                kept = takewhile(lambda m: not cut or m.get("id") != cut.id, messages)
                yield records.line({"$set": {"messages": list(kept)}})
        elif line.endswith(b"\n") and not (cut and offset == cut.offset):
            last = line if _MESSAGE.match(line) else last
            start = re.match(_FORGETTABLE, line)
            yield start[0] + JOINER.encode() + line[start.end() :] if start else line
        if cut and offset == cut.offset:
            yield records.line({"$set": {"sessionId": new.id}})
            break
        offset += len(line)
    yield from _closing(records.parse(last))
    yield from _note(note)


def composed(turns: Sequence[Turn], new: Handle, note: str | None) -> Iterator[bytes]:
    yield records.line(store.new_header(new.id, new.cwd))
    for turn in turns:
        yield _message("user", words.unforgettable(turn.prompt), turn.started)
        if turn.answer:
            yield _message("gemini", turn.answer, turn.ended)
    yield from _note(note)


def _closing(last: records.Record) -> Iterator[bytes]:
    """End a turn that stops at a call, or the next words would join the call's response.

    Vertex AI refuses text after a functionResponse in one content.
    """
    calls, parts = objects(last.get("toolCalls")), objects(last.get("content"))
    if not all(call.get("result") for call in calls):
        yield records.line(last | {"toolCalls": [_ended(call) for call in calls]})
    if calls or any("functionResponse" in part for part in parts):
        yield _message("gemini", words.INTERRUPTED, None)


def _ended(call: records.Record) -> records.Record:
    if call.get("result"):
        return call
    response = {"id": call.get("id"), "name": call.get("name"), "response": {"error": _NOT_HERE}}
    return call | {"status": "cancelled", "result": [{"functionResponse": response}]}


def _note(note: str | None) -> Iterator[bytes]:
    if note:
        tagged = f"{words.NOTE}{note}{words.NOTE.replace('<', '</')}"
        yield _message("user", tagged, None, shown=note)


def _message(kind: str, text: str, time: float | None, shown: str | None = None) -> bytes:
    record: records.Record = {"id": new_uuid(), "timestamp": records.timestamp(time), "type": kind}
    record["content"] = [{"text": records.whole(text)}]
    if (shown := words.drawable(shown or text)) != text:
        record["displayContent"] = [{"text": records.whole(shown)}]
    return records.line(record)
