"""Asking the hosts how their forks stand, for as long as a screen is open.

Each host has a thread of its own, so one that is down delays no other. The answers come back
through the database.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass

from forkmux.core import App, remote_forks
from forkmux.core.conversations import ConversationState
from forkmux.system import log
from forkmux.workflows.browse.entry import Entry

# Seconds between two questions. A report counts as current for 20.
_AT_WORK, _OPEN, _CLOSED = 1, 4, 30
_FIRST_RETRY, _SLOWEST_RETRY = 2, 30  # for a host that gives no answer
_RETRY_SHARE = 10  # between those, the pause is one part in this many of its silence
_FIRST_ANSWER = 3  # seconds in which a host is not yet said to give none


@dataclass
class _Asking:
    thread: threading.Thread | None = None
    ended: float | None = None


class HostWatch:
    def __init__(self, new_app: Callable[[], App], on_first_answer: Callable[[], None]) -> None:
        self._new_app, self._on_first_answer = new_app, on_first_answer
        self._opened = time.monotonic()
        self._hosts: dict[str, _Asking] = defaultdict(_Asking)

    def settled(self) -> set[str]:
        """The hosts that have answered, or have had their time, since the screen opened."""
        is_late = time.monotonic() - self._opened > _FIRST_ANSWER
        return {host for host, asking in self._hosts.items() if is_late or asking.ended}

    def look_at(self, states: Iterable[ConversationState], *, afresh: bool) -> None:
        by_host = defaultdict(list)
        for state in states:
            if state.conversation.host:
                by_host[state.conversation.host].append(state)
        for host, forks in by_host.items():
            asking = self._hosts[host]
            if asking.thread and asking.thread.is_alive():
                continue
            ended = asking.ended
            if afresh or ended is None or time.monotonic() - ended >= min(map(_pause, forks)):
                asking.thread = threading.Thread(
                    target=self._ask, args=[asking, forks], daemon=True
                )
                asking.thread.start()

    def _ask(self, asking: _Asking, forks: list[ConversationState]) -> None:
        try:
            with closing(self._new_app()) as app:
                remote_forks.look_at(app, [state.conversation for state in forks])
        except Exception as error:  # a traceback would be printed over the screen
            log.failure(error)
        before, asking.ended = asking.ended, time.monotonic()
        if before is None:
            self._on_first_answer()


def with_awaited(rows: list[Entry], settled: set[str]) -> list[Entry]:
    """A report is old until a new screen has asked, which says nothing of the host."""

    def marked(row: Entry) -> Entry:
        if (there := row.on_host) is None or there.is_current or there.host in settled:
            return row
        return row._replace(on_host=there._replace(is_awaited=True))

    return list(map(marked, rows))


def _pause(state: ConversationState) -> float:
    assert state.remote is not None
    report, seen, is_current = state.remote
    if report is None or not is_current:
        silence = time.time() - (seen or state.conversation.created)
        return min(max(silence / _RETRY_SHARE, _FIRST_RETRY), _SLOWEST_RETRY)
    if report.is_mid_turn and not (report.attention and state.status.is_mid_turn):
        return _AT_WORK
    return _OPEN if report.is_open else _CLOSED
