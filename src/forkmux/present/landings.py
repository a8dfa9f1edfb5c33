"""What `land` asks and tells, and a pull request in a few words."""

from collections.abc import Iterator

from forkmux.core.call import Question
from forkmux.model import NamedTuple, counted, one_line
from forkmux.model.changes import Change, stat, summary
from forkmux.model.shipping import short_ref
from forkmux.model.text import listing
from forkmux.present.cells import Lines
from forkmux.present.work import file_fields, stat_lines
from forkmux.workflows.ship import land
from forkmux.workflows.ship.publishing import Outgoing


class Landed(NamedTuple):
    branch: str
    commit: str  # the branch's last
    onto: str
    pushed: bool  # the remote has that commit
    url: str | None  # of the pull request
    name: str
    files: tuple[Change, ...]  # of the new commit; none if there was nothing new
    added: int
    deleted: int


def landed(done: land.Landed) -> Landed:
    remote = done.remote
    pushed, url = bool(remote and remote.pushed == done.commit), remote.url if remote else None
    onto = short_ref(done.onto) if done.onto.startswith("refs/") else done.onto
    return Landed(done.branch, done.commit, onto, pushed, url, done.name, **file_fields(done.files))


def landed_lines(done: land.Landed, *, with_files: bool = True) -> Lines:
    remote, result = done.remote, landed(done)
    outcome = f"{done.name} has nothing new to land on {done.branch}."
    if done.is_new:
        where = f"on the branch {done.branch}, from {short_ref(done.onto)}"
        outcome = f"Landed {done.commit[:7]} {where}: {summary(done.files)}."
    yield from stat_lines(done.files if with_files else (), outcome, [])
    if remote and done.was_pushed:
        yield f"Pushed it to {remote.remote}/{remote.name}."
    elif not result.pushed:
        flags = "--push pushes it" if result.url else "--push pushes it, and --pr also proposes it"
        yield f"It is only on this machine. {flags}.", "dim"
    if result.url:
        yield f"{'Opened the' if done.was_proposed else 'Its'} pull request: {result.url}"


def question(outgoing: Outgoing) -> Question:
    is_pushed = outgoing.message is not None or bool(outgoing.commits)
    if outgoing.proposal:
        text = "Push it, and open the pull request?" if is_pushed else "Open the pull request?"
    else:
        text = "Push it?"
    return Question(text, tuple(_leaving(outgoing)))


def _leaving(outgoing: Outgoing) -> Iterator[str]:
    remote, proposal = outgoing.remote, outgoing.proposal
    yield f"To the branch {remote.name} of {remote.remote} ({outgoing.url}):"
    if commits := outgoing.commits:
        theirs = len(outgoing.not_the_forks)
        whose = f", {theirs:,} of them not this fork's" if theirs else ""
        yield f"{counted(len(commits), 'earlier commit')} that {remote.remote} lacks{whose}:"
        yield from _indented([f"{c.id} {one_line(c.subject)}" for c in reversed(commits)], 20)
    if outgoing.message is not None:
        yield "A new commit:"
        yield from _indented(outgoing.message.strip().split("\n"), 1000)
    if outgoing.files:
        yield f"{summary(outgoing.files)}:"
        yield from _indented([line.replace("\n", "\\n") for line in stat(outgoing.files)], 200)
    if proposal:
        kind, base = "draft " * proposal.draft, proposal.base or "the default branch"
        where = f" of {outgoing.elsewhere}" if outgoing.elsewhere else ""
        yield f"A {kind}pull request into {base}{where}: {proposal.title}"
    elif remote.url:
        yield f"It goes into the pull request {remote.url}"
    if proposal and outgoing.lacks_base:
        yield f"But {remote.remote} has no branch {proposal.base}. Push that first, or use --onto."


def _indented(lines: list[str], most: int) -> list[str]:
    return [f"  {line}".rstrip() for line in listing(lines, most).split("\n")]
