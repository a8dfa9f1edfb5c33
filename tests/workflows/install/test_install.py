"""Installing outside the checkout, and updating. Dependencies come from `make wheels`."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from rig.plugins import QWEN
from rig.world import REPOSITORY, TOOLS

WHEELS = REPOSITORY / ".tools/wheels"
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


def test_a_git_url_works_and_is_updated_from_there(world, upstream):
    provide(world, "uv")
    world.run("uv", "tool", "install", f"git+{upstream.as_uri()}")
    opens_a_child_and_sets_up(world)
    release(world, upstream)
    world.run("child", "--update")
    assert "Newly released" in world.tmux("list-keys", "-N")


@pytest.mark.parametrize(
    ("tool", "place"), [("uv", "uv/tools/forkmux"), ("pipx", "pipx/venvs"), (None, "forkmux/venv")]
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
