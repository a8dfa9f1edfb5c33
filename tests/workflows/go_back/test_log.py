"""`log`, `diff --turn` and `--files then`."""

import re

from forkmux.model import forkmux_words
from rig import eventually
from rig.repositories import commit, edit, read, state, traces, write
from rig.turns import Talk, blamed


def test_each_turn_has_its_own_changes_and_not_the_users(world, talk):
    talk.turn("add [b]two[/b]\n\x1b[2Jfiles", {"a.txt": "1\n2\n", "b.bin": b"\0"})
    write(world.project, {"mine.txt": "mine\n"})
    talk.turn("only talk")
    talk.turn("rename", {"a.txt": None, "c.txt": "1\n2\n"})
    turns = talk.log()
    keys = "turn", "files", "added", "deleted", "checkpoint", "edited_before"
    assert [[turn[key] for key in keys] for turn in turns] == [
        [1, ["a.txt", "b.bin"], 2, 0, True, []],
        [2, [], 0, 0, True, ["mine.txt"]],
        [3, ["c.txt"], 0, 0, True, []],
    ]
    shown = world.forkmux("log").out  # it is the only one that has worked here
    assert re.search(
        r"1  \d\d:\d\d  add \[b\]two\[/b\] ␛\[2Jfiles\n +\+2 -0  a.txt, b.bin\n", shown
    )
    assert "Between turns 1 and 2: mine.txt" in shown
    assert [turn["turn"] for turn in world.forkmux("log", "-n", "1", "--json").json] == [3]


def test_with_several_that_have_ended_it_lists_them(world, talk):
    other = Talk(world)
    talk.turn("the upload")
    other.turn("the download")
    listed = world.forkmux("log", code=1).err
    assert re.search(rf"{other.name}.*the download\n.*{talk.name}.*the upload", listed)
    assert "the upload" in world.forkmux("log", talk.name).out


def test_a_file_that_only_enters_or_leaves_the_checkpoints_is_no_change(world, talk):
    world.configure("checkpoint_file_megabytes = 0.001")
    write(world.project, {".gitignore": ".env\nnew.env\n", ".env": "KEY\n", "big": "x" * 2000})
    write(world.project, {"cache": "c\n", "grows": "small", "lib/a": "a\n"})
    with talk.working("change the rules"):
        write(world.project, {".gitignore": "cache\n", "new.env": "mine\n"})
        write(world.project, {"big": "small", "grows": "x" * 2000})
        world.git("init", "-q", "lib")
    assert talk.changed() == [[".gitignore", "new.env"]]
    assert (blamed(world, ".env:1"), blamed(world, "new.env:1")) == (None, (talk.id, 1))
    world.git("apply", "-R", stdin=world.forkmux("diff", "--turn=1").out)
    assert read(world.project)[".env"] == "KEY\n"


def test_a_turn_that_moves_to_another_checkout_shows_no_change_and_says_why(world, talk):
    write(world.project, {"uncommitted.txt": "stays behind\n"})
    with talk.working("enter a worktree"):
        world.git("worktree", "add", "-q", world.home / "feature")
        talk.folder = world.home / "feature"
    assert "moved to another checkout in it, ~/feature" in talk.log()[0]["problem"]
    assert talk.log()[0]["files"] == []


def test_the_hint_fits_whether_setup_has_been_run(world, talk):
    world.script("claude", "")
    talk.turn("unhooked", start=False, end=False)
    assert "`forkmux setup`" in world.forkmux("log", talk.id).err
    world.forkmux("setup", "--yes")
    assert "begin with the next turn" in world.forkmux("log", talk.id).err
    talk.turn("hooked")
    cleared = Talk(world)
    assert f"worked here before: {talk.name}" in world.forkmux("bisect", cleared.id, code=1).err


def test_a_turn_with_no_end_runs_to_the_next_checkpoint_and_says_so(world, talk):
    talk.turn("interrupted", {"a.txt": "a\n"}, end=False)
    talk.turn("unhooked", {"b.txt": "b\n"}, start=False, end=False)
    talk.turn("interrupted too", {"c.txt": "c\n"}, end=False)
    talk.turn("whole", {"d.txt": "d\n"})
    talk.turn("the last", {"e.txt": "e\n"}, end=False)
    assert "no checkpoint after turn 5" in fork_then(world, talk, 5, code=1).err
    assert talk.changed() == [None, None, ["c.txt"], ["d.txt"], ["e.txt"]]
    write(world.project, {"later.txt": "mine\n"})
    assert [(t["files"], t["doubt"]) for t in talk.log()[3:]] == [
        (["d.txt"], None),
        (["e.txt"], "unended"),
    ]
    assert "cut short" in fork_then(world, talk, 3).err


def test_a_running_turn_shows_what_it_has_changed_so_far(world):
    world.set_up()
    chat = world.start()
    chat.say("RUN: touch begun; tail -f README.md")
    eventually((world.project / "begun").exists)
    (turn,) = world.forkmux("log", "--json").json
    assert (turn["files"], turn["doubt"]) == (["begun"], "running")
    assert "has not ended" in world.forkmux("fork", "--at=1", "--files=then", code=1).err


def test_a_turn_in_a_shared_folder_says_so(world, talk):
    with talk.working("mine"):
        Talk(world).turn("theirs", {"b.txt": "b\n"})
    talk.turn("alone", {"c.txt": "c\n"})
    assert [turn["doubt"] for turn in talk.log()] == ["shared", None]


def test_the_diff_of_a_turn(world, talk):
    talk.turn("first", {"a.txt": "a\n", "docs/[id].md": "b\n", "c.bin": b"\0\1"})
    talk.turn("second", {"a.txt": "changed\n"})
    talk.turn("third", start=False, end=False)

    def diff(*arguments, **options):
        return world.forkmux("diff", talk.id, "--turn", *arguments, **options)

    world.git("apply", "--reverse", stdin=diff("-2").out)
    world.git("apply", "--reverse", stdin=diff("1").out)
    assert read(world.project) == {"README.md": "hello\n"}
    assert [file["path"] for file in diff("1", "--json", "--", "docs").json["files"]] == [
        "docs/[id].md"
    ]
    assert "a.txt" not in diff("1", "--", "docs/[id].md").out
    assert "3 files, +2 -0" in diff("1", "--stat").out
    assert "has 3 turns" in diff("4", code=2).err
    assert "has no checkpoint" in diff("3", code=1).err
    assert "no change in 'nope'" in diff("1", "--", "nope", code=2).err


def fork_then(world, talk, at, *arguments, **options):
    return world.forkmux("fork", talk.id, f"--at={at}", "--files=then", *arguments, **options)


def test_a_fork_gets_the_files_of_then_and_brings_back_only_its_own_work(world, project, talk):
    world.set_up()
    talk.turn("first", {"a.txt": "good\n"})
    then = read(project)
    write(project, {"mine.txt": "between the turns\n"})
    with talk.working("second"):
        write(project, {"a.txt": "bad\n", "b.txt": "b\n"})
        commit(world, project)
    before = state(world, project)
    side = world.chat(fork_then(world, talk, 1, "--name=side", "--json").json)
    del then["debug.log"]
    assert (read(side.row["cwd"]), state(world, project)) == (then, before)
    assert world.forkmux("diff", "side", "--json").json["files"] == []

    side.ready().ask("RUN: echo own > own.txt")
    turns = world.forkmux("log", "side", "--json").json
    assert [(t["files"], t["inherited_from"]) for t in turns] == [
        (["a.txt"], "proj"),
        (["own.txt"], None),
    ]
    deeper = world.fork("fork", "side", "--at=1", "--files=then")
    assert read(deeper.row["cwd"]) == then
    world.forkmux("apply", "side")
    assert read(project) == before[0] | {"own.txt": "own\n"}


def test_the_start_a_child_and_a_race_can_have_them_too(world, talk):
    talk.turn("first", {"a.txt": "first\n"})
    talk.turn("second", {"a.txt": "second\n"})
    start = world.forkmux("fork", "--at=0", "--files=then", "--json").json
    assert read(start["cwd"]) == {"README.md": "hello\n"}
    child = world.fork("child", "proj", "--at=-1", "--files=then", "--free")
    race = "race", "proj", "--to=practice,practice", "--prompt=go", "--at=1", "--files=then"
    for row in [child.row, *world.forkmux(*race, "--json").json]:
        assert read(row["cwd"])["a.txt"] == "first\n"


def test_with_no_checkpoint_there_it_is_an_error_and_nothing_is_made(world, talk):
    talk.turn("first", {"a.txt": "a\n"})
    for prompt in ("second", "third"):
        talk.turn(prompt, {"a.txt": prompt}, start=False, end=False)
    before = traces(world)
    for at in (2, 3):
        assert "These have one: 1." in fork_then(world, talk, at, code=1).err
    assert "needs a worktree" in fork_then(world, talk, 1, "--no-worktree", code=2).err
    assert "needs a turn" in world.forkmux("fork", talk.id, "--files=then", code=2).err
    world.forkmux("new", "--files=then", code=2)
    assert (traces(world), world.conversations()) == (before, [])


def test_a_fork_of_then_keeps_todays_limits_on_the_agent(world, talk):
    settings = ".claude/settings.json"
    talk.turn("first", {settings: '{"allow":\n"all"\n}'})
    edit(world.project, settings, '"all"', '"little"')
    made = fork_then(world, talk, 1, "--json")
    assert settings in made.err
    assert "little" in read(made.json["cwd"])[settings]


def test_what_forkmux_says_to_a_fork_is_not_shown_as_its_prompt(world, talk):
    talk.turn(forkmux_words.marked("You are a fork.", "add a file"), {"a.txt": "1\n"})
    talk.turn(forkmux_words.marked("You are a fork that was synced."))
    assert [turn["prompt"] for turn in talk.log()] == ["add a file", "[a message from forkmux]"]
    assert re.search(r"\d  add a file\n", world.forkmux("log").out)
    assert "Prompt\n  add a file\n" in world.forkmux("blame", "a.txt:1").out
    assert world.forkmux("blame", "a.txt:1", "--json").json["prompt"] == "add a file"
    assert "Prompt: add a file\n" in world.forkmux("bisect", "--check", "! test -e a.txt").out
