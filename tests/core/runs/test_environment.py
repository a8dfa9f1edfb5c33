"""No variable leads a worktree fork, its set-up or its check into another checkout."""

import os
import sys
from pathlib import Path

import pytest

from forkmux.core.runs import environment
from forkmux.system.git import checkout
from rig.repositories import Fork, commit, write


def redirect(fork, **environ):
    return environment.redirected(checkout.at(fork.path, os.environ), environ)


def test_each_way_of_naming_the_parent(world, app, project, fork):
    rival = Fork(app, project, "rival")
    write(project, {"bin.log/tool": ""})
    (world.home / "link").symlink_to(project)
    result = redirect(
        fork,
        PATH=f"{project}/bin.log:{project}/src:/usr/bin:{project}-two/bin",
        PYTHONPATH=f"{world.home}/link/src:{rival.path}/tests/",
        CARGO_TARGET_DIR=f"{project}/target",
        NODE_PATH=f"{project}/bin.log",
        CLOUDSDK_CONFIG=f"{project}/bin.log",
        SERVICE=f"http:/{project}",
        KUBECONFIG=f"{project}/debug.log",
        DATABASE_URL=f"sqlite:///{project}/dev.db",
        CFLAGS=f"-O2 -I{project}/include",
        CODEX_HOME=f"{project}/.codex",
        OWN=f"{fork.path}/src",
        GIT_DIR=f"{project}/.git",
    )
    assert result.environ == {
        "PATH": f"{fork.path}/src:/usr/bin:{project}-two/bin",
        "PYTHONPATH": f"{fork.path}/src:{fork.path}/tests",
        "CARGO_TARGET_DIR": f"{fork.path}/target",
        "CLOUDSDK_CONFIG": f"{fork.path}/bin.log",
        "SERVICE": f"http:/{project}",
        "KUBECONFIG": f"{fork.path}/debug.log",
        "DATABASE_URL": f"sqlite:///{fork.path}/dev.db",
        "CFLAGS": f"-O2 -I{fork.path}/include",
        "CODEX_HOME": f"{project}/.codex",
        "OWN": f"{fork.path}/src",
    }
    assert result.lacking == ["CLOUDSDK_CONFIG", "KUBECONFIG", "NODE_PATH", "PATH"]


def test_a_repository_of_dotfiles_keeps_the_users_path(world, app):
    write(world.home, {".gitignore": "/*\n", ".local/bin/tool": ""})
    world.git("init", "--quiet", cwd=world.home)
    path = f"{world.home}/.local/bin:/usr/bin"
    assert redirect(Fork(app, world.home), PATH=path) == ({"PATH": path}, [])


def activate(world, venv, install):
    write(world.project, {".gitignore": ".venv/\n__pycache__/\n", "src/shop/__init__.py": "OK = 1"})
    commit(world, world.project)
    world.run(sys.executable, "-m", "venv", "--without-pip", venv)
    source = world.project / "src"
    finder = (
        f"MAPPING: dict[str, str] = {{'shop': '{source}/shop'}}\n"
        f"import sys; sys.path.append('{source}')\n"
    )
    files = {
        "path": {"shop.pth": f"{source}\n"},
        "finder": {"shop.pth": "import __editable___finder\n", "__editable___finder.py": finder},
    }
    write(next(venv.glob("lib/*/site-packages")), files[install])
    world.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{world.env['PATH']}"}


@pytest.mark.parametrize(
    ("place", "install"), [("proj/.venv", "path"), ("envs/shop", "path"), ("envs/shop", "finder")]
)
def test_a_check_judges_the_entrants_own_code(world, place, install):
    activate(world, world.home / place, install)
    root = world.start()
    root.ask("hello")
    task = "--prompt", "go", "--check", "python3 -c 'import shop; assert shop.OK'"
    rows = world.forkmux("race", root.id, "--to", "practice,practice", *task, "--wait", "--json")
    write(rows.json[0]["cwd"], {"src/shop/__init__.py": "OK = False"})
    verdicts = [row["check"]["passed"] for row in world.forkmux("compare", "--json").json]
    assert verdicts == [False, True]


def test_an_environment_that_only_path_leads_to(world, app):
    activate(world, world.home / "envs/shop", "path")
    fork = Fork(app, world.project)
    assert redirect(fork, PATH=world.env["PATH"]).environ["PYTHONPATH"] == f"{fork.path}/src"


def test_the_setup_the_fork_its_child_and_its_revival_are_all_apart(world):
    activate(world, world.project / ".venv", "path")
    world.configure('worktree_setup = "env >~/setup.env"')
    root = world.start()
    root.ask("hello")
    opened = world.forkmux("fork", root.id, "--name", "side", "--json")
    assert "A path in PATH, VIRTUAL_ENV leads into another checkout" in opened.err
    folder = Path(opened.json["cwd"])

    def environment_of(name):
        world.forkmux("send", name, "RUN: env >~/agent.env")
        world.forkmux("wait", name)
        return (world.home / "agent.env").read_text()

    setup = (world.home / "setup.env").read_text().replace(f"ORIGIN={world.project}", "")
    world.fork("child", "side", "--name", "kid")
    for seen in (setup, environment_of("side"), environment_of("kid")):
        assert f"PYTHONPATH={folder}/src\n" in seen
        assert str(world.project) not in seen

    world.forkmux("stop", "side")
    world.run(sys.executable, "-m", "venv", "--without-pip", folder / ".venv")
    revived = environment_of("side")
    assert f"VIRTUAL_ENV={folder}/.venv\n" in revived
    assert str(world.project) not in revived
