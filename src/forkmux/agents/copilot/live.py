"""Which session a running Copilot CLI shows, and what that is doing."""

import time
from pathlib import Path

from forkmux.agents import Handle, Instance, Part, parts
from forkmux.agents.base import Dialog, Observation, ToolCall
from forkmux.agents.copilot import events, screen
from forkmux.agents.copilot.arguments import FLAGS, innermost
from forkmux.agents.copilot.sessions import Sessions
from forkmux.agents.kit import records
from forkmux.agents.wrapping import launchers
from forkmux.model import Environ
from forkmux.model.conversation import Status
from forkmux.system.processes import Process, myself

_SHOWN = b"] Registering foreground session: "
_LONGEST_START = 120  # seconds
_STATUS_AFTER = {
    "assistant.turn_start": Status.BUSY,
    "permission.requested": Status.WAITING,
    "assistant.turn_end": Status.IDLE,
    "abort": Status.IDLE,
    "session.error": Status.IDLE,
}


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> Observation | None:
        if not FLAGS.is_interactive(launchers.arguments(instance.process)):
            return None
        process, shown = innermost(instance.process), screen.of(instance)
        cwd = process.cwd() or "/"
        session, since = self._session(process)
        recorded = self._recorded_status(Handle(session, cwd), since) if session else Status.IDLE
        if shown.dialog:
            status = Status.WAITING
        elif shown.footer is not None:  # a hint can take the place of the spinner
            status = Status.BUSY if shown.is_working or recorded.is_mid_turn else Status.IDLE
        elif instance.pane and not recorded.is_mid_turn:
            is_young = time.time() - process.started < _LONGEST_START
            return Observation(session, Status.UNKNOWN, cwd, starting=is_young)
        else:
            status = recorded
        why = "Its log does not name its session. Start it with a log level of info or more."
        return Observation(session, status, cwd, why_no_id=None if session else why)

    def dialog(self, instance: Instance) -> Dialog | None:
        return screen.of(instance).dialog

    def caller_id(self, nearest: Process, environ: Environ) -> str | None:
        """A subagent's tools get its id, which names no session."""
        session = environ.get("COPILOT_AGENT_SESSION_ID", "")
        return session if Sessions(self.agent).has(Handle(session, "/")) else None

    def mcp_caller_id(self, nearest: Process, call: ToolCall) -> str | None:
        """Unlike the other agents, it starts a server for each session."""
        return self.caller_id(nearest, myself().environ())

    def to_signal(self, process: Process) -> Process:
        return innermost(process)

    def _session(self, process: Process) -> tuple[str | None, float]:
        """One process can hold several. Its log says which it shows, and since when."""
        chosen = FLAGS.given(launchers.arguments(process)).get("--log-dir")
        logs = Path(process.cwd() or "/", chosen) if chosen else self.home / "logs"
        for log in sorted(logs.glob(f"process-*-{process.pid}.log"), reverse=True)[:1]:
            line = next(records.lines_from_end(log, _SHOWN), b"").decode(errors="replace").split()
            since = records.seconds(line[0]) if line else None
            if since and since > process.started - 2:  # else an earlier process had this pid
                return line[-1], since
        held = list(self.home.glob(f"session-state/*/inuse.{process.pid}.lock"))
        held = [lock for lock in held if lock.stat().st_mtime > process.started - 2]
        return held[0].parent.name if len(held) == 1 else None, process.started

    def _recorded_status(self, handle: Handle, since: float) -> Status:
        path, answered = Sessions(self.agent).locate(handle), []
        for event in records.from_end(path, b'"type"') if path else ():
            if events.time_of(event) < since:
                break
            kind, request = str(event.get("type")), records.inside(event, "data").get("requestId")
            if kind == "permission.completed":  # which may come after the end of its turn
                answered.append(request)
            elif kind in _STATUS_AFTER and not event.get("agentId") and request not in answered:
                return _STATUS_AFTER[kind]
        return Status.IDLE
