"""Our end of the extensions that run inside Pi, and how `setup` installs them."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents import Part, parts
from forkmux.agents.base import HookCall
from forkmux.agents.kit import mcp_servers, records, turn_hooks
from forkmux.model import Environ
from forkmux.model.edits import Feature, OwnFile
from forkmux.system import files
from forkmux.system.processes import Process
from forkmux.system.waiting import until

EXTENSION = Path(__file__).with_name("extensions") / "bridge.js"
_PICKUP = 5  # seconds for an idle Pi to take a text
_CLOCK_ERROR = 2  # seconds in the time at which a process started
_RELOAD = "Type /reload in any Pi that is running."


def file_of(pid: int, environ: Environ, kind: str = "json") -> Path:
    """The extension goes by Pi's variables, which may not be ours."""
    state = environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.join(environ.get("HOME") or Path.home(), ".local/state")
    return Path(state, f"forkmux/pi/{pid}.{kind}")


def state_of(process: Process, environ: Environ) -> records.Record:
    """Empty for a Pi that has not loaded the extension."""
    path = file_of(process.pid, environ)
    try:
        is_its_own = path.stat().st_mtime > process.started - _CLOCK_ERROR
    except OSError:
        return {}
    return records.load(path) if is_its_own else {}


def hand_over(process: Process, environ: Environ, kind: str, text: str) -> bool:
    """`kind` is "send" or "fill". Whichever side removes the file has the text."""
    path = file_of(process.pid, environ, kind)
    files.write(path, records.whole(text))
    try:
        until(lambda: not path.exists(), _PICKUP, slowest=0.05)
    finally:
        try:
            path.unlink()
            is_taken = False
        except FileNotFoundError:
            is_taken = True
    return is_taken


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        copies = self._copy("bridge.js", hook), self._copy("child.js", hook)
        return [Feature("/child in Pi, and its exact status", copies, afterwards=_RELOAD)]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        copy = self._copy("checkpoints.js", hook)
        return Feature(turn_hooks.purpose("Pi"), (copy,), afterwards=_RELOAD)

    def mcp_server(self, command: Sequence[str]) -> Feature:
        entry = mcp_servers.program(mcp_servers.with_timeout(command))
        # By default only the model's scripts could call its tools.
        entry |= {"exposure": "direct", "timeout": mcp_servers.TIMEOUT}
        return mcp_servers.feature("Pi", self.home / "mcp.json", "mcpServers", entry)

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        text = payload.get("child")
        return HookCall(text, payload.get("session")) if isinstance(text, str) else None

    def _copy(self, name: str, hook: Sequence[str]) -> OwnFile:
        code = EXTENSION.with_name(name).read_text("utf-8").replace("HOOK", json.dumps(hook))
        return OwnFile(self.home.absolute() / f"extensions/forkmux-{name}", code)
