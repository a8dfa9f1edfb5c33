"""`copy` and `link`: giving a worktree the ignored files that the project needs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import supplied
from forkmux.model import few
from forkmux.store import project_file
from forkmux.store.project_file import WorktreeConfig
from forkmux.system import copying
from forkmux.system.git import Git, globs, worktrees

_Matches = Mapping[str, Sequence[str]]  # the ignored paths that each pattern names


def supply(app: App, config: WorktreeConfig, origin: Git, git: Git) -> None:
    """From the checkout `origin`. What the worktree has already stays as it is."""
    if not (config.copy or config.link):
        return
    ignored = globs.ignored_paths(origin)
    matches = {p: globs.matching(origin.top, ignored, p) for p in {*config.link, *config.copy}}
    wanted = _named(app, origin, matches, config.link)
    venv_of = {name: copying.venv_around(origin.top, name) for name in wanted}
    venvs = [venv for venv in venv_of.values() if venv]
    links = [name for name in wanted if not venv_of[name] and _link(origin, git, name)]
    _report_unmatched(app, origin, matches, config)
    copies = [name for name in _named(app, origin, matches, config.copy) if _has_room(git, name)]
    with app.progress_if_slow(f"Copying {few(copies, 3)}"):
        venvs += copying.copy(origin.top, git.top, copies, never=worktrees.all_tops(git))
    supplied.record(app, git, links, copies)
    report_venvs(app, venvs)


def report_venvs(app: App, venvs: Sequence[str]) -> None:
    if venvs:
        app.notice(
            f"Left out {few(list(dict.fromkeys(venvs)))}: a Python virtual environment would still "
            f"run the parent's code. Have `setup` in {project_file.NAME} make one."
        )


def _named(app: App, origin: Git, matches: _Matches, patterns: Sequence[str]) -> list[str]:
    """With none that is inside another, or that leads out of the repository."""
    found = {name for pattern in patterns for name in matches[pattern]}
    tops = origin.top, worktrees.users_checkout(origin).top
    outside = {name for name in found if not _is_inside(origin.top / name, tops)}
    if outside:
        app.warn(f"Left out {few(sorted(outside))}: a symlink leads outside the repository.")
    return sorted(_outermost(found - outside))


def _is_inside(path: Path, tops: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(top) and not real.is_relative_to(top / ".git") for top in tops)


def _outermost(names: set[str]) -> Iterator[str]:
    return (name for name in names if names.isdisjoint(map(str, Path(name).parents)))


def _has_room(git: Git, name: str) -> bool:
    """The worktree may have a symlink or a file where the parent has a folder."""
    folders = (git.top / folder for folder in Path(name).parents)
    return not any(folder.is_symlink() or folder.is_file() for folder in folders)


def _link(origin: Git, git: Git, name: str) -> bool:
    path = git.top / name
    if not path.exists() and name in supplied.links(git):  # the repository has been moved
        path.unlink()
    if os.path.lexists(path) or not _has_room(git, name):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.realpath(origin.top / name))
    return True


def _report_unmatched(app: App, origin: Git, matches: _Matches, config: WorktreeConfig) -> None:
    if unmatched := [glob for glob in config.copy if not matches[glob]]:
        app.notice(f"The parent has no ignored file to copy for {few(unmatched)}.")
    # What the fork writes there would not be shared, as the user thinks it is.
    for pattern in config.link:
        found, path = matches[pattern], origin.top / pattern
        if not found:
            is_there = os.path.lexists(path)
            reason = "git does not ignore it" if is_there else "the parent has no such ignored file"
            app.warn(f"{pattern} is not linked, because {reason}.")
        elif path.is_dir() and pattern not in found:
            app.warn(f"git does not ignore {pattern}, so only what it ignores there now is linked.")
