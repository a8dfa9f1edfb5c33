"""Which conversation a running Codex shows.

The process that runs a thread holds a lock named after it: the Codex in the pane if it is
embedded, else the daemon that all share. One lock settles it. Among several, the title names the
thread if it was set up to. Otherwise threads are ruled out until one is left, or none is named.
"""

import errno
import os
import re
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from forkmux.agents import Instance, Part, base, parts
from forkmux.agents.codex import arguments, rollouts, screen, transcript
from forkmux.agents.codex.screen import Screen
from forkmux.agents.kit import flags, records
from forkmux.model import Environ, ForkmuxError, UnknownForm
from forkmux.model.conversation import Status
from forkmux.system import paths, processes, tmux

Threads = Mapping[str, Path | None]  # with the rollout, once there is one

_UNSTARTED = "Codex has not opened a conversation yet. Answer what it asks, and try again."
_REMOTE = "This Codex shows a conversation that is stored on another machine."
_AMBIGUOUS = (
    "Codex has several conversations loaded, and its title does not name this one. "
    "Type `!child` in it, or add thread-id to its `/title` as `forkmux setup` does."
)
_OUTSIDE = (
    "This Codex runs outside tmux, where forkmux cannot see which conversation it shows. "
    "Type `!child` in it, or start it with `childmux codex`."
)
_LONGEST_START = 60  # seconds
_natives: dict[str, processes.Process] = {}


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> base.Observation | None:
        process, pane = instance
        words = flags.split_command(process.argv, "codex")[1]
        if not arguments.FLAGS.is_interactive(words):
            return None
        started_with, shown = arguments.FLAGS.parse(words), screen.of(pane)
        # A footer can be configured to look as it does at the start.
        starting = shown.starting and time.time() < process.started + _LONGEST_START
        shown = shown._replace(starting=starting)
        cwd = os.path.join(process.cwd() or "/", arguments.value(started_with, "--cd") or "")
        cwd = os.path.realpath(cwd)
        seen = base.Observation(None, shown.status, cwd, starting, shown.background_job)
        if arguments.has(started_with, ("--remote", "--cloud")):
            return seen._replace(why_no_id=_REMOTE)
        title = pane.title if pane else ""
        threads = _held_by(_native(process))
        if not threads and _may_use_daemon(started_with) and _shows_a_thread(shown, title):
            threads = _held_by(_daemon(self.home))
        if not threads:
            is_starting = bool(pane) and shown.status is not Status.WAITING
            return seen._replace(starting=is_starting, why_no_id=_UNSTARTED if pane else _OUTSIDE)
        left = _narrowed(rollouts.Rollouts(self.home), threads, title, shown)
        if len(left) != 1:
            return seen._replace(why_no_id=_AMBIGUOUS if pane else _OUTSIDE, moved=True)
        if path := threads[left[0]]:
            seen = seen._replace(cwd=rollouts.state(path).get("cwd") or seen.cwd)
            # The rollout does not tell a running turn from one that waits for an approval.
            if not pane and rollouts.last_task(path).get("type") != "task_started":
                seen = seen._replace(status=Status.IDLE)
        return seen._replace(id=left[0])

    def dialog(self, instance: Instance) -> base.Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def caller_id(self, nearest: processes.Process, environ: Environ) -> str | None:
        return environ.get("CODEX_THREAD_ID")

    def mcp_caller_id(self, nearest: processes.Process, call: base.ToolCall) -> str | None:
        return thread if isinstance(thread := call.meta.get("threadId"), str) else None

    def confinement(self) -> ForkmuxError | None:
        return _sandbox_error() if _is_sandboxed(self.environ) else None


def _may_use_daemon(started_with: Sequence[flags.Option]) -> bool:
    return not arguments.has(started_with, ("--no-daemon", *arguments.CONFIG_FLAGS))


def _shows_a_thread(shown: Screen, title: str) -> bool:
    has_box = shown.draft is not None and not shown.starting
    return has_box or bool(shown.prompts or screen.status_in(title) or _ids_in(title))


def _native(process: processes.Process) -> processes.Process | None:
    """Before Node 22.15, npm's launcher stays as the parent of the real program."""
    if process.identity not in _natives:
        for found in _downwards(process):
            # Not by `name`, which is "codex" too while `env` starts the launcher.
            if found.argv and os.path.basename(found.argv[0]).startswith("codex"):
                _natives[process.identity] = found
                break
    return _natives.get(process.identity)


def _downwards(process: processes.Process) -> Iterator[processes.Process]:
    yield process
    yield from processes.Table().descendants(process.pid)


def is_in_daemon(home: Path, thread: str) -> bool:
    return thread in _held_by(_daemon(home))


def _daemon(home: Path) -> processes.Process | None:
    pid = records.load(home / "app-server-daemon/daemon.pid").get("pid")
    return processes.find(pid) if isinstance(pid, int) else None


def _held_by(process: processes.Process | None) -> Threads:
    opened = process.open_files() if process else []
    locks = (re.search(r"/thread-writer-locks/([0-9a-f-]{36})\.lock$", path) for path in opened)
    written = {rollouts.thread_of(path): Path(path) for path in sorted(opened, key=len)}
    return {lock[1]: written.get(lock[1]) for lock in locks if lock}


def _narrowed(store: rollouts.Rollouts, threads: Threads, title: str, shown: Screen) -> list[str]:
    if prefixes := _ids_in(title):
        return [thread for thread in threads if thread.startswith(prefixes[-1])]
    if len(threads) == 1:
        return list(threads)
    # A thread that was resumed and not yet written to has no open rollout.
    files = {thread: path or store.live(thread) for thread, path in threads.items()}
    left = [t for t, path in files.items() if not (path and _is_subagent(path))]
    if len(left) > 1:
        names, parts = _names(store.home), re.sub(r"^[\u2800-\u28ff] ", "", title).split(" | ")
        left = [thread for thread in left if names.get(thread) in parts[:-1]] or left
    if len(left) > 1 and shown.prompts:
        left = [t for t in left if (path := files[t]) and _was_asked(store, path, shown.prompts)]
    return left


def _ids_in(title: str) -> list[str]:
    """Codex cuts each item of its title to 32 characters."""
    return re.findall(r"(?:^|[ |])([0-9a-f]{8}-[0-9a-f-]{20})\.\.\.", title)


def _names(home: Path) -> dict[str, str]:
    index = home / "session_index.jsonl"
    entries = map(records.parse, records.lines(index) if index.exists() else ())
    return {entry.get("id", ""): entry.get("thread_name", "") for entry in entries}


@lru_cache(maxsize=256)
def _is_subagent(path: Path) -> bool:
    return rollouts.is_subagent(rollouts.meta(path))


def _was_asked(store: rollouts.Rollouts, path: Path, beginnings: Sequence[str]) -> bool:
    asked = _prompts(store.home, path, path.stat().st_size)
    return all(any(p.startswith("".join(start.split())) for p in asked) for start in beginnings)


@lru_cache(maxsize=32)
def _prompts(home: Path, path: Path, size: int) -> list[str]:
    try:
        turns = transcript.read(rollouts.Rollouts(home).history(path)).turns
    except UnknownForm:  # whoever reads it for its own sake says so
        return []
    return ["".join(turn.prompt[:2000].split()) for turn in turns]


def _is_sandboxed(environ: Environ) -> bool:
    """Only macOS has a variable for it. On Linux it shows in what is refused."""
    return "CODEX_SANDBOX" in environ or _state_is_read_only() or _tmux_is_barred()


def _sandbox_error() -> ForkmuxError:
    return ForkmuxError(
        "This ran inside Codex's sandbox, where forkmux can reach neither tmux nor its own files.",
        "Have it approved to run outside the sandbox, or type it after `!`. "
        "`forkmux setup --allow codex` lets `$child` out for good, and `forkmux setup --mcp` "
        "gives Codex tools that work from the sandbox.",
    )


def _state_is_read_only() -> bool:
    folder = paths.state_location()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return bool(os.statvfs(nearest).f_flag & os.ST_RDONLY)


def _tmux_is_barred() -> bool:
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(tmux.current().socket)
    except OSError as refusal:
        return refusal.errno == errno.EPERM
    return False
