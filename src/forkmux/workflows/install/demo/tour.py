"""What the tour says and does."""

import json
import shlex
from collections.abc import Callable, Iterator

from forkmux.agents.catalog import Catalog
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system.waiting import until
from forkmux.testing.throwaway import Throwaway

_TIMEOUT = 60
_UPLOAD = "def upload(file, send):\n    send(file.read())\n"


class Step(NamedTuple):
    title: str
    about: str
    play: Callable[[], Iterator[str]]  # yields each line to show: what was typed, what came of it


class Tour(Throwaway):
    def __init__(self) -> None:
        super().__init__("webapp")

    def begin(self) -> None:
        (self.project / "upload.py").write_text(_UPLOAD)
        self.commit_project()
        self.forkmux("setup", "--yes", "--no-alias")
        self.pane = self.server.create(
            ["new-session", "-d", "-s", "demo", "-n", self.project.name, "-x160", "-y40"],
            Catalog({}).get("practice", self.environ).command,
            env=self.environ,
            cwd=str(self.project),
        )
        self._await("\n>")
        # Each command of the tour runs as if it were typed in that pane.
        self.environ |= {"TMUX": f"{self.server.socket},0,0", "TMUX_PANE": self.pane.id}

    def steps(self) -> list[Step]:
        return [
            Step(
                "A conversation",
                "This is the practice agent. It stands in for Claude Code or any other, and "
                "calls no model. First, ask it something.",
                self._ask,
            ),
            Step(
                "A child",
                "/child opens a second agent beside the first, with all that the first knows. "
                "Your focus stays. The child ends when its parent does.",
                self._child,
            ),
            Step(
                "A side quest",
                "Select a sentence and press prefix+B (Ctrl-B, then B) to chase it in a window "
                "of its own. The parent never knows.",
                self._branch,
            ),
            Step(
                "The tree",
                "prefix+T shows the topic: type to filter, Enter jumps. prefix+X deletes a "
                "branch, and `forkmux undo` brings it back.",
                self._tree,
            ),
            Step(
                "A fork in its own worktree",
                "It starts from your files as they are, uncommitted work included. `diff` shows "
                "its work, and `apply` brings that into your files.",
                self._worktree,
            ),
            Step(
                "Who needs me",
                "`forkmux` with no arguments is a dashboard of every agent. `status` is one line "
                "for your status bar, and `search` looks through all that was said.",
                self._overview,
            ),
            Step(
                "A race",
                "Give one task to several agents, each from the same conversation and files. "
                "Compare the facts, and pick.",
                self._race,
            ),
        ]

    def _ask(self) -> Iterator[str]:
        yield from self._type("why do uploads fail?", until_shown="too large.")
        yield self.forkmux("read", self.pane.id).rstrip()

    def _child(self) -> Iterator[str]:
        yield from self._type("/child fix the flaky tests", until_shown="Opened")
        yield from self._shown("wait fix-the-flaky-tests", "read fix-the-flaky-tests")

    def _branch(self) -> Iterator[str]:
        branch = "branch --name retries --text 'retries are not idempotent' --ask 'why not?' --wait"
        yield from self._shown(branch)

    def _tree(self) -> Iterator[str]:
        yield from self._shown("tree retries", "rm retries --yes")

    def _worktree(self) -> Iterator[str]:
        fork = "fork --name docs --lane docs/ --prompt 'write the upload guide' --wait"
        yield from self._shown(fork, "diff docs --stat", "apply docs")

    def _overview(self) -> Iterator[str]:
        yield from self._shown("ls", "search flaky")

    def _race(self) -> Iterator[str]:
        race = (
            "race --to practice:novice,practice:expert --name resume "
            "--prompt 'make the upload resumable' --check 'grep -q seek upload.py'"
        )
        yield f"$ forkmux {race}"
        names = [row["name"] for row in json.loads(self.forkmux(*shlex.split(race), "--json"))]
        self.forkmux("wait", *names)
        yield from self._shown("compare resume")
        rows = json.loads(self.forkmux("compare", "resume", "--json"))
        winner = next(row["name"] for row in rows if row["check"]["passed"])
        yield from self._shown(f"pick {winner} --yes")

    def _shown(self, *commands: str) -> Iterator[str]:
        for command in commands:
            yield f"$ forkmux {command}"
            yield self.forkmux(*shlex.split(command)).rstrip()

    def _type(self, text: str, until_shown: str) -> Iterator[str]:
        yield f"> {text}"
        self.pane.press("\x15")  # whatever the user tried meanwhile
        self.pane.paste(text)
        self.pane.press("\r")
        self._await(until_shown)

    def _await(self, text: str) -> None:
        if not until(lambda: text in self.pane.capture(history=True), _TIMEOUT):
            raise ForkmuxError("The practice agent did not answer.", "Run `forkmux doctor`.")
