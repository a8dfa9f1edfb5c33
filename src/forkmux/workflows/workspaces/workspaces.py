"""Workspaces: named folders, each with a start command and a tmux session."""

import os
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.model import ForkmuxError, NamedTuple, NotFound, UsageError, names, verbs
from forkmux.store.config import Workspace
from forkmux.system import paths, tmux

_TABLE = "workspaces"


class Kind(StrEnum):
    REGISTERED = "registered"
    SESSION = "session"  # a tmux session that is not in the config
    CANDIDATE = "candidate"  # a folder in one of the `scan_paths`


class Row(NamedTuple):
    name: str
    kind: Kind
    folder: str  # absolute
    command: str | None = None
    description: str = ""
    aliases: tuple[str, ...] = ()
    session: str | None = None  # tmux's id, while it runs

    @property
    def state(self) -> str:
        if self.session:
            return "running"
        return "stopped" if self.is_registered else "candidate"

    @property
    def is_registered(self) -> bool:
        return self.kind is Kind.REGISTERED


def rows(app: App) -> list[Row]:
    """The registered ones, then the other tmux sessions, then the candidates."""
    listing = app.tmux.rows(["list-sessions"], ["session_name", "session_id", "session_path"])
    sessions = {name: (session, folder) for name, session, folder in listing}
    found = []
    for name, (folder, command, about, aliases) in app.config.workspaces.items():
        session, _ = sessions.pop(name if name in sessions else tmux.label(name), (None, None))
        folder = paths.from_home(folder)
        found.append(Row(name, Kind.REGISTERED, folder, command, about, aliases, session))
    taken = {os.path.realpath(row.folder) for row in found}
    used = {tmux.label(name) for row in found for name in (row.name, *row.aliases)}
    candidates = []
    for folder in _scanned(app):
        if (real := os.path.realpath(folder)) in taken:
            continue
        name = base = os.path.basename(folder)
        namesake = sessions.get(tmux.label(name))
        if tmux.label(name) in used or (namesake and os.path.realpath(namesake[1]) != real):
            parent = os.path.basename(os.path.dirname(folder))
            name = names.unique(tmux.label(f"{base}-{parent}"), used)
        taken.add(real)
        used.add(tmux.label(name))
        session, _ = sessions.pop(tmux.label(name), (None, None))
        kind, label = Kind.SESSION if session else Kind.CANDIDATE, app.config.labels.get(base, "")
        candidates.append(Row(name, kind, folder, description=label, session=session))
    others = [Row(name, Kind.SESSION, path, session=key) for name, (key, path) in sessions.items()]
    return found + sorted(others + candidates, key=lambda row: row.kind is Kind.CANDIDATE)


def find(app: App, name: str) -> Row | None:
    return next((row for row in rows(app) if name == row.name or name in row.aliases), None)


def require(app: App, name: str) -> Row:
    if row := find(app, name):
        return row
    hint = suggestion(name, spellings(app)) or "`forkmux workspace list` shows those there are."
    raise NotFound(f"There is no workspace {name[:100]!r}.", hint)


def spellings(app: App) -> list[str]:
    return [name for row in rows(app) for name in (row.name, *row.aliases)]


def suggestion(typed: str, known: Sequence[str]) -> str | None:
    import difflib

    by_lower = {name.lower(): name for name in known}
    longer = [name for name in by_lower if typed and name.startswith(typed.lower())]
    close = dict.fromkeys(difflib.get_close_matches(typed.lower(), by_lower, 3, 0.7) + longer)
    best = [by_lower[name] for name in close][:3]
    return f"Did you mean {' or '.join(best)}?" if best else None


def add(app: App, name: str, workspace: Workspace, *, replace: bool = False) -> Row:
    from forkmux.store import config_editor

    folder = _existing(app, workspace.folder)
    _check_names(app, name, workspace.aliases, replaces=name if replace else None)
    values = workspace._replace(folder=paths.short(folder))._asdict()
    entry = {key: value or None for key, value in values.items()}
    config_editor.set_entry(paths.config_file(), _TABLE, name, entry)
    app.reload_config()
    return require(app, name)


def register(app: App, name: str, given: Mapping[str, Any], *, replace: bool) -> Row:
    """A field that is not `given` is that of the workspace, session or candidate of this name."""
    verbs.require_unreserved(name, *given.get("aliases", ()))
    workspace = Workspace(app.call.cwd)
    if old := find(app, name):
        workspace = Workspace(old.folder, old.command, old.description, old.aliases)
    return add(app, name, workspace._replace(**given), replace=replace)


def save(app: App, old: Row, new: Row) -> Row:
    """Register or change a row. Under a new name, it keeps its session and its comments."""
    if not new.folder:
        raise UsageError("The folder is empty.", "Give the folder that it starts in.")
    name = new.name or os.path.basename(_existing(app, new.folder))
    verbs.require_unreserved(name, *new.aliases)
    _existing(app, new.folder)
    _check_names(app, name, new.aliases, replaces=old.name if old.is_registered else None)
    if name != old.name:
        _rename(app, old, name)
    workspace = Workspace(new.folder, new.command, new.description, new.aliases)
    return add(app, name, workspace, replace=True)


def remove(app: App, name: str) -> Row:
    """Drop the registration. The folder and the session stay."""
    from forkmux.store import config_editor

    row = require(app, name)
    if not row.is_registered:
        raise NotFound(f"{name} is a {row.kind}, and not registered.", "There is nothing to drop.")
    config_editor.remove_entry(paths.config_file(), _TABLE, row.name)
    app.reload_config()
    return row


def running_in(app: App, snapshot: Snapshot, row: Row) -> list[ConversationState]:
    place = (app.tmux, row.session)
    return [s for s in snapshot.open() if s.pane and (s.pane.server, s.pane.session) == place]


def first_run(app: App) -> list[str]:
    """Register the user's live tmux sessions, once, and return their names."""
    marker = paths.state_dir() / "first-run"
    if marker.exists():
        return []
    snapshot = Snapshot(app)
    users_own = {pane.session for pane in app.tmux.panes() if not pane.run}
    added = []
    for row in rows(app):
        if row.kind is Kind.SESSION and row.session in users_own:
            inside = [state.conversation for state in running_in(app, snapshot, row)]
            folder, command = (inside[0].cwd, inside[0].agent) if inside else (row.folder, "$SHELL")
            try:
                added.append(add(app, row.name, Workspace(folder, command, row.description)).name)
            except (ForkmuxError, OSError) as error:
                app.warn(f"Did not register the tmux session {row.name}: {error}")
    marker.touch()
    if added:
        app.notice(f"Registered your tmux sessions as workspaces: {', '.join(added)}.")
    return added


def _rename(app: App, row: Row, name: str) -> None:
    from forkmux.store import config_editor, started

    if row.session:
        app.tmux.call("rename-session", "-t", row.session, "--", tmux.label(name))
    if row.is_registered:
        config_editor.rename_entry(paths.config_file(), _TABLE, row.name, name)
        app.reload_config()
    started.rename(row.name, name)
    for table in (app.runs, app.conversations):
        for old in (row.name, tmux.label(row.name)):
            table.replace_all("session", old, tmux.label(name))


def _existing(app: App, given: str) -> str:
    folder = os.path.normpath(os.path.join(app.call.cwd, os.path.expanduser(given)))
    if not os.path.isdir(folder):
        raise NotFound(f"{folder} is not a folder.", "Create it first, or correct the path.")
    return folder


def _check_names(app: App, name: str, aliases: tuple[str, ...], *, replaces: str | None) -> None:
    if name in app.config.workspaces and name != replaces:
        cause = f"The workspace {name} exists."
        raise ForkmuxError(cause, "Choose another name, or add --replace to change it.")
    for word in (name, *aliases):
        names.checked(word)
        for other, workspace in app.config.workspaces.items():
            # Two names that differ only in punctuation would share a tmux session.
            clash = tmux.label(word) == tmux.label(other) or word in workspace.aliases
            if clash and other != replaces:
                raise UsageError(f"{word} clashes with the workspace {other}.", "Choose another.")


def _scanned(app: App) -> Iterator[str]:
    for top in map(paths.from_home, app.config.scan_paths):
        try:
            inside = sorted(os.listdir(top), key=str.lower)
        except OSError:
            continue
        folders = (os.path.join(top, name) for name in inside if not name.startswith("."))
        yield from (folder for folder in folders if os.path.isdir(folder) and folder.isprintable())
