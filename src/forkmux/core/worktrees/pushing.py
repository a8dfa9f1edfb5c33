"""Sending a checkout's commits and files to a host, less what that has already."""

import zlib
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.hosts import connection, requests
from forkmux.core.worktrees import mirrors, pulling
from forkmux.model import NamedTuple
from forkmux.system.git import Git, excludes, filters, packs, snapshots


class Shipment(NamedTuple):
    files: requests.Files
    repositories: dict[str, Git]  # by path


def gather(
    git: Git, project: str, commit: str, others: Sequence[str] = (), source: Git | None = None
) -> Shipment:
    """`commit` has the files. Those of its submodules are as they are in `source`, or in `git`."""
    head = git.resolve("HEAD") or commit
    shallow = tuple(packs.shallow_commits(git))
    listed = [requests.Repository(".", head, commit, tuple(others), shallow)]
    # A mirror has no submodules, and the parent's hold the commits that it has pulled.
    pulled = mirrors.read(source).submodules if source and mirrors.is_mirror(source) else None
    inner = dict(pulling.submodules_of(git if pulled is not None else source or git))
    for path, one in inner.items():
        pinned = git.resolve(f"{commit}:{path}")  # None inside another submodule
        own_head = one.resolve("HEAD")
        if pulled is not None:
            own_head = next(iter(packs.present(one, [pinned, *pulled])), own_head)
        if own_head is None:
            continue
        snapshot = own_head if pulled is not None else _files_of(one, own_head)
        needed, cut = tuple(packs.present(one, [pinned])), tuple(packs.shallow_commits(one))
        listed.append(requests.Repository(path, own_head, snapshot, needed, cut))
    drivers = tuple(sorted(filters.drivers(git, with_lfs=True)))
    sent = requests.Files(project, git.branch(), tuple(listed), drivers, excludes.users_own(git))
    return Shipment(sent, {".": git} | inner)


def send(app: App, host: str, shipment: Shipment, agent: str | None = None) -> None:
    """One at a time, so that the entrants of a race do not each send the same."""
    sent = shipment.files
    with app.lock(f"push-{zlib.crc32(f'{host} {sent.project}'.encode()):08x}"):
        has = connection.ask(app, host, requests.Offer(sent, agent), requests.Has).commits
        wanted = {one.path: [one.head, one.files, *one.others] for one in sent.repositories}
        if all(set(commits) <= set(has.get(path, ())) for path, commits in wanted.items()):
            return
        with app.progress_if_slow(f"Sending the files to {host}"):
            made = [
                packs.make(shipment.repositories[path], commits, has.get(path, ()))
                for path, commits in wanted.items()
            ]
            connection.ask(app, host, requests.Store(sent), requests.Nothing, made)


def _files_of(git: Git, head: str) -> str:
    tree = snapshots.take(git)
    return head if tree == git.tree(head) else git.commit(tree, [head], "The parent's edits")
