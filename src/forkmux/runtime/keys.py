"""What a tmux key runs: python -m forkmux.runtime.keys ACTION PANE CLIENT.

It prints nothing and exits 0, or tmux would cover the user's pane with a report. For a popup it
has tmux run the same command again, inside. Both runs come before the user sees anything, so
each imports only what it needs.
"""

import sys

from forkmux.system import popup

# Width and height, in percent of the screen.
_POPUPS = {
    "branch": (86, 66),
    "tree": (96, 96),
    "delete": (80, 60),
    "fork": (90, 80),
    "dashboard": (96, 96),
}
_INSIDE = "--inside"


def main(action: str, pane: str, client: str, stage: str = "") -> None:
    if stage == _INSIDE:
        from forkmux.tui import popups

        popups.run(action, pane, client)
        return
    try:
        if action == "next":
            from forkmux.cli.main import run_verb

            run_verb("next", ["--inbox", "--pane", pane, "--client", client], prog="forkmux next")
        else:
            again = [sys.executable, *sys.orig_argv[1:], _INSIDE]
            popup.show(again, pane, client, _POPUPS[action])
    except Exception as error:
        from forkmux.core import Call
        from forkmux.present.failures import explained

        failure = explained(error)
        Call.current().tmux.tell(f"forkmux: {failure.cause} {failure.hint}")


if __name__ == "__main__":
    main(*sys.argv[1:])
