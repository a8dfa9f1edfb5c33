"""The part of a sync that changes a fork's files, when those are on a host."""

from pathlib import Path

from forkmux.core import App
from forkmux.core.hosts import connection, requests
from forkmux.core.worktrees import mirrors, pulling, pushing
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import one_line
from forkmux.system.git import merges


def merge(
    app: App,
    checkouts: Checkouts,
    work: str,
    ours: str,
    parent: str,
    base: str,
    trial: merges.Merged,
    note: str,
) -> Path | None:
    """Returns where the note is there, or None if the fork has gone on since it was pulled.

    The base moves here only when a pull shows that the host has merged, so a cut harms nothing.
    """
    fork, mirror = checkouts.conversation, checkouts.fork
    host, pulled = fork.host or "", mirrors.read(mirror)
    result = mirror.commit(trial.tree, [work, parent], "The merged files")
    shipment = pushing.gather(checkouts.parent, pulled.project, parent, [work, ours, base, result])
    pushing.send(app, host, shipment)
    mirror.set_ref(checkouts.worktree.ref(pulling.OFFERED), base)
    commits = pulled.head, work, ours, parent, base, result
    left_open = tuple(trial.conflicts), tuple(trial.stages)
    asked = requests.Merge(fork.id, shipment.files, *commits, *left_open, note)
    path = connection.ask(app, host, asked, requests.Merged).note
    pulling.pull_if_possible(app, fork, mirror, checkouts.parent)
    return Path(one_line(path, 4096)) if path else None
