"""The demo's account: a small project, and the practice agent at work in it."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forkmux.agents.catalog import Catalog
from forkmux.model import ForkmuxError
from forkmux.system import installation, programs, tmux
from forkmux.system.waiting import until
from forkmux.testing.throwaway import Throwaway

_TIMEOUT = 60  # seconds
_PROJECT = {
    "upload.py": (
        "CHUNK_SIZE = 1024 * 1024\n\n"
        "def upload(file, send):\n"
        "    while chunk := file.read(CHUNK_SIZE):\n"
        "        send(chunk)\n"
    ),
    "test_upload.py": (
        "from io import BytesIO\nfrom upload import upload\n\n"
        "sent = []\nupload(BytesIO(b'plum'), sent.append)\n"
        "if b''.join(sent) != b'plum':\n    raise SystemExit('The file did not arrive.')\n"
    ),
    "test.sh": 'for test in test_*.py; do python3 -B "$test" || exit; done\n',
    ".forkmux.toml": '[worktree]\ncheck = "sh test.sh"\n',
}
# The provider is a second account, to go on in at a usage limit.
_CONFIG = """default_agent = "practice"

[providers.spare]
family = "practice"
argv = "env PRACTICE_HOME=~/.spare practice"
"""


class Stage(Throwaway):
    """Its generators yield each line to show: what was typed, and what came of it."""

    def __init__(self) -> None:
        super().__init__("webapp")
        # For the project's tests, and for a shell that the user opens.
        ours = installation.program("forkmux").parent, Path(sys.executable).parent
        self.environ["PATH"] = os.pathsep.join([*map(str, ours), self.environ["PATH"]])
        self._screen: tmux.Pane | None = None

    def begin(self) -> None:
        for name, text in _PROJECT.items():
            (self.project / name).write_text(text)
        self.commit_project()
        # A login shell gets another PATH from /etc/profile.
        (self.home / ".profile").write_text(f"PATH={shlex.quote(self.environ['PATH'])}\n")
        config = self.home / ".config/forkmux/config.toml"
        config.parent.mkdir(parents=True)
        config.write_text(_CONFIG)
        self.forkmux("setup", "--yes", "--no-alias")
        self.forkmux("trust", "--yes")
        pane = self.server.create(
            ["new-session", "-d", "-s", "demo", "-n", self.project.name, "-x160", "-y40"],
            Catalog({}).get("practice", self.environ).command,
            after=[["set-option", "-g", "status-right", ""]],
            env=self.environ,
            cwd=str(self.project),
        )
        self._use(pane)
        self._await("\n>")

    def run(self, *commands: str) -> Iterator[str]:
        for command in commands:
            yield f"$ forkmux {command}"
            yield self.forkmux(*shlex.split(command)).rstrip()

    def type(self, text: str, until_shown: str) -> Iterator[str]:
        yield f"> {text}"
        self._pane.press("\x15")  # whatever the user tried meanwhile
        self._pane.paste(text)
        self._pane.press("\r")
        self._await(until_shown)

    def ask(self, text: str) -> Iterator[str]:
        """Have the first conversation take a turn."""
        yield f"> {text}"
        self.forkmux("send", self._pane.id, text)
        self.forkmux("wait", self._pane.id)

    def open_screen(self, command: str) -> Iterator[str]:
        yield f"$ forkmux {command}".rstrip()
        self._screen = self.server.create(
            ["new-window", "-t", "demo:", "-n", "forkmux"],
            programs.own("forkmux", *shlex.split(command)),
            env=self.environ,
            cwd=str(self.project),
        )

    def go_home(self) -> None:
        """Close the screen that a step opened, and show the first conversation."""
        if self._screen:
            with suppress(ForkmuxError):  # the user has quit it
                self.server.call("kill-pane", "-t", self._screen.id)
            self._screen = None
        self.forkmux("jump", self._pane.id, code=None)

    def follow(self, name: str) -> None:
        """From now on this is the first conversation, as after a rewind."""
        rows = json.loads(self.forkmux("ls", "--json"))
        panes = {row["pane"] for row in rows if row["name"].startswith(name)}
        self._use(next((p for p in self.server.panes() if p.id in panes), self._pane))

    def _use(self, pane: tmux.Pane) -> None:
        self._pane = pane
        # Each command of the tour runs as if it were typed in that pane.
        self.environ |= {"TMUX": f"{self.server.socket},0,0", "TMUX_PANE": pane.id}

    def _await(self, text: str) -> None:
        if not until(lambda: text in self._pane.capture(history=True), _TIMEOUT):
            raise ForkmuxError("The practice agent did not answer.", "Run `forkmux doctor`.")
