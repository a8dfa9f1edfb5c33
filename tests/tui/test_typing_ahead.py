"""Keys that reach a popup after its question has been answered."""

import pytest

from rig import eventually


def test_text_goes_on_into_the_branch_and_is_not_sent(world, root, attach):
    client = attach()
    client.popup("B", "Ask >")
    client.type("why?\rand thex\x7fn\r")
    world.request("why?")
    client.popup_closes()
    branch = world.chat("why")
    client.type(" what")
    branch.shows("> and then what")
    assert [request.prompt for request in world.model.requests] == ["remember the plum", "why?"]


@pytest.mark.parametrize("early", ["\x02T", "\x02"])
def test_a_tmux_key_still_works(world, root, attach, early):
    client = attach()
    client.popup("B", "Ask >")
    client.type(f"why?\r{early}")
    world.request("why?")
    if not early.endswith("T"):
        eventually(lambda: world.tmux("list-clients", "-F#{client_key_table}") == "prefix\n")
        client.type("T")
    client.row("why", "you are here")


def test_no_text_is_typed_at_a_dialog(world, attach):
    root = world.start("practice", "--mode", "ask")
    root.say("RUN: touch approved")
    root.becomes("waiting")
    client = attach()
    client.popup("B", "Ask >")
    client.type("\x1b\x1b[Ayes\r")
    client.shows("no input box for what you typed: yes")
    assert root.now()["status"] == "waiting"
