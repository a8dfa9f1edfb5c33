"""What a running Claude Code is doing, from the file that each process keeps in sessions/.

A press of Left hands the conversation, under a new id, to a process of Claude Code's daemon. The
process in the pane is then a viewer, which can go on to show any of the daemon's jobs.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from forkmux.agents import Instance, Part, base, parts
from forkmux.agents.claude import arguments, screen
from forkmux.agents.kit import records
from forkmux.model import Environ
from forkmux.model.conversation import Status
from forkmux.system import processes, waiting

_STATUS = {
    "busy": Status.BUSY,
    "waiting": Status.WAITING,
    "idle": Status.IDLE,
    "shell": Status.IDLE,  # between turns, with a background job
}
_LIST_TITLE = "claude agents"  # how the pane's title ends while a viewer lists the jobs
_REWRITE_SECONDS = 0.5
_SELFTEST = "run `forkmux doctor --selftest`"


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> base.Observation | None:
        process, pane = instance
        own, cwd = entry_of(self.home, process), process.cwd() or "/"
        held = holder(self.home, instance, own)
        if held.get("spare"):
            return None
        if isinstance(session := held.get("sessionId"), str):
            moved_here = "parkedJobId" in own and own["parkedJobId"] == held.get("jobId")
            return base.Observation(
                session,
                _STATUS.get(str(held.get("status")), Status.UNKNOWN),
                str(held.get("cwd") or cwd),
                starting="status" not in held,
                background_job=held.get("status") == "shell",
                former_ids=(str(own.get("sessionId")),) if moved_here else (),
                detached=own.get("kind") == "bg",
            )
        if own.get("parkedJobId"):
            why = "It is not clear which background conversation it shows. Open one in its list."
            return base.Observation(None, Status.UNKNOWN, cwd, why_no_id=why, moved=True)
        if own:
            why = f"Its file in sessions/ names no conversation, so {_SELFTEST}."
            return base.Observation(None, Status.UNKNOWN, cwd, why_no_id=why)
        if not arguments.FLAGS.is_interactive(process.argv[1:]):
            return None
        if pane and screen.shows_dialog(pane):
            why = "It is at a start-up dialog. Answer that first."
            return base.Observation(None, Status.WAITING, cwd, why_no_id=why)
        why = f"It is still starting. If that lasts, {_SELFTEST}."
        return base.Observation(None, Status.UNKNOWN, cwd, starting=True, why_no_id=why)

    def dialog(self, instance: Instance) -> base.Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def caller_id(self, nearest: processes.Process, environ: Environ) -> str | None:
        held = holder(self.home, Instance(nearest, None), entry_of(self.home, nearest))
        return held.get("sessionId") or environ.get("CLAUDE_CODE_SESSION_ID")

    def crashed(self, pid: int) -> bool:
        return entry_path(self.home, pid).exists()  # it removes the file as it quits


def entry_path(home: Path, pid: int) -> Path:
    return home / f"sessions/{pid}.json"


def entry_of(home: Path, process: processes.Process) -> records.Record:
    """The file of this very process. One stays behind after a kill, and pids come round again."""
    path = entry_path(home, process.pid)
    # It is rewritten in place, and so is empty for an instant at each change of status.
    entry = waiting.until(lambda: records.load(path), _REWRITE_SECONDS if path.exists() else 0)
    return entry if entry and _wrote(process, entry) else {}


def holder(home: Path, instance: Instance, own: records.Record) -> records.Record:
    """The entry of the process that holds the conversation which `instance` shows."""
    job = own.get("parkedJobId") if own else arguments.viewed_job(instance.process.argv[1:])
    if job is None:
        return own
    entries = list(_entries(home))
    jobs = [entry for entry in entries if "jobId" in entry and not entry.get("spare")]
    first = next((entry for entry in jobs if job in (entry["jobId"], entry.get("sessionId"))), {})
    if not instance.pane or instance.pane.title.endswith(_LIST_TITLE):
        return first
    # Nothing records which job a viewer has gone on to, but the pane takes its title.
    title = re.sub(r"^\W ", "", instance.pane.title)  # less its spinner
    watched = [entry for entry in jobs if not entry.get("unwatched")]
    named = [entry for entry in watched or jobs if title in _titles(home, entry)]
    shown = named or watched or [first]  # for a moment after it opens a job, none is watched
    if len(shown) == 1:
        return shown[0]
    parked = {entry.get("parkedJobId") for entry in entries}
    nobody_moved = all(entry is first or entry["jobId"] in parked for entry in shown)
    # `claude attach`, which has no entry, sets no title until it leaves its first job.
    return first if first in shown and (nobody_moved or not own) else {}


def job_of(home: Path, entry: records.Record) -> records.Record:
    """What the daemon knows about the process with this entry. Empty for any other process."""
    return records.load(home / f"jobs/{entry['jobId']}/state.json") if "jobId" in entry else {}


def _titles(home: Path, entry: records.Record) -> tuple[object, ...]:
    job = job_of(home, entry)
    return entry.get("name"), job.get("name"), job.get("intent")


def _entries(home: Path) -> Iterator[records.Record]:
    for path in (home / "sessions").glob("*.json"):
        process = processes.find(int(path.stem)) if path.stem.isdigit() else None
        if process and (entry := entry_of(home, process)):
            yield entry


def _wrote(process: processes.Process, entry: records.Record) -> bool:
    if sys.platform == "linux":
        return entry.get("procStart") == process.start
    # Elsewhere a start is in epoch seconds, and a file from before it is another process's.
    started = entry.get("startedAt")
    return isinstance(started, int) and started / 1000 >= float(process.start) - 1
