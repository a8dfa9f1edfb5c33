"""Knowing what each fork has changed, for as long as a screen is open.

git is asked about a worktree only when something suggests that it has changed, and in a thread,
so that no poll waits for it. Each host has another thread, which first fetches its forks' work.
"""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.model import ForkmuxError
from forkmux.system import log
from forkmux.workflows.browse.entry import Entry, Summary
from forkmux.workflows.browse.monitor import Sample, last_output

_STAT_EVERY = 5  # seconds between two looks at the times of the watched paths
# Output in a fork's window may be only a spinner. The wait doubles while it changes no file.
_SHORTEST_WAIT, _LONGEST_WAIT = 3, 120  # seconds
_GIT_SHARE = 20  # after output, git gets at most one part in this many of the time
_FILE_CLOCK_STEP = 0.02  # seconds by which a file's time can lag behind the clock


@dataclass
class _Seen:
    """How things stood when git was last asked."""

    turn: object = None  # changes when a turn begins or ends there
    output: int = 0  # when its windows last had any
    paths: list[str] = field(default_factory=list)
    changed: float | None = None  # the last change among `paths`
    wait: float = _SHORTEST_WAIT
    not_before: float = 0
    is_doubted: bool = False


class WorktreeWatch:
    def __init__(self, new_app: Callable[[], App], on_news: Callable[[], None]) -> None:
        self.summaries: dict[str, Summary | None] = {}  # None if it cannot be read
        self._new_app, self._on_news = new_app, on_news
        self._seen: dict[str, _Seen] = defaultdict(_Seen)
        self._threads: dict[str | None, threading.Thread] = {}  # by the host
        self._adding = threading.Lock()
        self._sample: Sample | None = None
        self._inside: dict[str, list[ConversationState]] = {}
        self._stat_at = 0.0

    def doubt(self, fork: str) -> None:
        """Ask again, as an editor may have changed a file that is not watched."""
        self._seen[fork].is_doubted = True

    def look_at(self, sample: Sample, rows: list[Entry], *, afresh: bool) -> None:
        if afresh:
            self._stat_at = 0
        taken = {host for host, thread in self._threads.items() if thread.is_alive()}
        if sample is not self._sample:
            self._sample, self._inside = sample, _by_worktree(sample, rows)
        now, due = time.time(), defaultdict(list)
        if stats := abs(now - self._stat_at) >= _STAT_EVERY:
            self._stat_at = 0 if None in taken else now
        for key, states in self._inside.items():
            seen, fork = self._seen[key], sample.states[key].conversation
            if fork.host in taken:
                continue
            turn = fork.worktree, [_phase(state) for state in states]
            output = max(filter(None, map(last_output, states)), default=0)
            is_touched = stats and _last_change(seen.paths) != seen.changed
            has_output = output != seen.output and now >= seen.not_before
            if not (seen.is_doubted or turn != seen.turn or is_touched or has_output):
                continue
            if turn != seen.turn:
                seen.wait = _SHORTEST_WAIT
            seen.turn, seen.is_doubted = turn, False
            # tmux counts whole seconds, so output that is still going on has not been seen.
            seen.output = min(output, int(now) - 1)
            due[fork.host].append(sample.states[key])
        for host, forks in due.items():
            forks.sort(key=lambda fork: not fork.is_open)
            self._threads[host] = threading.Thread(target=self._ask_git, args=[forks], daemon=True)
            self._threads[host].start()

    def _ask_git(self, forks: list[ConversationState]) -> None:
        try:
            with closing(self._new_app()) as app:
                for fork in forks:
                    self._read(app, fork)
        except Exception as error:  # a traceback would be printed over the screen
            log.failure(error)

    def _read(self, app: App, state: ConversationState) -> None:
        from forkmux.workflows.browse import work  # which the first frame does not need

        fork = state.conversation
        seen = self._seen[fork.id]
        if state.remote and state.remote.is_current and not work.fetch(app, fork):
            seen.output = -1  # so that it is tried again after the wait
        began = time.time()
        try:
            summary = work.summary(app, fork)
        except (ForkmuxError, OSError):  # its diff says what is wrong
            summary = None
        is_news = fork.id not in self.summaries or summary != self.summaries[fork.id]
        seen.paths = work.telling_paths(fork, summary)
        seen.changed, now = _last_change(seen.paths), time.time()
        if began - _FILE_CLOCK_STEP <= seen.changed <= now:
            seen.changed = None  # git may have missed it
        seen.wait = _SHORTEST_WAIT if is_news else min(seen.wait * 2, _LONGEST_WAIT)
        seen.not_before = now + max(seen.wait, (now - began) * _GIT_SHARE)
        if is_news:
            with self._adding:
                self.summaries = self.summaries | {fork.id: summary}
            self._on_news()


def _phase(state: ConversationState) -> object:
    """A host is asked less often, so a short turn there shows only by how it has ended."""
    return state.status, state.reported_attention


def _by_worktree(sample: Sample, rows: list[Entry]) -> dict[str, list[ConversationState]]:
    """Each fork that has a worktree, with those of its own forks that share it."""
    inside: dict[str, list[ConversationState]] = {}
    for row in rows:
        if row.conversation and row.conversation.worktree:
            pending, inside[row.key] = [row.conversation], []
            while pending:
                member = pending.pop()
                if not member.is_dev_server:
                    inside[row.key].append(sample.states[member.id])
                pending += (child for child in sample.tree.children(member) if not child.worktree)
    return inside


def _last_change(paths: Iterable[str]) -> float:
    last = 0.0
    for path in paths:
        with suppress(OSError):
            last = max(last, os.lstat(path).st_ctime)
    return last
