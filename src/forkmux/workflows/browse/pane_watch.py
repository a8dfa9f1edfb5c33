"""Listing tmux's panes only when they may have changed. The listing is most of a poll's cost."""

import os

from forkmux.core.conversations import discovery
from forkmux.system import tmux

# Linux moves a terminal's time on only once in eight seconds, so it tells only after a silence.
_SILENCE = 9  # seconds
_LIST_EVERY = 5  # seconds, for what no terminal shows, such as a new window


class PaneWatch:
    def __init__(self, server: tmux.Server) -> None:
        self._server = server
        self._listing, self._listed = discovery.Panes(), 0.0
        self._terminals: dict[tuple[str, int], str] = {}  # by each pane's id and pid
        self._written: list[float] | None = None  # their times, if all was silent before those

    def panes(self, now: float, *, afresh: bool) -> discovery.Panes:
        """The last listing again, if no pane has been written to since."""
        written = [_last_written(terminal) for terminal in self._terminals.values()]
        if not afresh and written == self._written and abs(now - self._listed) < _LIST_EVERY:
            return self._listing
        self._listing, self._listed, self._written = discovery.Panes(), now, None
        panes = self._listing.on(self._server).values()
        if panes and all(pane.last_active < now - _SILENCE for pane in panes):
            if {(pane.id, pane.pid) for pane in panes} <= self._terminals.keys():
                self._written = written
            else:
                rows = self._server.rows(["list-panes", "-a"], ["pane_id", "pane_pid", "pane_tty"])
                self._terminals = {(pane, int(pid or 0)): tty for pane, pid, tty in rows}
        return self._listing


def _last_written(terminal: str) -> float:
    try:
        return os.stat(terminal).st_mtime
    except OSError:  # its pane has closed
        return 0
