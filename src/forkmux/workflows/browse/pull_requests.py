"""Keeping the state of pull requests current, for as long as the dashboard is open."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing

from forkmux.core import App
from forkmux.model.conversation import Conversation
from forkmux.system import log

_EVERY = 60  # seconds between two questions about one pull request


class Watcher:
    """It asks in a thread, as a forge may be slow. The answers come back through the database."""

    def __init__(self, new_app: Callable[[], App]) -> None:
        self._new_app = new_app
        self._asked: dict[object, float] = {}
        self._thread: threading.Thread | None = None

    def look_at(self, conversations: Iterable[Conversation]) -> None:
        if self._thread and self._thread.is_alive():
            return
        now = time.monotonic()
        watched = (c for c in conversations if c.pull_request and not c.pull_request.is_over)
        # By its branch, so that a new push is asked about at once.
        due = [c for c in watched if now - self._asked.get(c.remote_branch, -_EVERY) >= _EVERY]
        if due:
            self._asked |= dict.fromkeys((fork.remote_branch for fork in due), now)
            self._thread = threading.Thread(target=self._ask, args=[due], daemon=True)
            self._thread.start()

    def _ask(self, forks: list[Conversation]) -> None:
        from forkmux.core.worktrees import pull_requests

        try:
            with closing(self._new_app()) as app:
                for fork in forks:
                    pull_requests.refresh(app, fork)
        except Exception as error:  # a traceback would be printed over the screen
            log.failure(error)
