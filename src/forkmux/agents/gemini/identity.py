"""Which conversation a Gemini CLI process shows. It names it to no one but its hooks.

Without them there are two sources. Its arguments may name the conversation that it started with.
And the project's log lists what was typed into each process under that same id, so the prompts on
a screen tell whose log it is, and the log tells whether it has moved on with /clear or /resume.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from forkmux.agents import catalog
from forkmux.agents.gemini import SPEC, store, words
from forkmux.agents.gemini.store import Project, Typed
from forkmux.agents.kit import records
from forkmux.agents.wrapping import launchers
from forkmux.model import NamedTuple, UnknownForm
from forkmux.system import files, paths, processes
from forkmux.system.processes import Process

_CLEAR = r"/(clear|new)\b"
_BROWSE = r"/(resume|chat)$"
_CLEARING = 2  # seconds from /clear until its new transcript is there


class Memo(NamedTuple):
    """What is known of a process."""

    first_id: str
    id: str  # what it showed at `time`
    time: float
    certain: bool = True  # False if `first_id` comes from its screen


def recall(process: Process) -> Memo | None:
    saved = records.load(_memo_file(process))
    return Memo(**saved) if saved.keys() == set(Memo._fields) else None


def remember(process: Process, memo: Memo) -> None:
    path = _memo_file(process)
    for other in path.parent.glob("[0-9]*"):
        if not processes.identified(other.name):
            other.unlink(missing_ok=True)
    files.write(path, json.dumps(memo._asdict()))


class Identity(NamedTuple):
    id: str | None
    moved: bool = False  # it may have left the conversation that it started with


def identify(
    process: Process, project: Project | None, named: str | None, on_screen: Callable[[], list[str]]
) -> Identity:
    """`named` is the id in its arguments, and `on_screen` gives the prompts that it shows."""
    started = process.started
    memo = recall(process) or (Memo(named, named, started) if named else None)
    if project is None:
        return Identity(memo.id if memo else None)
    typed = [entry for entry in project.typed() if entry.time >= started]
    if typed and not (memo and memo.certain):
        # It restarts itself after some changes of settings, so the screen is asked each time.
        authors = _authors(on_screen(), typed)
        if len(authors) == 1 and not (memo and memo.first_id in authors):
            first_id = authors.pop()
            remember(process, memo := Memo(first_id, first_id, started, certain=False))
    if memo is None:
        return Identity(None)

    since = [e for e in typed if e.first_id == memo.first_id and e.time > memo.time]
    switches = [entry for entry in since if re.match(f"{_CLEAR}|{_BROWSE}", entry.text)]
    if not switches:
        return Identity(memo.id)
    switch = switches[-1]
    written = [path for path in project.transcripts() if store.modified(path) >= switch.time - 0.1]
    prompts = [entry for entry in since if entry.time > switch.time and entry.text[:1] != "/"]
    if prompts and (found := _only(project, [p for p in written if _holds(p, prompts)])):
        remember(process, memo._replace(id=found, time=switch.time))
    elif re.match(_CLEAR, switch.text):
        found = _only(project, [path for path in written if _began_with(path, switch)])
    else:  # resuming writes to the transcript, so if no other was written, none was picked
        stayed = len(switches) == 1 and all(project.id_of(path) == memo.id for path in written)
        found = memo.id if stayed else None
    return Identity(found, moved=True)


def _authors(shown: Sequence[str], typed: Sequence[Typed]) -> set[str]:
    """The processes, by first id, that were given the last prompts on a screen."""
    by_gist: dict[str, set[str]] = {}
    for entry in typed:
        by_gist.setdefault(_gist(entry.text), set()).add(entry.first_id)
    authors: set[str] = set()
    for gist in filter(None, map(_gist, reversed(shown))):
        these = by_gist.get(gist, set())
        if not (narrowed := authors & these if authors else these):
            break
        authors = narrowed
    return set(authors)


def _gist(prompt: str) -> str:
    """What wrapping and drawing leave unchanged of a prompt's first paragraph."""
    return re.sub(r"\W", "", re.split(r"\n\s*\n", prompt, maxsplit=1)[0])


def _holds(path: Path, prompts: Sequence[Typed]) -> bool:
    from forkmux.agents.gemini.transcript import History

    try:
        turns = History(path).turns()
    except (OSError, UnknownForm):
        return False
    gists = {_gist(words.unguarded(entry.text)) for entry in prompts}
    return any((t.started or 0) >= prompts[0].time and _gist(t.prompt) in gists for t in turns)


def _began_with(path: Path, clear: Typed) -> bool:
    began = records.seconds(store.header(path).get("startTime")) or 0
    return 0 <= began - clear.time <= _CLEARING


def _only(project: Project, transcripts: Sequence[Path]) -> str | None:
    return project.id_of(transcripts[0]) if len(transcripts) == 1 else None


def _memo_file(process: Process) -> Path:
    """A hook may come upon the wrapper that launched Gemini CLI, which discovery looks behind."""
    script = os.path.realpath(catalog.script_of(process))
    if not any(part in script for part in SPEC.packages):
        process = launchers.behind(catalog.Catalog({}), processes.Table(), process)
    return paths.state_dir("gemini") / process.identity
