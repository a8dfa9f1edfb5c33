"""GitHub, through `gh` 2.23 or later."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from forkmux.model.shipping import PullRequest
from forkmux.system.forges.base import Forge, Proposal, Source
from forkmux.system.git import remotes

_URL = r"https?://\S+/pull/\d+"
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED", "STALE")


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
        found = self.ask("pr", "view", url, "--json=state,isDraft,mergeCommit,statusCheckRollup")
        state = found["state"].lower() or "unknown"
        return PullRequest(
            "draft" if state == "open" and found["isDraft"] else state,
            _verdict(found["statusCheckRollup"] or []),
            (found["mergeCommit"] or {}).get("oid"),
        )

    def source(self, number: int) -> Source:
        fields = "--json=url,headRefName,isCrossRepository"
        found = self.ask("pr", "view", str(number), fields, git=self.at_target())
        return Source(found["url"], found["headRefName"], found["isCrossRepository"])

    def _head(self, branch: str) -> str:
        """A bare name would mean a branch of the target."""
        own = remotes.place_of_pushes(self.git, self.remote)
        if own and self.other_target():
            return f"{own.path.partition('/')[0]}:{branch}"
        return branch


def _verdict(checks: Sequence[Mapping[str, str]]) -> str | None:
    """A check run has a conclusion once it has ended, and a commit status has a state."""
    current = (check for check in checks if not _was_replaced(check, checks))
    results = [check.get("conclusion") or check.get("state") or "" for check in current]
    if any(result not in (*_PASSED, *_PENDING) for result in results):
        return "failed"
    if any(result in _PENDING for result in results):
        return "pending"
    return "passed" if results else None


def _was_replaced(run: Mapping[str, str], checks: Sequence[Mapping[str, str]]) -> bool:
    """A workflow that starts again often cancels its earlier run, which stays in the list."""
    return run.get("conclusion") == "CANCELLED" and any(
        all(other.get(key) == run.get(key) for key in ("workflowName", "name"))
        for other in checks
        if other.get("conclusion") != "CANCELLED"
    )
