"""Gemini CLI's store: a folder for each project, with its transcripts and a log of what was typed.

Each start of Gemini CLI deletes the project's transcripts that have no header or no message.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.kit import records, stores
from forkmux.model import NamedTuple
from forkmux.model.turns import Turn
from forkmux.system import files

_OWNER = ".project_root"


class Typed(NamedTuple):
    """A prompt or slash command."""

    # The conversation that the process started with. It stays the same after /clear or /resume.
    first_id: str
    text: str
    time: float


class Project(NamedTuple):
    folder: Path

    def transcripts(self, session: str = "") -> list[Path]:
        """All, or those whose name fits an id. The one that was written last comes last."""
        try:
            names = os.listdir(self.folder / "chats")
        except OSError:
            return []
        ending = f"{session[:8]}.jsonl"
        found = (name for name in names if name.startswith("session-") and name.endswith(ending))
        return sorted((self.folder / "chats" / name for name in found), key=modified)

    def transcript(self, session: str) -> Path | None:
        """One that has lost its header is taken only if there is no other."""
        by_id = {header(path).get("sessionId"): path for path in self.transcripts(session)}
        return by_id.get(session) or by_id.get(None)

    def id_of(self, path: Path) -> str | None:
        if session := header(path).get("sessionId"):
            return str(session)
        return next((e.first_id for e in self.typed() if path.stem.endswith(e.first_id[:8])), None)

    def typed(self) -> list[Typed]:
        log = self.folder / "logs.json"
        try:
            stat = log.stat()
        except OSError:
            return []
        return _read_log(log, stat.st_mtime_ns, stat.st_size)

    def rescue(self) -> None:
        """Add the header to transcripts that lack one, or the next start would delete them.

        That happens to a conversation that was still empty when a second Gemini CLI started.
        """
        paths = self.transcripts()
        for path in paths:
            with suppress(OSError):
                alone = sum(other.stem[-8:] == path.stem[-8:] for other in paths) == 1
                if alone and not header(path) and not _was_rescued(path):
                    # If the log has no more of its id, the name's part serves as one.
                    session = self.id_of(path) or path.stem[-8:]
                    with path.open("ab") as file:
                        file.write(records.line(new_header(session, self.root())))

    def belongings(self, session: str) -> dict[str, Path]:
        """The folders of a conversation's plans and tasks, of its long tool output, and ours."""
        if not re.fullmatch(r"[0-9a-f-]{8,}", session):  # any other name may be a shared folder's
            return {}
        outputs = self.folder / "tool-outputs" / f"session-{session}"
        kept = self.folder / f"forkmux-{session}"
        return {"session": self.folder / session, "outputs": outputs, "kept": kept}

    def root(self) -> str:
        try:
            return os.fsdecode((self.folder / _OWNER).read_bytes()).strip()
        except OSError:
            return ""


class Store(stores.FileStore):
    is_kept_by_folder = True
    export_name = "session.jsonl"

    def project(self, cwd: str) -> Project | None:
        root = os.path.realpath(cwd)
        slugs = records.inside(records.load(self.home / "projects.json"), "projects")
        if slug := records.name(slugs.get(root)):
            registered = Project(self.home / "tmp" / slug)
            if registered.root() in (root, ""):
                return registered
        projects = map(Project, sorted(self.home.glob("tmp/*")))
        return next((project for project in projects if project.root() == root), None)

    def locate(self, handle: Handle) -> Path | None:
        project = self.project(handle.cwd)
        return project.transcript(handle.id) if project else None

    def place_for(self, handle: Handle) -> Path:
        """A name for a new transcript. Gemini CLI adopts a folder that names its project."""
        if not (project := self.project(handle.cwd)):
            root = os.path.realpath(handle.cwd)
            name = "-".join(re.findall(r"[a-z0-9]+", os.path.basename(root).lower())) or "project"
            digest = files.sha256(os.fsencode(root))
            project = Project(self.home / "tmp" / f"{name[:60]}-{digest[:8]}")
            files.write(project.folder / _OWNER, os.fsencode(root))
        minute = records.timestamp()[:16].replace(":", "-")
        return project.folder / "chats" / f"session-{minute}-{handle.id[:8]}.jsonl"

    def transcripts(self) -> Iterable[Path]:
        return self.home.glob("tmp/*/chats/session-*.jsonl")

    def identify(self, path: Path) -> Handle | None:
        project = Project(path.parents[1])
        session, root = project.id_of(path), project.root()
        return Handle(session, root) if session and root else None

    def read_file(self, path: Path) -> list[Turn] | None:
        from forkmux.agents.gemini.transcript import History

        history = History(path)
        return history.turns() if history.recognised else None

    def belongings(self, transcript: Path, agent_id: str) -> dict[str, Path]:
        return Project(transcript.parents[1]).belongings(agent_id)

    def put_back(self, handle: Handle, saved: Path, path: Path) -> None:
        with files.replacing(path) as file:
            if header(saved).get("sessionId") != handle.id:
                file.write(records.line(new_header(handle.id, handle.cwd)))
            file.writelines(line for line in records.lines(saved) if line.endswith(b"\n"))
            # With its old date, the clean-up that removed it would do so again.
            file.write(records.line({"$set": {"lastUpdated": records.timestamp()}}))


def header(path: Path) -> records.Record:
    try:
        with path.open("rb") as file:
            first = records.parse(file.readline(1 << 16))
    except OSError:
        return {}
    return first if records.name(first.get("sessionId")) else {}


def new_header(session: str, cwd: str) -> records.Record:
    now, project = records.timestamp(), files.sha256(os.fsencode(os.path.realpath(cwd)))
    times = {"startTime": now, "lastUpdated": now}
    return {"sessionId": session, "projectHash": project, **times, "kind": "main"}


def modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _was_rescued(path: Path) -> bool:
    return any(line.startswith(b'{"sessionId"') for line in records.lines(path))


@lru_cache(maxsize=32)
def _read_log(log: Path, *version: int) -> list[Typed]:
    # It is rewritten in place, so it can be caught half-written. Each whole entry still counts.
    data = files.read(log, records.LONGEST)
    entries = map(records.parse, re.findall(rb"(?s)\n  (\{\n.*?\n  \})", data))
    timed = ((entry, records.seconds(entry.get("timestamp"))) for entry in entries)
    return [Typed(str(e.get("sessionId")), str(e.get("message")), at) for e, at in timed if at]
