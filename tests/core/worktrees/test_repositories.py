"""Repositories as people keep them. Each is taken through fork, sync, apply, rm and undo."""

import os
import shutil

import pytest

from forkmux.core import journal
from forkmux.core.worktrees import notes
from forkmux.model.errors import ForkmuxError
from rig.repositories import Fork, commit, read, traces, write


def round_trip(world, app, checkout, name="work.txt"):
    write(checkout, {"uncommitted.txt": "the parent's\n"})
    fork = Fork(app, checkout)
    assert read(fork.path).items() <= read(checkout).items()
    assert "uncommitted.txt" in read(fork.path)
    fork.hand_over("the brief")
    report = notes.write(app, checkout, "RETURN", "a report")
    write(checkout, {"news.txt": "later\n"})
    write(fork.path, {name: "the fork's\n"})
    assert [file.path for file in fork.sync().files] == ["news.txt"]
    assert world.git("status", "--porcelain", cwd=fork.path) == ""
    assert report.name not in world.git("status", "--porcelain", cwd=checkout)
    assert fork.apply() == [name]
    assert read(checkout)[name] == "the fork's\n"
    files = read(fork.path)
    fork.remove()
    assert not fork.path.exists()
    journal.undo(app)
    assert read(fork.path) == files
    assert world.git("status", "--porcelain", cwd=fork.path) == ""
    return fork


def purge(app, fork):
    fork.remove()
    for operation in app.operations.done():
        journal.expire(app, operation)


LAYOUTS = {
    "beside .bare": """git clone -q --bare proj site/.bare; echo 'gitdir: ./.bare' >site/.git
        git -C site worktree add -q main""",
    "inside a bare repository": "git clone -q --bare proj site; git -C site worktree add -q main",
    "beside a bare .git": "git clone -q --bare proj site/.git; git -C site worktree add -q main",
    "a separate git folder": "git clone -q --separate-git-dir=store proj site/main",
    "a submodule": """git init -q site; cd site
        git -c protocol.file.allow=always submodule -q add ../proj main""",
    "a shallow clone": 'git clone -q --depth 1 "file://$PWD/proj" site/main',
    "a worktree of the user's": "git -C proj worktree add -qb mine ../site/main",
    "SHA-256 with no template": """git init -q --object-format=sha256 --template= site/main
        git -C site/main commit -q --allow-empty -m Start""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout(world, app, layout):
    world.run("sh", "-ec", LAYOUTS[layout], cwd=world.home)
    site = world.home / "site"
    purge(app, round_trip(world, app, site / "main"))
    assert not [*site.rglob("*forkmux-*"), *world.home.glob("*forkmux-*")]


def test_a_repository_with_no_room_beside_it(world, app, mount):
    outer = world.root / "container"
    (outer / "app").mkdir(parents=True)
    mount("--bind", "-o", "ro", outer, outer)
    mount("--bind", world.project, outer / "app")
    assert round_trip(world, app, outer / "app").path.is_relative_to(world.home / ".local/share")


@pytest.mark.parametrize("taken", ["fork", "fork/practice", "Fork forkmux"])
def test_a_branch_of_the_users_in_the_way_of_ours(world, app, taken):
    for branch in taken.split():
        world.git("branch", branch)
    before = traces(world)
    purge(app, round_trip(world, app, world.project))
    assert traces(world) == before


def test_a_fork_changes_nothing_in_the_repositorys_config(world, app, project):
    before = (project / ".git/config").read_bytes()
    round_trip(world, app, project)
    assert (project / ".git/config").read_bytes() == before


def test_claude_code_makes_its_own_worktree_beside_a_fork(world, app, fork):
    world.install("claude")
    fork.hand_over("the brief")
    assert "ECHO: hello" in world.run("claude", "-p", "--worktree", "own", "hello").out


ROT13 = "&& exec tr a-z n-za-m"
FILTERS = {
    "a key in the git folder": (
        {".git/vault/key": "1\n"},
        f'test -e "$(git rev-parse --git-dir)/vault/key" {ROT13}',
    ),
    "a script of the project's": ({"z/cipher.sh": f"true {ROT13}\n"}, "sh z/cipher.sh"),
    "an ignored key": ({".gitignore": ".key\n", ".key": "1\n"}, f"test -e .key {ROT13}"),
}


def encrypt(world, folder, command):
    for key, value in {"clean": command, "smudge": command, "required": "true"}.items():
        world.git("config", f"filter.cipher.{key}", value, cwd=folder)
    write(folder, {".gitattributes": "*.secret filter=cipher\n", "a.secret": "plain\n"})
    commit(world, folder)
    assert world.git("show", "HEAD:a.secret", cwd=folder) == "cynva\n"


@pytest.mark.parametrize("needs", FILTERS)
def test_a_filter_that_needs(world, app, needs):
    files, command = FILTERS[needs]
    write(world.project, files)
    encrypt(world, world.project, command)
    fork = round_trip(world, app, world.project, "b.secret")
    assert read(fork.path)["a.secret"] == "plain\n"
    assert world.git("show", "HEAD:b.secret", cwd=fork.path) == "gur sbex'f\n"


def test_a_filter_in_a_submodule(world, app):
    library = world.repository("proj/library")
    files, command = FILTERS["a key in the git folder"]
    write(library, files)
    encrypt(world, library, command)
    commit(world, world.project)
    assert read(Fork(app, world.project).path)["library/a.secret"] == "plain\n"


def test_a_filter_that_fails_names_the_way_out_and_leaves_nothing(world, app):
    write(world.project, {".gitignore": ".key\n", ".key": "1\n"})
    encrypt(world, world.project, world.script("cipher", f"test -e .key {ROT13}"))
    before = traces(world)
    with pytest.raises(ForkmuxError) as refusal:
        Fork(app, world.project)
    assert ".worktreeinclude" in refusal.value.hint
    assert traces(world) == before
    write(world.project, {".worktreeinclude": ".key\n"})
    assert read(Fork(app, world.project).path)["a.secret"] == "plain\n"


@pytest.mark.parametrize("tool", ["git-crypt", "git-lfs"])
def test_the_real_tool(world, app, tool):
    if not shutil.which(tool):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")
    name = "lfs" if tool == "git-lfs" else tool
    world.run(tool, *(["install", "--local"] if name == "lfs" else ["init"]))
    write(world.project, {".gitattributes": f"*.secret filter={name}\n", "a.secret": "plain\n"})
    commit(world, world.project)
    fork = round_trip(world, app, world.project, "b.secret")
    assert read(fork.path)["a.secret"] == "plain\n"
    assert "the fork's" not in world.git("show", "HEAD:b.secret", cwd=fork.path)
