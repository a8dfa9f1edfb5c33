"""Keeping the rows' tokens and costs current. It does next to nothing while agents are idle."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from forkmux.core import App
from forkmux.model.conversation import Conversation, Status
from forkmux.system import log
from forkmux.workflows.browse.entry import Spending
from forkmux.workflows.browse.monitor import Sample

_FIRST_WAIT, _SHORTEST_WAIT, _LONGEST_WAIT = 0.5, 2, 20  # seconds
_SHARE = 50  # while agents work, reading gets about one part in this many of the time


class UsageWatch:
    """It reads in a thread, as a long transcript takes a while the first time."""

    def __init__(self, new_app: Callable[[], App], on_news: Callable[[], None]) -> None:
        self.spending: dict[str, Spending] = {}  # by the conversation's id
        self._new_app, self._on_news = new_app, on_news
        self._thread: threading.Thread | None = None
        self._statuses: list[Status] = []
        self._is_due = False
        self._not_before = time.monotonic() + _FIRST_WAIT

    def notice(self, sample: Sample) -> None:
        states = sample.states.values()
        before, self._statuses = self._statuses, [state.status for state in states]
        has_output = any(one.pane and one.pane.last_active >= sample.recently for one in states)
        self._is_due |= sample.is_full or has_output or before != self._statuses

    def read_if_due(self, sample: Sample) -> None:
        is_reading = self._thread is not None and self._thread.is_alive()
        if not self._is_due or is_reading or time.monotonic() < self._not_before:
            return
        self._is_due = False
        if conversations := [state.conversation for state in sample.states.values()]:
            self._thread = threading.Thread(target=self._read, args=[conversations], daemon=True)
            self._thread.start()

    def _read(self, conversations: list[Conversation]) -> None:
        from forkmux.core.usage import ledger

        started = time.thread_time()
        try:
            with closing(self._new_app()) as app:
                spenders = ledger.of(app, conversations)
            telling = (one for one in spenders if one.tallies or one.standing.context)
            found = {one.conversation.id: Spending.of(one) for one in telling}
            if found != self.spending:
                self.spending = found
                self._on_news()
        except Exception as error:  # a traceback would be printed over the screen
            log.failure(error)
        wait = (time.thread_time() - started) * _SHARE
        self._not_before = time.monotonic() + min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)
