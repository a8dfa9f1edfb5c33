"""Installing outside the checkout, and updating. Dependencies come from `make wheels`."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

import forkmux
from rig import manual, releases
from rig.plugins import QWEN
from rig.world import REPOSITORY, TOOLS

WHEELS = REPOSITORY / ".tools/wheels"
GUIDE = "docs/getting-started.md"
DEVELOPMENT = Path(sys.executable).parent


@pytest.fixture
def upstream(world):
    """A repository of the present source. The world's PATH loses the checkout's forkmux."""
    if not WHEELS.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make wheels`")
    folder = world.root / "upstream"
    shutil.copytree(REPOSITORY / "src", folder / "src", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "install.sh"):
        shutil.copy(REPOSITORY / name, folder)
    world.run("sh", "-c", "git init -qb main; git add .; git commit -qm Start", cwd=folder)
    (world.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    world.env |= {
        "PATH": f"{world.home}/.local/bin:{world.bin}:/usr/bin:/bin",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(WHEELS),
        "PIP_COMPILE": "0",
        "UV_CONFIG_FILE": str(world.root / "uv.toml"),
    }
    (world.root / "uv.toml").write_text(f'no-index = true\nfind-links = ["{WHEELS}"]\n')
    return folder


def provide(world, tool):
    (world.bin / tool).symlink_to(DEVELOPMENT / tool)


def release(world, upstream):
    """A new commit with the same version number, which changes what setup installs."""
    path = upstream / "src/forkmux/workflows/install/setup/tmux_block.py"
    path.write_text(path.read_text().replace("Branch on the selection", "Newly released"))
    world.git("commit", "-qam", "Release", cwd=upstream)


def opens_a_child_and_sets_up(world):
    parent = world.start("practice", "remember the plum")
    parent.shows("ECHO")
    row = world.run("child", "--from", parent.id, "--json", "which fruit?").json
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    assert str(world.root) in world.chat(row).get("pane_start_command").split()[0]
    world.script("claude", "exit 1")
    world.forkmux("setup", "--yes")
    assert (world.home / ".claude/skills/forkmux/SKILL.md").exists()
    assert str(REPOSITORY) not in (world.home / ".tmux.conf").read_text()


def test_a_wheel_holds_every_file_and_works(world, upstream):
    provide(world, "uv")
    world.run("uv", "build", "--wheel", "--out-dir", world.root, upstream)
    venv = world.root / "a venv"
    world.run("uv", "venv", venv)
    world.run("uv", "pip", "install", "--python", venv, *world.root.glob("*.whl"))
    (site,) = venv.glob("lib/*/site-packages")
    for name in world.git("ls-files", cwd=upstream / "src").splitlines():
        assert (site / name).is_file()
    world.env["PATH"] = f"{venv}/bin:{world.env['PATH']}"
    opens_a_child_and_sets_up(world)
    assert "Already set up." in world.forkmux("update").out


@pytest.mark.extended
def test_every_agent_passes_the_selftest_from_wheels(world, upstream):
    agents = ["claude", "codex", "gemini", "opencode", "kimi", "pi", "copilot", "qwen"]
    for agent in agents:
        (world.bin / agent).symlink_to(shutil.which(agent, path=TOOLS))
    provide(world, "uv")
    for package in (upstream, shutil.copytree(QWEN, world.root / "qwen")):
        world.run("uv", "build", "--wheel", "--out-dir", world.root, package)
    own, plugin = sorted(world.root.glob("*.whl"))
    world.run("uv", "tool", "install", own, "--with", plugin)

    trials = world.forkmux("doctor", "--selftest", "--json", timeout=540).json

    assert {trial["agent"]: trial["failed"] for trial in trials} == dict.fromkeys(agents)
    assert all("forks with its history" in trial["passed"] for trial in trials)


def install_from(world, tool, source, upstream, *options):
    """With the manual's command for that tool."""
    (commands,) = re.findall(r"(?m)^(uv .*?) +# or: (pipx .*)", manual.section(GUIDE, "Install"))
    command = dict(zip(("uv", "pipx"), commands, strict=True))[tool].removesuffix("git+URL")
    package = f"git+{upstream.as_uri()}"
    if source == "wheel":
        folder = world.root / "dist"
        world.run(DEVELOPMENT / "uv", "build", "--wheel", "--clear", "-o", folder, upstream)
        (package,) = folder.glob("*.whl")
    world.run(*command.split(), *options, package, timeout=540)


def slash_child(world, parent, name):
    parent.enter(f"/child --name {name} which fruit, {name}?")
    said = world.request_for(f"which fruit, {name}?").texts("user")
    assert said[0].strip() == "remember the plum"
    parent.shows(f"Opened {name}")
    child = world.chat(name)
    assert f"{world.home}/.local/" in child.get("pane_start_command").split()[0]
    return child


def claude_that_knows_the_plum(world):
    """The rig's `ask` would open the database with the checkout's code."""
    parent = world.start("claude")
    parent.say("remember the plum")
    parent.shows("ECHO: remember the plum")
    world.forkmux("wait", parent.id)
    return parent


@pytest.mark.extended
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", ["uv", "pipx"])
def test_a_fresh_install_sets_up_and_answers_the_slash_command(world, upstream, tool, source):
    world.install("claude")
    provide(world, tool)
    install_from(world, tool, source, upstream)
    world.forkmux("setup", "--yes")
    slash_child(world, claude_that_knows_the_plum(world), "first")


@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("uv", "git"),
        pytest.param("uv", "wheel", marks=pytest.mark.extended),
        pytest.param("pipx", "git", marks=pytest.mark.extended),
        pytest.param("pipx", "wheel", marks=pytest.mark.extended),
    ],
)
def test_the_first_release_is_upgraded_with_forks_open(world, upstream, tool, source):
    world.install("claude")
    provide(world, tool)
    world.git("rm", "-rq", ".", cwd=upstream)
    releases.extract(
        releases.RELEASES[0], upstream, "src", "pyproject.toml", "README.md", "LICENSE"
    )
    world.run("sh", "-c", "git add .; git commit -qm 'The first release'", cwd=upstream)
    install_from(world, tool, source, upstream)
    released = world.forkmux("--version").out
    world.forkmux("setup", "--yes")
    parent = claude_that_knows_the_plum(world)
    before = slash_child(world, parent, "before")
    side = world.fork("fork", parent, "--name", "side")
    Path(side.row["cwd"], "work.txt").write_text("the fork's\n")

    world.git("revert", "--no-edit", "HEAD", cwd=upstream)
    if source == "git":
        (update,) = manual.commands(manual.section(GUIDE, "Update"))
        assert f"to {forkmux.__version__}" in world.run(*update.split(), timeout=540).out
    else:
        install_from(world, tool, source, upstream, "--force")
        world.forkmux("setup", "--yes")

    assert released != world.forkmux("--version").out == f"forkmux {forkmux.__version__}\n"
    assert "runtime.checkpoint" in (world.home / ".claude/settings.json").read_text()
    after = slash_child(world, parent, "after")
    world.forkmux("send", "before", "still there?")
    world.request_for("still there?")
    world.forkmux("wait", "before", "after")
    world.forkmux("apply", "side")
    assert (world.project / "work.txt").exists()
    assert world.forkmux("usage", "--json").json  # which needs a library that is new
    assert (world.state / "forkmux.v3.backup").exists()
    os.kill(parent.pid, signal.SIGTERM)
    before.closes()
    after.closes()
    assert side.exists()


@pytest.mark.extended
def test_a_git_url_works_and_is_updated_from_there(world, upstream):
    provide(world, "uv")
    world.run("uv", "tool", "install", f"git+{upstream.as_uri()}")
    opens_a_child_and_sets_up(world)
    release(world, upstream)
    world.run("child", "--update")
    assert "Newly released" in world.tmux("list-keys", "-N")


@pytest.mark.parametrize(
    ("tool", "place"),
    [
        ("uv", "uv/tools/forkmux"),
        pytest.param("pipx", "pipx/venvs", marks=pytest.mark.extended),
        pytest.param(None, "forkmux/venv", marks=pytest.mark.extended),
    ],
)
def test_install_sh_sets_up_and_update_pulls_the_clone(world, put, upstream, tool, place):
    for other in {"uv", "pipx"} - {tool}:
        if shutil.which(other, path=world.env["PATH"]):
            pytest.skip(f"the system has {other}")
    if tool:
        provide(world, tool)
    older = put(".local/bin/child", "#!/bin/sh\necho agent-child\n", 0o755)
    clone = world.home / "my clone"
    world.git("clone", "-q", upstream, clone)
    world.run(clone / "install.sh", "--yes", "--no-alias")
    assert place in (world.home / ".tmux.conf").read_text()
    assert "usage: child" in world.run("child", "--help").out
    assert "agent-child" in older.with_suffix(".before-forkmux").read_text()

    release(world, upstream)
    world.forkmux("update")
    assert "Newly released" in (world.home / ".tmux.conf").read_text()
    assert not (world.home / ".bashrc").exists()

    shutil.rmtree(clone)
    assert "~/my clone, which is gone" in world.forkmux("update", code=1).err


def test_a_failed_install_puts_back_the_programs_that_it_moved(world, put, upstream):
    world.script("uv", '[ "$2" = dir ] && echo ~/.local/bin')
    older = put(".local/bin/child", "agent-child", 0o755)
    world.run(upstream / "install.sh", code=1)
    assert [path.read_text() for path in older.parent.iterdir()] == ["agent-child"]
