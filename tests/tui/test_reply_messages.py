"""Replying in place with a message: the draft, what is shown, and sending it."""

import re

from rig import eventually
from rig.replying import prompts, reply_to


def test_a_reply_is_kept_until_it_is_sent(world, root):
    screen = reply_to(world, root)
    screen.shows("ECHO: remember the plum")
    screen.paste("[/bold] one\n$(two)")
    screen.shows("$(two)")
    screen.keys("Escape")
    assert screen.exit_code() == 0

    screen = reply_to(world, root)
    screen.shows("$(two)")
    screen.shows("ECHO: remember the plum")
    screen.keys("Enter")
    world.request_for("[/bold] one\n$(two)")
    screen.shows("Sent to")
    eventually(lambda: not list((world.state / "drafts").iterdir()))


def test_a_reply_that_is_sent_from_one_screen_leaves_the_other(world, root):
    first, second = reply_to(world, root), reply_to(world, root)
    first.shows("ECHO: remember the plum")
    first.type("only once")
    second.shows("Reply only once")
    first.keys("Enter")
    second.hides("Reply only once")


def test_a_pasted_log_with_colours_stays_one_paste(world, root):
    screen = reply_to(world, root)
    screen.shows("ECHO: remember the plum")
    screen.paste("log: \x1b[1mFAILED\x1b[0m test_x\x1bc\nwhy?")
    screen.shows("why?")
    screen.keys("Enter")
    world.request("why?")
    assert prompts(world)[1:] == ["log: FAILED test_x␛c\nwhy?"]


def test_it_shows_the_prompt_that_is_under_way(world, root):
    root.say("think HOLD")
    reply_to(world, root).shows(re.compile(r"(?s)You: think HOLD.*No answer yet"))


def test_a_reply_that_cannot_be_sent_comes_back(world, root):
    child = world.fork("child", root, "--cmd", "cat")
    screen = reply_to(world, child)
    screen.shows("No answer yet")
    screen.type("hello\r")
    screen.shows("Any key closes")
    screen.keys("Space")
    screen.shows("Reply hello")


def test_a_reply_revives_a_closed_conversation(world, root):
    child = world.fork("child", root, "which fruit?")
    world.forkmux("wait", child.name)
    world.forkmux("stop", child.name)
    screen = reply_to(world, child.name)
    screen.shows("ECHO: which fruit?")
    screen.type("and now?\r")
    screen.shows("ECHO: and now?")


def test_opening_it_takes_the_conversation_out_of_the_inbox(world):
    world.forkmux("ls")
    chat = world.start()
    chat.ask("hello")
    assert chat.now()["attention"]["reason"] == "done"
    reply_to(world, chat).shows("ECHO: hello")
    assert chat.now()["attention"] is None
