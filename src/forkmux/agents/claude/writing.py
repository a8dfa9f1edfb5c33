"""Writing new transcripts: a copy of another, or turns from another agent.

Claude Code's own `--fork-session` saves nothing until the fork's first message, so a fork made
that way could not be revived. It also tells a fork to consider running a pending call again.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.agents import Handle, base, parts
from forkmux.agents.claude.store import Store, loose_ends
from forkmux.agents.claude.ties import Ties
from forkmux.agents.kit import records
from forkmux.model.prompts import CALL_STAYS
from forkmux.model.turns import Turn
from forkmux.system import files

# What belongs to the parent alone: its name, mode, calls, queue, checkpoints, worktree and link.
_PARENTS_OWN = tuple(
    b'{"type":"%s' % kind
    for kind in b"agent-name ai-title api-request bridge-session call-started custom-title "
    b"file-history last-prompt permission-mode pr-link queue-operation relocated "
    b"worktree-state".split()
)


class Writer(Store, parts.Writer):
    def fork(self, source: Handle, new: base.NewTranscript, keep: int | None) -> str:
        path, size = self.with_history(source), None
        if keep is not None:
            from forkmux.agents.claude.transcript import History

            size = History(path).size_of(keep)
        size = path.stat().st_size if size is None else size
        written = Handle(files.new_uuid(), new.cwd)
        ties = Ties(self, source, path, size, written)
        self.save(written, new, copied(path, size, written, new.note, ties))
        ties.copy_files()  # after the transcript, by which a rollback finds them
        return written.id

    def create(self, turns: Sequence[Turn], new: base.NewTranscript) -> str:
        written = Handle(files.new_uuid(), new.cwd)
        return self.save(written, new, composed(turns, written, new.note))


class Chain:
    """Makes records that follow one another."""

    def __init__(self, handle: Handle, last: str | None = None) -> None:
        self.handle = handle
        self.last = last

    def add(self, kind: str, **fields: object) -> bytes:
        parent, self.last = self.last, files.new_uuid()
        record = {"parentUuid": parent, "isSidechain": False, "type": kind, **fields}
        where = {"cwd": self.handle.cwd, "sessionId": self.handle.id}
        return records.line(record | {"uuid": self.last, "timestamp": records.timestamp(), **where})

    def user(self, content: object, **fields: object) -> bytes:
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, text: str) -> bytes:
        content = [{"type": "text", "text": text}]
        return self.add("assistant", message={"role": "assistant", "content": content})

    def closing(self, note: str | None, plan: Path | None = None) -> bytes:
        if not note:
            # Claude Code resumes no transcript without a record.
            empty = {"subtype": "informational", "level": "info", "content": "Forked at the start."}
            return b"" if self.last else self.add("system", **empty)
        # As a start-up hook's output, the model gets it and the user does not see it.
        hook = {"hookName": "forkmux", "hookEvent": "SessionStart", "toolUseID": "forkmux"}
        context = {"type": "hook_additional_context", "content": [note], **hook}
        if plan:  # for the fork's own forks, as Claude Code may not name the file again
            context["planFilePath"] = str(plan)
        return self.add("attachment", attachment=context)


def copied(source: Path, size: int, new: Handle, note: str | None, ties: Ties) -> Iterator[bytes]:
    """The lines of a copy of the first `size` bytes. Only a few records are parsed."""
    old_id, new_id = (f':"{name}"'.encode() for name in (source.stem, new.id))
    left = size
    for line in records.lines(source):
        left -= len(line)
        if left < 0:
            break
        if not line.endswith(b"\n"):  # Claude Code may be in the middle of writing it
            line = line + b"\n" if records.parse(line) else b""
        if not line.startswith(_PARENTS_OWN):
            yield ties.cut(_with_id(line, old_id, new_id))

    last, pending = loose_ends(records.from_end(source, b'"parentUuid"', size))
    chain = Chain(new, last)
    for call in pending:
        yield chain.user([{"tool_use_id": call, "type": "tool_result", "content": CALL_STAYS}])
    if cleared := ties.goal_cleared():
        yield chain.add("attachment", attachment=cleared)
    plans = ties.plans
    yield chain.closing("\n\n".join(filter(None, [note, *ties.notes()])), plans and plans[1])


def composed(turns: Sequence[Turn], new: Handle, note: str | None) -> Iterator[bytes]:
    chain = Chain(new)
    for turn in turns:
        yield chain.user(turn.prompt, origin={"kind": "human"})
        if turn.answer:
            yield chain.assistant(turn.answer)
    yield chain.closing(note)


def _with_id(line: bytes, old: bytes, new: bytes) -> bytes:
    """A message stays as the model saw it, though a call or its result may hold the old id."""
    before, found, after = line.partition(old)
    if not found:
        return line
    if b'"uuid":"' not in after:  # as in nearly every record, it comes after the message
        return before + new + after.replace(old, new)
    start, end = line.find(b'"message":{'), line.rfind(b'"uuid":"')
    if not 0 <= start < end:
        return line.replace(old, new)
    return line[:start].replace(old, new) + line[start:end] + line[end:].replace(old, new)
