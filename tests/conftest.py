import os
import re
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from forkmux.core.app import App
from forkmux.core.call import Call
from rig import World, forges, namespaces
from rig.repositories import Fork, make_dirty

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules have been imported, so a test's examples
# would depend on the tests before it. It has no setting for that.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption("--no-agents", action="store_true", help="skip what runs a real agent CLI")


def pytest_configure(config):
    World.runs_real_agents = not config.getoption("--no-agents")


def pytest_xdist_auto_num_workers():
    """A test spends part of its time waiting, so one worker would not fill a core."""
    return min(2 * os.cpu_count(), 16)


def pytest_itemcollected(item):
    """A test with a case for each agent runs on the two that are quickest to drive.

    Those are the practice agent and Claude Code. Its other cases are extended, unless the test is
    marked `every_agent`.
    """
    case = item.callspec.id if hasattr(item, "callspec") else ""
    is_slow = {"codex", "gemini", "opencode"} & set(re.split(r"[-_]", case))
    if is_slow and "world" in item.fixturenames and not item.get_closest_marker("every_agent"):
        item.add_marker(pytest.mark.extended)


def pytest_cmdline_main():
    # A background job ignores SIGINT, and `nohup` SIGHUP. Every program here would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)  # unlike SIG_IGN, a handler is not inherited
    namespaces.enter()


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch, tmp_path):
    """Code that a test calls directly must not find the developer's files or tmux server."""
    kept = ("PATH", "CI", "PYTEST_CURRENT_TEST")
    for name in [name for name in os.environ if name not in kept]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path))


@pytest.fixture
def world():
    made = World()
    yield made
    made.close()


@pytest.fixture
def app(world, monkeypatch):
    """Workflows called in this process, as the world's user. Reported lines are in `app.lines`."""
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(world.project)
    lines = []
    # Tests set variables after this.
    made = App(Call.current(lambda event: lines.append(str(event)))._replace(environ=os.environ))
    made.lines = lines
    return made


@pytest.fixture
def root(world):
    """A conversation with the practice agent that the user started, one turn long."""
    chat = world.start()
    chat.ask("remember the plum")
    return chat


@pytest.fixture
def project(world):
    make_dirty(world)
    return world.project


@pytest.fixture
def fork(app, project):
    return Fork(app, project)


@pytest.fixture
def everything(world):
    """What a user could notice, less what is merely open or closed."""

    def look():
        rows = [{**row, "status": None, "pane": None} for row in world.conversations()]
        files = {}
        for folder, subfolders, names in os.walk(world.home):
            subfolders[:] = set(subfolders) - {".git", "state", "live"}
            paths = (Path(folder, name) for name in names if name != ".git")
            files |= {str(path.relative_to(world.home)): path.read_bytes() for path in paths}
        return {
            "conversations": rows,
            "files": files,
            "branches": world.git("for-each-ref", "--format=%(refname)"),
            "worktrees": world.git("worktree", "list").count("\n"),
            "parent": world.git("status", "--porcelain", "--branch") + world.git("rev-parse", "@"),
        }

    return look


@pytest.fixture
def put(world):
    """Write a file below the home folder."""

    def write(name, content, mode=0o644):
        path = world.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    return write


@pytest.fixture
def mount():
    """Mounts last no longer than the tests' own mount namespace."""
    if not namespaces.ENTERED:
        pytest.skip("needs the tests' namespaces")
    mounted = []

    def run(*arguments):
        subprocess.run(["mount", *map(str, arguments)], check=True)
        mounted.append(arguments[-1])

    yield run
    for path in reversed(dict.fromkeys(mounted)):
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture
def github(world):
    """The project's `origin`. Ask for it before `app`, which copies the world's variables."""
    with closing(forges.GitHub(world)) as made:
        yield made


@pytest.fixture(params=[forges.GitHub, forges.GitLab], ids=lambda kind: kind.program)
def forge(world, request):
    """As `github`, for each forge in turn."""
    with closing(request.param(world)) as made:
        yield made
