"""GitLab, through `glab`."""

import re
from typing import ClassVar

from forkmux.model import NamedTuple
from forkmux.model.shipping import PullRequest
from forkmux.system.forges.base import Forge, Proposal, Source
from forkmux.system.git import remotes

_URL = r"(https?://\S+?)(?:/-)?/merge_requests/(\d+)"
_STATES = {"opened": "open", "locked": "open", "merged": "merged", "closed": "closed"}
_VERDICTS = {"success": "passed", "failed": "failed", "canceled": "failed", "skipped": None}


# These have GitLab's own names for their fields.
class Pipeline(NamedTuple):
    status: str


class Standing(NamedTuple):
    state: str
    sha: str | None
    draft: bool | None = None
    head_pipeline: Pipeline | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None


class Head(NamedTuple):
    web_url: str
    source_branch: str
    source_project_id: int | None
    target_project_id: int


class GitLab(Forge):
    program = "glab"
    remote_name = "gitlab"
    default_keys = ("glab-resolved", "glab-resolved-base")
    head_ref = "refs/merge-requests/{number}/head"
    quiet: ClassVar = {"GLAB_CHECK_UPDATE": "false", "NO_COLOR": "1"}
    quiet |= {"GITLAB_REPO": "", "GITLAB_HEAD_REPO": ""}

    def open(self, proposal: Proposal) -> str:
        # glab takes an empty description for a missing one, and a dash for a wish to edit it.
        body = proposal.body if proposal.body.strip("- \n") else proposal.title
        # GitLab would carry out a line such as `/merge`. Markdown does not show the backslash.
        body = re.sub(r"(?m)^(?=/\w+(\s|$))", r"\\", body)
        flags = [f"--source-branch={proposal.branch}", f"--title={proposal.title}"]
        flags += [f"--target-branch={proposal.base}"] if proposal.base else []
        flags += ["--draft"] if proposal.draft else []
        # By itself it takes the first remote that is a fork, whoever's that is.
        if own := remotes.place_of_pushes(self.git, self.remote):
            flags.append(f"--head=https://{own.host}/{own.path}")
        flags += [f"--description={body}", "--yes"]
        result = self.attempt("mr", "create", *flags, git=self.at_target())
        if urls := [url[0] for url in re.finditer(_URL, result.text)]:
            return urls[-1]
        if other := re.search(r"(?s)already\s+exists.*?!(\d+)", result.complaint):
            return self.source(int(other[1])).url
        raise self.failure(result)

    def status(self, url: str) -> PullRequest:
        named = re.fullmatch(_URL, url)
        which = (named[2], f"--repo={named[1]}") if named else (url,)
        found = self.ask(Standing, "mr", "view", *which, "--output=json")
        state, pipeline = _STATES.get(found.state, "unknown"), found.head_pipeline
        # A fast-forward makes no commit of its own.
        merged_as = found.merge_commit_sha or found.squash_commit_sha or found.sha or None
        status = PullRequest(
            "draft" if state == "open" and found.draft else state,
            _VERDICTS.get(pipeline.status, "pending") if pipeline else None,
            merged_as if state == "merged" else None,
        )
        return self.checked(status)

    def source(self, number: int) -> Source:
        found = self.ask(Head, "mr", "view", str(number), "--output=json", git=self.at_target())
        is_foreign = found.source_project_id != found.target_project_id
        return self.checked(Source(found.web_url, found.source_branch, is_foreign))
