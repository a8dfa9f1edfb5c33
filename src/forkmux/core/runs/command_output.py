"""What a `--cmd` child has printed. It has no transcript, so this is all there is to read."""

from contextlib import suppress
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.core.runs import panes
from forkmux.system import files, paths
from forkmux.system.tmux import Pane

_LINES = 200


def keep(app: App, conversation_id: str, pane: Pane | None) -> None:
    """As its run ends. With no pane left, that of an earlier run must not pass for this one's."""
    if pane:
        paths.state_dir("copies", conversation_id)
        files.write(_file(conversation_id), panes.last_lines(app, pane, _LINES, blank_too=True))
    else:
        _file(conversation_id).unlink(missing_ok=True)


def of(app: App, state: ConversationState) -> str | None:
    """None if it went with its pane."""
    if state.pane:
        shown = panes.last_lines(app, state.pane, _LINES, blank_too=True)
        if shown or state.pane.fresh():
            return shown
    run, path = app.runs.latest(state.conversation.id), _file(state.conversation.id)
    with suppress(FileNotFoundError):
        if run and path.stat().st_mtime >= int(run.started):  # and so not from an earlier run
            return path.read_text("utf-8", "replace")
    return run.last_lines if run else None  # an earlier release kept only these


def _file(conversation_id: str) -> Path:
    return transcripts.copy_folder(conversation_id) / "output.txt"
