"""Which forge a remote is on."""

from forkmux.system import programs
from forkmux.system.forges.base import Forge
from forkmux.system.forges.github import GitHub
from forkmux.system.forges.gitlab import GitLab
from forkmux.system.git import Git, remotes


def of_remote(git: Git, remote: str) -> Forge:
    """By its host's name. For a company's own host, by what the user and the project have."""
    place = remotes.places(git).get(remote)
    host = place.host if place else ""
    if "github" in host or "gitlab" in host:
        is_gitlab = "gitlab" in host
    elif host and host in git.environ.get("GITLAB_HOST", ""):
        is_gitlab = True
    elif programs.which("glab", git.environ):
        is_gitlab = (git.top / ".gitlab-ci.yml").exists() or not programs.which("gh", git.environ)
    else:
        is_gitlab = False
    return GitLab(git, remote) if is_gitlab else GitHub(git, remote)


def of_pull_request(git: Git, remote: str, url: str) -> Forge:
    return GitLab(git, remote) if "/merge_requests/" in url else GitHub(git, remote)
