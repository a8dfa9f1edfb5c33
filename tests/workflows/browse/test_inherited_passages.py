"""A search shows a passage once, however many forks have inherited it."""

import re


def found(world, *words):
    shown = world.forkmux("search", *words).out
    hits = re.findall(r"(?m)^(\S+)  .*\n.*\n  turn (\d+): (.*)", shown)
    return {name: (int(turn), match) for name, turn, match in hits}


def test_an_inherited_passage_is_its_first_holders_and_a_forks_own_is_the_forks(world, root):
    root.ask("an arrow → here")
    side = world.fork("branch", root, "--name", "side")
    world.fork("branch", root, "--name", "other").ask("a pear")
    side.ask("is a plum a fig?")
    world.fork("branch", side, "--name", "below")

    assert found(world, "plum") == {
        "proj": (1, "remember the plum"),
        "side": (3, "is a plum a fig?"),
    }
    assert list(found(world, "remember", "--limit", "1")) == list(found(world, "→")) == ["proj"]
    assert list(found(world, "remember", "pear")) == ["other"]
    assert len(world.forkmux("search", "plum", "--json").json) == 4


def test_one_fork_stands_for_a_parent_that_the_search_leaves_out(world, root):
    forks = [world.fork("fork", root, "--name", name) for name in ("one", "two")]
    folder = forks[0].row["cwd"].rpartition("/")[0]
    assert len(found(world, "plum", "--folder", folder)) == 1


def test_forks_that_were_each_asked_the_same_are_all_found(world, root):
    for name in ("one", "two"):
        world.fork("branch", root, "--name", name).ask("a pear")
    assert sorted(found(world, "pear")) == ["one", "two"]
