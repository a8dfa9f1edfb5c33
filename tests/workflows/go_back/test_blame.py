import time

import pytest

from rig.repositories import commit, edit, write
from rig.turns import Talk, blamed

CODE = "".join(f"the line with the number {number}\n" for number in range(1, 9))


def blame(world, place, **options):
    return world.forkmux("blame", place, "--json", **options).json


def next_second():
    """git keeps a commit's time in whole seconds."""
    time.sleep(1.05 - time.time() % 1)


def test_a_line_is_followed_through_edits_renames_moves_and_commits(world, talk):
    write(world.home, {".gitconfig": "[blame]\nignoreRevsFile = none\n[user]\nname=a\nemail=a@b"})
    talk.turn("write it", {"a.txt": CODE})
    talk.turn("add above", {"a.txt": f"new on top\n{CODE}"})
    commit(world, world.project)
    name = 'src/a "b": \u6f22.txt'
    talk.turn("rename", {"a.txt": None, name: f"new on top\n{CODE}"})
    edit(world.project, name, "the line with the number 8", "by hand")
    found = blame(world, f"{name}:4")
    assert (found["turn"], found["prompt"], found["certain"]) == (1, "write it", True)
    assert (found["answer"], found["text"]) == ("I did it: write it", "the line with the number 3")
    assert blamed(world, f"{name[4:]}:1:7: an error", cwd=world.project / "src") == (talk.id, 2)
    assert blamed(world, f"{name}:1", cwd=world.project / "src") == (talk.id, 2)
    assert blame(world, f"{name}:9")["origin"] == "between-turns"
    assert blame(world, "README.md:1")["origin"] == "older"
    line = "the line with the number 3\n"
    with talk.working("move one line, and copy another"):
        edit(world.project, name, line.strip(), "in its place")
        write(world.project, {"b.txt": line + line.replace("3", "4")})
    assert [blamed(world, f"b.txt:{number}")[1] for number in (1, 2)] == [1, 4]
    told = world.forkmux("blame", f"{name}:1").out
    assert f"forkmux diff {talk.name} --turn 2" in told


@pytest.mark.extended
def test_through_an_apply_to_the_very_entrant_even_once_it_is_deleted(world, talk):
    world.set_up()
    talk.turn("first", {"a.txt": CODE})
    task = "RUN: echo } >> a.txt"
    race = "race", talk.id, "--to=practice,practice", "--name=r", "--prompt", task, "--wait"
    world.forkmux(*race)
    edit(world.project, "a.txt", "the line with the number 1", "one\nand another")
    with talk.working("take the first one"):
        world.forkmux("apply", "r--practice")
    commit(world, world.project)
    world.forkmux("rm", "r--practice", "--yes")
    found = blame(world, "a.txt:10")
    assert (found["conversation"]["name"], found["turn"]) == ("r--practice", 2)
    assert (found["prompt"], found["certain"]) == (task, True)
    assert "since deleted" in world.forkmux("blame", "a.txt:10").out

    other = world.conversation("r--practice-2")["cwd"]
    talk.turn("more", {"b.txt": "b\n"})
    world.forkmux("sync", "r--practice-2")
    assert blamed(world, "b.txt:1", cwd=other) == (talk.id, 3)


def test_through_a_landing_that_is_merged_later(world, talk):
    world.set_up()
    write(world.project, {"a.txt": CODE})
    commit(world, world.project)
    talk.turn("first")
    task = "RUN: echo what the fork has added >> a.txt"
    world.forkmux("fork", talk.id, "--name=side", "--prompt", task, "--wait")
    world.forkmux("land", "side", "-m", "Add", "--yes")
    edit(world.project, "a.txt", "the line with the number 1", "mine")
    commit(world, world.project)
    next_second()
    with talk.working("merge it"):
        world.git("merge", "-q", "--no-edit", "side")
    found = blame(world, "a.txt:9")
    assert (found["conversation"]["name"], found["prompt"]) == ("side", task)


def test_what_a_turn_only_checked_out_is_not_its_own(world, talk):
    world.git("switch", "-qc", "theirs")
    write(world.project, {"theirs.txt": CODE})
    commit(world, world.project)
    world.git("switch", "-q", "main")
    next_second()
    with talk.working("merge, and amend"):
        world.git("merge", "-q", "theirs")
    with talk.working("amend"):
        write(world.project, {"own.txt": "the agent's own words\n"})
        world.run("sh", "-c", "git add .; git commit -q --amend --no-edit")
    assert (blamed(world, "theirs.txt:2"), blame(world, "theirs.txt:2")["origin"]) == (
        None,
        "commit",
    )
    assert blamed(world, "own.txt:1") == (talk.id, 2)


def test_a_line_that_went_and_came_back_keeps_its_author(world, talk):
    talk.turn("write it", {"a.txt": CODE})
    world.git("stash", "-u")
    talk.turn("meanwhile", {"b.txt": "b\n"})
    world.git("stash", "pop")
    assert blamed(world, "a.txt:2") == (talk.id, 1)
    write(world.project, {"a.txt": f"{CODE}the line with the number 1\n"})
    assert blamed(world, "a.txt:9") is None


@pytest.mark.parametrize("hooked", [True, False])
def test_it_cannot_be_sure_when_two_agents_shared_the_folder(world, talk, hooked):
    other = Talk(world)
    other.turn("long before", {"old.txt": "old\n"})
    if not hooked:
        world.forkmux("rename", other.id, "other")
    with talk.working("write a.txt"), other.working("theirs", start=hooked, end=hooked):
        write(world.project, {"a.txt": "a\n"})
    talk.turn("alone", {"b.txt": "b\n"})
    found = blame(world, "a.txt:1")
    assert (found["prompt"], found["certain"]) == ("write a.txt", False)
    assert [one["prompt"] for one in found["others"]] == ["theirs"]
    assert "cannot be sure" in world.forkmux("blame", "a.txt:1").out
    assert [blame(world, f"{name}.txt:1")["certain"] for name in ("b", "old")] == [True, True]


def test_an_interrupted_agent_does_not_share_the_folder_for_ever(world, talk):
    Talk(world).turn("interrupted", {"a.txt": "a\n"}, end=False)
    talk.turn("later", {"b.txt": "b\n"})
    write(world.project, {"c.txt": "c\n"})
    assert "cut short" in blame(world, "a.txt:1")["doubt"]
    assert (blame(world, "b.txt:1")["certain"], blamed(world, "c.txt:1")) == (True, None)


def test_what_a_background_task_wrote_before_it_woke_the_agent_is_probably_that_turns(world, talk):
    talk.turn("start a task")
    write(world.project, {"a:1": "from the background\n"})
    talk.wake()
    found = blame(world, "a:1:1")
    assert (found["turn"], found["certain"]) == (1, False)
    assert [(turn["files"], turn["doubt"]) for turn in talk.log()] == [(["a:1"], "unstarted")]


def test_mistakes_are_named(world, talk):
    assert "`forkmux setup`" in world.forkmux("blame", "README.md:1", code=1).err
    talk.turn("first", {".gitignore": "*.log\n", "a.log": "a\n"})
    write(world.home, {"outside.txt": "a\n"})
    mistakes = {
        "README.md": (2, "is not PATH:LINE"),
        "README.md:0": (2, "is not PATH:LINE"),
        "README.md:2": (2, "has 1 line."),
        "gone.txt:1": (1, "There is no file"),
        "a.log:1": (1, "ignored files"),
        "../outside.txt:1": (1, "not in a git repository"),
    }
    for place, (code, words) in mistakes.items():
        assert words in world.forkmux("blame", place, code=code).err
