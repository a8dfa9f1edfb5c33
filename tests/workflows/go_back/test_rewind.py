import shutil
from pathlib import Path

import pytest

from forkmux.store.checkpoints import upkeep
from forkmux.store.config import Config
from rig import eventually
from rig.repositories import commit, git_state, read, state, write
from rig.turns import blamed, store_of


def rewind(world, ref, at, *arguments, **options):
    return world.forkmux("rewind", ref, f"--at={at}", "--yes", *arguments, **options)


@pytest.fixture
def chat(world):
    world.set_up()
    started = world.start()
    started.ask("RUN: echo one > a.txt")
    started.ask("RUN: echo two > a.txt; echo new > b.txt")
    return started


def test_it_shows_the_change_and_asks(world, chat):
    before = state(world, world.project)
    refused = world.forkmux("rewind", "--at=1", code=3)
    assert "modified  +1 -1  a.txt" in refused.out
    assert "deleted   +0 -1  b.txt" in refused.out
    assert (state(world, world.project), len(world.conversations())) == (before, 1)
    assert "has 2 turns" in rewind(world, chat.id, 3, code=2).err


def test_the_question_names_the_files_that_no_turn_edited(world, chat):
    write(world.project, {"between.txt": "mine\n"})
    chat.ask("only talk")
    write(world.project, {"since.txt": "mine\n"})
    assert "yours: between.txt, since.txt.\n" in world.forkmux("rewind", "--at=1", code=3).out
    assert "yours: since.txt.\n" in world.forkmux("rewind", "--at=3", code=3).out


def test_the_new_one_takes_the_very_pane_and_undo_gives_it_back(world, chat):
    def place(pane):
        return [pane.get(key) for key in ("window_id", "pane_left", "pane_width", "pane_active")]

    world.tmux("split-window", "-hb", "-t", chat.id, "sleep 600")
    world.tmux("split-window", "-h", "-t", chat.id, "sleep 600")
    world.tmux("select-pane", "-t", chat.id)
    world.attach()
    where, files = place(chat), read(world.project)
    new = world.chat(rewind(world, chat.id, 1, "--json").json)
    assert (new.name, new.row["parent"]) == ("proj--at-1", world.conversation("proj")["id"])
    assert (place(new), world.focus(), len(world.panes())) == (where, new.id, 3)

    assert "the rewind of proj" in world.forkmux("undo").out
    old = world.chat("proj")
    assert (place(old), world.focus(), read(world.project)) == (where, old.id, files)
    assert [row["name"] for row in world.conversations()] == ["proj"]
    assert len(old.ready().ask("still there?").texts("user")) == 3


def test_quitting_the_new_one_does_not_revive_the_old(world, chat):
    world.open()
    world.attach()
    new = world.chat(rewind(world, chat.id, 1, "--json").json)
    new.ready().enter("/quit")
    new.closes()
    assert {row["status"] for row in world.conversations()} == {"closed"}


def test_undo_keeps_what_was_done_since(world, chat):
    new = world.chat(rewind(world, chat.id, 1, "--json").json)
    new.ready().ask("RUN: echo later > c.txt; echo clash > a.txt")
    assert "rewound lines have been edited" in world.forkmux("undo", code=3).err
    write(world.project, {"a.txt": "one\n"})
    assert "stays in the tree" in world.forkmux("undo").err
    assert [read(world.project)[f"{name}.txt"] for name in "abc"] == ["two\n", "new\n", "later\n"]
    assert world.conversation("proj--at-1")["status"] == "closed"


def test_a_rewind_to_the_old_ones_end_brings_it_all_back(world, chat):
    files, first = read(world.project), chat.now()["agent_id"]
    rewind(world, chat.id, 0)
    assert read(world.project) == {"README.md": "hello\n"}
    window = world.chat("proj--at-0").get("window_id")
    assert "proj--at-0, which has its place now, closes" in rewind(world, "proj", 2).out
    assert (read(world.project), blamed(world, "b.txt:1")) == (files, (first, 2))
    (only,) = [row for row in world.conversations() if row["pane"]]
    assert (only["name"], world.chat(only).get("window_id")) == ("proj--at-2", window)
    assert [turn["files"] for turn in world.forkmux("log", "--json").json][1] == ["a.txt", "b.txt"]
    world.forkmux("undo")
    assert world.chat("proj--at-0").get("window_id") == window


@pytest.mark.extended
def test_a_forks_old_end_gets_the_worktree_back_too(world, chat):
    side = world.fork("fork", chat, "--name=side")
    side.ready().ask("RUN: echo good > own.txt")
    rewind(world, "side", 2)
    assert rewind(world, "side", 3, "--json").json["worktree"] == side.row["worktree"]
    assert "side--at-3" in world.forkmux("apply", "side", code=1).err
    world.forkmux("apply", "side--at-3")
    assert read(world.project)["own.txt"] == "good\n"


@pytest.mark.parametrize("then", ["apply", "sync and apply", "undo"])
@pytest.mark.extended
def test_work_whose_apply_it_takes_out_stays_the_forks_to_give(world, chat, then):
    side = world.fork("fork", chat, "--name=side", "--wait", "--prompt", "RUN: echo own > own.txt")
    world.forkmux("apply", "side")
    assert "You can apply it again" in rewind(world, chat.id, 2).out
    assert "own.txt" not in read(world.project)
    for verb in then.split(" and "):
        world.forkmux(verb, *([] if verb == "undo" else ["side"]))
    assert (read(world.project)["own.txt"], read(side.row["cwd"])["own.txt"]) == ("own\n", "own\n")
    assert world.forkmux("diff", "side", "--json").json["files"] == []


@pytest.mark.parametrize("options", [[], ["--skip", "--yes"]], ids=["undone", "made final"])
@pytest.mark.extended
def test_an_apply_that_it_took_out_can_be_undone_after_git_gc(world, chat, options):
    world.fork("fork", chat, "--name=side", "--wait", "--prompt", "RUN: echo own > own.txt")
    world.forkmux("apply", "side")
    rewind(world, chat.id, 2)
    world.git("gc", "--quiet", "--prune=now")
    world.forkmux("undo", *options)
    world.git("gc", "--quiet", "--prune=now")
    assert world.forkmux("undo").out == "Undid the apply of side.\n"
    assert "own.txt" not in read(world.project)
    assert "+own" in world.forkmux("diff", "side").out
    assert world.git("for-each-ref", "refs/forkmux/undo") == ""


def test_undo_does_not_open_a_conversation_that_was_closed(world, talk):
    talk.turn("first", {"a.txt": "a\n"})
    rewind(world, talk.id, 0)
    world.forkmux("undo")
    assert [row["status"] for row in world.conversations()] == ["closed"]


def test_it_waits_for_every_agent_in_the_folder(world, chat):
    other = world.start()
    other.say("HOLD")
    other.becomes("busy")
    files = read(world.project)
    assert "stayed busy" in rewind(world, chat.id, 1, "--timeout=1", code=124).err
    assert read(world.project) == files
    terminal = world.terminal("forkmux", "rewind", chat.id, "--at=1")
    terminal.shows("Waiting for the end of its turn")
    world.model.release()
    terminal.shows("[y/N]")
    write(world.project, {"typed.txt": "while it asked\n"})
    terminal.type("y\r")
    terminal.shows("The files have changed since")
    assert (terminal.exit_code(), read(world.project)["a.txt"]) == (1, "two\n")


def test_an_agent_cannot_rewind_itself(world, chat):
    chat.ask("RUN: forkmux rewind --at 1 --yes")
    chat.shows("which `rewind` would close")
    assert read(world.project)["a.txt"] == "two\n"


def test_head_and_the_index_stay_and_undo_is_exact(app, world, project, talk):
    talk.turn("first", {"a.txt": "one\n", "dos.txt": "one\r\n"})
    then = read(project)
    with talk.working("second"):
        write(project, {"a.txt": "two\n", "src": None, "private.txt": "key\n", "dos.txt": "2\r\n"})
        commit(world, project)
        write(project, {"src": "now a file\n"})
        world.git("add", "src")
    (project / "private.txt").chmod(0o600)
    before, index = state(world, project), (project / ".git/index").read_bytes()
    assert "HEAD has moved" in rewind(world, talk.id, 1).out
    assert (read(project), git_state(world, project)) == (then, before[2])
    assert (project / ".git/index").read_bytes() == index
    upkeep.tidy(store_of(world), Config(checkpoint_days=0), world.env)
    world.git("gc", "-q", "--prune=now")
    world.forkmux("undo")
    assert state(world, project) == before
    assert (project / "private.txt").stat().st_mode & 0o777 == 0o600


def test_what_no_checkpoint_holds_is_never_deleted_or_overwritten(world, talk):
    world.configure("checkpoint_file_megabytes = 0.001")
    huge = "x" * 2000
    then = {"shrinks": huge, "grows": "small", ".gitignore": ".env\n", ".env": "KEY", "out": "old"}
    talk.turn("first", then | {".claude/settings.json": "wide", "was-a-file": "file"})
    kept = {"shrinks": "small", "grows": huge, "new-and-huge": huge, "out": "ignored now"}
    kept |= {".claude/settings.json": "narrow", "was-a-file/huge": huge, "inner/a": "a"}
    with talk.working("second"):
        write(world.project, {"was-a-file": None} | kept | {".gitignore": "out\n", "plain": "goes"})
        world.git("init", "-q", "inner")
    told = rewind(world, talk.id, 1).out
    assert read(world.project) == {"README.md": "hello\n"} | then | kept
    assert "stay as they are: .claude/settings.json, .env, grows, out, shrinks" in told


def test_a_fork_hands_on_its_worktree_and_its_place(world, chat):
    side = world.fork("fork", chat, "--name=side", "--lane=*.txt")
    folder, root = Path(side.row["cwd"]), world.conversation("proj")
    side.ready().ask("RUN: echo good > own.txt")
    side.ask("RUN: echo bad > own.txt")
    world.forkmux("review", "side", "--comment", "own.txt:1", "why?")
    assert "another folder" in rewind(world, "side", 1, code=1).err

    new = rewind(world, "side", 3, "--json").json
    assert [new[key] for key in ("parent", "worktree", "lane")] == [
        root["id"],
        side.row["worktree"],
        ["*.txt"],
    ]
    old = world.conversation("side")
    assert (old["parent"], old["worktree"], old["status"]) == (new["id"], None, "closed")
    assert "side--at-3" in world.forkmux("apply", "side", code=1).err
    assert len(world.forkmux("review", new["name"], "--json").json["comments"]) == 1
    for name, last in ((new["name"], "side"), ("side", None)):
        turns = world.forkmux("log", name, "--json").json
        assert [turn["inherited_from"] for turn in turns[:3]] == ["proj", "proj", last]
        assert all(turn["checkpoint"] for turn in turns)
    world.forkmux("apply", new["name"])
    assert read(world.project)["own.txt"] == "good\n"
    assert "the apply" in world.forkmux("undo", new["name"]).out

    assert rewind(world, new["name"], 2, "--json").json["name"] == "side--at-2"
    assert "own.txt" not in read(folder)
    assert "rewound since" in world.forkmux("undo", "side", code=1).err
    world.forkmux("undo")
    world.forkmux("undo")
    back = world.conversation("side")
    assert [back[key] for key in ("parent", "worktree")] == [root["id"], side.row["worktree"]]
    assert read(folder)["own.txt"] == "bad\n"


def test_the_old_one_can_be_deleted_and_the_work_stays(world, chat):
    side = world.fork("fork", chat, "--name=side")
    side.ready().ask("RUN: echo good > own.txt")
    new = rewind(world, "side", 3, "--json").json
    world.forkmux("rm", "side", "--yes")
    assert world.forkmux("log", new["name"], "--json").json[2]["files"] == ["own.txt"]
    assert "deleted since" in world.forkmux("undo", new["name"], code=1).err
    world.forkmux("land", new["name"], "-m", "Own", "--yes")
    world.forkmux("rm", new["name"], "--purge", "--yes")
    assert not Path(side.row["cwd"]).exists()
    assert world.forkmux("undo", "--list", "--json").json == []


def test_it_tells_of_a_sync_a_draft_and_the_children_that_it_would_take_along(world, chat):
    side = world.fork("fork", chat, "--name=side")
    side.ready().ask("RUN: echo good > own.txt")
    write(world.project, {"parents.txt": "new\n"})
    world.forkmux("sync", "side")
    world.forkmux("wait", "side")
    world.fork("child", side, "--name=helper")
    side.paste("half a thought")
    side.shows("half a thought")
    told = world.forkmux("rewind", "side", "--at=3", code=3).out
    assert "`apply` would take it out of the parent too" in told
    assert "children close with it: helper" in told
    assert "typed in it and not sent" in told


def test_a_child_stays_tied_to_its_parent(world, chat):
    helper = world.fork("child", chat, "--name=helper")
    helper.ready().ask("RUN: echo helped > c.txt")
    new = world.chat(rewind(world, "helper", 2, "--json").json)
    assert new.get("window_id") == chat.get("window_id")
    chat.enter("/quit")
    new.closes()


def test_if_the_new_one_cannot_start_the_files_come_back(world, chat):
    before = state(world, world.project)
    world.configure("max_open = 0")
    assert "the limit" in rewind(world, chat.id, 1, code=1).err
    assert (state(world, world.project), chat.now()["status"]) == (before, "idle")
    eventually(lambda: not list(store_of(world).pins.iterdir()))


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_file_in_git_lfs_comes_back_as_itself(world, talk):
    world.git("lfs", "install", "--local", "--skip-repo")
    write(world.project, {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "first"})
    commit(world, world.project)
    talk.turn("first", {"a.bin": "second"})
    talk.turn("second", {"a.bin": "third"})
    rewind(world, talk.id, 1)
    assert read(world.project)["a.bin"] == "second"
    world.forkmux("undo")
    assert read(world.project)["a.bin"] == "third"
