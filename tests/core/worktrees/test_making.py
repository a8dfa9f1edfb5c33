import os
import re
import time

import pytest

from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.core.worktrees import creation
from forkmux.model import lanes
from forkmux.model.errors import ForkmuxError, UsageError
from rig.repositories import Fork, commit, read, state, traces, write


def test_a_fork_starts_from_the_parents_files_and_leaves_the_parent_alone(world, app, project):
    (project / "link").symlink_to("src")
    (project / "src/app.py").chmod(0o755)
    write(project, {"new\nline é*.bin": b"\0\xff"})
    before = state(world, project)
    index = (project / ".git/index").read_bytes()
    fork = Fork(app, project, name="a b/$(c) 名")
    assert (project / ".git/index").read_bytes() == index
    assert state(world, project) == before
    assert read(fork.path) == {
        name: text for name, text in before[0].items() if name != "debug.log"
    }
    assert (fork.path / "link").is_symlink()
    assert os.access(fork.path / "src/app.py", os.X_OK)
    assert fork.path.parent == world.home / ".forkmux-forks"
    assert re.fullmatch(r"fork/practice/[\w-]+", fork.branch)
    assert world.git("status", "--porcelain", "--branch", cwd=fork.path) == f"## {fork.branch}\n"
    assert fork.changed() == []


def test_an_edit_in_the_same_instant_as_the_index_is_carried(world, app):
    # git sees the same size and time, and has only the age of the index to warn it.
    readme, past = world.project / "README.md", time.time() - 100
    world.git("config", "core.trustctime", "false")
    os.utime(readme, (past, past))
    world.git("add", "README.md")
    readme.write_text("HELLO\n")
    for path in readme, world.project / ".git/index":
        os.utime(path, (past, past))
    assert read(Fork(app, world.project).path) == {"README.md": "HELLO\n"}


def test_a_fork_from_a_subfolder_starts_there_and_its_lane_is_relative_to_it(world, app, project):
    (world.home / "shortcut").symlink_to(project / "src")
    fork = Fork(app, world.home / "shortcut", lane=("*.py", "../docs"))
    assert fork.place.cwd == str(fork.path / "src")
    for fact in fork.place.cwd, fork.branch, "*.py, ../docs":
        assert fact in fork.place.note
    write(fork.path, dict.fromkeys(["src/b.py", "src/c.txt", "docs/d.md", "e.py"], "new\n"))
    assert fork.work().strays == ["e.py", "src/c.txt"]


def test_a_repository_with_no_commit_can_be_forked_and_merged(world, app):
    folder = world.home / "young"
    write(folder, {"a": "a\n"})
    world.git("init", "--quiet", cwd=folder)
    fork = Fork(app, folder)
    write(fork.path, {"b": "b\n"})
    commit(world, folder, "First")
    assert [made.subject for made in fork.sync().commits] == ["First"]
    assert fork.apply() == ["b"]


def test_a_fork_of_a_fork_lives_beside_it_and_applies_into_it(app, project, fork):
    write(fork.path, {"first": "1\n"})
    second = Fork(app, fork.path, "second")
    write(second.path, {"second": "2\n"})
    assert second.path.parent == fork.path.parent
    assert second.apply() == ["second"]
    assert fork.apply() == ["first", "second"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rebase other", "`git rebase` is under way"),
        ("merge other", "`git merge` is under way"),
        ("cherry-pick other", "`git cherry-pick` is under way"),
        ("bisect start", "`git bisect` is under way"),
        ("merge --squash other", "unresolved conflicts"),
    ],
)
def test_a_checkout_that_is_half_way_through_something_is_refused(world, app, command, reason):
    for switch, text in (["-c", "other"], "theirs\n"), (["main"], "ours\n"):
        world.git("switch", *switch)
        write(world.project, {"README.md": text})
        commit(world, world.project, text)
    world.git(*command.split(), code=None)
    with pytest.raises(ForkmuxError, match=reason):
        creation.snapshot(app, str(world.project))


def test_a_folder_outside_git_has_no_snapshot_and_an_ignored_one_is_refused(world, app):
    assert creation.snapshot(app, str(world.home)) is None
    write(world.project, {".gitignore": "scratch/\n", "scratch/a": "a"})
    with pytest.raises(ForkmuxError, match="ignores scratch"):
        creation.snapshot(app, str(world.project / "scratch"))


@pytest.mark.parametrize(
    "saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_only_the_ignored_files_in_worktreeinclude_are_copied(app, project, saved):
    secrets = {".env": "KEY=1\n", "conf/local/a.log": "a\n"}
    rules = {".gitignore": "*.log\n.env\n", ".worktreeinclude": saved(".env\nconf/\n")}
    write(project, secrets | rules)
    (project / ".env").chmod(0o600)
    fork = Fork(app, project)
    assert set(read(project)) - set(read(fork.path)) == {"debug.log"}
    assert (fork.path / ".env").stat().st_mode & 0o777 == 0o600
    assert fork.changed() == []


def test_the_setup_command_runs_in_the_configured_place_and_is_heard(world, app, project):
    world.configure("worktree_dir = 'proj/inner'\nworktree_setup = 'pwd; echo $FORKMUX_ORIGIN >&2'")
    before = world.git("status", "--porcelain")
    fork = Fork(app, project)
    assert fork.path.parent == project / "inner"
    assert [line for line in app.lines if line.startswith("/")] == [str(fork.path), str(project)]
    assert world.git("status", "--porcelain") == before


def test_a_failed_setup_command_leaves_nothing(world, app, project):
    world.configure("worktree_setup = 'mkdir -p a/b; chmod 500 a; printf broken; exit 7'")
    before = traces(world)
    with pytest.raises(ForkmuxError, match="exited with 7"):
        Fork(app, project)
    assert "broken" in app.lines
    assert traces(world) == before


def test_a_slow_checkout_shows_progress(world, app, project):
    # The filter holds the checkout up until the user has been told.
    world.git(
        "config", "filter.slow.smudge", f"until [ -e {world.root}/told ]; do sleep .1; done; cat"
    )
    write(project, {".gitattributes": "README.md filter=slow\n"})

    def emit(event):
        if "Checking out" in event.text:
            (world.root / "told").write_text(event.text)

    Fork(app.serving(app.call._replace(emit=emit)), project)
    assert (world.root / "told").read_text() == "Checking out the files for side…"


def test_git_ignores_what_an_agent_exported_for_its_own_git(world, app, project, monkeypatch):
    other = world.repository("other")
    write(world.home, {"hide-all": "*\n"})
    exported = {"DIR": other / ".git", "WORK_TREE": other, "INDEX_FILE": other / ".git/index"}
    exported |= {"CONFIG_COUNT": 1, "CONFIG_KEY_0": "core.excludesFile"}
    for name, value in (exported | {"CONFIG_VALUE_0": world.home / "hide-all"}).items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    untouched = state(world, other)
    assert "new/untracked.txt" in read(Fork(App(Call.current()), project).path)
    assert state(world, other) == untouched


def test_strict_settings_hooks_and_a_missing_identity_stop_nothing(world, app, project):
    settings = (
        "[user]\nuseConfigOnly\n[commit]\ngpgSign\n[merge]\nff=only\nverifySignatures\n"
        "[color]\nui=always\n[diff]\nnoprefix\nexternal=false\n[core]\nsplitIndex\n"
        "[status]\nshowUntrackedFiles=no\n"
    )
    write(world.home, {".gitconfig": settings})
    for hook in "pre-commit", "post-checkout", "reference-transaction":
        write(project, {f".git/hooks/{hook}": "#!/bin/sh\nexit 1\n"})
        (project / ".git/hooks" / hook).chmod(0o755)
    fork = Fork(app, project)
    write(fork.path, {"theirs": "1\n"})
    write(project, {"ours": "2\n"})
    assert [file.path for file in fork.sync().files] == ["ours"]
    assert "+++ b/theirs\n" in fork.work().patch()
    assert fork.apply() == ["theirs"]


def test_a_lane_that_overlaps_a_siblings_is_warned_of(app, project):
    Fork(app, project, "docs", ("docs/", "plans/"))
    for name, lane, warning in [
        ("apart", "src/,docs-old/", None),
        ("same-file", "*.md,:!README.md", "of docs (docs/, plans/): docs/guide.md."),
        ("no-files-yet", "plans/2030", "of docs (docs/, plans/)."),
    ]:
        app.lines.clear()
        Fork(app, project, name, lanes.parse(lane))
        warnings = [line for line in app.lines if "overlaps" in line]
        assert warnings == ([f"Warning: The lane overlaps that {warning}"] if warning else [])


def test_lanes_are_split_at_commas_outside_pathspec_magic():
    assert lanes.parse(" docs/ ,,:(glob,icase)**/*.MD,a b") == (
        "docs/",
        ":(glob,icase)**/*.MD",
        "a b",
    )


@pytest.mark.parametrize("text", ["", " , ", "/etc", "a\nb", "../outside", ":(nonsense)x"])
def test_a_bad_lane_is_refused_before_anything_is_made(world, app, text):
    before = traces(world)
    with pytest.raises(UsageError, match="lane"):
        Fork(app, world.project, lane=lanes.parse(text))
    assert traces(world) == before
