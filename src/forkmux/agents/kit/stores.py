"""The history of an agent that keeps a file for each conversation."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from forkmux.agents import AgentSpec, Handle, Part, base, parts
from forkmux.model import NotFound, UnknownForm
from forkmux.model.turns import Turn
from forkmux.system import files


class FileHistory(Part, parts.History):
    """A subclass also has `read_file`."""

    is_kept_by_folder = False  # `locate` needs the conversation's folder as well as its id

    @abstractmethod
    def transcripts(self) -> Iterable[Path]:
        """All that are in the store."""

    @abstractmethod
    def identify(self, path: Path) -> Handle | None:
        """The conversation in a transcript. None if it is not the user's, like a subagent's."""

    @abstractmethod
    def locate(self, handle: Handle) -> Path | None:
        """A conversation's transcript, if it has one."""

    def require(self, handle: Handle) -> Path:
        if path := self.locate(handle):
            return path
        raise no_history(self.agent.spec, handle.id)

    def has(self, handle: Handle) -> bool:
        return self.locate(handle) is not None

    def find(self, agent_id: str) -> Handle | None:
        if self.is_kept_by_folder:
            return super().find(agent_id)
        path = self.locate(Handle(agent_id, "/"))
        return self.identify(path) if path else None

    def changed_since(self, handle: Handle, moment: float) -> Path | None:
        path = self.locate(handle)
        return path if path and path.stat().st_mtime > moment else None

    def listing(self, handle: Handle) -> base.Stored | None:
        if not (path := self.locate(handle)):
            return None
        status = path.stat()
        return base.Stored(handle, status.st_mtime, _stamp(path, status))

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[base.Stored]:
        for path in self.transcripts():
            try:
                status = path.stat()
                stamp = _stamp(path, status)
                handle = known.get(stamp) or self.identify(path)
            except OSError:
                continue  # cleaned out meanwhile
            if handle:
                yield base.Stored(handle, status.st_mtime, stamp)

    def turns(self, handle: Handle) -> list[Turn]:
        if (turns := self.read_file(path := self.require(handle))) is None:
            title = self.agent.spec.title
            raise UnknownForm(str(path), f"it does not start as {title}'s transcripts do")
        return turns


class FileStore(FileHistory, parts.Archive):
    """For an agent that resumes any transcript that is put in its place."""

    export_name = "transcript.jsonl"

    @abstractmethod
    def place_for(self, handle: Handle) -> Path:
        """Where a new transcript goes."""

    def belongings(self, transcript: Path, agent_id: str) -> dict[str, Path]:
        """A conversation's other files and folders, by their names in an export."""
        return {}

    def save(self, handle: Handle, new: base.NewTranscript, lines: Iterable[bytes]) -> str:
        new.claim(handle.id)
        with files.replacing(self.place_for(handle)) as file:
            file.writelines(lines)
        return handle.id

    def export(self, handle: Handle, folder: Path) -> None:
        path = self.require(handle)
        for name, own in self.belongings(path, handle.id).items():
            update_copy(own, folder / name)
        update_copy(path, folder / self.export_name)

    def restore(self, handle: Handle, folder: Path) -> None:
        if not (saved := folder / self.export_name).is_file():
            raise no_history(self.agent.spec, handle.id)
        path = self.locate(handle) or self.place_for(handle)
        for name, own in self.belongings(path, handle.id).items():
            update_copy(folder / name, own, replace=False)
        files.remove_drafts(path.parent)
        self.put_back(handle, saved, path)

    def put_back(self, handle: Handle, saved: Path, path: Path) -> None:
        update_copy(saved, path)

    def delete(self, handle: Handle) -> None:
        path = self.locate(handle)
        if not path:  # forkmux may have been killed as it wrote this one
            files.remove_drafts(self.home, below=True)
        while path:
            for own in self.belongings(path, handle.id).values():
                files.remove(own)
            path.unlink()
            path = self.locate(handle)


def _stamp(path: Path, status: os.stat_result) -> str:
    return f"{path}:{status.st_mtime_ns}:{status.st_size}"


def no_history(spec: AgentSpec, agent_id: str) -> NotFound:
    return NotFound(
        f"{spec.title} has no history for the conversation {agent_id}.",
        "Send it a message first, or start afresh with --no-fork. "
        "If it has messages, run `forkmux doctor --selftest`.",
    )


def update_copy(source: Path, target: Path, *, replace: bool = True) -> None:
    """Of a file or a folder. A copy is dated now, since agents clean out files by their age."""
    if source.is_dir() and not source.is_symlink():
        for inner in source.iterdir():
            update_copy(inner, target / inner.name, replace=replace)
    elif source.is_file() and (not target.exists() or (replace and _is_stale(target, source))):
        files.copy(source, target)


def _is_stale(copy: Path, source: Path) -> bool:
    ours, theirs = copy.stat(), source.stat()
    return ours.st_size != theirs.st_size or ours.st_mtime_ns <= theirs.st_mtime_ns
