import re

import pytest

from forkmux.model.conversation import Conversation, Kind


def test_the_tree_shows_one_topic_with_live_status_and_each_story(world, root, attach):
    quest = world.fork("branch", root, "--name", "quest", "--text", "[/bold] x", "--ask", "why?")
    deeper = world.fork("branch", quest.becomes("idle"), "--name", "deeper", "--ask", "so what?")
    world.fork("child", root, "--name", "helper")
    world.fork("branch", world.start(cwd=world.repository("other")), "--name", "unrelated")
    world.forkmux("stop", "quest")
    world.forkmux("inbox", "--seen", "quest")
    world.forkmux("jump", "deeper")
    client = attach()
    client.popup("T", "4 conversations, 3 open")
    client.is_at("deeper")
    client.shows(re.compile(r"├ ○ quest +closed.*\n.*│ └ ● deeper +idle.*\n.*└ ● helper"))
    client.shows(
        re.compile(
            r"proj  started in ~/proj.*\n.*quest  on “\[/bold\] x”: why\?.*\n"
            r".*Question: so what\?.*\n.*Last answer: ECHO: so what\?"
        )
    )
    deeper.say("HOLD")
    client.row("deeper", "busy")
    world.model.release()
    client.shows("Last answer: ECHO: HOLD")

    client.keys("Up")
    client.shows("Excerpt: [/bold] x")
    client.type("nothing like it")
    client.shows("Nothing matches.")
    client.escape("Nothing matches.")
    client.click_on("● helper")
    client.is_at("helper")
    client.click_on("○ quest", times=2)
    client.popup_closes()
    client.is_on(world.chat("quest"))


@pytest.mark.extended
def test_deleting_the_pane_under_the_tree_leaves_the_tree_open(world, root, attach):
    quest = world.fork("branch", root, "--name", "quest", "--ask", "why?").becomes("idle")
    client = attach()
    client.popup("T", "you are here")
    client.keys("C-x")
    client.shows("Delete quest?")
    client.keys("Enter")
    client.hides("Delete quest?")
    assert quest.exists()

    client.keys("C-x")
    client.shows("Delete quest?")
    client.keys("y")
    client.shows("Deleted quest. Ctrl-Z brings it back.")
    client.is_on(root)
    client.keys("C-z")
    client.shows("Undo the deletion of quest?")
    client.keys("y")
    client.row("quest", "closed")
    client.type("que\r")
    client.popup_closes()
    client.is_on(world.chat("quest"))
    assert world.chat("quest").get("session_name") == "main"


@pytest.mark.extended
def test_a_fork_is_read_reviewed_and_applied_from_the_tree(world, root, attach):
    side = world.fork("fork", root, "--name", "side", "--prompt", "RUN: echo ripe > plum.txt")
    side.shows("DONE")
    client = attach(size=(80, 24))
    client.popup("T", "you are here")
    client.row("side", "done", r"\+1 -0")
    client.keys("Down", "C-d")
    client.shows(re.compile(r"(?s)The work of side.*\+ripe"))
    client.escape("The work of side")
    client.keys("C-r")
    client.shows(re.compile(r"(?s)Says +DONE.*1 \+ ripe"))
    client.press_until("q", "type to filter")
    client.row("side", "idle")
    client.keys("C-y")
    client.shows("Apply the work of side (1 file, +1 -0)")
    client.keys("y")
    client.shows("Applied 1 file, +1 -0. Ctrl-Z undoes it.")
    assert (world.project / "plum.txt").read_text() == "ripe\n"


def test_thousands_can_be_filtered_and_a_failed_jump_says_why(world, app, screen):
    app.database.execute("BEGIN")
    app.conversations.add(Conversation("0", "top", "practice", None, "/gone", 0))
    for number in range(1, 3000):
        parent = str(number - 1 if number < 1500 else 0)  # both deep and wide
        row = Conversation(
            str(number), f"quest-{number}", "practice", None, "/gone", number, parent
        )
        app.conversations.add(row._replace(kind=Kind.BRANCH))
    app.database.execute("COMMIT")
    tree = screen("tree", "quest-2999")
    tree.shows("3,000 conversations")
    tree.is_at("quest-2999")
    tree.type("t-1499")
    tree.is_at("quest-1499")
    tree.keys("Enter")
    tree.shows("/gone, is gone.")
    tree.keys("x")
    tree.hides("is gone.")
    tree.keys("C-c")
    assert tree.exit_code() == 0
