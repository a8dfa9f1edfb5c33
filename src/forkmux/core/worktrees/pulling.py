"""Bringing a mirror up to date with the worktree on its host."""

import time
from collections.abc import Iterator, Sequence
from typing import IO

from forkmux.core import App, Call
from forkmux.core.hosts import connection, known, reports, requests
from forkmux.core.worktrees import mirrors
from forkmux.model import ForkmuxError, NamedTuple, TimedOut, one_line
from forkmux.model.conversation import Conversation
from forkmux.model.hosts import Unreachable
from forkmux.store.hosts.tables import Hosts
from forkmux.system import files, waiting
from forkmux.system.git import Git, packs, submodules

OFFERED = "offered"  # the fork's ref for the base that it has if its host has made the last sync
_JOIN = "Take in the fork's new commits"
_REST = 10  # seconds for which this process leaves alone a host that has not answered it


class _Failure(NamedTuple):
    moment: float
    cause: str
    told: Call  # the last that was warned, as one command may look several times


_failures: dict[str, _Failure] = {}  # by host


def pull_if_possible(app: App, fork: Conversation, mirror: Git, parent: Git) -> None:
    """For a look at its work, which the last pull can serve too."""
    host = fork.host or ""
    if failure := _recent_failure(app, host):
        if failure.told is not app.call:
            _failures[host] = failure._replace(told=app.call)
            _warn_of_age(app, fork, mirror, failure.cause)
        return
    try:
        pull(app, fork, mirror, parent, between_turns=False)
    except (known.NoSuchHost, connection.Gone) as error:
        _warn_of_age(app, fork, mirror, error.cause)
    except Unreachable as error:
        _failures[host] = _Failure(time.monotonic(), error.cause, app.call)
        _warn_of_age(app, fork, mirror, error.cause)


def _recent_failure(app: App, host: str) -> _Failure | None:
    """None once the host has answered any other request."""
    failure = _failures.get(host)
    if failure is None or time.monotonic() - failure.moment >= _REST:
        return None
    stored = Hosts(app.database).get(host)
    return failure if stored and stored.failed else None


def pull_between_turns(
    app: App, fork: Conversation, mirror: Git, parent: Git, timeout: float | None
) -> None:
    """Its finished work. If the host or the fork is no more, the last pull is all that there is."""
    announced = False

    def pulled() -> bool:
        nonlocal announced
        try:
            pull(app, fork, mirror, parent, between_turns=True)
        except TimedOut:
            if not announced:
                app.progress(f"{fork.name} is busy. Waiting for the end of its turn…")
            announced = True
            return False
        return True

    try:
        if not waiting.until(pulled, timeout, first=0.3, slowest=1):
            cause = f"{fork.name} stayed busy, so nothing was changed."
            raise TimedOut(cause, "Try again when the turn has ended.")
    except (known.NoSuchHost, connection.Gone) as error:
        _warn_of_age(app, fork, mirror, error.cause)
        mirrors.write(mirror, mirrors.read(mirror)._replace(is_between_turns=True))
    except Unreachable as error:
        error.cause += " Nothing was changed."
        raise


def pull(app: App, fork: Conversation, mirror: Git, parent: Git, *, between_turns: bool) -> None:
    """Between turns, it raises TimedOut if an agent is at work there."""
    before, began = mirrors.read(mirror), time.time()
    inner = dict(submodules_of(parent))
    has = {
        path: (git.resolve("HEAD"), mirror.resolve(f"{before.tree}:{path}"), *before.submodules)
        for path, git in inner.items()
    }
    asked = requests.Pull(
        fork.id,
        tuple(packs.present(mirror, [before.head, before.tree])),
        {path: tuple(packs.present(inner[path], ids)) for path, ids in has.items()},
        between_turns,
    )
    host = connection.host_named(app, fork.host or "")
    is_doubtful = host.known.failed and not between_turns
    call = connection.Call(app, host, asked, requests.Pulled)
    with app.progress_if_slow(f"Fetching the work of {fork.name}"):
        pulled = call.result(patience=app.config.host_timeout if is_doubtful else None)
        _store(fork, mirror, inner, pulled, call.files)
    with app.repository_lock(mirror.common):
        if not began < mirrors.read(mirror).pulled <= time.time():  # by a later command
            _follow(fork, mirror, pulled, began, between_turns=between_turns)


def submodules_of(git: Git, prefix: str = "") -> Iterator[tuple[str, Git]]:
    """Each that is filled, and those inside it, by their paths."""
    if (git.top / ".gitmodules").exists():
        for path, inner in submodules.filled(git).items():
            yield prefix + path, inner
            yield from submodules_of(inner, f"{prefix}{path}/")


def _store(
    fork: Conversation,
    mirror: Git,
    inner: dict[str, Git],
    pulled: requests.Pulled,
    sent: Sequence[IO[bytes]],
) -> None:
    """A submodule's commits go into the parent's copy of it, where an apply finds them."""
    try:
        if len(sent) != 1 + len(pulled.submodules) or pulled.submodules.keys() - inner.keys():
            raise ForkmuxError("It is not what was asked for.", "")
        packs.store(mirror, sent[0], checked=True)
        packs.require_whole(mirror, [*filter(None, [pulled.merging]), pulled.head], [pulled.tree])
        for (path, commit), pack in zip(pulled.submodules.items(), sent[1:], strict=True):
            packs.store(inner[path], pack, checked=True)
            packs.require_whole(inner[path], [commit])
    except ForkmuxError as error:
        cause = f"What {fork.host} sent as the work of {fork.name} was refused."
        hint = f"`forkmux exec {fork.name} -- git fsck` checks it there."
        raise ForkmuxError(cause, hint, detail=error.detail or error.cause) from None


def _follow(
    fork: Conversation, mirror: Git, pulled: requests.Pulled, began: float, *, between_turns: bool
) -> None:
    assert fork.worktree is not None
    before, branch = mirrors.read(mirror), f"refs/heads/{fork.worktree.branch}"
    old_tip = mirror.resolve(branch)
    if pulled.tree != before.tree:
        mirrors.show(mirror, pulled.tree)
    made_here = before.made_here
    if old_tip and old_tip != before.tip:
        made_here = (*made_here, mirrors.MadeHere(old_tip, on=before.head))
    if (tip := _next_tip(mirror, old_tip, made_here, pulled.head)) != old_tip:
        mirror.set_ref(branch, tip)
    merge_head = mirror.private / "MERGE_HEAD"
    if not pulled.merging:
        merge_head.unlink(missing_ok=True)
    elif mirror.resolve("MERGE_HEAD") != pulled.merging:
        files.write(merge_head, f"{pulled.merging}\n")
    if offered := mirror.resolve(fork.worktree.ref(OFFERED)):
        if offered == pulled.base:
            mirror.set_ref(fork.worktree.base, offered)
        if offered == pulled.base or between_turns:
            mirror.set_ref(fork.worktree.ref(OFFERED), None)
    is_same = (pulled.head, pulled.tree) == (before.head, before.tree)
    now = before._replace(
        head=pulled.head,
        tree=pulled.tree,
        tip=tip,
        made_here=made_here,
        is_between_turns=between_turns or (is_same and before.is_between_turns),
        submodules=tuple(pulled.submodules.values()),
        conflicts=pulled.conflicts,
        left_out=pulled.left_out,
    )
    if now != before:  # a screen takes any write here for news
        mirrors.write(mirror, now._replace(pulled=began))
        mirrors.back_up(mirror, fork.worktree, tip)


def _next_tip(
    mirror: Git, tip: str | None, made_here: Sequence[mirrors.MadeHere], head: str
) -> str:
    """The host's, with the commits made here, unless the agent has dropped their basis."""
    own = next((one.tip for one in reversed(made_here) if mirror.contains(head, one.on)), None)
    if own is None or mirror.contains(head, own):
        return head
    if mirror.contains(own, head):
        return own
    if tip and mirror.lines("rev-parse", f"{tip}^@") == [own, head]:
        return tip
    return mirror.commit(mirror.tree(head), [own, head], _JOIN)


def _warn_of_age(app: App, fork: Conversation, mirror: Git, cause: str) -> None:
    moment = mirrors.read(mirror).pulled or reports.of(app, fork).seen or fork.created
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
    app.warn(f"{one_line(cause, 300)} This is the work of {fork.name} as it was at {when}.")
