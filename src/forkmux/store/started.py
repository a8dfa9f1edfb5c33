"""Notes on the runs that have no row: those of workspaces and of `childmux`.

Each workspace that forkmux started has a file. One that outlives its run was lost.
"""

import os
from contextlib import suppress

from forkmux.system import files, paths

_FOLDER, _STOPPED = "started", "stopped"


def note(run_id: str, workspace: str) -> None:
    forget(workspace)
    files.write(paths.state_dir(_FOLDER) / run_id, os.fsencode(workspace))


def ended(run_id: str) -> None:
    (paths.state_dir(_FOLDER) / run_id).unlink(missing_ok=True)


def forget(workspace: str) -> None:
    for run_id, name in by_run().items():
        if name == workspace:
            ended(run_id)


def rename(old: str, new: str) -> None:
    for run_id, name in by_run().items():
        if name == old:
            note(run_id, new)


def by_run() -> dict[str, str]:
    found = {}
    for path in paths.state_dir(_FOLDER).glob("[!.]*"):
        with suppress(FileNotFoundError):  # it ended meanwhile
            found[path.name] = os.fsdecode(path.read_bytes())
    return found


def note_stop(run_id: str) -> None:
    """forkmux is about to end its agent, whose exit code alone would pass for a crash."""
    files.write(paths.state_dir(_STOPPED) / run_id, b"")


def take_stop(run_id: str) -> bool:
    """Whether that was noted. The note is used up."""
    try:
        (paths.state_location() / _STOPPED / run_id).unlink()
    except FileNotFoundError:
        return False
    return True
