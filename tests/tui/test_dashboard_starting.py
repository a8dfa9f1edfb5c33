"""Starting agents from the dashboard, and bringing them back after a reboot."""

import re
import sys
from pathlib import Path

import pytest

from forkmux.tui.dashboard.commands import COMMANDS
from forkmux.tui.dashboard.help import found
from rig import eventually
from rig.repositories import commit, write


def test_the_fork_form_has_model_mode_and_base_and_fits_80x24(world, root, attach):
    world.git("branch", "release")
    write(world.project, {"later.txt": "later\n"})
    commit(world, world.project)
    client = attach(size=(80, 24))
    client.popup("F", "own worktree")
    client.shows(re.compile(r"(?s)Fork proj.*Prompt.*Model.*Mode.*Base.*Race.*Then.*Esc cancel"))
    client.type("the task\t\t\t\t\tside\texpert\tr\tnowhere\r")
    client.shows(re.compile(r"(?s)Prompt +the task.*nowhere.*Esc cancel"))
    client.shows("is not a branch")
    client.type("\t" * 8 + "\x15release\r")
    client.popup_closes()
    request = world.request("the task")
    assert (request.model, request.texts("user")[0]) == ("expert", "remember the plum")
    side = world.chat("side")
    assert not Path(side.row["cwd"], "later.txt").exists()
    assert "read-only" in side.program.cmdline()


def test_a_choice_that_does_not_fit_goes_to_the_next_line_with_its_mark(world, root, screen):
    dashboard = screen(size=(60, 30))
    dashboard.row("proj")
    dashboard.type("f")
    dashboard.shows(re.compile(r"○\sedit +│.*\n.* ○\sbypass"))


def test_a_child_and_a_branch_open_beside_their_parent(world, root, screen):
    dashboard = screen()
    dashboard.row("proj")
    dashboard.type("hlook it up\r")
    dashboard.is_at("look-it-up")
    assert world.chat("look-it-up").get("window_id") == root.get("window_id")
    assert world.request("look it up").texts("user")[0] == "remember the plum"

    dashboard.go("proj")
    dashboard.type("bwhy?\tthe plum\r")
    dashboard.is_at("the-plum")
    assert world.request("why?").prompt == 'Re "the plum": why?'
    quest = world.chat("the-plum")
    assert (quest.get("session_name"), quest.get("window_panes")) == ("main", "1")


def test_a_new_agent_starts_in_the_repository_of_the_selected_row(world, screen):
    world.forkmux("workspace", "add", "blog", world.repository("blog"))
    world.configure(
        'default_agent = "practice"\n' + (world.home / ".config/forkmux/config.toml").read_text()
    )
    dashboard = screen()
    dashboard.is_at("blog")
    dashboard.type("+write a post\t/nowhere\r")
    dashboard.shows("is not a folder.")
    dashboard.type("\t\x15~/blog\r")
    dashboard.is_at("write-a-post")
    row = world.conversation("write-a-post")
    assert row["parent"] is None
    assert row["worktree"]["branch"] in world.git("branch", cwd=world.home / "blog")
    assert len(world.request("write a post").texts("user")) == 1


def test_a_race_is_started_and_its_winner_picked(world, root, screen):
    dashboard = screen()
    dashboard.row("proj")
    dashboard.type("E\r")
    dashboard.shows("A race needs a task.")
    dashboard.type("RUN: pwd > where.txt\t\ttest -e where.txt\t\t\ttry\r")
    dashboard.shows(re.compile("(?s)try--practice-2: Its mode is edit.*Any key closes"))
    dashboard.keys("Enter")
    dashboard.shows("The race try is on: try--practice, try--practice-2.")
    dashboard.row("try--practice-2", "done", r"\+1 -0")
    dashboard.go("try--practice-2")
    dashboard.keys("t")
    dashboard.shows("The check of try--practice-2 passed")
    dashboard.keys("p")
    dashboard.shows("Pick try--practice-2")
    dashboard.keys("y")
    dashboard.shows("Remove the 1 other entrant?")
    dashboard.keys("y")
    dashboard.shows("Picked try--practice-2. u undoes it.")
    assert "try--practice-2" in (world.project / "where.txt").read_text()
    assert [row["name"] for row in world.conversations()] == ["proj", "try--practice-2"]


def test_the_fork_form_starts_a_race_when_it_is_given_entrants(world, root, screen):
    dashboard = screen()
    dashboard.row("proj")
    dashboard.type("fthe task\t\t\t\t\ttry\t\t\t\tpractice,practice:expert\r")
    dashboard.shows("try--practice-expert: Its mode is edit")

    def models():
        return {request.model for request in world.model.requests if "the task" in request.prompt}

    eventually(lambda: models() == {"novice", "expert"}, world.describe)


def test_after_a_reboot_it_offers_to_restore_and_takes_no_key_for_that(world, root, screen):
    world.fork("fork", root, "--name", "side")
    world.cut_the_power()
    dashboard = screen(size=(80, 24))
    dashboard.shows(re.compile("O restores +2 that were open before the restart: proj, side"))
    dashboard.go("side")
    dashboard.keys("O")
    dashboard.shows("Reopen what was open before the restart?")
    dashboard.keys("n")
    dashboard.hides("Reopen what")
    assert {row["status"] for row in world.conversations()} == {"closed"}

    dashboard.keys("O")
    dashboard.shows("Reopen what")
    dashboard.keys("y")
    dashboard.shows("Reopened proj, side.")
    dashboard.hides("O restores")
    assert world.chat("side").ready().say("which?").texts("user")[0] == "remember the plum"


def test_what_was_open_can_be_left_closed_for_good(world, root, screen):
    world.fork("fork", root, "--name", "side")
    world.cut_the_power()
    dashboard = screen()
    dashboard.shows("O restores")
    dashboard.keys("O")
    dashboard.shows("Reopen what")
    dashboard.keys("f")
    dashboard.shows("Left proj, side closed.")
    dashboard.hides("O restores")
    assert world.forkmux("restore", "--dry-run", "--json").json == []


def test_in_a_popup_it_previews_the_pane_beneath_and_closes_on_a_jump(world, root, attach):
    side = world.fork("fork", root, "--name", "side")
    client = attach()
    name = world.tmux("list-clients", "-F", "#{client_name}").strip()
    program = (
        "from forkmux.core import App, Call; from forkmux.tui import dashboard;"
        f"call = Call.current()._replace(pane='{root.id}', client='{name}');"
        "dashboard.show(App(call), in_popup=True)"
    )
    world.script("board", f'exec {sys.executable} -c "{program}"')
    world.tmux("bind-key", "y", "display-popup", "-E", "-w", "90%", "-h", "90%", "board")
    client.popup("y", "│ > remember the plum")
    client.keys("Escape")
    client.popup_closes()
    client.popup("y", "? help")
    client.go("side")
    client.keys("Enter")
    client.popup_closes()
    client.is_on(side)


@pytest.mark.parametrize(
    ("typed", "action"),
    [
        ("pull req", "land"),
        ("pr", "land"),
        ("rm", "delete"),
        ("chk", "check"),
        ("LOG", "check_log"),
    ],
)
def test_the_palette_finds_an_action_by_other_words(typed, action):
    assert found(list(COMMANDS), typed)[0] == action


def test_the_palette_puts_an_action_first_when_its_name_is_typed():
    assert [found(list(COMMANDS), action)[0] for action in COMMANDS] == list(COMMANDS)


def test_the_palette_runs_an_action_on_the_selected_row(world, root, screen):
    world.fork("fork", root, "--name", "side")
    dashboard = screen(size=(80, 24))
    dashboard.go("side")
    dashboard.keys("C-p")
    dashboard.shows("Actions for side")
    dashboard.type("[/b](")
    dashboard.shows("No action matches.")
    dashboard.type("\x15renam\r\x15aside\r")
    dashboard.shows("side is now aside.")
