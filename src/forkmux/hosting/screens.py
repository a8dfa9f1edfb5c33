"""Showing a fork's pane on the other machine's screens, and passing on keys for its dialog."""

from forkmux.core import App
from forkmux.core.hosts import requests
from forkmux.hosting.reporting import state_of
from forkmux.store.hosts import receipts
from forkmux.system import files
from forkmux.system.terminals import reading
from forkmux.workflows.attend import dialogs, screen_rows
from forkmux.workflows.attend.dialogs import Outcome


def capture(app: App, request: requests.Capture) -> requests.Captured:
    pane, history = state_of(app, request.id).pane, request.history
    return requests.Captured(pane.capture(history=history, styles=not history) if pane else "")


def show_dialog(app: App, request: requests.ShowDialog) -> requests.Showing:
    frame = dialogs.frame_of(app, state_of(app, request.id), dialogs.Transcript())
    if frame is None:
        return requests.Showing(None)
    shown = frame.captured, frame.cursor, _digest(frame), frame.written
    return requests.Showing(requests.Dialog(*shown, reading.has_unread_keys(frame.device)))


def press(app: App, request: requests.Press) -> requests.Pressed:
    return requests.Pressed(_press(app, request).name)


def _press(app: App, request: requests.Press) -> Outcome:
    """The key has been on its way for some time, so the dialog is compared once more here."""
    seen = request.dialog
    with app.lock("answer"):
        if not receipts.is_new(app.database, request.press):
            return Outcome.UNCONFIRMED
        state = state_of(app, request.id)
        now = dialogs.frame_of(app, state, dialogs.Transcript())
        if not (now and state.pane) or _digest(now) != seen.progress:
            return Outcome.GONE
        before = now._replace(rows=screen_rows.rows(seen.screen), written=seen.written)
        if not dialogs.changes_between(before, now) <= set(request.animated):
            return Outcome.GONE
        return dialogs.pass_on(state.pane, now, request.text, is_paste=request.is_paste)


def _digest(frame: dialogs.Frame) -> str:
    return files.sha256(ascii(frame.progress).encode())
