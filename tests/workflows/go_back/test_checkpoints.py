"""What a checkpoint holds, that it stays private, and that it never harms a turn."""

import json
import os
import shutil
import stat

import pytest

from forkmux.store.checkpoints import taking
from forkmux.system import files, programs
from rig import eventually
from rig.repositories import commit, read, state, write
from rig.turns import Talk, blamed, files_of, store_of


def last(world):
    return store_of(world).read()[-1]


def test_it_has_every_kind_of_uncommitted_change_and_no_ignored_file(world, project, talk):
    write(project, {'odd "name"\\\n\u6f22.txt': "odd\n", "run.sh": "true\n", "docs": None})
    write(project, {"docs": "a file where a folder was\n", "forced.log": "added with -f\n"})
    (project / "run.sh").chmod(0o755)
    (project / "link").symlink_to("nowhere")
    world.git("add", "-f", "forced.log")
    world.git("rm", "-q", "--cached", "src/app.py")
    talk.hook("start")
    expected = read(project)
    del expected["debug.log"]
    assert files_of(world, last(world).tree) == expected
    listed = store_of(world).git(world.env).run("ls-tree", last(world).tree, "run.sh")
    assert listed.startswith("100755")


def test_a_file_that_has_come_to_be_ignored_is_left_out_from_then_on(world, talk):
    talk.turn("add a key", {".env": "KEY=1\n"})
    talk.turn("hide it", {".gitignore": ".env\n"})
    assert ".env" not in files_of(world, last(world).tree)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_repository_with_no_commit_yet(world, hashes):
    folder = world.home / "new"
    world.git("init", "-q", f"--object-format={hashes}", folder)
    talk = Talk(world, folder)
    talk.turn("begin", {"a.txt": "a\n"})
    with talk.working("commit"):
        write(folder, {"b.txt": "b\n"})
        commit(world, folder)
    talk.turn("empty it", {"a.txt": None, "b.txt": None})
    assert talk.changed() == [["a.txt"], ["b.txt"], ["a.txt", "b.txt"]]


def test_a_file_in_conflict_is_saved_with_its_markers(world, talk):
    world.run("sh", "-c", "git switch -qc other; echo a >README.md; git commit -qam a")
    world.run("sh", "-c", "git switch -q main; echo b >README.md; git commit -qam b")
    with talk.working("merge"):
        world.git("merge", "other", code=1)
    assert files_of(world, last(world).tree)["README.md"].startswith("<<<<<<<")


def test_committed_line_endings_and_modes_are_kept_as_git_keeps_them(world, talk):
    write(world.project, {"dos.txt": "a\r\nb\r\n", "run.sh": "true\n"})
    (world.project / "run.sh").chmod(0o755)
    commit(world, world.project)
    world.git("config", "core.autocrlf", "input")
    world.git("config", "core.fileMode", "false")
    talk.turn("edit", {"dos.txt": "a\r\nc\r\n", "run.sh": "false\n"})
    patch = world.forkmux("diff", talk.id, "--turn", "1").out
    assert " a\r\n-b\r\n+c\r\n" in patch
    assert "mode" not in patch


def test_they_show_nowhere_and_the_repository_is_not_written_to(world, project, talk):
    def inside_git():
        found = (path for path in (project / ".git").rglob("*"))
        return {path: path.stat().st_mtime_ns for path in found}

    (project / ".git/index.lock").touch()  # a git of the user's is at work
    before = inside_git()
    talk.turn("write", {"secret.txt": "only for me\n"})
    world.forkmux("log", talk.id)
    world.forkmux("blame", "secret.txt:1")
    assert inside_git() == before
    assert talk.changed() == [["secret.txt"]]
    assert stat.S_IMODE(store_of(world).folder.stat().st_mode) == 0o700


def test_they_survive_a_rebase_and_a_gc(world, talk):
    with talk.working("commit something"):
        write(world.project, {"a.txt": "the first version\n"})
        commit(world, world.project)
    with talk.working("stage something"):
        write(world.project, {"b.txt": "only staged\n"})
        world.git("add", "b.txt")
    then, tree = read(world.project), last(world).tree
    world.git("reset", "-q", "--hard")
    world.git("rebase", "-q", "--onto", "HEAD~", "HEAD")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert files_of(world, tree) == then
    assert "+the first version" in world.forkmux("diff", talk.id, "--turn", "1").out


def test_a_sparse_partial_clone_needs_no_network_and_survives_a_pull(world):
    write(world.project, {"mine/a.txt": "a\n", "theirs/b.txt": "b\n"})
    commit(world, world.project)
    world.git("config", "uploadpack.allowFilter", "true")
    folder = world.home / "clone"
    world.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{world.project}", folder)
    world.git("sparse-checkout", "set", "mine", cwd=folder)
    talk = Talk(world, folder)
    talk.turn("first", {"mine/own.txt": "own\n"})
    write(world.project, {"theirs/b.txt": "changed\n", "mine/a.txt": "what a colleague wrote\n"})
    commit(world, world.project)
    world.git("pull", "-q", "--no-stat", cwd=folder)
    world.project.rename(world.home / "out of reach")
    world.project = folder
    talk.turn("second", {"mine/own.txt": "own\nmore\n"})
    second = talk.log()[1]
    assert (second["added"], second["edited_before"]) == (1, ["mine/a.txt", "theirs/b.txt"])
    assert [blamed(world, f"mine/{name}.txt:1") for name in ("a", "own")] == [None, (talk.id, 1)]
    world.forkmux("rewind", talk.id, "--at=1", "--yes")
    assert (read(folder / "mine"), read(folder / "theirs")) == (
        {"a.txt": "a\n", "own.txt": "own\n"},
        {},
    )
    (world.home / "out of reach").rename(world.home / "proj")  # git fetches for a merge
    world.forkmux("undo")
    assert read(folder)["mine/own.txt"] == "own\nmore\n"


def test_outside_a_repository_it_does_nothing(world):
    (folder := world.home / "plain").mkdir()
    assert Talk(world, folder).hook("start") == (0, "", "")
    assert not world.state.exists()


def test_a_repository_of_dotfiles_is_left_alone(world):
    world.git("init", "-q", cwd=world.home)
    (folder := world.home / "notes").mkdir()
    talk = Talk(world, folder)
    talk.turn("write", {"a.txt": "a\n"})
    assert not (world.state / "checkpoints").exists()
    assert "whole home folder" in world.forkmux("log", talk.id).err


@pytest.mark.parametrize("toml", ["checkpoints = false", 'no_checkpoints_in = ["~/proj"]'])
def test_the_config_turns_them_off(world, talk, toml):
    world.configure(toml)
    talk.turn("write", {"a.txt": "a\n"})
    world.git("worktree", "add", "-q", world.home / "elsewhere")
    Talk(world, world.home / "elsewhere").turn("write")
    assert not (world.state / "checkpoints").exists()
    assert toml.split()[0] in world.forkmux("log", talk.id).err
    other = Talk(world, world.repository("other"))
    other.turn("write", {"a.txt": "a\n"})
    assert other.changed() == [None if "false" in toml else ["a.txt"]]


def test_huge_untracked_files_and_other_repositories_are_skipped(world, talk):
    world.configure("checkpoint_file_megabytes = 0.001")
    world.git("init", "-q", "inner")
    talk.turn("write", {"huge.bin": "x" * 2000, "README.md": "x" * 2000, "inner/a": "a"})
    assert talk.changed() == [["README.md"]]
    assert sorted(last(world).skipped) == ["huge.bin", "inner/"]


def test_past_the_time_limit_the_turn_goes_on_and_the_log_shows_a_gap(world, talk):
    talk.turn("first", {"a.txt": "a\n"})
    write(world.project, {".gitattributes": "slow.txt filter=slow\n"})
    stall = "while test -e ~/stall; do sleep 0.1; done; cat"
    world.git("config", "filter.slow.clean", stall)
    (world.home / "stall").touch()
    world.configure("checkpoint_timeout = 2")
    talk.turn("stalls", {"slow.txt": "slow\n"})
    eventually(lambda: world.commands("upkeep catch-up") and world.commands("stall"))
    talk.turn("meanwhile", {"b.txt": "b\n"})
    (world.home / "stall").unlink()
    eventually(lambda: not world.processes())
    world.configure("checkpoint_timeout = 60")
    talk.turn("after", {"c.txt": "c\n"})
    assert talk.changed() == [["a.txt"], None, None, ["c.txt"]]
    shown = world.forkmux("log", talk.id).out
    assert "No checkpoint. It took longer than 2 s." in shown
    assert "still being finished" in shown


def test_too_many_untracked_files_are_a_gap_that_says_so(world, talk):
    talk.turn("install", {f"modules/{n}": "" for n in range(taking.MOST_UNTRACKED + 1)})
    assert "over 10,000 untracked files" in talk.log()[0]["problem"]
    assert "over 10,000 untracked files" in world.forkmux("doctor", code=None).out


def test_an_error_is_a_gap_and_the_next_one_works(world, talk):
    index = world.project / ".git/index"
    sound = index.read_bytes()
    with talk.working("damage"):
        index.write_bytes(b"nonsense")
    index.write_bytes(sound)
    with open(store_of(world).folder / "checkpoints.jsonl", "ab") as listed:
        listed.write(b'\n{"time":17')  # as a full disk leaves it
    talk.turn("again", {"a.txt": "a\n"})
    assert talk.changed() == [None, ["a.txt"]]
    assert "index" in talk.log()[0]["problem"]


@pytest.mark.parametrize("mishap", ["no JSON", "a bad config", "no state folder", "no forkmux"])
def test_the_installed_hook_prints_nothing_and_succeeds_whatever_happens(world, mishap):
    world.script("claude", "")
    world.forkmux("setup", "--yes")
    hooks = json.loads((world.home / ".claude/settings.json").read_text())["hooks"]
    command, call = hooks["UserPromptSubmit"][0]["hooks"][0]["command"], '{"session_id": "a"}'
    if mishap == "no JSON":
        call = "\0"
    elif mishap == "a bad config":
        world.configure("checkpoints = maybe")
    elif mishap == "no state folder":
        files.remove(world.state)
        world.state.touch()
    else:
        command = command.replace(programs.own("")[0], "/gone/python")
    for shell in filter(shutil.which, ("sh", "bash", "zsh")):
        result = world.run(shell, "-c", command, stdin=call)
        assert (result.code, result.out) == (0, "")


def test_setup_says_so_and_the_config_takes_the_hooks_out_again(world):
    for agent in ("claude", "codex", "gemini", "opencode"):
        world.script(agent, "")

    def hooked():
        found = (path for path in world.home.rglob("*.js*") if world.state not in path.parents)
        return sorted(path.name for path in found if "runtime.checkpoint" in path.read_text())

    world.configure("checkpoints = false")
    assert "checkpoints" not in world.forkmux("setup", "--yes").out
    assert hooked() == []
    world.configure("")
    told = world.forkmux("setup", "--yes").out
    assert "This turns on checkpoints" in told
    assert "OpenCode gets no checkpoints yet" in told
    os.mkdir(world.home / ".config/opencode/node_modules")
    world.forkmux("setup", "--yes")
    assert hooked() == ["forkmux-checkpoints.js", "hooks.json", "hooks.json", "settings.json"]
    assert "checkpoints" not in world.forkmux("setup", "--yes").out
    world.configure("checkpoints = false")
    world.forkmux("setup", "--yes")
    assert hooked() == []


def test_a_push_carries_none(world, project, talk):
    talk.turn("write", {"secret.txt": "only for me\n"})
    talk.turn("more", {"secret.txt": "still only for me\n"})
    before = state(world, project)[2], world.git("log", "--all", "--format=%H")
    world.forkmux("rewind", talk.id, "--at", "1", "--yes")
    assert (state(world, project)[2], world.git("log", "--all", "--format=%H")) == before
    world.git("init", "-q", "--bare", world.home / "mirror")
    world.git("push", "-q", "--mirror", world.home / "mirror")
    everything = "cat-file", "--batch-all-objects", "--batch"
    assert "only for me" not in world.git(*everything, cwd=world.home / "mirror")
