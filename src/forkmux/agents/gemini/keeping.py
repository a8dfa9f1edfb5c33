"""A conversation's plans and long tool output, which Gemini CLI deletes as it resumes it.

They are kept in a folder of ours beside them, which its model may read, and put back afterwards.
"""

from filecmp import cmp
from pathlib import Path

from forkmux.model import prompts
from forkmux.system import files

Belongings = dict[str, Path]  # see Project.belongings

_PLANS = "Your plans are now in {} under the same names. Use only these copies."


def notes(parents: Belongings, own: Belongings) -> list[str]:
    """What a fork is told. In a worktree it may not read its parent's, and it may never write."""

    def has(name: str, inside: str = "") -> bool:
        places = (parents[name], parents["kept"] / name) if parents else ()
        return any(_has_files(place / inside) for place in places)

    told = []
    if has("session", "plans"):
        told.append(_PLANS.format(own["session"] / "plans"))
    if has("outputs"):
        told.append(prompts.OUTPUTS_COPIED.format(folder=own["kept"] / "outputs"))
    return told


def keep(source: Belongings, own: Belongings) -> None:
    """Copy the files of a conversation for itself, or for its fork."""
    if not source:
        return
    if source != own:
        _copy(source["kept"], own["kept"])
    for name in ("session", "outputs"):
        _copy(source[name], own["kept"] / name)


def put_back(own: Belongings) -> None:
    if not own or not own["kept"].is_dir():
        return
    for name in ("session", "outputs"):
        if not _has_files(own[name]):
            _copy(own["kept"] / name, own[name])


def _has_files(folder: Path) -> bool:
    return any(path.is_file() for path in folder.rglob("*"))


def _copy(source: Path, target: Path) -> None:
    """By content, as a copy may have come from either of two folders."""
    for path in source.rglob("*"):
        copy = target / path.relative_to(source)
        if path.is_file() and not (copy.is_file() and cmp(path, copy, shallow=False)):
            files.copy(path, copy)
