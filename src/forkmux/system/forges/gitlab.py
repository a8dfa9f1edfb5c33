"""GitLab, through `glab`."""

import re
from typing import Any, ClassVar

from forkmux.model.shipping import PullRequest
from forkmux.system.forges.base import Forge, Proposal, Source
from forkmux.system.git import Git, remotes

_URL = r"(https?://\S+?)(?:/-)?/merge_requests/(\d+)"
_STATES = {"opened": "open", "locked": "open", "merged": "merged", "closed": "closed"}
_VERDICTS = {"success": "passed", "failed": "failed", "canceled": "failed", "skipped": None}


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
        found = self._view(named[2], f"--repo={named[1]}") if named else self._view(url)
        state, pipeline = _STATES.get(found["state"], "unknown"), found.get("head_pipeline")
        # A fast-forward makes no commit of its own.
        merged_as = found.get("merge_commit_sha") or found.get("squash_commit_sha") or found["sha"]
        return PullRequest(
            "draft" if state == "open" and found.get("draft") else state,
            _VERDICTS.get(pipeline["status"], "pending") if pipeline else None,
            merged_as if state == "merged" else None,
        )

    def source(self, number: int) -> Source:
        found = self._view(str(number), git=self.at_target())
        is_foreign = found["source_project_id"] != found["target_project_id"]
        return Source(found["web_url"], found["source_branch"], is_foreign)

    def _view(self, *which: str, git: Git | None = None) -> Any:
        return self.ask("mr", "view", *which, "--output=json", git=git)
