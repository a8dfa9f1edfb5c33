"""`clean` takes the forks that hold nothing, and never one that holds the only copy of anything."""

import pytest

from forkmux.core import journal
from rig.repositories import Fork, commit, edit, read, state, trusted, write


def listed(world, **options):
    rows = world.forkmux("clean", "--dry-run", "--json", **options).json
    return {row["name"]: row["reason"] for row in rows}


def worked(app, project, name):
    fork = Fork(app, project, name)
    write(fork.path, {f"{name}.py": "one\ntwo\n"})
    return fork


def test_the_spent_ones_go_as_one_operation(world, app, everything):
    project = world.project
    write(project, {".gitignore": "__pycache__/\ndist/\n"})
    commit(world, project)
    forks = {name: worked(app, project, name) for name in ("applied", "merged", "squashed", "busy")}
    forks["empty"] = Fork(app, project, "empty")
    write(forks["empty"].path, {"src/__pycache__/a.pyc": "x" * 3_000_000, "dist/app.js": ""})
    forks["merged"].land()
    forks["squashed"].land()
    world.run("sh", "-c", "git merge -q merged; git merge --squash squashed; git commit -qm Squash")
    write(project, {"squashed.py": "rewritten since\n"})
    commit(world, project)
    forks["applied"].apply()
    write(project, {"applied.py": "one\ntwo\nand the user's\n"})
    before, files = everything(), {name: state(world, fork.path) for name, fork in forks.items()}

    asked = world.forkmux("clean", code=3)
    assert "empty       3 MB  empty" in asked.out
    assert "busy stays, as its work is not applied or merged: busy.py." in asked.err
    reasons = {"applied": "applied", "merged": "merged", "squashed": "merged", "empty": "empty"}
    assert listed(world) == reasons
    assert everything() == before
    assert len(world.forkmux("clean", "--yes", "--json").json) == 4
    assert [name for name, fork in forks.items() if fork.path.exists()] == ["busy"]
    assert {"merged", "squashed"} < set(world.git("branch", "--format=%(refname:short)").split())

    assert world.forkmux("undo", "--json").json["operation"] == "clean"
    del files["empty"]
    assert {name: state(world, forks[name].path) for name in files} == files
    assert listed(world) == reasons


def test_applied_work_that_was_committed_counts_after_its_file_is_renamed(world, fork):
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    fork.apply()
    commit(world, world.project)
    world.git("mv", "src/app.py", "src/main.py")
    fork.sync()
    assert listed(world) == {"side": "applied"}


def discarded_after_apply(world, fork):
    write(fork.path, {"made": "1\n"})
    fork.apply()
    write(world.project, {"made": None})


def replaced_after_apply(world, fork):
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    fork.apply()
    edit(world.project, "src/app.py", "the fork's", "something else")


def deleted_after_apply(world, fork):
    write(fork.path, {"made": "1\n"})
    fork.apply()
    write(fork.path, {"made": None})


def withdrawn_after_apply(world, fork):
    discarded_after_apply(world, fork)
    fork.sync()


def replaced_and_the_same_line_elsewhere(world, fork):
    replaced_after_apply(world, fork)
    edit(world.project, "src/app.py", "line 18", "the fork's")


def ignored_in_source_named_like_a_build(world, fork):
    write(world.project, {"deploy/target/main.tf": "1\n"})
    fork.sync()
    write(fork.path, {"deploy/target/state.log": "1\n"})


def discarded_and_the_file_edited_elsewhere(world, fork):
    edit(world.project, "src/app.py", "line 2", "an idea")
    fork.sync()
    edit(world.project, "src/app.py", "an idea", "line 2")
    edit(world.project, "src/app.py", "line 18", "another")


def landed_but_not_merged(world, fork):
    write(fork.path, {"made": "1\n"})
    fork.land()


def edited_after_the_merge(world, fork):
    landed_but_not_merged(world, fork)
    world.git("update-ref", "refs/heads/main", "side")
    write(fork.path, {"made": "2\n"})


def ignored_file(world, fork):
    write(fork.path, {"results.log": "a day's run\n"})


def only_staged(world, fork):
    world.run("sh", "-c", "echo 1 >made; git add made; rm made", cwd=fork.path)


def committed_and_left(world, fork):
    world.run("sh", "-c", "touch x; git add x; git commit -qm X; git switch -qd @~", cwd=fork.path)


def nested_repository(world, fork):
    world.git("init", "-q", "inner", cwd=fork.path)


def discarded_by_the_parent(world, fork):
    write(world.project, {"new/untracked.txt": None})


def unapplied_below(world, fork):
    inner = Fork(fork.app, fork.path, "inner")
    fork.app.conversations.update(inner.id, parent=fork.id)
    write(inner.path, {"made": "1\n"})


def locked(world, fork):
    world.git("worktree", "lock", fork.path)


def in_use(world, fork):
    world.open(cwd=fork.path).shows("bash")


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        (discarded_after_apply, "not applied or merged: made"),
        (replaced_after_apply, "not applied or merged: src/app.py"),
        (deleted_after_apply, "not applied or merged: made"),
        (withdrawn_after_apply, "discarded work that was applied: made"),
        (replaced_and_the_same_line_elsewhere, "not applied or merged: src/app.py"),
        (ignored_in_source_named_like_a_build, "deploy/target/state.log"),
        (discarded_and_the_file_edited_elsewhere, "stashed or discarded: src/app.py"),
        (landed_but_not_merged, "side is not merged into main yet"),
        (edited_after_the_merge, "not applied or merged: made"),
        (ignored_file, "ignored files of its own: results.log"),
        (only_staged, "staged changes"),
        (committed_and_left, "detached HEAD"),
        (nested_repository, "other repositories: inner"),
        (discarded_by_the_parent, "stashed or discarded: new/untracked.txt"),
        (unapplied_below, "its fork inner stays"),
        (locked, "moved or locked"),
        (in_use, "in use by bash"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_one_that_holds_something_stays(world, fork, cause, reason):
    assert listed(world) == {"side": "empty"}
    cause(world, fork)
    before = read(fork.path)
    assert reason in world.forkmux("clean", "--yes").err
    assert read(fork.path) == before


def test_the_last_copy_of_a_deleted_branch_stays(world, app):
    world.git("switch", "-qc", "experiment")
    write(world.project, {"idea": "1\n"})
    commit(world, world.project)
    Fork(app, world.project)
    world.git("switch", "-q", "main")
    assert listed(world) == {"side": "empty"}
    world.git("branch", "-D", "experiment")
    assert listed(world) == {}


def test_the_only_copy_of_a_submodules_commit_stays(world, app):
    allowed = "-c", "protocol.file.allow=always"
    world.git(*allowed, "submodule", "add", "--quiet", world.repository("lib"), "lib")
    commit(world, world.project)
    fork = Fork(app, world.project)
    assert listed(world) == {"side": "empty"}
    commit(world, fork.path / "lib")
    fork.land()
    world.git("merge", "--quiet", "side")
    assert "work in other repositories: lib" in world.forkmux("clean").err


def test_what_a_hook_has_formatted_counts_as_merged_and_a_revert_as_empty(world, app):
    formatted, reverted = (worked(app, world.project, name) for name in ("formatted", "reverted"))
    commit(world, reverted.path)
    world.git("revert", "--no-edit", "HEAD", cwd=reverted.path)
    hook = world.script("format", 'echo pretty >formatted.py; git add -u; rm "$0"')
    hook.rename(world.project / ".git/hooks/pre-commit")
    formatted.land()
    world.run("sh", "-ec", "git merge --squash formatted; git commit -qm Squash")
    assert listed(world) == {"formatted": "merged", "reverted": "empty"}


def test_what_was_copied_or_set_up_is_no_reason_to_stay_until_it_is_edited(world, app):
    write(world.project, {".gitignore": ".env\n*.db\ndata/\n", ".env": "1\n", "data/set": "1\n"})
    commit(world, world.project)
    commands = 'setup = "echo $FORKMUX_PORT >dev.db"\nteardown = "touch ~/down"'
    trusted(world, f'copy = [".env"]\nlink = ["data"]\n{commands}')
    fork = Fork(app, world.project)
    write(world.project, {".env": "the parent's newer one\n"})
    assert listed(world) == {"side": "empty"}
    write(fork.path, {".env": "edited\n"})
    assert listed(world) == {}
    write(fork.path, {".env": "the parent's newer one\n"})
    world.forkmux("clean", "--yes")
    assert (world.home / "down").exists()
    assert (world.project / "data/set").exists()


def test_open_forks_side_quests_and_other_repositories_are_left_alone(world, app, root):
    world.fork("fork", root, "--name", "side")
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    Fork(app, world.repository("other"), "elsewhere")
    assert "side stays, as it is open" in world.forkmux("clean", "--yes").err
    world.forkmux("stop", "side")
    assert listed(world) == {"side": "empty"}
    assert listed(world, cwd=world.home) == {"side": "empty", "elsewhere": "empty"}


def test_the_pane_that_shows_a_forks_crash_is_no_reason_to_stay(world, root):
    side = world.fork("fork", root, "--name", "side")
    side.program.kill()
    side.shows("Press a key")
    assert listed(world) == {"side": "empty"}


def test_work_that_is_done_while_it_asks_is_not_taken(world, fork):
    terminal = world.terminal("forkmux", "clean")
    terminal.shows("[y/N]")
    write(fork.path, {"late": "1\n"})
    terminal.keys("y", "Enter")
    assert terminal.exit_code() == 1
    assert (fork.path / "late").exists()


def test_a_pull_request_that_was_merged_counts_before_any_pull(world, github, app):
    fork = worked(app, world.project, "side")
    fork.land(pr=True)
    assert listed(world) == {}
    github.squash(1, {"side.py": "as the maintainer wants it\n"})
    assert listed(world) == {"side": "merged"}
    write(fork.path, {"later": "1\n"})
    assert listed(world) == {}


def test_the_warning_of_rm_leaves_out_caches(world, app):
    write(world.project, {".gitignore": "__pycache__/\n.env\nnode_modules/\n*.egg-info/\n"})
    fork = Fork(app, world.project)
    names = "a/__pycache__/a.pyc", "node_modules/a/b.js", "app.egg-info/PKG-INFO", ".env"
    write(fork.path, dict.fromkeys(names, "1\n") | {".mypy_cache/.gitignore": "*\n"})
    assert fork.losses() == "side has ignored files, which undo cannot bring back: .env."


@pytest.mark.extended
def test_reports_do_not_pile_up_and_go_with_their_fork(world, app, root):
    def reports():
        return {path.name: path.read_text() for path in world.project.glob("RETURN*")}

    for name in ("one", "two", "three"):
        world.fork("fork", root, "--name", name, "--prompt", "go", "--wait")
    for name in ("one", "one", "two"):
        world.forkmux("return", name)
        world.forkmux("wait", root.id)
        assert list(reports()) == ["RETURN.md"]
    root.say("RUN: until [ -e ~/go ]; do sleep .05; done")
    for name in ("one", "three"):  # the parent is busy, so it cannot have read them
        world.forkmux("return", name)
    assert [name for name in ("one", "three") if f"# {name} " not in str(reports())] == []
    (world.home / "go").touch()
    world.forkmux("wait", root.id)
    before = reports()
    for name in ("one", "two", "three"):
        world.forkmux("stop", name)
        world.forkmux("rename", name, f"{name}-renamed")
    world.forkmux("clean", "--yes")
    assert reports() == {}
    journal.undo(app)
    assert sorted(reports().values()) == sorted(before.values())
