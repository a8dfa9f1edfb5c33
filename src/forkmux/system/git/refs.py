"""Branches and other refs, as the user names them."""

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


def branches(git: Git) -> list[str]:
    return git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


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
