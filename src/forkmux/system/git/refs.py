"""Branches and other refs, as the user names them."""

import os
import re

from forkmux.model import UsageError
from forkmux.system.git import Git


def full(git: Git, name: str, flag: str) -> str:
    """The full ref that the user means with the value of `flag`, or else the commit."""
    asked = "rev-parse", "--quiet", "--verify", "--end-of-options"
    commit = git.attempt(*asked, f"{name}^{{commit}}")
    if commit.code or not name:
        cause = f"{flag} {name[:100]!r} is not a branch, a tag or a commit of this repository."
        raise UsageError(cause, "`git branch --all` lists the branches. A new one needs a fetch.")
    ref = git.attempt("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", name)
    return ref.text.strip() if ref.text.startswith("refs/") else commit.text.strip()


def commit_of(git: Git, ref: str) -> str | None:
    return git.resolve(f"{ref}^{{commit}}")


def branches(git: Git, *filters: str) -> list[str]:
    return git.lines("for-each-ref", "--format=%(refname:lstrip=2)", *filters, "refs/heads")


def with_upstream(git: Git, *names: str) -> list[str]:
    """The commits of these refs and of the branches that they follow, as far as they exist."""
    upstreams = (f"{name.removeprefix('refs/heads/')}@{{upstream}}" for name in names)
    asked = "rev-parse", "--quiet", "--verify"
    found = (git.attempt(*asked, f"{name}^{{commit}}") for name in (*names, *upstreams))
    return list(dict.fromkeys(result.text.strip() for result in found if not result.code))


def main_lines(git: Git, *first: str) -> list[str]:
    """As `with_upstream`, and then for the branches that work is usually merged into."""
    usual = "refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"
    return with_upstream(git, *first, *usual)


def is_being_rebased(git: Git, branch: str) -> bool:
    """In any checkout. HEAD is detached meanwhile, so no listing shows it."""
    folders = git.common, *git.common.glob("worktrees/*")
    records = (file for folder in folders for file in folder.glob("rebase-*/head-name"))
    return any(os.fsdecode(file.read_bytes()).strip() == f"refs/heads/{branch}" for file in records)


def is_branch_name(git: Git, name: str) -> bool:
    is_special = name.startswith("-") or name in ("HEAD", "@")
    return not is_special and git.attempt("check-ref-format", f"refs/heads/{name}").code == 0


def branch_name_from(text: str) -> str:
    return re.sub(r"[^\w/-]+|/{2,}", "-", text).strip("-/") or "fork"


def clash(name: str, taken: list[str]) -> str | None:
    """The branch beside which git could not have this one, on any file system."""
    own = f"{name.lower()}/"
    others = ((other, f"{other.lower()}/") for other in taken)
    return next(
        (other for other, its in others if own.startswith(its) or its.startswith(own)), None
    )


def setting(git: Git, key: str) -> str | None:
    return git.ask("config", "--get", key) or None
