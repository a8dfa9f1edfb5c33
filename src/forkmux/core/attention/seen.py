"""When the user last had a conversation in front of them.

Our tmux hooks touch a file for each pane that comes into sight or leaves it, named after the pane's
pid. A tmux option would not do: tmux tells the time in whole seconds, and the user often leaves a
pane within a second of the end of a turn, before or after it.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.store.inbox import Inbox
from forkmux.system import paths, processes

FOLDER = "seen"  # in the state folder
IN_SIGHT = "@forkmux-in-sight"  # a tmux option with the format that lists those panes


def folder() -> Path:
    return paths.state_location() / FOLDER


def mark_seen(app: App, state: ConversationState) -> None:
    """Take it out of the inbox, but for a dialog or a conflict, which stay until dealt with."""
    now = _now(state)
    Inbox(app.database).save(state.conversation.id, seen=now, dismissed=now)


def note_visit(app: App, state: ConversationState) -> None:
    """The user has been taken to it. That counts even where our hooks are not set up."""
    Inbox(app.database).save(state.conversation.id, seen=_now(state))


def _now(state: ConversationState) -> float:
    """A host's clock may be a little ahead."""
    news = state.reported_attention
    return max(time.time(), news.since if news else 0)


class Visits:
    """What the hooks have noted."""

    def __init__(self) -> None:
        self._folder = str(folder())

    def since(self, moment: float, pane_pids: Iterable[int | None]) -> bool:
        """Whether any of these panes has been in sight since then."""
        return any(self._last(pid) >= moment for pid in set(pane_pids) if pid)

    def _last(self, pane_pid: int) -> float:
        try:
            return os.stat(f"{self._folder}/{pane_pid}").st_mtime
        except OSError:
            return 0


def pid_of(identity: str) -> int:
    return int(identity.partition(":")[0])


def forget_closed_panes(before: float) -> None:
    with suppress(OSError):
        living = set(map(str, processes.pids()))
        for entry in os.scandir(paths.state_dir(FOLDER)):
            if entry.name not in living and entry.stat().st_mtime < before:
                os.unlink(entry.path)
