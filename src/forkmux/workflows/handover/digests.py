"""Getting the turns for a digest or a brief, from a transcript file or a conversation."""

import os
from pathlib import Path
from typing import BinaryIO

from forkmux.agents import AgentSpec, registry
from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, NotFound, UnknownForm
from forkmux.model.turns import Turn


class Source(NamedTuple):
    agent: str
    turns: list[Turn]
    cwd: str = ""  # not known for a file


def load(app: App, target: str | None) -> Source:
    """`target` is a file if it is a transcript, and else a REF."""
    is_file = bool(target) and os.path.exists(target or "") and not os.path.isdir(target or "")
    if target and is_file and (source := _from_file(app, Path(target), target)):
        return source
    try:
        return _from_conversation(app, target)
    except NotFound:
        if target and is_file:
            raise _no_transcript(target) from None
        if target and ("/" in target or target.endswith((".json", ".jsonl"))):
            problem = "is a folder" if os.path.isdir(target) else "does not exist"
            hint = "Give a transcript file, or a name from `forkmux ls`."
            raise NotFound(f"{target} {problem}.", hint) from None
        raise


def load_stream(app: App, stream: BinaryIO) -> Source:
    if source := _from_stream(app, stream, "The input"):
        return source
    raise _no_transcript("The input")


def _from_conversation(app: App, ref: str | None) -> Source:
    # Imported here, as a file needs neither tmux nor the database.
    from forkmux.core.conversations import Snapshot, resolve, transcripts

    state = resolve(app, ref)
    turns, cwd = transcripts.turns(app, state), state.conversation.cwd
    if state.remote:  # with the report that came with the turns
        report = Snapshot(app).of(state.conversation).report
        cwd = report.cwd if report else ""
    return Source(state.conversation.agent, turns, cwd)


def _from_file(app: App, path: Path, name: str) -> Source | None:
    if not path.is_file():
        with path.open("rb") as pipe:
            return _from_stream(app, pipe, name) if path.is_fifo() else None
    for spec in _likeliest_first(path):
        agent = registry.build(spec.name, spec, (spec.name,), app.environ)
        try:
            turns = agent.history.read_file(path)
        except UnknownForm as error:
            raise UnknownForm(name, error.found) from None
        if turns is not None:
            return Source(spec.name, turns)
    return None


def _likeliest_first(path: Path) -> list[AgentSpec]:
    """Each adapter that is tried has to be imported."""
    with path.open("rb") as file:
        start = file.readline(1000)
    marked = [s for s in registry.adapted() if s.transcript_mark and s.transcript_mark in start]
    return [*marked, *(spec for spec in registry.adapted() if spec not in marked)]


def _from_stream(app: App, stream: BinaryIO, name: str) -> Source | None:
    import shutil
    import tempfile

    # Each adapter looks at the start, and a pipe can be read only once.
    with tempfile.NamedTemporaryFile(prefix="forkmux-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        return _from_file(app, Path(copy.name), name)


def _no_transcript(name: str) -> ForkmuxError:
    titles = ", ".join(spec.title for spec in registry.adapted() if spec.tested)
    return ForkmuxError(
        f"{name} is not a transcript.",
        f"Give a file as its agent wrote it, in UTF-8. forkmux reads those of {titles}, "
        "and may need `forkmux update` for a newer release's form.",
    )
