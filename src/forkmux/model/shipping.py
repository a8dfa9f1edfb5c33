"""Where a fork's work has been landed, pushed and proposed. These records are stored."""

from collections.abc import Sequence

from forkmux.model import NamedTuple


def short_ref(ref: str) -> str:
    """A full ref or a commit, as the user would name it."""
    return ref.split("/", 2)[2] if ref.startswith("refs/") else ref[:12]


class Landing(NamedTuple):
    branch: str
    onto: str  # a full ref, or a commit
    commits: Sequence[str] = ()  # those that `land` made there, oldest first
    # What the last of them stands for: the change from one commit of the fork's files to another.
    given: str = ""
    work: str = ""
    turns: int = 0  # how many of its own the fork had taken by then


class RemoteBranch(NamedTuple):
    remote: str
    name: str
    pushed: str | None = None  # the last commit that `land` pushed there
    url: str | None = None  # of its pull request


class PullRequest(NamedTuple):
    """As it was last seen. Only a fork that was landed with `--pr` has one."""

    state: str  # open, draft, merged, closed or unknown
    checks: str | None = None  # passed, failed or pending
    merged_as: str | None = None  # a commit

    @property
    def is_over(self) -> bool:
        return self.state in ("merged", "closed")
