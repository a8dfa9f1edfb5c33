"""Keeping a screen's rows current, through any change of the config."""

import os
import threading
from collections.abc import Callable, Iterator

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Tree
from forkmux.system import paths
from forkmux.workflows.browse import pull_requests
from forkmux.workflows.browse.monitor import Monitor, Sample
from forkmux.workflows.browse.overview import Entry, Overview

_PAUSE = 0.8  # seconds between polls


class Update(NamedTuple):
    sample: Sample
    entries: list[Entry]
    config_mistake: ForkmuxError | None


def updates(
    new_app: Callable[[], App], topic: Conversation | None, wake: threading.Event
) -> Iterator[Update | Exception]:
    """Without end. `new_app` has the last config that could be read. `wake` asks for a snapshot."""
    stamp, root, afresh = None, None, True
    watcher, entries = pull_requests.Watcher(new_app), []
    while True:
        try:
            if (latest := _config_stamp()) != stamp:
                stamp, app = latest, new_app()
                monitor, overview, mistake = Monitor(app), Overview(app), _config_mistake(app)
            if topic and not root:
                root = Tree([*app.conversations.all(), topic]).root(topic)
            if sample := monitor.poll(afresh=afresh):
                entries = overview.topic(sample, root) if root else overview.everything(sample)
                yield Update(sample, entries, mistake)
            if not topic:
                watcher.look_at(entry.conversation for entry in entries if entry.conversation)
        except Exception as error:
            stamp = None
            yield error
        afresh = wake.wait(_PAUSE)
        wake.clear()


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
