"""GitHub, through `gh` 2.23 or later."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from forkmux.model.shipping import PullRequest
from forkmux.system.forges.base import Forge, Proposal, Source
from forkmux.system.git import remotes

_URL = r"https?://\S+/pull/\d+"
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")


class GitHub(Forge):
    program = "gh"
    head_ref = "refs/pull/{number}/head"
    quiet: ClassVar = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    quiet |= {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}

    def open(self, proposal: Proposal) -> str:
        flags = [f"--head={self._head(proposal.branch)}", f"--title={proposal.title}"]
        flags += [f"--base={proposal.base}"] if proposal.base else []
        flags += ["--draft"] if proposal.draft else []
        result = self.attempt("pr", "create", *flags, "--body-file=-", stdin=proposal.body)
        said = result.complaint if "already exists" in result.complaint else result.text
        if url := re.search(_URL, said):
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
        found = self.ask("pr", "view", str(number), "--json=url,headRefName,isCrossRepository")
        return Source(found["url"], found["headRefName"], found["isCrossRepository"])

    def _head(self, branch: str) -> str:
        """gh proposes to `upstream` if there is one, and must then be told whose branch it is."""
        places = remotes.places(self.git)
        own, upstream = places.get(self.remote), places.get("upstream")
        if own and upstream and own != upstream:
            return f"{own.path.partition('/')[0]}:{branch}"
        return branch


def _verdict(checks: Sequence[Mapping[str, str]]) -> str | None:
    """A check run has a conclusion once it has ended, and a commit status has a state."""
    results = [check.get("conclusion") or check.get("state") or "" for check in checks]
    if any(result not in (*_PASSED, *_PENDING) for result in results):
        return "failed"
    if any(result in _PENDING for result in results):
        return "pending"
    return "passed" if results else None
