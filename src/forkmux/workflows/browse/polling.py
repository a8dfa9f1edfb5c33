"""Keeping a screen's rows current, through any change of the config."""

import os
import threading
import time
from collections.abc import Callable, Iterator

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Tree
from forkmux.system import paths
from forkmux.workflows.browse import pull_requests
from forkmux.workflows.browse.entry import Entry
from forkmux.workflows.browse.facts import Facts
from forkmux.workflows.browse.host_watch import HostWatch, with_awaited
from forkmux.workflows.browse.monitor import Monitor, Sample
from forkmux.workflows.browse.overview import Overview
from forkmux.workflows.browse.usage_watch import UsageWatch
from forkmux.workflows.browse.worktree_watch import WorktreeWatch

_PAUSE = 1.0  # seconds between polls


class Update(NamedTuple):
    sample: Sample
    entries: list[Entry]
    config_mistake: ForkmuxError | None


class Poller:
    """`new_app` has the last config that could be read. With `topic`, it lists only that."""

    def __init__(self, new_app: Callable[[], App], topic: Conversation | None) -> None:
        self._new_app, self._topic = new_app, topic
        self._wake = threading.Event()
        self._wants_snapshot = False
        self._worktrees = WorktreeWatch(new_app, self._wake.set)
        self._hosts = HostWatch(new_app, self._wake.set)
        self._pull_requests = pull_requests.Watcher(new_app)
        self._usage = UsageWatch(new_app, self._wake.set)

    def refresh(self) -> None:
        """From any thread: look at everything now."""
        self._wants_snapshot = True
        self._wake.set()

    def doubt_work(self, fork: Conversation) -> None:
        """From any thread: have git look at its worktree again."""
        self._worktrees.doubt(fork.id)

    def updates(self) -> Iterator[Update | Exception]:
        """Without end."""
        while True:
            try:
                yield from self._until_config_changes()
            except Exception as error:
                yield error
                self._wake.wait(_PAUSE)
                self._wake.clear()

    def _until_config_changes(self) -> Iterator[Update]:
        stamp, app = _config_stamp(), self._new_app()
        monitor, overview, facts = Monitor(app), Overview(app), Facts(app)
        mistake, topic = _config_mistake(app), self._topic
        root = Tree([*app.conversations.all(), topic]).root(topic) if topic else None
        last: Sample | None = None
        rows, work, next_poll = list[Entry](), self._worktrees.summaries, 0.0
        spending, settled = self._usage.spending, self._hosts.settled()
        while stamp == _config_stamp():
            afresh, self._wants_snapshot = self._wants_snapshot, False
            sample, before, settled = None, settled, self._hosts.settled()
            is_due = afresh or settled != before
            if is_due or time.monotonic() >= next_poll:
                sample, next_poll = monitor.poll(afresh=is_due), time.monotonic() + _PAUSE
            is_first, last = last is None, sample or last
            assert last is not None
            has_new_work = work is not self._worktrees.summaries
            if sample:
                self._usage.notice(sample)
            if sample or has_new_work or spending is not self._usage.spending:
                work, spending = self._worktrees.summaries, self._usage.spending
                rows = overview.topic(last, root) if root else overview.everything(last)
                rows = with_awaited(rows, settled)
                facts.learn_attention(last, of_all=last.is_full or has_new_work)
                if is_first:
                    yield Update(last, facts.added_to(rows, work, spending), mistake)
                facts.learn_tasks(last, rows)
                yield Update(last, facts.added_to(rows, work, spending), mistake)
                last = last._replace(is_full=False, active=frozenset())
            on_hosts = (last.states[row.key] for row in rows if row.on_host)
            self._hosts.look_at(on_hosts, afresh=afresh)
            self._worktrees.look_at(last, rows, afresh=afresh)
            if not topic:
                self._usage.read_if_due(last)
                self._pull_requests.look_at(row.conversation for row in rows if row.conversation)
            self._wake.wait(max(next_poll - time.monotonic(), 0))
            self._wake.clear()


def _config_stamp() -> tuple[int, ...]:
    try:
        status = os.stat(paths.config_file())
    except FileNotFoundError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _config_mistake(app: App) -> ForkmuxError | None:
    try:
        _ = App(app.call).config
    except ForkmuxError as error:
        cause = error.cause.replace(str(paths.config_file()), paths.config_file().name)
        return ForkmuxError(cause, f"{error.hint} The last good config stays in use.")
    return None
