"""Which forge a remote is on."""

import re

from forkmux.system import programs
from forkmux.system.forges import hosts
from forkmux.system.forges.base import Forge
from forkmux.system.forges.github import GitHub
from forkmux.system.forges.gitlab import GitLab
from forkmux.system.git import Git, remotes

_GITLAB_VARIABLES = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST")  # each holds a host or a URL


def of_remote(git: Git, remote: str) -> Forge:
    """By its host's name. For a company's own host, by what the user and the project have."""
    place = remotes.places(git).get(remote)
    names = hosts.names_of(place.host, git.environ) if place else set()
    named = (re.split("[/:]", git.environ.get(key, "").lower()) for key in _GITLAB_VARIABLES)
    if any("github" in name or "gitlab" in name for name in names):
        is_gitlab = any("gitlab" in name for name in names)
    elif any(names.intersection(parts) for parts in named):
        is_gitlab = True
    elif programs.which("glab", git.environ):
        is_gitlab = (git.top / ".gitlab-ci.yml").exists() or not programs.which("gh", git.environ)
    else:
        is_gitlab = False
    return GitLab(git, remote) if is_gitlab else GitHub(git, remote)


def of_pull_request(git: Git, remote: str, url: str) -> Forge:
    return GitLab(git, remote) if "/merge_requests/" in url else GitHub(git, remote)
