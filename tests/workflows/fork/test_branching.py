from concurrent.futures import ThreadPoolExecutor

import pytest


def test_a_branch_opens_a_window_takes_the_user_there_and_leaves_the_parent_alone(world, root):
    (transcript,) = (world.home / ".practice/conversations").iterdir()
    before = transcript.read_bytes()
    world.attach()
    result = world.forkmux("branch", "--text", "Idle connections", "--ask", "why?", inside=root)
    assert world.request("why?").texts("user") == [
        "remember the plum",
        'Re "Idle connections": why?',
    ]
    quest = world.chat("idle-connections")
    assert result.out.startswith("Opened idle-connections")
    assert (world.focus(), quest.get("window_panes")) == (quest.id, "1")
    assert root.now()["name"] == "proj"
    assert transcript.read_bytes() == before


def test_with_no_question_the_excerpt_waits_unsent(world, root):
    quest = world.fork("branch", root, "--text", "--force")
    assert quest.say("is it safe?").prompt == 'Re "--force": is it safe?'
    assert len(world.model.requests) == 2


@pytest.mark.parametrize("verb", ["child", "branch", "fork"])
def test_at_keeps_the_first_turns_or_drops_the_last(world, root, verb):
    root.ask("two")
    root.ask("three")
    for at, kept in [("1", 1), ("-1", 2), ("0", 0)]:
        world.fork(verb, root, "--at", at, "--prompt", f"at {at}")
        earlier = ["remember the plum", "two", "three"][:kept]
        assert world.request(f"at {at}").texts("user") == [*earlier, f"at {at}"]


def test_a_busy_parent_can_be_branched(world, root):
    root.say("think HOLD")
    world.fork("branch", root, "--ask", "meanwhile").shows("ECHO: meanwhile")
    assert root.now()["status"] == "busy"


def test_names_are_unique_and_can_be_changed(world, root):
    first, second = (world.fork("branch", root, "--ask", "Why not?") for _ in range(2))
    assert (first.name, second.name) == ("why-not", "why-not-2")
    assert "taken" in world.forkmux("rename", "why-not-2", "why-not", code=1).err
    assert "taken" in world.forkmux("branch", root.id, "--name", "proj", code=1).err
    world.forkmux("rename", "why-not-2", "retries")
    assert (second.now()["name"], second.get("window_name")) == ("retries", "retries")


def test_twenty_branches_at_once_are_twenty_in_the_tree(world, root):
    with ThreadPoolExecutor(20) as pool:
        made = list(pool.map(lambda _: world.fork("branch", root, "--ask", "same"), range(20)))
    tree = world.forkmux("tree", root.id, "--json").json
    assert len({row["name"] for row in tree}) == len(tree) == 21
    assert {row["pane"] for row in tree} == {root.id, *(quest.id for quest in made)}


def test_the_tree_shows_one_topic_with_its_children_and_what_is_open(world, root):
    world.fork("branch", world.start(cwd=world.repository("other")), "--name", "elsewhere")
    quest = world.fork("branch", root, "--name", "quest")
    world.fork("branch", quest, "--name", "deeper")
    world.fork("child", root, "--name", "kid")
    world.forkmux("stop", "quest")
    lines = [
        line.split(" practice")[0].strip()
        for line in world.forkmux("tree", "deeper").out.splitlines()
    ]
    assert lines[1:] == ["● proj", "├─ ○ quest", "│  └─ ● deeper", "└─ ● kid"]
