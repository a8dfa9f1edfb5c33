"""From `init` to `clean`, on the real agents, package managers and `gh`."""

import json
import shutil
from contextlib import closing
from urllib.request import urlopen

import pytest

from rig import eventually, forges
from rig.repositories import commit, read_commit, state, traces, write
from rig.world import REPOSITORY

PYTHON = {
    ".gitignore": ".env\n__pycache__/\n",
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\n'
    '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    "src/app/__init__.py": 'WORD = "original"\n',
    "src/app/__main__.py": """import os, app
from wsgiref.simple_server import make_server
def answer(request, respond):
    respond("200 OK", [])
    return [f"{app.WORD} {open('.env').read()}".encode()]
make_server("127.0.0.1", int(os.environ["PORT"]), answer).serve_forever()
""",
    "tests/test_app.py": "import app, unittest\nclass Test(unittest.TestCase):\n"
    "    def test_word(self):\n        self.assertNotEqual(app.WORD, 'broken')\n",
    "Makefile": "serve:\n\tpython -m app\n",
}
NODE = {
    ".gitignore": ".env\nnode_modules/\n",
    "package.json": json.dumps(
        {"workspaces": ["word"], "scripts": {"test": "node test.js", "dev": "node serve.js"}}
    ),
    "word/package.json": '{"name": "word", "version": "1.0.0"}',
    "word/index.js": 'module.exports = "original";\n',
    "test.js": 'require("assert").notEqual(require("word"), "broken");\n',
    "serve.js": """const word = `${require("word")} ${require("fs").readFileSync(".env")}`;
require("http").createServer((_, reply) => reply.end(word)).listen(process.env.PORT);
""",
}


def python(world):
    """The user works with an editable install, and has its environment active."""
    write(world.project, PYTHON)
    world.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(REPOSITORY / ".tools/wheels")}
    world.run(
        "sh",
        "-ec",
        "python3 -m venv .venv; echo '*' >.venv/.gitignore; .venv/bin/pip install -qe .",
    )
    venv = world.project / ".venv"
    world.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{world.env['PATH']}"}
    return "src/app/__init__.py", "python -c 'import app; print(app.WORD)'"


def node(world):
    """In a workspace, node_modules has a link to the project's own source."""
    write(world.project, NODE)
    (world.bin / "npm").symlink_to(shutil.which("npm"))
    world.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    world.run("npm", "install")
    return "word/index.js", "node -p 'require(\"word\")'"


@pytest.mark.parametrize("project_of", [pytest.param(python, marks=pytest.mark.extended), node])
@pytest.mark.extended
def test_two_forks_run_their_own_code_and_one_ships(world, project_of):
    world.install("claude", "codex")
    source, print_word = project_of(world)
    write(world.project, {".env": "key"})
    commit(world, world.project)
    write(world.project, {"notes.txt": "the user's, and uncommitted\n"})
    with closing(forges.GitHub(world)) as github:
        world.forkmux("init", "--yes")
        before = state(world, world.project)
        for word, agent in ("good", "claude"), ("broken", "codex"):
            change = f"sed -i.old s/original/{word}/ {source}; rm {source}.old"
            task = f"say {word}\nRUN: {change}; {print_word}"
            flags = "--base", "main", "--mode", "bypass", "--to", agent, "--wait", "--prompt", task
            assert world.forkmux("new", word, *flags).out.split()[-1] == word
        urls = {
            name: world.forkmux("dev", name, "--json").json["url"] for name in ("good", "broken")
        }
        assert [urlopen(url).read() for url in urls.values()] == [b"good key", b"broken key"]
        assert world.forkmux("check", "good", "--json").json["passed"]
        assert "AssertionError" in world.forkmux("check", "broken", code=1).err

        landed = world.forkmux("land", "good", "--pr", "--yes", "--json")
        assert "Warning" not in landed.err
        assert (landed.json["url"], github.pulls[0]["title"]) == (
            github.pulls[0]["url"],
            "Say good",
        )
        main = read_commit(world, "main")
        changed = {source: main[source].replace("original", "good")}
        assert read_commit(world, "good", github.bare) == main | changed
        github.squash(1)
        for name in urls:
            world.forkmux("stop", name)
        eventually(lambda: not world.panes())
        assert [row["name"] for row in world.forkmux("clean", "--yes", "--json").json] == ["good"]
    assert traces(world)["worktrees"] == 2
    assert state(world, world.project) == before
