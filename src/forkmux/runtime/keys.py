"""What a tmux key runs: python -m forkmux.runtime.keys ACTION PANE CLIENT.

It prints nothing and exits 0, or tmux would cover the user's pane with a report. For a popup it
has tmux run the same command again, inside. Both runs come before the user sees anything, so
each imports only what it needs.
"""

import sys

from forkmux.system import popup

# Width and height, in percent of the screen.
_POPUPS = {"branch": (86, 66), "tree": (96, 96), "delete": (80, 60), "fork": (90, 80)}
_INSIDE = "--inside"


def main(action: str, pane: str, client: str, stage: str = "") -> None:
    if stage == _INSIDE:
        from forkmux.tui import popups

        popups.run(action, pane, client)
        return
    try:
        _press(action, pane, client)
    except Exception as error:
        from forkmux.present.failures import explained
        from forkmux.system import tmux

        failure = explained(error)
        tmux.current().tell(f"forkmux: {failure.cause} {failure.hint}")


def _press(action: str, pane: str, client: str) -> None:
    if action == "next":
        from forkmux.cli.main import run_verb

        run_verb("next", ["--pane", pane, "--client", client], prog="forkmux next")
        return
    width, height = _POPUPS[action]
    again = [sys.executable, *sys.orig_argv[1:], _INSIDE]

    def show(program: str) -> str:
        return popup.show(again, pane=pane, client=client, width=width, height=height, tmux=program)

    if complaint := show("tmux"):
        from forkmux.system import tmux

        server = tmux.current()
        server.sessions()  # which finds out if the tmux on PATH is too old for this server
        if server.program == "tmux" or (complaint := show(server.program)):
            raise tmux.TmuxError(complaint)


if __name__ == "__main__":
    main(*sys.argv[1:])
