"""A repository's .forkmux.toml, and the check and the server that it names."""

from forkmux.core.call import Question
from forkmux.core.worktrees import checking
from forkmux.model import NamedTuple
from forkmux.model.conversation import command
from forkmux.present import shapes
from forkmux.present.cells import Cell, Lines, duration
from forkmux.system import files, paths
from forkmux.workflows.project import dev, init


class Project(NamedTuple):
    path: str  # of its .forkmux.toml
    text: str
    trusted: bool


class Check(NamedTuple):
    passed: bool
    exit_code: int
    seconds: float
    log: str
    timed_out: bool
    command: str
    stale: bool  # the files or the command have changed since


class Server(NamedTuple):
    url: str
    port: int
    listening: bool
    conversation: shapes.Conversation  # the child that runs it


def project(standing: init.Standing) -> Project:
    return Project(str(standing.file.path), standing.file.text, standing.is_trusted)


def proposed(proposal: init.Proposal) -> Question:
    found = ", ".join(proposal.tools) or "no tool that forkmux knows"
    lines = (f"Found {found}.", "", *proposal.text.splitlines(), "")
    return Question(f"Write this as {paths.short(proposal.path)}?", lines)


def written_lines(written: Project) -> Lines:
    if written.trusted:
        yield f"Wrote and trusted {paths.short(written.path)}."
        yield "Commit it to share it. After any change to it, `forkmux trust` asks again.", "dim"
    else:
        yield f"Wrote {paths.short(written.path)}. The user must run `forkmux trust` to use it."


def check(known: checking.Known) -> Check:
    last = known.check
    facts = last.passed, last.exit_code, last.seconds, last.log, last.timed_out, last.command
    return Check(*facts, stale=known.is_stale)


def end_of_output(done: Check, size: int) -> str:
    """The last `size` bytes of its log. Empty if that is gone."""
    try:
        return files.tail(done.log, size).decode(errors="replace")
    except FileNotFoundError:
        return ""


def verdict(done: Check) -> tuple[str, str]:
    """A few words, and their style."""
    if done.passed:
        words, style = f"passed in {duration(done.seconds)}", "green"
    else:
        words, style = "timed out" if done.timed_out else f"failed (exit {done.exit_code})", "red"
    return (f"stale: {words}", "yellow") if done.stale else (words, style)


def check_lines(done: Check) -> Lines:
    words, style = verdict(done._replace(stale=False))
    line: Cell = f"The check {words}.", style
    yield line
    if done.stale:
        yield "That is stale: the files or the command have changed since it began.", "yellow"
    if not done.passed:
        yield f"Its output is in {paths.short(done.log)}."


def server(started: dev.Server) -> Server:
    child = shapes.conversation(started.state)
    return Server(started.url, started.port, started.is_listening, child)


def server_lines(started: dev.Server) -> Lines:
    state, name = started.state, started.fork.name
    where = f"in pane {state.pane.id}" if state.pane else "out of sight"
    if state.conversation.host:
        where = f"from {state.conversation.host}"
    if started.is_listening:
        yield f"{name} {'already ' * started.was_running}serves at {started.url}, {where}."
    else:
        yield f"The server of {name} runs {where}, but nothing answers at {started.url} yet."
        yield "If it has chosen another port, have `dev` use $FORKMUX_PORT.", "yellow"
    yield f"It ends with the fork, or with `{command('stop', state.conversation)}`.", "dim"
