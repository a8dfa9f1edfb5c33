"""The tour on a terminal: the demo's tmux above, and a guide below.

The two are panes of a second tmux server, so the guide stays in view wherever the user goes.
"""

from collections.abc import Sequence
from contextlib import suppress

from forkmux.model import Environ, ForkmuxError
from forkmux.system import programs, tmux
from forkmux.workflows.install.demo.stage import Stage

NEXT_KEY, QUIT_KEY = "Ctrl-N", "Ctrl-Q"
_FEWEST_ROWS_ABOVE = 6


class DemoScreen:
    def __init__(self, stage: Stage, size: tuple[int, int]) -> None:
        self._server = tmux.Server(str(stage.root / "outer"))
        width, height = size
        options = {"prefix": "None", "status": "off", "escape-time": "0", "mouse": "on"}
        self._server.create(
            ["new-session", "-d", f"-x{width}", f"-y{height}"],
            ["env", "-u", "TMUX", *stage.server.argv(["attach"])],
            after=[
                *(["set-option", "-g", *option] for option in options.items()),
                ["bind-key", "-n", "C-n", "wait-for", "-S", "next"],
                ["bind-key", "-n", "C-q", "kill-server"],
            ],
            env={
                **_outside_tmux(stage.environ),
                "HOME": str(stage.root),
            },  # away from its tmux.conf
        )
        self._guide = self._server.create(["split-window", "-d", "-l5"], ["sleep", "1000000"])

    def size(self) -> tuple[int, int]:
        """The columns and rows that the guide can have."""
        width, height = self._about_guide("#{window_width} #{window_height}").split()
        return int(width), max(int(height) - _FEWEST_ROWS_ABOVE - 1, 1)

    def show(self, lines: Sequence[str]) -> None:
        """The guide takes only the rows that it needs, which leaves the rest to the screens."""
        self._server.call("resize-pane", "-t", self._guide.id, "-y", str(len(lines)))
        with open(self._about_guide("#{pane_tty}"), "w", encoding="utf-8") as terminal:
            terminal.write("\x1b[H\x1b[J" + "\n".join(lines))

    def attach(self, environ: Environ) -> None:
        """Until the user quits."""
        programs.interact(self._server.argv(["attach"]), env=_outside_tmux(environ))

    def await_next(self) -> None:
        self._server.call("wait-for", "next")

    def close(self) -> None:
        with suppress(ForkmuxError):
            self._server.call("kill-server")

    def _about_guide(self, template: str) -> str:
        return self._server.call("display-message", "-pt", self._guide.id, template).strip()


def _outside_tmux(environ: Environ) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name not in ("TMUX", "TMUX_PANE")}
