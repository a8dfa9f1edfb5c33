"""This host's copy of a repository of another machine. Its forks are worktrees of that."""

import os
import time
import zlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from forkmux.core import App
from forkmux.core.hosts import requests
from forkmux.core.hosts.requests import Files, Repository
from forkmux.core.worktrees import pulling
from forkmux.hosting import histories, login
from forkmux.system import files, paths, programs
from forkmux.system.git import Git, checkout, excludes, packs, refs, snapshots

_RECEIVED = "refs/forkmux/received"
_KEPT = 30  # of the refs to what has been received
_FILES = "refs/forkmux/files"  # what its checkout was last given
_SETTINGS = "forkmux-config"  # in its git folder
# Claude Code puts this rule among the account's own, which do not count here.
_AGENTS_APPROVALS = "**/.claude/settings.local.json"


def offer(app: App, request: requests.Offer) -> requests.Has:
    login.read_meanwhile()
    # Before a large repository is sent in vain.
    if request.agent and not app.agents.get(request.agent, app.environ).program():
        app.agents.get(request.agent, login.logged_in(app).environ).require_installed()
    with lock(app, request.files):
        found = {one.path: _opened(app, request.files, one) for one in request.files.repositories}
    tips = "for-each-ref", "--format=%(objectname) %(parent)", _RECEIVED, "refs/tags"
    commits = {path: tuple(git.run(*tips).split()) for path, git in found.items()}
    return requests.Has(commits, tuple(histories.kept(request.blocks)))


def store(app: App, request: requests.Store, *sent: IO[bytes]) -> requests.Nothing:
    for one, pack in zip(request.files.repositories, sent, strict=True):
        git = _opened(app, request.files, one)
        packs.store(git, pack, checked=False)
        with app.repository_lock(git.common):
            if cut := {*packs.shallow_commits(git), *packs.present(git, one.shallow)}:
                files.write(git.common / "shallow", "".join(f"{c}\n" for c in sorted(cut)), 0o644)
            _keep(git, [*one.others, one.head, one.files])
    return requests.Nothing()


def lock(app: App, sent: Files) -> AbstractContextManager[bool]:
    """Hold it from `update` until the checkout is no longer read."""
    return app.lock(f"project-{sent.project}")


def update(app: App, sent: Files) -> Git:
    """Give its checkout the other machine's files, and return that. Ignored files stay."""
    top, *inner = sent.repositories
    git = _opened(app, sent, top)
    wanted = {one.path for one in inner}
    for path, _ in reversed(list(pulling.submodules_of(git))):
        if path not in wanted:
            files.remove(git.top / path)
    for name in sent.filters:  # without their keys and stores, they could only fail
        for key, value in {"clean": "", "smudge": "", "process": "", "required": "false"}.items():
            git.change("config", f"filter.{name}.{key}", value)
    with app.repository_lock(git.common):
        _see_as_the_sender(git, sent)
        if tags := "".join(f"update refs/tags/{name} {to}\n" for name, to in top.tags.items()):
            git.attempt("update-ref", "--stdin", stdin=os.fsencode(tags), shielded=True)
    _check_out(app, git, top)
    if sent.branch:
        _switch_to(app, git, sent.branch, top.head)
    for one in inner:
        folder, stored = git.top / one.path, _opened(app, sent, one)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".git").write_bytes(b"gitdir: " + os.fsencode(stored.common) + b"\n")
        _check_out(app, Git(folder, stored.common, stored.common, git.environ), one)
    return git


def _see_as_the_sender(git: Git, sent: Files) -> None:
    """This account's git settings must not hide a fork's new file, or change its bytes."""
    excludes.adopt(git, f"{_AGENTS_APPROVALS}\n{sent.excludes}")
    settings = {"excludesFile": os.devnull, "attributesFile": os.devnull, "autocrlf": "false"}
    if not sent.sees_modes:  # or the next sync would take back each mode that was applied
        settings["fileMode"] = "false"
    lines = "".join(f"\t{key} = {value}\n" for key, value in settings.items())
    files.write(git.common / _SETTINGS, f"[core]\n{lines}", 0o644)
    if _SETTINGS.encode() not in (git.common / "config").read_bytes():
        git.change("config", "--add", "include.path", _SETTINGS)


def _switch_to(app: App, git: Git, branch: str, head: str) -> None:
    """So that an agent can compare with it, and cannot take it. One that it has taken stays."""
    ref, as_sent = (
        f"refs/heads/{branch}",
        f"refs/forkmux/branches/{zlib.crc32(os.fsencode(branch))}",
    )
    with app.repository_lock(git.common):
        if git.resolve(ref) not in (None, git.resolve(as_sent)):
            return
        if branch in git.checkouts().values() or refs.is_being_rebased(git, branch):
            return
        orders = os.fsencode(f"update {ref} {head}\nupdate {as_sent} {head}\n")
        # It fails if a branch `a` is in the way of `a/b`.
        if not git.attempt("update-ref", "--stdin", stdin=orders, shielded=True).code:
            git.change("symbolic-ref", "HEAD", ref)


def _opened(app: App, sent: Files, one: Repository) -> Git:
    """A submodule's git folder is apart from the checkout, whose layout may change."""
    home = paths.xdg("XDG_DATA_HOME", ".local/share").resolve() / "forkmux/projects" / sent.project
    name = sent.project.rpartition("-")[0]
    if one.path != ".":
        name = f".modules/{zlib.crc32(os.fsencode(one.path)):08x}"
    top, environ = home / name, checkout.users_own(app.environ)
    if not (top / ".git/HEAD").exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        kind = "sha1" if len(one.head) == 40 else "sha256"
        result = programs.run(
            ["git", "init", "-q", f"--object-format={kind}", str(top)], env=environ
        )
        if result.code:
            raise checkout.failure(top, result)
    return Git(top, Path(top, ".git"), Path(top, ".git"), environ)


def _keep(git: Git, commits: list[str]) -> None:
    """The latest, so that a later pack can leave them out."""
    known = git.lines("for-each-ref", "--format=%(refname)", _RECEIVED)
    now = time.time_ns()
    orders = [f"delete {ref}\n" for ref in known[:-_KEPT]]
    orders += [f"create {_RECEIVED}/{now + n} {c}\n" for n, c in enumerate(dict.fromkeys(commits))]
    git.change("update-ref", "--stdin", stdin="".join(orders).encode())


def _check_out(app: App, git: Git, one: Repository) -> None:
    with app.repository_lock(git.common):
        given, move = git.resolve(_FILES), ("-c", "checkout.workers=0", "read-tree", "-u")
        # From one tree to another, git refuses to overwrite an edit.
        if not given or git.attempt(*move, "-m", given, one.files, shielded=True).code:
            if given:
                _save_edits(app, git, given)
            git.change(*move, "--reset", one.files)
        orders = f"option no-deref\nupdate HEAD {one.head}\nupdate {_FILES} {one.files}\n"
        git.change("update-ref", "--stdin", stdin=orders.encode())


def _save_edits(app: App, git: Git, given: str) -> None:
    """Somebody may have taken this copy for a place to work."""
    if (tree := snapshots.take(git)) == git.tree(given):  # a file was only touched
        return
    commit = git.commit(tree, [git.resolve("HEAD")], "Edits to forkmux's copy")
    git.set_ref(ref := f"refs/forkmux/overwritten/{int(time.time())}", commit)
    app.warn(f"{paths.short(git.top)} is only a copy, and had been edited. That is saved as {ref}.")
