"""GitHub, through `gh` 2.23 or later."""

import re
from collections.abc import Sequence
from typing import ClassVar

from forkmux.model import NamedTuple
from forkmux.model.shipping import PullRequest
from forkmux.system.forges.base import Forge, Proposal, Source
from forkmux.system.git import remotes

_URL = r"https?://\S+/pull/\d+"
_STATES = ("OPEN", "MERGED", "CLOSED")
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED", "STALE")


# These have gh's own names for their fields.
class Check(NamedTuple):
    name: str | None = None
    workflowName: str | None = None
    conclusion: str | None = None
    state: str | None = None


class Commit(NamedTuple):
    oid: str | None = None


class Standing(NamedTuple):
    state: str
    isDraft: bool
    mergeCommit: Commit | None
    statusCheckRollup: tuple[Check, ...] | None


class Head(NamedTuple):
    url: str
    headRefName: str
    isCrossRepository: bool


class GitHub(Forge):
    program = "gh"
    remote_name = "github"
    default_keys = ("gh-resolved",)
    head_ref = "refs/pull/{number}/head"
    quiet: ClassVar = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    quiet |= {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_REPO": ""}

    def open(self, proposal: Proposal) -> str:
        flags = [f"--head={self._head(proposal.branch)}", f"--title={proposal.title}"]
        flags += [f"--base={proposal.base}"] if proposal.base else []
        flags += ["--draft"] if proposal.draft else []
        flags.append("--body-file=-")
        result = self.attempt("pr", "create", *flags, stdin=proposal.body, git=self.at_target())
        # With GH_DEBUG, other URLs come before that.
        if url := re.search(_URL, result.text or result.complaint.partition("already exists")[2]):
            return url[0]
        raise self.failure(result)

    def status(self, url: str) -> PullRequest:
        found = self.ask(Standing, "pr", "view", url, f"--json={','.join(Standing._fields)}")
        state = found.state.lower() if found.state in _STATES else "unknown"
        status = PullRequest(
            "draft" if state == "open" and found.isDraft else state,
            _verdict(found.statusCheckRollup or ()),
            (found.mergeCommit or Commit()).oid or None,
        )
        return self.checked(status)

    def source(self, number: int) -> Source:
        fields = f"--json={','.join(Head._fields)}"
        found = self.ask(Head, "pr", "view", str(number), fields, git=self.at_target())
        return self.checked(Source(*found))

    def _head(self, branch: str) -> str:
        """A bare name would mean a branch of the target."""
        own = remotes.place_of_pushes(self.git, self.remote)
        if own and self.other_target():
            return f"{own.path.partition('/')[0]}:{branch}"
        return branch


def _verdict(checks: Sequence[Check]) -> str | None:
    """A check run has a conclusion once it has ended, and a commit status has a state."""
    current = (check for check in checks if not _was_replaced(check, checks))
    results = [check.conclusion or check.state or "" for check in current]
    if any(result not in (*_PASSED, *_PENDING) for result in results):
        return "failed"
    if any(result in _PENDING for result in results):
        return "pending"
    return "passed" if results else None


def _was_replaced(run: Check, checks: Sequence[Check]) -> bool:
    """A workflow that starts again often cancels its earlier run, which stays in the list."""
    return run.conclusion == "CANCELLED" and any(
        (other.workflowName, other.name) == (run.workflowName, run.name)
        for other in checks
        if other.conclusion != "CANCELLED"
    )
