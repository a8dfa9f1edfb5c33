"""Giving a worktree the agents' project rules that git does not carry."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from forkmux.agents import project_files
from forkmux.model.text import few
from forkmux.system import paths
from forkmux.system.git import snapshots, worktrees
from forkmux.system.git.checkout import Git, listed
from forkmux.workflows.app import App

_MOST_FILES = 2000  # in one folder of rules or skills
_LARGEST_READ = 200_000  # bytes of a file that is searched for the names of others
_NEVER = {".git", "node_modules", "__pycache__", ".venv"}


def carry(app: App, origin: Git, fork: Git, subfolder: str) -> None:
    """Copy them, and warn of each rule that will bind the parent and not the fork."""
    names = _found(origin.top, subfolder)
    _copy_ignored(origin, fork.top, names)
    _copy_unwatched(origin, fork, names)
    missing = [str(origin.top / name) for name in names if not (fork.top / name).exists()]
    missing += map(str, _above_only(origin.top, fork.top))
    if missing:
        app.report(
            f"Warning: the fork will not see {few(list(map(paths.short, missing)))}, so the rules "
            "there do not bind it."
        )
    if bound := [file for file in _settings(origin.top, subfolder) if _names_folder(file, origin)]:
        app.report(
            f"Warning: rules in {few(list(map(paths.short, bound)))} name the parent's folder, so "
            "they do not cover the fork's. Write them relative to the project."
        )


def copy_missing(origin: Git, target: Path, subfolder: str) -> None:
    _copy_ignored(origin, target, _found(origin.top, subfolder))


def is_copy(top: Path, origin: Path, name: str) -> bool:
    """Whether it is an agent's file or folder, and holds only what the parent's has too."""
    if {glob.split("/")[0] for glob in _globs()}.isdisjoint(Path(name).parts):
        return False
    inside = _files(top, [top / name])
    return all((origin / n).is_file() and filecmp.cmp(top / n, origin / n, False) for n in inside)


def _globs() -> list[str]:
    known = project_files.BY_FAMILY.values()
    return list(dict.fromkeys(glob for files in known for glob in (*files.settings, *files.others)))


def _folders(top: Path, subfolder: str) -> list[Path]:
    """From the top down to the agent's. What is in the home folder is the user's, and shared."""
    folders = (top / folder for folder in (*Path(subfolder).parents, Path(subfolder)))
    return [folder for folder in dict.fromkeys(folders) if folder != Path.home().resolve()]


def _found(top: Path, subfolder: str) -> list[str]:
    places = (path for f in _folders(top, subfolder) for glob in _globs() for path in f.glob(glob))
    return list(dict.fromkeys(_files(top, places)))


def _files(top: Path, places: Iterable[Path]) -> Iterator[str]:
    for place in places:
        found = [place] if place.is_file() else []
        for folder, subfolders, names in os.walk(place, followlinks=True):
            subfolders[:] = [name for name in subfolders if name not in _NEVER]
            found += [path for name in names if (path := Path(folder, name)).is_file()]
            if len(found) > _MOST_FILES:
                break
        yield from (str(path.relative_to(top)) for path in found)


def _copy_ignored(origin: Git, target: Path, names: list[str]) -> None:
    """With the ignored files that they name, such as a hook's script."""
    if not names:
        return
    named = (word for name in names for word in _paths_in(origin.top, name))
    wanted = dict.fromkeys(_first_link(origin.top, name) for name in [*names, *named])
    for name in snapshots.among_ignored(origin, wanted):
        source = origin.top / name
        if not source.is_symlink():
            worktrees.copy_missing([name], origin.top, target)
        elif not os.path.lexists(target / name):
            end = source.resolve()
            if end.is_relative_to(origin.top):
                worktrees.copy_missing(
                    snapshots.among_ignored(origin, _files(origin.top, [end])), origin.top, target
                )
                end = Path(os.path.relpath(end, source.parent))
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).symlink_to(end)


def _first_link(top: Path, name: str) -> str:
    """git knows no path beyond a symlink."""
    steps = (*reversed(Path(name).parents[:-1]), Path(name))
    return str(next((step for step in steps if (top / step).is_symlink()), name))


def _paths_in(top: Path, name: str) -> Iterator[str]:
    """The files that a hook runs, or that instructions import with @."""
    file = top / name
    if file.stat().st_size > _LARGEST_READ:
        return
    text = file.read_text("utf-8", errors="replace")
    if file.suffix == ".md":
        words = [str(Path(name).parent / word) for word in re.findall(r"(?<!\S)@([\w./-]+)", text)]
    else:
        commands = re.findall(r"""command"?\s*[:=](.*)""", text)
        words = [word for line in commands for word in re.findall(r"[\w.-]+(?:/[\w.-]+)*", line)]
        words += [word.partition("/")[2] for word in words]  # after $CLAUDE_PROJECT_DIR
    for word in map(os.path.normpath, words):
        is_inside = not word.startswith(("/", "..")) and _NEVER.isdisjoint(Path(word).parts)
        if is_inside and os.path.isfile(top / word):
            yield word


def _copy_unwatched(origin: Git, fork: Git, names: list[str]) -> None:
    """People keep their own edits to tracked settings out of git with skip-worktree."""
    tracked = snapshots.plain_files(fork, snapshots.plain_files(origin, names))
    edited = [
        name for name in tracked if not filecmp.cmp(origin.top / name, fork.top / name, False)
    ]
    if not edited or not (edited := sorted({*edited} & {*snapshots.unwatched(origin)})):
        return
    fork.change("update-index", "--skip-worktree", "-z", "--stdin", stdin=listed(edited))
    for name in edited:
        (fork.top / name).write_bytes((origin.top / name).read_bytes())


def _above_only(origin: Path, fork: Path) -> Iterator[Path]:
    """Agents also read the folders above the checkout, which the worktree may not be in."""
    for folder in origin.parents:
        if folder not in fork.parents and folder != Path.home().resolve():
            yield from (path for glob in _globs() for path in folder.glob(glob))


def _settings(top: Path, subfolder: str) -> Iterator[Path]:
    for family in project_files.BY_FAMILY:
        yield from project_files.settings_around(family, top / subfolder)


def _names_folder(settings: Path, origin: Git) -> bool:
    spellings = "|".join(re.escape(form) for form in {str(origin.top), paths.short(origin.top)})
    rules = project_files.restrictions(settings)
    return any(re.search(rf"({spellings})(?![\w.-])", rule) for rule in rules)
