"""Sending a checkout's commits and files to a host, less what that has already."""

import zlib
from collections.abc import Iterable, Sequence

from forkmux.core import App
from forkmux.core.hosts import connection, requests
from forkmux.core.worktrees import mirrors, pulling
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system import paths
from forkmux.system.git import Git, excludes, filters, packs, snapshots

_MOST_TAGS = 20


class Shipment(NamedTuple):
    files: requests.Files
    repositories: dict[str, Git]  # by path


def gather(
    git: Git, project: str, commit: str, others: Sequence[str] = (), source: Git | None = None
) -> Shipment:
    """`commit` has the files. Those of its submodules are as they are in `source`, or in `git`."""
    _require_its_files(git, commit)
    head = git.resolve("HEAD") or commit
    shallow = tuple(packs.shallow_commits(git))
    listed = [requests.Repository(".", head, commit, tuple(others), shallow, _tags(git, head))]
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
    rules = excludes.users_own(git)
    sees_modes = git.ask("config", "--bool", "core.fileMode") != "false"
    sent = requests.Files(project, git.branch(), tuple(listed), drivers, rules, sees_modes)
    return Shipment(sent, {".": git} | inner)


def send(
    app: App, host: str, shipment: Shipment, agent: str | None = None, blocks: Iterable[str] = ()
) -> requests.Has:
    """One at a time, so that the entrants of a race do not each send the same.

    Returns what the host had. It is asked about a transcript's `blocks` too, to save a round trip.
    """
    sent = shipment.files
    with app.lock(f"push-{zlib.crc32(f'{host} {sent.project}'.encode()):08x}"):
        had = connection.ask(app, host, requests.Offer(sent, agent, tuple(blocks)), requests.Has)
        wanted = {r.path: [r.head, r.files, *r.others, *r.tags.values()] for r in sent.repositories}
        if all(set(commits) <= set(had.commits.get(path, ())) for path, commits in wanted.items()):
            return had
        with app.progress_if_slow(f"Sending the files to {host}"):
            made = [
                packs.make(shipment.repositories[path], commits, had.commits.get(path, ()))
                for path, commits in wanted.items()
            ]
            connection.ask(app, host, requests.Store(sent), requests.Nothing, made)
    return had


def _tags(git: Git, head: str) -> dict[str, str]:
    """A build may take its version from `git describe`."""
    latest = f"--merged={head}", "--sort=-creatordate", f"--count={_MOST_TAGS}"
    found = git.lines(
        "for-each-ref", *latest, "--format=%(refname:lstrip=2) %(objectname)", "refs/tags"
    )
    return dict(line.split(" ") for line in found)


def _require_its_files(git: Git, commit: str) -> None:
    if not any(git.common.glob("objects/pack/*.promisor")):
        return
    listed = git.lines("rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
    if any(line.startswith("?") for line in listed):
        cause = f"{paths.short(git.top)} is a partial clone, and lacks files that a host needs."
        raise ForkmuxError(cause, "`git sparse-checkout disable` fetches them.")


def _files_of(git: Git, head: str) -> str:
    tree = snapshots.take(git)
    return head if tree == git.tree(head) else git.commit(tree, [head], "The parent's edits")
