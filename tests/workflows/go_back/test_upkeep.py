"""The age and the size of checkpoints, and deleting them."""

import os
import random
import re

from forkmux.store.checkpoints import upkeep
from forkmux.store.config import Config
from rig import eventually
from rig.repositories import commit, read, write
from rig.turns import Talk, files_of, store_of


def stored_text(world):
    git = store_of(world).git(world.env)
    return git.run("cat-file", "--batch-all-objects", "--batch")


def age(world, count, days):
    store = store_of(world)
    listed = store.read()
    older = [one._replace(time=one.time - days * 86400) for one in listed[:count]]
    store.replace([*older, *listed[count:]])


def test_old_ones_go_by_themselves_with_what_only_they_held(world, talk):
    talk.turn("first", {"a.txt": "long ago\n"})
    write(world.project, {"a.txt": "lately\n"})
    talk.turn("second", {"b.txt": "b\n"})
    age(world, 2, days=31)
    os.utime(world.state / "checkpoints/upkeep", (0, 0))
    talk.turn("third", {"c.txt": "c\n"})
    eventually(lambda: not world.processes())
    assert talk.changed() == [None, ["b.txt"], ["c.txt"]]
    assert "long ago" not in stored_text(world)


def test_the_store_of_a_repository_that_is_no_longer_used_goes_whole(app, world, talk):
    talk.turn("first", {"a.txt": "a\n"})
    age(world, 2, days=31)
    upkeep.tidy(store_of(world), Config(), world.env)
    assert not list(world.state.glob("checkpoints/*/"))
    talk.turn("second", {"b.txt": "b\n"})
    assert talk.changed() == [None, ["b.txt"]]


def test_past_the_size_the_oldest_go(world, talk):
    chance = random.Random(1)
    for number in range(8):
        talk.turn(f"turn {number}", {"noise.bin": chance.randbytes(300_000)})
    world.configure("checkpoint_megabytes = 1.2")
    assert re.search(
        r"checkpoints +2\.\d MB for 1 repository", world.forkmux("doctor", code=None).out
    )
    assert "within the limit" in world.forkmux("doctor", "--fix", code=None).out
    assert upkeep.size(store_of(world)) <= 1_200_000
    assert (talk.changed()[0], talk.changed()[-1]) == (None, ["noise.bin"])


def test_packing_loses_nothing_and_later_checkpoints_are_whole(app, world, talk):
    expected = []
    for number in range(6):
        with talk.working(f"turn {number}"):
            write(world.project, {f"{number % 2}.txt": f"{number}\n", "kept.txt": "same\n"})
            if number == 2:
                commit(world, world.project)
        expected.append(read(world.project))
        if number == 3:  # as a power cut leaves one
            write(store_of(world).objects, {f"aa/{'b' * 38}": ""})
        upkeep.tidy(store_of(world), Config(), world.env)
    ends = [one.tree for one in store_of(world).read() if one.moment == "end"]
    assert [files_of(world, tree) for tree in ends] == expected
    assert len(list(store_of(world).objects.glob("*/*.pack"))) == 1


def test_a_turn_during_the_packing_keeps_its_files(app, world, talk, monkeypatch):
    talk.turn("first", {"a.txt": "a\n"})
    pack, turns = upkeep.objects.pack, [{"a.txt": "meanwhile\n"}]

    def pack_and_talk(*arguments):
        pack(*arguments)
        if turns:
            talk.turn("second", turns.pop())

    monkeypatch.setattr(upkeep.objects, "pack", pack_and_talk)
    upkeep.tidy(store_of(world), Config(), world.env)
    assert files_of(world, store_of(world).read()[-1].tree) == read(world.project)


def test_purging_a_fork_deletes_its_checkpoints_and_no_others(world, talk):
    world.set_up()
    talk.turn("first", {"a.txt": "the parent's\n"})
    side = world.fork("fork", talk.id, "--name", "side", "--prompt", "RUN: echo private > b.txt")
    world.forkmux("wait", "side")
    assert world.forkmux("blame", f"{side.row['cwd']}/b.txt:1", "--json").json["turn"] == 2
    world.forkmux("rm", "side", "--yes")
    assert "private" in stored_text(world)
    world.forkmux("rm", "side", "--purge", "--yes")
    assert "private" not in stored_text(world)
    assert talk.changed() == [["a.txt"]]

    assert "checkpoints of proj" in world.forkmux("rm", "proj", "--purge", "--yes").out
    assert talk.changed() == [None]


def test_one_that_was_never_forked_can_be_purged_too(world, talk):
    other = Talk(world)
    other.turn("first", {"b.txt": "b\n"})
    talk.turn("second", {"a.txt": "a leaked key\n"})
    world.forkmux("blame", "a.txt:1")  # which takes a checkpoint of its own
    world.forkmux("rm", talk.id, "--purge", code=3)
    world.forkmux("rm", talk.id, "--purge", "--yes")
    assert (talk.changed(), other.changed()) == ([None], [["b.txt"]])
    assert "leaked" not in stored_text(world)
