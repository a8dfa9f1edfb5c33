"""The extensions that `setup` installs: one for /child and for naming each conversation, and one
for checkpoints."""

import json
import shlex
import time
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

from forkmux import __version__
from forkmux.agents import Part, base, parts
from forkmux.agents.catalog import Catalog
from forkmux.agents.gemini import SPEC, identity
from forkmux.agents.kit import mcp_servers, turn_hooks
from forkmux.model.edits import Feature, OwnFile
from forkmux.system import processes

# The hook stops this prompt. The model sees it only where hooks are off.
_REQUEST = "Tell the user that /child needs hooks and a trusted folder. Do not act on: "


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        folder = self.home / "extensions/forkmux"
        # Any exit code above 1 would block every prompt, as would a forkmux that is gone.
        run = {"name": "forkmux", "type": "command", "command": f"{shlex.join(hook)} || exit 1"}
        hooks = {event: [{"hooks": [run]}] for event in ("SessionStart", "BeforeAgent")}
        command = (
            'description = "Fork this conversation into a tmux pane: /child [OPTIONS] [PROMPT]"\n'
            f'prompt = "{_REQUEST}{{{{args}}}}"\n'
        )
        edits = (
            *_extension(folder, "Fork into tmux.", hooks),
            OwnFile(folder / "commands/child.toml", command),
        )
        title = "/child in Gemini CLI, and finding its conversations before their first prompt"
        restart = "Restart Gemini CLI. It reports /child as blocked, since no model is called."
        return [Feature(title, edits, afterwards=restart)]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        hooks = {
            event: [turn_hooks.handler(hook, moment, name="forkmux checkpoint")]
            for event, moment in (("BeforeAgent", "start"), ("AfterAgent", "end"))
        }
        folder = self.home / "extensions/forkmux-checkpoints"
        edits = _extension(folder, "Save the files at each turn.", hooks)
        restart = "Gemini CLI takes checkpoints from its next start."
        return Feature(turn_hooks.purpose("Gemini CLI"), edits, afterwards=restart)

    def mcp_server(self, command: Sequence[str]) -> Feature:
        entry = mcp_servers.program(mcp_servers.with_timeout(command))  # it waits ten minutes
        return mcp_servers.feature("Gemini CLI", self.home / "settings.json", "mcpServers", entry)

    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall | None:
        session, prompt = payload.get("session_id"), str(payload.get("prompt"))
        if not isinstance(session, str):
            return None
        if process := _caller():
            # Only a start gives the process another id in the log.
            is_start = payload.get("source") in ("startup", "resume")
            known = None if is_start else identity.recall(process)
            first_id = known.first_id if known else session
            identity.remember(process, identity.Memo(first_id, session, time.time()))
        if prompt.startswith(_REQUEST.rstrip()):
            return base.HookCall(prompt[len(_REQUEST) :], session)
        return None

    def hook_reply(self, message: str) -> str:
        # `"continue": false` reads better on screen, but leaves the request in the history.
        return json.dumps({"decision": "deny", "reason": message})


def _extension(folder: Path, about: str, hooks: Mapping[str, object]) -> tuple[OwnFile, ...]:
    manifest = {"name": folder.name, "version": __version__, "description": about}
    return (
        OwnFile(folder / "gemini-extension.json", json.dumps(manifest, indent=2) + "\n"),
        OwnFile(folder / "hooks/hooks.json", json.dumps({"hooks": hooks}, indent=2) + "\n"),
    )


def _caller() -> processes.Process | None:
    """The launcher of the Gemini CLI that runs this hook."""
    catalog = Catalog({})

    def is_gemini(process: processes.Process) -> bool:
        return catalog.recognise(process) == SPEC.name

    line = dropwhile(lambda process: not is_gemini(process), processes.myself().ancestors())
    return next(reversed(list(takewhile(is_gemini, line))), None)
