"""OpenCode's conversations. They are read from its database, and changed by its subcommands."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from forkmux.agents import Handle, Part, base, parts
from forkmux.agents.kit import plans, terminal
from forkmux.agents.opencode import arguments, copies, exports, history, store
from forkmux.agents.opencode.copies import Copy
from forkmux.model import ForkmuxError, NotFound
from forkmux.model.turns import Turn
from forkmux.system import files

_TIMEOUT = 600  # seconds. An import writes each part of a long conversation by itself.
_TRIES = 4
# What it says when another OpenCode holds the database: at once, or after 5 s of waiting to write.
_PERHAPS_LOCKED = ("database is locked", "Failed query")
_LOCKED = "Another program may have its database locked. Try again, or run `forkmux doctor`."
_SELFTEST = "Its format may have changed. Run `forkmux doctor --selftest`."


class Sessions(Part, parts.History, parts.Writer, parts.Archive):
    def find(self, agent_id: str) -> Handle | None:
        with store.reading(self.environ) as kept:
            return kept.find(agent_id)

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[base.Stored]:
        with store.reading(self.environ) as kept:
            return iter(list(kept.stored()))

    def listing(self, handle: Handle) -> base.Stored | None:
        with store.reading(self.environ) as kept:
            return next(kept.stored(only=handle.id), None)

    def turns(self, handle: Handle) -> list[Turn]:
        with store.reading(self.environ) as kept:
            return history.turns(kept.session(handle.id), kept.messages(handle.id))

    def read_file(self, path: Path) -> list[Turn] | None:
        return exports.read(path)

    def fork(self, source: Handle, new: base.NewTranscript, keep: int | None) -> str:
        with store.reading(self.environ) as kept:
            session = kept.session(source.id)
            if not kept.count(source.id):
                raise NotFound("That OpenCode conversation is empty.", "Send it a message first.")
            rules = session.get("permission", ())
            if new.settings.narrowed:
                rules = [rule for rule in rules if rule.get("action") != "allow"]
            planning = arguments.choice(new.settings).agent == "plan"
            data = store.DATA.path(self.environ).absolute()
            if plan := copies.plan_for_fork(session, data, new.cwd, planning=planning):
                new = new.with_notes(plan.note())
            copy = Copy(session["title"], new, rules)
            copy.info |= plan.naming if plan else {}
            written = self._add(copy, new, copy.forked(session, kept.messages(source.id), keep))
        if plan:
            plans.make_copy(written, plan.parents, plan.own)
        return written

    def create(self, turns: Sequence[Turn], new: base.NewTranscript) -> str:
        copy = Copy(turns[0].prompt if turns else "", new)
        return self._add(copy, new, copy.composed(turns))

    def _add(self, copy: Copy, new: base.NewTranscript, messages: Iterable[history.Message]) -> str:
        import tempfile

        new.claim(copy.id)
        with tempfile.NamedTemporaryFile(prefix="forkmux-", suffix=".json") as file:
            count = exports.write(file, copy.info, messages)
            file.flush()
            self._import(Path(file.name), new.cwd)
        with store.reading(self.environ) as kept:
            # An import can report success and have stored nothing.
            if kept.find(copy.id) and kept.count(copy.id) == count:
                return copy.id
        raise ForkmuxError(
            "OpenCode imported the conversation, but its database does not hold it.",
            "Run `forkmux doctor --selftest`. If `opencode db path` is not opencode.db, "
            "set OPENCODE_DB to that path.",
        )

    def export(self, handle: Handle, folder: Path) -> None:
        with store.reading(self.environ) as kept:
            # Deleting a session also deletes those of its subagents.
            family = {f"{member}.json": kept.session(member) for member in kept.family(handle.id)}
            for name, session in family.items():
                with files.replacing(folder / name) as file:
                    exports.write(file, session, kept.messages(session["id"]))
        for old in folder.glob("ses*.json"):
            if old.name not in family:
                old.unlink()
        plans.export_copy(handle.id, folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        if not (folder / f"{handle.id}.json").exists():
            raise NotFound(f"No copy of {handle.id} was kept.", "It cannot be brought back.")
        plans.restore_copy(handle, folder)
        # Its own file goes last, so that `has` is true only of a whole family.
        for path in sorted(folder.glob("ses*.json"), key=lambda path: path.stem == handle.id):
            self._import(path, handle.cwd)

    def delete(self, handle: Handle) -> None:
        plans.delete_copy(handle.id, self.environ)
        if self.has(handle):
            self._manage("delete the conversation", "session", "delete", handle.id, cwd="/")

    def _import(self, export: Path, cwd: str) -> None:
        """The folder that an import runs in is where the session's tools will run."""
        self._manage("import the conversation", "import", str(export.absolute()), cwd=cwd)

    def _manage(self, job: str, *words: str, cwd: str) -> None:
        argv = [*self.agent.command_without(self.agent.flags.conversation_only), *words]
        for pause in range(_TRIES):
            time.sleep(pause)
            # The user's plugins have no part in this, and offline they delay a start by a minute.
            result = self.run(argv, cwd=cwd, timeout=_TIMEOUT, OPENCODE_PURE="1", PWD=cwd)
            if not result.code:
                return
            detail = terminal.without_styles(result.complaint)
            if not any(words in detail for words in _PERHAPS_LOCKED):
                raise ForkmuxError(f"OpenCode could not {job}.", _SELFTEST, detail=detail)
        raise ForkmuxError(f"OpenCode could not {job}.", _LOCKED, detail=detail)
