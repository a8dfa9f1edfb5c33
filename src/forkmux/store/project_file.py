"""A repository's .forkmux.toml. The comment above a key is its documentation."""

import os
import re
from pathlib import Path

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system import files

NAME = ".forkmux.toml"
LARGEST = 100_000  # bytes
_MOST_PARTS, _LONGEST_GLOB = 50, 1000


class WorktreeConfig(NamedTuple):
    # Ignored files and folders to copy into each worktree, as globs.
    copy: tuple[str, ...] = ()
    # Ignored files and folders that each worktree shares by a symlink, as globs.
    link: tuple[str, ...] = ()
    # A shell command that makes a new worktree ready.
    setup: str | None = None
    # A shell command to run in a worktree before it is removed.
    teardown: str | None = None
    # The shell command of `forkmux check`, and the default check of a race.
    check: str | None = None
    # The shell command of `forkmux dev`. It should serve on `$FORKMUX_PORT`.
    dev: str | None = None


class _Tables(NamedTuple):
    worktree: WorktreeConfig = WorktreeConfig()


class ProjectFile(NamedTuple):
    path: Path
    text: str
    digest: str
    worktree: WorktreeConfig


def load(top: Path) -> ProjectFile | None:
    """None if the checkout has none."""
    path = top / NAME
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise ForkmuxError(f"{path} is not a file.", "Delete it, and run `forkmux init`.")
    data = files.read(path, LARGEST)
    from forkmux.store.config_reader import parse  # tomllib is slow to import

    text, given = files.decode(data, path), parse(_Tables, data, path).worktree
    return ProjectFile(path, text, files.sha256(data), _checked(given, text, path))


def _checked(given: WorktreeConfig, text: str, path: Path) -> WorktreeConfig:
    from forkmux.store.config_reader import place_of

    for key, value in given._asdict().items():
        is_command = not isinstance(value, tuple)
        for item in [value or ""] if is_command else value:
            if mistake := _mistake_in(item, is_command):
                place = place_of(("worktree", key), text, path)
                cause = f"{place}: `worktree.{key}` has {item[:100]!r}, which {mistake[0]}."
                raise ForkmuxError(cause, mistake[1])
    copy, link = (tuple(map(_plain, globs)) for globs in (given.copy, given.link))
    commands = (given.setup, given.teardown, given.check, given.dev)
    return WorktreeConfig(copy, link, *((command or "").strip() or None for command in commands))


def _plain(glob: str) -> str:
    """`**/**` means no more than `**`, and would take far longer to match."""
    return re.sub(r"(?<![^/])(?:\*\*/)+(?=\*\*(?:/|\Z))", "", os.path.normpath(glob))


def _mistake_in(item: str, is_command: bool) -> tuple[str, str] | None:
    """What is wrong with it, and what to do."""
    if "\xa0" in item:
        return "holds a no-break space", "Type an ordinary space."
    if is_command:
        return None
    parts = item.split("/")
    if len(parts) > _MOST_PARTS or len(item) > _LONGEST_GLOB:
        return f"is over {_MOST_PARTS} folders or {_LONGEST_GLOB:,} characters long", "Shorten it."
    if os.path.normpath(item.strip()) == ".":
        return "names no file", "Name a file or a folder, or take it out."
    if re.match(r"/|~[\w.-]*(/|\Z)|\$\{?HOME", item) or ".." in parts:
        return "is outside the repository", "Give a path from its top, such as `config/.env`."
    if ".git" in (part.lower() for part in parts):
        return "is git's own", "Take it out."
    if "\\" in item:
        return "has a backslash", "Put / between folders."
    if item.startswith("!"):
        return "is an exception, and globs have none", "List only what you want."
    return None
