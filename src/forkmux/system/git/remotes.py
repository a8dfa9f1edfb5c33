"""Remotes: which one to use, what it has, and pushing to it."""

import re

from forkmux.model import ForkmuxError, NamedTuple, NeedsUser
from forkmux.model.text import listing
from forkmux.system.git import Git, as_user, refs

_PASSWORD = r"(?<=://)[^/@\s]*@"


class Place(NamedTuple):
    host: str
    path: str  # such as owner/name


def names(git: Git) -> list[str]:
    return git.run("remote").split()


def places(git: Git) -> dict[str, Place]:
    """By the remote's name, for those that are on a host."""
    found = {}
    for name in names(git):
        for url in (refs.setting(git, f"remote.{name}.url"), git.run("remote", "get-url", name)):
            if place := _place(url or ""):
                found[name] = place
    return found


def place_of_pushes(git: Git, remote: str) -> Place | None:
    """A remote may fetch from a project, and push to the user's own copy of it."""
    return _place(git.run("remote", "get-url", "--push", remote)) or places(git).get(remote)


def _place(url: str) -> Place | None:
    form = r"(?:[\w+]+://(?:[^/@]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)"
    if not (parts := re.fullmatch(form, url)):
        return None
    return Place((parts[1] or parts[2]).lower(), parts[3].strip("/").removesuffix(".git"))


def for_pushing(git: Git, onto: str) -> str:
    """Where git would push a branch that was made from the ref `onto`."""
    known, (upstream, _) = names(git), counterpart(git, onto)
    branch = onto.removeprefix("refs/heads/")
    settings = f"branch.{branch}.pushRemote", "remote.pushDefault"
    # By convention, `upstream` is the project that `origin` is the user's own copy of.
    choices = [*(refs.setting(git, key) for key in settings), upstream != "upstream" and upstream]
    for choice in (*choices, "origin", *(known if len(known) == 1 else ())):
        if isinstance(choice, str) and choice in known:
            return choice
    if known:
        cause = f"It is not clear which remote to push to: {', '.join(known)}."
        raise ForkmuxError(cause, "Choose one with `git config remote.pushDefault NAME`.")
    raise ForkmuxError(
        "This repository has no remote.", "Add one with `git remote add origin URL`."
    )


def counterpart(git: Git, ref: str) -> tuple[str | None, str | None]:
    """The remote that a ref is on or follows, and its branch's name there."""
    for remote in sorted(names(git), key=len, reverse=True):
        if ref.startswith(prefix := f"refs/remotes/{remote}/"):
            return remote, ref.removeprefix(prefix)
    if not ref.startswith("refs/heads/"):
        return None, None
    # A branch may follow one of another name, as after `git switch -c topic origin/main`.
    branch = ref.removeprefix("refs/heads/")
    return refs.setting(git, f"branch.{branch}.remote"), branch


def shown_url(git: Git, remote: str) -> str:
    """All of them, if a push goes to several."""
    return re.sub(
        _PASSWORD, "", ", ".join(git.lines("remote", "get-url", "--push", "--all", remote))
    )


def is_relative(git: Git, remote: str) -> bool:
    """Whether it is a path that starts at the checkout."""
    url = git.run("remote", "get-url", "--push", remote)
    return ":" not in url and not url.startswith(("/", "~"))


def heads(git: Git, remote: str) -> dict[str, str]:
    """The branches, with their commits, where a push would go."""
    lines = _reach(
        git, remote, "ls-remote", "--heads", "--", _push_target(git, remote)
    ).splitlines()
    listed = (line.partition("\trefs/heads/") for line in lines)
    return {name: commit for commit, _, name in listed if name}


def fetch_pushed(git: Git, remote: str, branch: str, commit: str) -> None:
    """Get a commit that `heads` has listed."""
    if not refs.commit_of(git, commit):
        _fetch(git, remote, _push_target(git, remote), f"refs/heads/{branch}")


def fetch(git: Git, remote: str, theirs: str, ours: str) -> None:
    """One of its refs, into one of ours."""
    _fetch(git, remote, remote, f"+{theirs}:{ours}")


def push(git: Git, remote: str, branch: str, to: str, show: as_user.Show) -> None:
    """That branch and nothing else, whatever the config says, and never by force."""
    flags = ["--no-follow-tags", "--recurse-submodules=no", "--set-upstream"]
    refspec = f"refs/heads/{branch}:refs/heads/{to}"
    code, lines = as_user.shown(git, show, "push", *flags, "--", remote, refspec)
    if not code:
        return
    cause = f"The work is on the branch {branch}, but pushing it to {remote} failed."
    if any(re.match(r" ! \[rejected\]", line) for line in lines):
        raise NeedsUser(cause, "Someone has just pushed there. Land again to keep their commits.")
    detail = re.sub(_PASSWORD, "", listing(lines[-5:]))
    raise ForkmuxError(cause, "Fix what git names, and land again.", detail=detail)


def _push_target(git: Git, remote: str) -> str:
    """Its name if that will do, since a URL may hold a password."""
    url = git.run("remote", "get-url", "--push", remote)
    return remote if url == git.run("remote", "get-url", remote) else url


def _fetch(git: Git, remote: str, source: str, refspec: str) -> None:
    flags = "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"
    _reach(git, remote, "fetch", *flags, "--", source, refspec)


def _reach(git: Git, remote: str, *arguments: str) -> str:
    result = as_user.attempt(git, *arguments)
    if result.code:
        cause, detail = (
            f"git could not read from {remote}.",
            re.sub(_PASSWORD, "", result.complaint),
        )
        raise ForkmuxError(cause, "Fix what it names, and try again.", detail=detail)
    return result.text
