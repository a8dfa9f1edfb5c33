"""The dialogs of an agent on a host. They are numbered here, and read and answered there."""

from forkmux.core import App
from forkmux.core.conversations import ConversationState, glances, remote
from forkmux.core.hosts import requests
from forkmux.model import ForkmuxError
from forkmux.system import files
from forkmux.workflows.attend import screen_rows
from forkmux.workflows.attend.dialogs import Dialogs, Effect, Frame, Key, Outcome, Transcript


class RemoteDialogs(Dialogs):
    def __init__(self, app: App, state: ConversationState) -> None:
        super().__init__(app, state, Transcript())
        self._last: requests.Dialog | None = None

    def _capture(self) -> Frame | None:
        app, fork = self._app, self.state.conversation
        try:
            shown = glances.ask(app, fork, requests.ShowDialog(fork.id), requests.Showing).dialog
        except ForkmuxError:  # its status tells
            shown = None
        self.state = remote.state_of(app, fork)
        self._last = shown if shown and len(shown.screen) <= glances.LONGEST_SCREEN else None
        if (shown := self._last) is None:
            return None
        rows = screen_rows.rows(shown.screen)
        return Frame(shown.screen, rows, shown.cursor, "", shown.progress, shown.written)

    def _pass_on(self, key: Key, shown: Frame) -> Outcome:
        if self._last is None:
            return Outcome.GONE
        fork, is_paste = self.state.conversation, key.effect is Effect.PASTES
        animated = tuple(self._animated())
        asked = requests.Press(fork.id, files.new_id(), self._last, animated, key.text, is_paste)
        try:
            outcome = glances.ask(self._app, fork, asked, requests.Pressed).outcome
        except ForkmuxError:
            return Outcome.UNCONFIRMED
        return Outcome.__members__.get(outcome, Outcome.UNCONFIRMED)

    def _has_unread_keys(self, shown: Frame) -> bool:
        return self._last is not None and self._last.has_unread_keys
