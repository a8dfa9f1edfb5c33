"""Our end of plugin/bridge.js, which runs inside OpenCode's terminal interface."""

import json
from pathlib import Path

from forkmux.agents.base import Handover, Observation
from forkmux.agents.kit import records
from forkmux.agents.opencode.arguments import Choice
from forkmux.model import Environ, ForkmuxError, NamedTuple
from forkmux.model.conversation import Status
from forkmux.system import files, paths, processes
from forkmux.system.waiting import until

NO_MESSAGE = "OpenCode makes a conversation only with its first message. Send one first."

PLUGIN = Path(__file__).with_name("plugin")
_CONFIG = "OPENCODE_TUI_CONFIG"
_FOLDERS = "opencode-bridges"  # in our state folder
_TIMEOUT = 30  # seconds


class Bridge(NamedTuple):
    folder: Path
    state: records.Record  # empty in the plugin's first instant

    def observation(self, cwd: str) -> Observation:
        return Observation(
            self.state.get("id"),
            Status(self.state.get("status", Status.UNKNOWN)),
            self.state.get("directory") or cwd,
            starting=self.state.get("starting", not self.state),
            background_job=self.state.get("background", False),
            why_no_id=None if self.state.get("id") else NO_MESSAGE,
            moved=self.state.get("left", False),
        )

    def choice(self) -> Choice:
        get = self.state.get
        return Choice(get("agent"), get("model"), get("auto", False), get("rules", ()))

    def send(self, text: str, *, submit: bool) -> Handover:
        reply = self._ask({"text": text, "submit": submit})
        if not reply and submit:
            return Handover.UNSURE
        if not reply:
            raise ForkmuxError("OpenCode did not confirm the message.", "Look at its pane.")
        if "problem" in reply:
            hint = "`opencode models` and `opencode agent list` show what it has in that folder."
            raise ForkmuxError(f"OpenCode did not take the message: {reply['problem']}.", hint)
        return Handover.DONE if reply["done"] else Handover.NOT_NOW

    def stop_retrying(self) -> None:
        """End the turn, if it still waits to send a request again."""
        self._ask({"stopRetrying": True})

    def _ask(self, request: records.Record) -> records.Record:
        """The plugin's reply. It is empty if the plugin took the request and then said nothing."""
        ask = self.folder / f"{files.new_id()}.ask"
        answer = ask.with_suffix(".answer")
        files.write(ask, json.dumps(request))
        until(lambda: answer.exists() or not self.folder.exists(), _TIMEOUT, slowest=0.05)
        try:
            ask.unlink()
            return {"done": False}
        except FileNotFoundError:  # the plugin has taken it
            reply = until(lambda: records.load(answer), _TIMEOUT if self.folder.exists() else 0)
        answer.unlink(missing_ok=True)
        return reply or {}


def find(process: processes.Process) -> Bridge | None:
    for path in process.open_files():
        if path.endswith("/open") and f"/{_FOLDERS}/{process.pid}-" in path:
            folder = Path(path).parent
            return Bridge(folder, records.load(folder / "state.json"))
    return None


def left_behind(pid: int) -> bool:
    """Whether the plugin of a process that has ended had no chance to remove its folder."""
    return any((paths.state_dir() / _FOLDERS).glob(f"{pid}-*"))


def variables(environ: Environ) -> dict[str, str]:
    """What loads the plugin with no set-up. There is room for one file, and the user's stays."""
    return {} if environ.get(_CONFIG) else {_CONFIG: str(PLUGIN / "tui.json")}
