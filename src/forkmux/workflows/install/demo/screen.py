"""The tour on a terminal: the demo's tmux above, and a guide below.

The two are panes of a second tmux server, so the guide stays in view wherever the user goes.
"""

from contextlib import suppress

from forkmux.model import Environ, ForkmuxError
from forkmux.system import programs, tmux
from forkmux.workflows.install.demo.tour import Tour

NEXT_KEY, QUIT_KEY = "Ctrl-N", "Ctrl-Q"


class DemoScreen:
    def __init__(self, tour: Tour, size: tuple[int, int]) -> None:
        self._server = tmux.Server(str(tour.root / "outer"))
        width, height = size
        options = {"prefix": "None", "status": "off", "escape-time": "0", "mouse": "on"}
        self._server.create(
            ["new-session", "-d", f"-x{width}", f"-y{height}"],
            ["env", "-u", "TMUX", *tour.server.argv(["attach"])],
            after=[
                *(["set-option", "-g", *option] for option in options.items()),
                ["bind-key", "-n", "C-n", "wait-for", "-S", "next"],
                ["bind-key", "-n", "C-q", "kill-server"],
            ],
            env={**_outside_tmux(tour.environ), "HOME": str(tour.root)},  # away from its tmux.conf
        )
        split = ["split-window", "-d", f"-l{max(10, height * 2 // 5)}"]
        guide = self._server.create(split, ["sleep", "1000000"])
        self.guide = self._server.call("display-message", "-pt", guide.id, "#{pane_tty}").strip()

    def attach(self, environ: Environ) -> None:
        """Until the user quits."""
        programs.interact(self._server.argv(["attach"]), env=_outside_tmux(environ))

    def await_next(self) -> None:
        self._server.call("wait-for", "next")

    def close(self) -> None:
        with suppress(ForkmuxError):
            self._server.call("kill-server")


def _outside_tmux(environ: Environ) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name not in ("TMUX", "TMUX_PANE")}
