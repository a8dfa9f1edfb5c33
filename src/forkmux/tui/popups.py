"""What runs inside the popup of each tmux key. The first frame comes before most imports."""

import os

from forkmux.tui.plain.question import Question
from forkmux.tui.plain.terminal import Terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from forkmux.core import App


def run(action: str, pane: str, client: str) -> None:
    try:
        if action in ("branch", "delete"):
            _ask(action, pane, client)
        elif action == "dashboard":
            _show_dashboard(pane, client)
        else:
            _show_screen(action, pane, client)
    except (KeyboardInterrupt, EOFError):
        pass
    except Exception as error:
        from forkmux.tui.plain import notices

        with Terminal() as terminal:
            notices.show_failure(terminal, error)


def _ask(action: str, pane: str, client: str) -> None:
    with Terminal() as terminal:
        question = Question(terminal)
        if action == "branch":
            question.draw()
        from forkmux.tui.plain import flows

        app, state = flows.conversation_in(pane, client)
        if action == "branch":
            flows.branch(question, app, state)
        else:
            flows.delete(terminal, app, state)
        flows.close(terminal, app)


def _show_screen(action: str, pane: str, client: str) -> None:
    from forkmux.tui.plain import flows

    app, state = flows.conversation_in(pane, client)
    if action == "tree":
        from forkmux.tui.tree import show
    else:
        from forkmux.tui.fork_dialog import show
    show(app, state)
    _close(app)


def _show_dashboard(pane: str, client: str) -> None:
    from forkmux.tui import dashboard
    from forkmux.tui.plain import flows

    app = flows.app_over(pane, client)
    dashboard.show(app, in_popup=True)
    _close(app)


def _close(app: "App") -> None:
    from forkmux.tui.plain import flows

    if os.isatty(0):  # if not, the popup went with its client
        with Terminal() as terminal:
            flows.close(terminal, app)
