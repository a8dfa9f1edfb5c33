"""What runs inside the popup of each tmux key."""

import os
import signal

from forkmux.tui.plain.question import Question
from forkmux.tui.plain.terminal import Terminal

# Importing `typing` for this name would delay the first frame.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from forkmux.core.app import App
    from forkmux.core.conversations.state import ConversationState


def run(action: str, pane: str, client: str) -> None:
    try:
        if action == "branch":
            _branch(pane, client)
        elif action == "delete":
            _delete(pane, client)
        else:
            _screen(action, pane, client)
    except (KeyboardInterrupt, EOFError):
        pass
    except Exception as error:
        from forkmux.tui.plain import notices

        with Terminal() as terminal:
            notices.show_failure(terminal, error)


def _branch(pane: str, client: str) -> None:
    with Terminal() as terminal:
        question = Question(terminal)
        question.draw()
        from forkmux.tui.plain import branch

        app, state = _conversation_in(pane, client)
        branch.in_popup(question, app, state)
        _close(terminal, app)


def _delete(pane: str, client: str) -> None:
    from forkmux.tui.plain import delete

    with Terminal() as terminal:
        app, state = _conversation_in(pane, client)
        delete.in_popup(terminal, app, state)
        _close(terminal, app)


def _screen(action: str, pane: str, client: str) -> None:
    app, state = _conversation_in(pane, client)
    if action == "tree":
        from forkmux.tui import tree

        tree.show(app, state)
    else:
        from forkmux.tui import fork_dialog

        fork_dialog.show(app, state)
    if os.isatty(0):  # if not, the popup went with its client
        with Terminal() as terminal:
            _close(terminal, app)


def _close(terminal: Terminal, app: "App") -> None:
    from forkmux.tui.plain import typeahead

    typeahead.close_popup(terminal, app)


def _conversation_in(pane: str, client: str) -> "tuple[App, ConversationState]":
    from forkmux.core.app import App
    from forkmux.core.call import Call
    from forkmux.core.conversations.snapshot import Snapshot
    from forkmux.core.delivery import recovery
    from forkmux.model.errors import NotFound

    # tmux closes a popup when its client leaves. What is under way should still finish.
    signal.signal(signal.SIGHUP, lambda *_: None)
    call = Call.current()._replace(pane=pane, client=client).on_status_line()
    app = App(call)
    recovery.recover(app)
    state = Snapshot(app).in_pane(app.tmux, pane)
    if state is None:
        raise NotFound("No agent runs in this pane.", "Press the key in an agent's pane.")
    # A popup has the PATH that the tmux server started with, which may lack the agent.
    if state.instance and (path := state.agent.environ.get("PATH")):
        os.environ["PATH"] = f"{path}:{os.environ['PATH']}"
        app = app.serving(call._replace(environ=dict(os.environ)))
    return app, state
