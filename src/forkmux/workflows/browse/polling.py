"""The thread that keeps a screen's rows current, through any change of the config."""

import os
import threading
from collections.abc import Callable
from typing import NamedTuple

from forkmux.core.app import App
from forkmux.model.conversation import Conversation
from forkmux.model.errors import ForkmuxError
from forkmux.model.tree import Tree
from forkmux.system import paths
from forkmux.workflows.browse.monitor import Monitor, Sample
from forkmux.workflows.browse.overview import Entry, Overview

_PAUSE = 0.8  # seconds between polls


class Update(NamedTuple):
    sample: Sample
    entries: list[Entry]
    config_mistake: ForkmuxError | None


class Poller(threading.Thread):
    def __init__(
        self,
        new_app: Callable[[], App],  # with the last config that could be read
        topic: Conversation | None,
        publish: Callable[[Update | Exception], object],
    ) -> None:
        super().__init__(daemon=True)
        self._new_app, self._topic, self._publish = new_app, topic, publish
        self._wanted = threading.Event()
        self._is_over = False

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._is_over = True
        self.wake()

    def run(self) -> None:
        stamp, root, afresh = None, None, True
        while not self._is_over:
            try:
                if (latest := _config_stamp()) != stamp:
                    stamp, app = latest, self._new_app()
                    monitor, overview, mistake = Monitor(app), Overview(app), _config_mistake(app)
                if self._topic and not root:
                    root = Tree([*app.conversations.all(), self._topic]).root(self._topic)
                if sample := monitor.poll(afresh=afresh):
                    entries = overview.topic(sample, root) if root else overview.everything(sample)
                    self._publish(Update(sample, entries, mistake))
            except Exception as error:
                stamp = None
                self._publish(error)
            afresh = self._wanted.wait(_PAUSE)
            self._wanted.clear()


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
