"""`copy` and `link`."""

import os
import shutil
import sys

import pytest

from forkmux.core import journal
from forkmux.model import NeedsUser
from forkmux.system import copying
from rig.repositories import Fork, commit, read, read_commit, trusted, write

RULES = ".env*\nnode_modules/\ndata/\nsecrets/\n*.local\n.venv/\ntools/\n"


@pytest.fixture(autouse=True)
def ignored(world):
    write(world.project, {".gitignore": RULES, "web/index.js": "1\n"})
    commit(world, world.project)


def extra(world, fork):
    return set(read(fork.path)) - set(read_commit(world, "main"))


@pytest.mark.parametrize(
    ("globs", "copied"),
    [
        ([".env"], {".env"}),
        ([".env*", "missing"], {".env", ".env.test"}),
        (["**/.env"], {".env", "web/.env"}),
        (["web"], {"web/.env", "web/node_modules/b/i.js"}),
        (["node_modules/", "node_modules/a"], {"node_modules/a/.env", "node_modules/a/-i.js"}),
        (["secrets/**/*.pem"], {"secrets/dev/a.pem"}),
        (["[id].local"], {"[id].local"}),
        (["README.md"], set()),
    ],
)
def test_the_ignored_files_that_a_glob_names_are_copied(world, app, globs, copied):
    names = ".env .env.test web/.env web/node_modules/b/i.js node_modules/a/.env [id].local"
    names += " node_modules/a/-i.js secrets/dev/a.pem secrets/dev/a.txt"
    write(world.project, dict.fromkeys(names.split(), "1\n"))
    trusted(world, f"copy = {globs}")
    fork = Fork(app, world.project)
    assert extra(world, fork) == copied
    assert fork.changed() == []


def test_a_large_folder_arrives_exactly_and_is_the_forks_own(world, app, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH", 7)
    modules = world.project / "node_modules"
    write(modules, {f"p{n % 4}/lib{n % 3}/{n}.js": f"{n}\n" for n in range(60)})
    (modules / "empty").mkdir()
    (modules / "p0/lib0/0.js").chmod(0o751)
    (modules / "p1").chmod(0o750)
    (modules / "own").symlink_to("../web")
    (modules / "dangling").symlink_to("nowhere")
    trusted(world, 'copy = ["node_modules"]')
    copy = Fork(app, world.project).path / "node_modules"

    def facts(top):
        found = {str(path.relative_to(top)): path.lstat() for path in top.rglob("*")}
        return {name: (one.st_mode, one.st_mtime_ns) for name, one in found.items()}

    assert (read(copy), facts(copy)) == (read(modules), facts(modules))
    assert (copy / "own").resolve() == copy.parent / "web"
    (copy / "p0/lib0/0.js").write_text("changed\n")
    assert (modules / "p0/lib0/0.js").read_text() == "0\n"


@pytest.mark.parametrize("way", ["copy", "link", ".worktreeinclude"])
def test_a_python_environment_is_never_brought_along(world, app, way):
    for venv in (".venv", "tools/env"):
        world.run(sys.executable, "-m", "venv", "--without-pip", venv)
    write(world.project, {"tools/run.sh": "1\n"})
    if way == ".worktreeinclude":
        write(world.project, {way: ".venv/\ntools/\n"})
        commit(world, world.project)
    else:
        trusted(world, f'{way} = [".venv", "tools/*", ".venv/bin"]')
    assert extra(world, Fork(app, world.project)) == {"tools/run.sh"}
    assert any("Left out .venv, tools/env" in line for line in app.lines)


def test_no_symlink_leads_a_copy_or_a_link_out_of_the_repository(world, app):
    write(world.home, {"private/key": "secret\n"})
    for name in ("a.local", "b.local"):
        (world.project / name).symlink_to(world.home / "private")
    trusted(world, 'copy = ["a.local/key", "a.local/*"]\nlink = ["b.local"]')
    fork = Fork(app, world.project)
    assert not list(fork.path.glob("*.local"))
    assert sum("outside the repository" in line for line in app.lines) == 2


def test_nothing_is_written_through_a_symlink_that_the_base_has(world, app):
    world.git("switch", "-qc", "odd")
    shutil.rmtree(world.project / "web")
    (world.project / "web").symlink_to(world.home)
    commit(world, world.project)
    world.git("switch", "-q", "main")
    write(world.project, {"web/.env": "1\n", "web/a.local": "1\n"})
    trusted(world, 'copy = ["web/.env"]\nlink = ["web/a.local"]')
    Fork(app, world.project, base="odd")
    assert not {".env", "a.local"} & set(os.listdir(world.home))


def test_a_copy_that_the_base_does_not_ignore_is_still_not_work(world, app):
    write(world.project, {".env": "KEY=1\n"})
    trusted(world, 'copy = [".env"]')
    fork = Fork(app, world.project, base="main~1")
    assert (fork.path / ".env").exists()
    assert fork.changed() == []


def test_a_link_is_shared_and_is_never_work_and_never_deleted_through(world, app):
    write(world.project, {"data/set.csv": "1\n"})
    trusted(world, 'link = ["data"]')
    rules = (world.project / ".git/info/exclude").read_text()
    fork = Fork(app, world.project)
    inner = Fork(app, fork.path, "inner")
    write(inner.path, {"data/more.csv": "2\n"})
    assert os.readlink(inner.path / "data") == str(world.project / "data")
    inner.remove()
    assert world.git("status", "--porcelain", cwd=fork.path) == ""

    write(fork.path, {"made": "1\n"})
    world.run("sh", "-c", "git add -f data made; git commit -qm All", cwd=fork.path)
    assert fork.changed() == ["made"]
    assert [change.path for change in fork.land().files] == ["made"]
    assert fork.apply() == ["made"]
    assert "data" not in fork.losses()
    fork.remove()
    assert read(world.project / "data") == {"set.csv": "1\n", "more.csv": "2\n"}
    assert (world.project / ".git/info/exclude").read_text() == rules

    journal.undo(app)
    assert (fork.path / "data/more.csv").exists()
    assert fork.changed() == []
    world.git("add", "--force", "data/set.csv")
    with pytest.raises(NeedsUser, match="would be overwritten"):
        fork.sync()


def test_a_link_that_cannot_be_made_is_explained(world, app):
    write(world.project, {"web/.env": "1\n"})
    trusted(world, 'link = ["README.md", "web", "data"]\ncopy = [".evn"]')
    assert not (Fork(app, world.project).path / "web").is_symlink()
    assert app.lines == [
        "The parent has no ignored file to copy for .evn.",
        "Warning: README.md is not linked, because git does not ignore it.",
        "Warning: git does not ignore web, so only what it ignores there now is linked.",
        "Warning: data is not linked, because the parent has no such ignored file.",
    ]


def test_worktrees_inside_the_repository_are_not_copied_into_each_other(world, app):
    world.configure("worktree_dir = 'proj/tools/forks'")
    write(world.project, {"tools/run.sh": "1\n"})
    trusted(world, 'copy = ["*"]')
    Fork(app, world.project, "first")
    copied = extra(world, Fork(app, world.project, "second"))
    assert copied == {".forkmux.toml", "tools/run.sh", "tools/forks/.gitignore"}


def test_a_copied_symlink_into_the_parent_leads_into_the_fork(world, app):
    write(world.project, {".env.dev": "1\n", "node_modules/other": ""})
    (world.project / ".env").symlink_to(world.project / ".env.dev")
    (world.project / "node_modules/web").symlink_to(world.project / "web")
    (world.project / "node_modules/global").symlink_to(world.home)
    trusted(world, 'copy = [".env*", "node_modules"]')
    top = Fork(app, world.project).path
    led_to = [
        (top / name).resolve() for name in (".env", "node_modules/web", "node_modules/global")
    ]
    assert led_to == [top / ".env.dev", top / "web", world.home]


def test_a_link_is_made_again_after_the_repository_has_moved(world, app):
    write(world.project, {"data/set.csv": "1\n"})
    trusted(world, 'link = ["data"]')
    fork = Fork(app, world.project)
    world.project = world.project.rename(world.home / "moved")
    world.git("worktree", "repair", fork.path)
    world.forkmux("trust", "--yes")
    assert world.forkmux("exec", "side", "--setup", "cat", "data/set.csv").out == "1\n"


def test_a_copy_that_undo_has_supplied_again_is_no_loss_until_it_is_edited(world, app):
    write(world.project, {".env": "KEY=1\n"})
    trusted(world, 'copy = [".env"]')
    fork = Fork(app, world.project)
    fork.remove()
    world.forkmux("undo")
    assert ((fork.path / ".env").read_text(), fork.losses()) == ("KEY=1\n", "")
    write(fork.path, {".env": "KEY=2\n"})
    assert "cannot bring back: .env." in fork.losses()
