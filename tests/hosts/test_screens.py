"""The dashboard, the tree and the popups, with a fork on a host."""

import re
import time

import pytest
from tui.conftest import Client, Screen

from forkmux.core.conversations import resolve
from forkmux.core.hosts import reports
from forkmux.model.attention import Attention, Reason
from rig import eventually
from rig.stalling import stalled

MIRROR = ".forkmux-forks"


def opened(world, *arguments, size=(80, 24)):
    terminal = world.terminal("forkmux", *arguments, size=size)
    terminal.__class__ = Screen
    return terminal


def dismiss(screen, text):
    screen.shows(text)
    screen.shows("Any key closes")
    screen.escape("Any key closes")


def client_on_far(world):
    """A client that has gone to the fork by way of the tree."""
    world.set_up()
    client = world.attach(size=(80, 24))
    client.__class__ = Client
    client.popup("T", "2 conversations")
    client.row("far", "idle", "big")
    client.type("big")
    client.is_at("far")
    client.keys("Enter")
    client.popup_closes()
    eventually(lambda: world.focus() == world.conversation("far")["pane"], client.screen)
    return client


@pytest.mark.extended
def test_a_row_follows_its_host_through_a_cut_and_catches_up(world, root, big, far):
    dashboard = opened(world)
    dashboard.row("far", "idle", "big")
    dashboard.go("far")
    big.forkmux("send", "far", "RUN: seq 3 > three.txt; printf 'a\\033]0;x\\007b'")
    dashboard.row("far", "done", "big", r"\+3 -0")
    dashboard.shows("seq 3 > three.txt")  # the pane there

    big.link.cut()
    dashboard.row("far", r"unknown, seen \S+ ago", "big", r"\+3 -0")
    dashboard.shows("no answer from big")
    dashboard.keys("Tab", "Tab")
    dashboard.shows("as it was last fetched")
    dashboard.shows("three.txt")
    dashboard.type("mRUN: seq 5 > three.txt\r")
    dashboard.shows("may or may not have arrived")

    big.link.mend()
    dashboard.keys("Enter")  # the form has kept the text
    dashboard.row("far", "done", "big", r"\+5 -0")
    dashboard.hides("does not answer")
    dashboard.keys("M")
    dashboard.row("far", "idle")
    dashboard.type("/big\r")
    dashboard.is_at("far")


@pytest.mark.extended
def test_a_silent_host_holds_up_neither_another_nor_this_machine(world, root, hosts, big, far):
    small = hosts("small").add()
    world.forkmux("fork", root.id, "--host", "small", "--name", "other")
    world.forkmux("fork", root.id, "--name", "near")
    with stalled(world, big):
        dashboard = opened(world, size=(200, 40))
        for name in ("other", "near"):
            world.forkmux("send", name, "RUN: seq 2 > two.txt")
        dashboard.row("other", "small", r"\+2 -0")
        dashboard.row("near", r"\+2 -0")
    dashboard.go("other")
    dashboard.shows(re.compile(r"Host +small"))
    dashboard.shows(str(small.root))  # its folder there, and not the mirror


@pytest.mark.extended
def test_the_actions_that_need_its_files_say_why_not(world, root, big, far):
    dashboard = opened(world)
    dashboard.go("far")
    for key, words in [
        ("f", "cannot be forked here"),
        ("h", "cannot be forked here"),
        ("E", "cannot be forked here"),
        ("l", "has no timeline here"),
        ("n", "saved as a workspace"),
    ]:
        dashboard.keys(key)
        dismiss(dashboard, words)
    dashboard.keys("S")
    dashboard.shows("The forks on big are not searched.")


@pytest.mark.extended
def test_its_work_is_checked_synced_applied_and_landed(world, root, big, does):
    (world.project / ".forkmux.toml").write_text('[worktree]\ncheck = "test -f made.txt"\n')
    world.git("add", ".")
    world.git("commit", "-qm", "Add a check")
    world.forkmux("trust", "--yes")
    world.forkmux("fork", root.id, "--host", "big", "--name", "far")
    does("far", "echo made > made.txt")
    dashboard = opened(world, size=(100, 30))
    dashboard.go("far")
    dashboard.keys("t")
    dashboard.shows("The check of far passed")
    dashboard.row("far", "✓")
    dashboard.keys("D")
    dashboard.shows("+made")
    dashboard.escape("The work of far")

    (world.project / "later.txt").write_text("later\n")
    dashboard.keys("y")
    dashboard.shows("Synced far")
    assert world.forkmux("exec", "far", "--", "cat", "later.txt").out == "later\n"
    dashboard.keys("L")
    dashboard.shows("Land far")
    dashboard.keys("Enter")
    dismiss(dashboard, "The check of far is stale")
    dashboard.shows("Landed")
    assert world.git("show", "far:made.txt") == "made\n"
    dashboard.keys("A")
    dashboard.shows("Apply the work of far")
    dashboard.keys("y")
    dashboard.shows("Applied")
    assert (world.project / "made.txt").read_text() == "made\n"


@pytest.mark.extended
def test_it_is_made_stopped_started_deleted_and_brought_home(world, root, big):
    dashboard = opened(world)
    dashboard.is_at("proj")
    dashboard.keys("f")
    dashboard.shows("this machine")
    dashboard.keys("Tab", "Tab", "Right", "Tab", "Tab", "Tab", "Tab")
    dashboard.type("far\r")
    dismiss(dashboard, "This is the first fork to big.")
    dashboard.shows("Opened far on big")
    dashboard.is_at("far")

    dashboard.keys("c")
    dashboard.shows("Saved ")
    (saved,) = world.home.glob(".local/state/forkmux/snapshots/*")
    assert "remember the plum" in saved.read_text()
    dashboard.keys("x")
    dashboard.shows("Stop far on big, which is idle?")
    dashboard.keys("y")
    dashboard.row("far", "closed")
    dashboard.keys("s")
    dashboard.shows("Started far")
    dashboard.row("far", "idle")

    dashboard.keys("X")
    dashboard.shows("Delete far")
    dashboard.keys("y")
    dashboard.shows("Deleted far")
    dashboard.keys("u")
    dashboard.shows("Undo ")
    dashboard.keys("y")
    dashboard.shows("Undid ")
    dashboard.go("far")
    dashboard.keys(">")
    dashboard.shows("or on another machine")
    dashboard.keys("Left", "Tab", "Right", "Enter")
    dashboard.row("far--local", "idle")
    assert world.conversation("far--local")["host"] is None


@pytest.mark.extended
def test_a_race_there_is_started_picked_and_cleaned_away(world, root, big):
    dashboard = opened(world, size=(100, 30))
    dashboard.is_at("proj")
    dashboard.keys("E")
    dashboard.shows("this machine")
    dashboard.type("RUN: pwd > where.txt\t\t")
    dashboard.keys("Right")
    dashboard.type("\t\t\t\ttry\r")
    dismiss(dashboard, "This is the first fork to big.")
    dashboard.row("try--practice-2", "done", "big", r"\+1 -0")
    dashboard.go("try--practice-2")
    dashboard.keys("p")
    dashboard.shows("Pick try--practice-2")
    dashboard.keys("y")
    dashboard.shows("Remove the 1 other entrant?")
    dashboard.keys("y")
    dashboard.shows("Picked try--practice-2.")
    assert (world.project / "where.txt").read_text().startswith(str(big.root))

    world.forkmux("stop", "try--practice-2")
    dashboard.keys("Z")
    dashboard.shows("Remove 1 fork")
    dashboard.keys("y")
    dashboard.shows("Removed 1 fork")
    assert big.conversations() == []


@pytest.mark.extended
def test_the_keys_of_tmux_work_in_the_window_that_shows_it(world, root, big, far):
    client = client_on_far(world)
    client.shows("remember the plum")

    for key in ("F", "B"):
        client.popup(key, "cannot be forked here")
        client.keys("Escape")
        client.popup_closes()
    client.popup("A", "forkmux  ")
    client.is_at("far")
    client.keys("N")
    client.shows(re.compile(r"Folder +~/proj "))
    assert MIRROR not in client.screen()
    client.escape("New workspace")
    client.keys("r")
    client.shows("Rename far")
    client.keys("C-u")
    client.type("away\r")
    client.shows("far is now away")
    assert world.pane(world.focus()).get("window_name") == "away@big"


@pytest.mark.extended
def test_the_tree_shows_applies_and_deletes_it(world, root, big, far, does):
    does("far", "echo made > made.txt")
    tree = opened(world, "tree", "proj", size=(100, 30))
    tree.row("far", "big")
    tree.type("far")
    tree.is_at("far")
    tree.keys("C-d")
    tree.shows("+made")
    tree.escape("The work of far")
    tree.keys("C-t")
    dismiss(tree, "has no timeline here")
    tree.keys("C-y")
    tree.shows("Apply the work of far")
    tree.keys("y")
    tree.shows("Applied")
    assert (world.project / "made.txt").read_text() == "made\n"
    tree.keys("C-x")
    tree.shows("Delete far")
    tree.keys("y")
    tree.shows("Deleted far")
    assert big.conversations() == []
    tree.keys("C-z")
    tree.shows("Undo the deletion of")
    tree.keys("y")
    tree.row("far", "big")
    eventually(lambda: [row["name"] for row in big.conversations()] == ["far"])


@pytest.mark.extended
def test_the_delete_key_works_in_the_window_that_shows_it(world, root, big, far):
    client = client_on_far(world)
    client.popup("X", "Delete far?")
    client.keys("y")
    client.popup_closes()
    client.is_on(root)
    eventually(lambda: big.conversations() == [])
    assert [row["name"] for row in world.conversations()] == ["proj"]


@pytest.mark.extended
def test_stopping_it_leaves_the_client_in_its_window_attached(world, root, big, far):
    world.forkmux("jump", "far")
    client = world.attach("far@big")
    client.shows("remember the plum")
    world.forkmux("stop", "far")
    eventually(lambda: world.focus() == root.id, client.screen)


def test_what_a_host_says_stays_text(world, app, root, big, far):
    steering = r"\033]2;taken\007[bold]x"
    shown = f"""case "$*" in *capture-pane*-e*) printf 'pane{steering}'; exit;; esac"""
    big.wrap_tmux(f'{shown}; exec $real "$@"')
    dashboard = opened(world, size=(200, 40))
    dashboard.go("far")
    dashboard.shows("pane␛]2;taken␇[bold]x")

    big.link.cut()
    dashboard.row("far", "unknown")
    words, now = "\x1b]2;taken\x07[bold]\udc80", time.time()
    said = {"cwd": f"folder{words}", "task": f"task{words}", "made": now}
    news = Attention(Reason.FAILED, now, f"detail{words}")
    report = reports.of(app, resolve(app, "far").conversation).report
    reports.keep(app, "big", [report._replace(attention=news, **said)], now)
    for field in ("folder", "task", "detail"):
        dashboard.shows(f"{field}␛]2;taken␇[bold]")
    assert dashboard.get("pane_title") != "taken"


def test_with_no_host_no_screen_tells_of_any(world, root):
    dashboard = opened(world, size=(200, 40))
    dashboard.row("proj", "idle")
    dashboard.keys("f")
    dashboard.shows("Context")
    assert not re.search(r"(?i)\bhost|machine", dashboard.screen())
