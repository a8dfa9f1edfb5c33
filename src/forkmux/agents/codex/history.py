"""Codex's conversations, to be read, copied and deleted."""

from collections.abc import Iterable
from pathlib import Path

from forkmux.agents import Handle, parts
from forkmux.agents.codex import arguments, rollouts, transcript
from forkmux.agents.kit import records
from forkmux.agents.kit.stores import FileHistory
from forkmux.model import ForkmuxError
from forkmux.model.turns import Turn
from forkmux.system import programs


class History(FileHistory, parts.Archive):
    def locate(self, handle: Handle) -> Path | None:
        return rollouts.Rollouts(self.home).live(handle.id)

    def transcripts(self) -> Iterable[Path]:
        # One that only `zstd` could read must not stop a search where that is missing.
        can_unpack = programs.which("zstd")
        live = rollouts.Rollouts(self.home).threads().values()
        return (path for path in live if path.suffix != ".zst" or can_unpack)

    def identify(self, path: Path) -> Handle | None:
        described = rollouts.meta(path)
        handle = Handle(records.name(described.get("id")), records.name(described.get("cwd")))
        return handle if all(handle) and not rollouts.is_subagent(described) else None

    def turns(self, handle: Handle) -> list[Turn]:
        return transcript.read(rollouts.Rollouts(self.home).history(self.require(handle))).turns

    def read_file(self, path: Path) -> list[Turn] | None:
        if not rollouts.meta(path):
            return None
        folders = path.absolute().parents
        homes = (f.parent for f in folders if f.name in ("sessions", "archived_sessions"))
        return transcript.read(rollouts.Rollouts(next(homes, self.home)).history(path)).turns

    def export(self, handle: Handle, folder: Path) -> None:
        rollouts.Rollouts(self.home).export(self.require(handle), folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        rollouts.Rollouts(self.home).restore(folder)

    def delete(self, handle: Handle) -> None:
        # Codex also has the conversation in several databases.
        argv = arguments.subcommand(self.agent.command, "delete", "--force", handle.id)
        if self.has(handle) and (result := self.run(argv, timeout=60)).code:
            cause = f"Codex would not delete the conversation {handle.id}."
            hint = "Close it in any other Codex, and delete what Codex's own `/fork` made from it."
            raise ForkmuxError(cause, hint, detail=result.complaint)
