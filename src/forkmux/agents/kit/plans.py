"""Plans that agents keep in files: reading one, and giving a fork its own copy.

Until the fork edits it, the copy is ours: it is not the fork's work, and it goes when the fork
does. A record in the state folder, named after the fork's id, says where it is and what it held.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.kit import records
from forkmux.model import Environ, ForkmuxError
from forkmux.system import files, paths

_LONGEST = 1_000_000  # bytes
# The names of a copy's record and plan in an export.
_RECORD = "plan-copy.json"
_PLAN = "plan-copy.md"


def approved(path: str, moment: float | None, drafts: Mapping[str, str]) -> str:
    """`drafts` has what the transcript says of each file. The user can edit one out of its sight.

    So the file itself counts, unless it has changed since `moment`.
    """
    text, changed = _read(path)
    if path in drafts and (not text or changed > (moment or 0)):
        return drafts[path]
    return text or f"(The plan was in {path}, which can no longer be read.)"


def _read(path: str) -> tuple[str, float]:
    """A transcript may come from anyone, so it cannot name just any file."""
    try:
        file = Path(os.path.realpath(path))
        is_named = "plans" in file.parts or file.name == "approved-plan.md"
        is_plan = file.suffix == ".md" and is_named
        if is_plan and file.is_file() and (status := file.stat()).st_size <= _LONGEST:
            return file.read_text(encoding="utf-8-sig", errors="replace"), status.st_mtime
    except (OSError, ValueError):
        pass
    return "", 0


def make_copy(fork_id: str, parents: Path, own: Path) -> None:
    """The parent may have been told where to write a plan, and not have written it yet."""
    content = files.read(parents) if parents.is_file() else None
    digest = None if content is None else files.sha256(content)
    record = {"path": os.path.realpath(own), "sha256": digest}
    files.write(_record_of(fork_id), records.line(record))  # first, so that a rollback finds it
    if content is not None:
        files.write(own, content)


def untouched_copies(top: Path) -> list[str]:
    """The copies in a checkout that are as we made them, relative to its top."""
    known = map(records.load, _folder().glob("*.json"))
    inside = (record for record in known if Path(record.get("path", "")).is_relative_to(top))
    return [os.path.relpath(record["path"], top) for record in inside if _is_untouched(record)]


def export_copy(fork_id: str, folder: Path) -> None:
    """An edited one too: git may ignore it, and then nothing else keeps it for `undo`."""
    if not (record := records.load(_record_of(fork_id))):
        return
    if (plan := Path(record["path"])).is_file():
        files.copy(plan, folder / _PLAN)
    else:
        files.remove(folder / _PLAN)
    files.write(folder / _RECORD, records.line(record))


def restore_copy(fork: Handle, folder: Path) -> None:
    if not (record := records.load(folder / _RECORD)):
        return
    files.write(_record_of(fork.id), records.line(record))
    is_missing = os.path.isdir(fork.cwd) and not os.path.lexists(record["path"])
    if is_missing and (folder / _PLAN).is_file():
        files.copy(folder / _PLAN, Path(record["path"]))


def delete_copy(fork_id: str, environ: Environ) -> None:
    """One that has been edited or added to git stays."""
    record = records.load(_record_of(fork_id))
    if _is_untouched(record) and not _is_tracked(plan := Path(record["path"]), environ):
        plan.unlink()
    _record_of(fork_id).unlink(missing_ok=True)


def _folder() -> Path:
    return paths.state_dir() / "plan-copies"


def _record_of(fork_id: str) -> Path:
    return _folder() / f"{fork_id}.json"


def _is_untouched(record: records.Record) -> bool:
    try:
        return bool(record) and files.sha256(files.read(Path(record["path"]))) == record["sha256"]
    except (OSError, ForkmuxError):
        return False


def _is_tracked(plan: Path, environ: Environ) -> bool:
    from forkmux.system.git import checkout

    git = checkout.containing(plan.parent, environ)
    return bool(git and git.run("--literal-pathspecs", "ls-files", "--", str(plan)))
