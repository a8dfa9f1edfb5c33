"""A scripted forge for the real `gh` and `glab`, and the bare repository behind it.

git reaches the repository by an ssh URL, through a script that runs the command here.
"""

import json
import os
import re
import shutil
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from rig.repositories import commit, write
from rig.world import REPOSITORY, TOOLS

PROGRAMS = f"{TOOLS}:{REPOSITORY}/.tools/glab/bin:{os.environ['PATH']}"
OWNERS = ("team", "me", "another")  # of the project, and of two forks of it


class Forge:
    """Its pull requests are dicts, numbered from 1. A test changes them as a reviewer would."""

    def __init__(self, world):
        self.world, self.pulls, self.calls = world, [], []
        self.is_down, self.first_checks = False, None
        self.proposed = []  # the repository that each was asked of, and whose branch it named
        if not (program := shutil.which(self.program, path=PROGRAMS)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                f"{self.program} is not installed"
            )
        (world.bin / self.program).symlink_to(program)
        self.bare = world.root / "forge/team/app.git"
        world.git("init", "--quiet", "--bare", "-b", "main", self.bare)
        ssh = world.script(
            "local-ssh", f'cd {self.bare.parents[1]}; for last; do :; done; eval "$last"'
        )
        world.git("config", "--global", "core.sshCommand", ssh)
        world.git("config", "--global", "ssh.variant", "simple")
        world.git("remote", "add", "origin", f"git@{self.host}:team/app.git")
        world.git("push", "--quiet", "--set-upstream", "origin", "HEAD")
        self._server = self._serve(self._handler())
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def git(self, *arguments, **options):
        return self.world.git(*arguments, cwd=self.bare, **options).strip()

    def url_of(self, owner):
        """That of a fork, which shares the project's branches."""
        if not (link := self.bare.parents[1] / owner).exists():
            link.symlink_to("team")
        return f"git@{self.host}:{owner}/app.git"

    def branches(self):
        return self.git(
            "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/tags"
        ).split()

    def colleague(self, branch, start=None):
        """Someone else's clone, on that branch."""
        clone = self.world.root / "colleague"
        if not clone.exists():
            self.world.git("clone", "--quiet", self.bare, clone)
        self.world.git("fetch", "--quiet", cwd=clone)
        self.world.git("switch", "--quiet", "-C", branch, f"origin/{start or branch}", cwd=clone)
        return clone

    def push_as_colleague(self, branch, contents, start=None):
        clone = self.colleague(branch, start)
        write(clone, contents)
        commit(self.world, clone, "A colleague's change")
        self.world.git("push", "--quiet", "origin", branch, cwd=clone)
        return self.git("rev-parse", branch)

    def squash(self, number, edits=None):
        """Merge it as the forge's button does, with a maintainer's last `edits`."""
        pull = self.pulls[number - 1]
        clone = self.colleague(pull["base"])
        self.world.git("merge", "--squash", f"origin/{pull['head']}", cwd=clone)
        write(clone, edits or {})
        commit(self.world, clone, pull["title"])
        self.world.git("push", "--quiet", "origin", "HEAD", f":{pull['head']}", cwd=clone)
        pull |= {"state": "merged", "merged_as": self.git("rev-parse", pull["base"])}

    def add(self, head, base="main", title="Theirs", body="", draft=False, foreign=False):
        """Returns a complaint, for what the real ones refuse."""
        if missing := {head, base} - set(self.branches()):
            return f"There is no branch {min(missing)}"
        if not self.git("rev-list", f"{base}..{head}"):
            return f"No commits between {base} and {head}"
        number = len(self.pulls) + 1
        pull = {"number": number, "head": head, "base": base, "title": title, "body": body}
        pull |= {"draft": draft, "foreign": foreign, "state": "open", "checks": self.first_checks}
        self.pulls.append(pull | {"url": self.url.format(number), "merged_as": None})
        self.git("update-ref", self.head_ref.format(number), head)
        return None

    def open_for(self, head):
        return [pull for pull in self.pulls if (pull["head"], pull["state"]) == (head, "open")]

    def _handler(self):
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_GET(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                forge.calls.append((self.command, self.path, body))
                code, reply = (
                    (400, {}) if forge.is_down else forge.reply(self.command, self.path, body)
                )
                data = json.dumps(reply).encode()
                self.send_response(code)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET

        return Handler


class GitHub(Forge):
    program, host = "gh", "github.com"
    url, head_ref = "https://github.com/team/app/pull/{}", "refs/pull/{}/head"

    def _serve(self, handler):
        socket = self.world.root / "github.sock"
        write(
            self.world.home, {".config/gh/config.yml": f"version: 1\nhttp_unix_socket: {socket}\n"}
        )
        self.world.env["GH_TOKEN"] = "scripted"
        return socketserver.ThreadingUnixStreamServer(str(socket), handler)

    def reply(self, method, path, body):
        query, given = body.get("query", ""), body.get("variables") or {}
        if "createPullRequest" in query:
            asked = given["input"]
            owner, _, head = asked["headRefName"].rpartition(":")
            target = asked["repositoryId"]
            self.proposed.append((target, owner or target))
            names = head, asked["baseRefName"]
            if complaint := self.add(*names, asked["title"], asked["body"], asked["draft"]):
                return 200, {"errors": [{"message": complaint}]}
            made = {"id": "P", "url": self.pulls[-1]["url"]}
            return 200, {"data": {"createPullRequest": {"pullRequest": made}}}
        if "pr_number" in given:
            if given["pr_number"] > len(self.pulls):
                return 200, {"errors": [{"message": "Could not resolve to a PullRequest"}]}
            found = {"pullRequest": self._shown(self.pulls[given["pr_number"] - 1])}
        elif "headRefName" in given:
            nodes = list(map(self._shown, self.open_for(given["headRefName"])))
            found = {"pullRequests": {"nodes": nodes}, "defaultBranchRef": {"name": "main"}}
        else:
            owner = given.get("owner", "team")
            found = {"id": owner, "name": "app", "owner": {"login": owner}}
            found |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
        return 200, {"data": {"repository": found}}

    def _shown(self, pull):
        run = {"__typename": "CheckRun", "name": "test", "status": "COMPLETED"}
        lint = run | {"name": "lint"}
        runs = {
            None: [],
            "passed": [run | {"conclusion": "SUCCESS"}, run | {"conclusion": "SKIPPED"}],
            "restarted": [run | {"conclusion": "CANCELLED"}, run | {"conclusion": "SUCCESS"}],
            "cancelled": [run | {"conclusion": "CANCELLED"}, lint | {"conclusion": "SUCCESS"}],
            "pending": [run | {"conclusion": "SUCCESS"}, run | {"status": "IN_PROGRESS"}],
            "failed": [
                run | {"status": "QUEUED"},
                {"__typename": "StatusContext", "state": "ERROR"},
            ],
        }[pull["checks"]]
        rollup = {"commit": {"statusCheckRollup": {"contexts": {"nodes": runs}}}}
        return {
            "id": "P",
            "number": pull["number"],
            "url": pull["url"],
            "state": pull["state"].upper(),
            "isDraft": pull["draft"],
            "baseRefName": pull["base"],
            "headRefName": pull["head"],
            "isCrossRepository": pull["foreign"],
            "mergeCommit": pull["merged_as"] and {"oid": pull["merged_as"]},
            "statusCheckRollup": {"nodes": [rollup]},
        }


class GitLab(Forge):
    program, host = "glab", "gitlab.test"
    url, head_ref = "http://gitlab.test/team/app/-/merge_requests/{}", "refs/merge-requests/{}/head"

    def _serve(self, handler):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        account = f"token: scripted, api_protocol: http, api_host: '127.0.0.1:{server.server_port}'"
        config = f"check_update: false\ntelemetry: false\nhosts:\n  {self.host}: {{{account}}}\n"
        write(self.world.home, {".config/glab-cli/config.yml": config})
        (self.world.home / ".config/glab-cli/config.yml").chmod(0o600)
        return server

    def reply(self, method, path, body):
        path = urlsplit(path).path
        owner = re.match(r"(?:.*/projects/(\w+)%2F)?", path)[1] or "team"
        if method == "POST" and path.endswith("/merge_requests"):
            self.proposed.append((OWNERS[body["target_project_id"] - 1], owner))
            if others := self.open_for(body["source_branch"]):
                exists = "Another open merge request already exists for this source branch"
                return 409, {"message": [f"{exists}: !{others[0]['number']}"]}
            title = body["title"].removeprefix("Draft: ")
            names = body["source_branch"], body["target_branch"]
            if complaint := self.add(*names, title, body["description"], title != body["title"]):
                return 400, {"message": [complaint]}
            return 201, self._shown(self.pulls[-1])
        if (number := re.search(r"/merge_requests/(\d+)$", path)) and int(number[1]) <= len(
            self.pulls
        ):
            return 200, self._shown(self.pulls[int(number[1]) - 1])
        if re.search(r"/projects/[^/]+$", path):
            project = {"id": OWNERS.index(owner) + 1, "path_with_namespace": f"{owner}/app"}
            parent = None if owner == "team" else {"id": 1, "path_with_namespace": "team/app"}
            project |= {"default_branch": "main", "forked_from_project": parent}
            project |= {"merge_requests_enabled": True, "merge_requests_access_level": "enabled"}
            page = f"http://{self.host}/{owner}/app"
            return 200, project | {"web_url": page, "http_url_to_repo": f"{page}.git"}
        return 404, {"message": "404 Not Found"}

    def _shown(self, pull):
        status = {"passed": "success", "pending": "running"}.get(pull["checks"], pull["checks"])
        return {
            "id": 100 + pull["number"],
            "iid": pull["number"],
            "title": pull["title"],
            "web_url": pull["url"],
            "state": "opened" if pull["state"] == "open" else pull["state"],
            "draft": pull["draft"],
            "source_branch": pull["head"],
            "target_branch": pull["base"],
            "project_id": 1,
            "source_project_id": 2 if pull["foreign"] else 1,
            "target_project_id": 1,
            "sha": self.git("rev-parse", self.head_ref.format(pull["number"])),
            "squash_commit_sha": pull["merged_as"],
            "head_pipeline": status and {"id": 1, "status": status},
            "created_at": "2026-01-01T00:00:00Z",
        }
