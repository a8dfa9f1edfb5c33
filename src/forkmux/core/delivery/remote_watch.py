"""Waiting for a turn on a host, through any loss of the network meanwhile."""

import time

from forkmux.core import App
from forkmux.core.hosts import connection, requests
from forkmux.model.conversation import Conversation, Message
from forkmux.model.hosts import Unreachable

_PAUSE, _PAUSE_IF_DOWN = 0.5, 3  # seconds


class RemoteWatch:
    def __init__(self, app: App) -> None:
        self._app = app
        self._not_before = 0.0
        self._has_answered = self._is_down = False

    def look(self, conversation: Conversation, message: Message | None) -> requests.Followed | None:
        """None if there is no news. It raises if the host is down from the start."""
        if time.monotonic() < self._not_before:
            return None
        host, asked = conversation.host or "", requests.Follow(conversation.id, message)
        try:
            followed = connection.ask(self._app, host, asked, requests.Followed)
        except Unreachable as error:
            if not self._has_answered:
                raise
            if not self._is_down:
                self._app.progress(f"{error.cause} Waiting for it…")
            self._is_down, self._not_before = True, time.monotonic() + _PAUSE_IF_DOWN
            return None
        self._has_answered, self._is_down = True, False
        self._not_before = time.monotonic() + _PAUSE
        return followed
