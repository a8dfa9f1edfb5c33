"""The plan file of OpenCode's plan mode, which is named after a session's start and slug."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from forkmux.agents.kit import fork_notes
from forkmux.agents.kit.records import Record
from forkmux.system import files

_IN_PROJECT = ".opencode/plans"


class Plan(NamedTuple):
    """The plan of a session, and where that of its fork goes."""

    parents: Path
    own: Path
    naming: Record  # what the fork's `info` needs, for OpenCode to look there

    def note(self) -> str:
        return fork_notes.PLAN.format(parents=self.parents, own=self.own)


def for_fork(session: Record, data: Path, cwd: str, *, planning: bool) -> Plan | None:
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
