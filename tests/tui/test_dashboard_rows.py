"""What the rows tell, and in which order."""

import re
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import Fork, trusted, write


def inbox(world):
    return [row["name"] for row in world.forkmux("inbox", "--json").json]


def done(world, parent, name, prompt="go"):
    fork = world.fork("fork", parent, "--name", name, "--prompt", prompt)
    eventually(lambda: name in inbox(world), world.describe)
    return fork


def test_the_most_urgent_come_first_and_the_cursor_stays_with_its_row(world, root, screen):
    world.fork("branch", root, "--name", "quiet")
    asker = world.fork("fork", root, "--name", "asker", "--mode", "ask")
    done(world, root, "first", "write the 上传 [b]guide[/b]")
    dashboard = screen(size=(80, 24))
    dashboard.lists("first", "main", "proj", "quiet", "asker")
    dashboard.row("first", "‹ proj", r"done (<1|\d)m", re.escape("write the 上传 [b]guide[/b]"))
    dashboard.is_at("first")

    dashboard.go("quiet")
    asker.enter("RUN: touch x")
    dashboard.lists("asker", "first", "main", "proj", "quiet")
    dashboard.shows("2 need you")
    dashboard.is_at("quiet")
    for key, name in [
        ("w", "asker"),
        ("w", "first"),
        ("j", "main"),
        ("k", "first"),
        ("w", "asker"),
    ]:
        dashboard.keys(key)
        dashboard.is_at(name)
    dashboard.shows("Space answer")
    dashboard.keys("M")
    dashboard.shows("asker needs you until its dialog is answered.")

    asker.answer("Enter")
    dashboard.lists("first", "asker", "main", "proj", "quiet")
    dashboard.is_at("asker")
    dashboard.keys("M")
    dashboard.lists("first", "main", "proj", "quiet", "asker")
    dashboard.is_at("asker")


def test_a_parent_that_needs_the_user_keeps_its_place_above_its_forks(world, root, screen):
    world.fork("branch", root, "--name", "quest")
    dashboard = screen()
    dashboard.lists("main", "proj", "quest")
    root.ask("and the fig?")
    dashboard.lists("proj", "main", "proj", "quest")
    dashboard.shows(re.compile(r"└ ◆ proj +↑ needs you.*\n.* └ ● quest"))


def test_only_opening_a_conversation_counts_as_seeing_it(world, root, screen):
    names = ["tabbed", "read", "replied", "reviewed", "rest"]
    for name in names:
        done(world, root, name, f"RUN: echo {name} > {name}.txt")
    dashboard = screen()
    dashboard.is_at("tabbed")
    dashboard.keys("Tab")
    dashboard.row("tabbed", "idle")
    for name in names[1:]:
        dashboard.keys("w")
        dashboard.shows(f"Question: RUN: echo {name}")
    assert inbox(world) == names[1:]

    for name, key, shown, leave in [
        ("read", "o", "Space page", "q"),
        ("replied", "Space", "type a reply", "Escape"),
        ("reviewed", "v", "Says ", "q"),
    ]:
        dashboard.go(name)
        dashboard.keys(key)
        dashboard.shows(shown)
        dashboard.press_until(leave, ": actions")
        dashboard.row(name, "idle")
    assert inbox(world) == ["rest"]
    dashboard.run("all seen")
    dashboard.shows("Marked 1 conversation as seen.")
    assert inbox(world) == []


def test_a_conversation_has_one_name_whatever_its_session_is_called(world, screen):
    dashboard = screen()
    dashboard.shows("No workspace or agent yet.")
    chat = world.start(session="claude-proj")
    dashboard.lists(chat.name)
    assert "claude-proj" not in dashboard.screen()
    dashboard.keys("x")
    dashboard.shows(f"Stop the tmux session of {chat.name}")
    dashboard.keys("y")
    chat.closes()


def test_a_workspace_with_one_conversation_stands_for_it(world, root, screen):
    dashboard = screen()
    dashboard.go("main")
    dashboard.type("mhello there\r")
    dashboard.shows("Sent to proj.")


def test_open_forks_that_change_one_file_are_warned_of_but_entrants_are_not(world, root, screen):
    task = ("--prompt", "RUN: echo mine > raced.txt")
    world.forkmux("race", root.id, "--to", "practice,practice", "--name", "try", *task, "--wait")
    done(world, root, "one", "RUN: echo 1 >> README.md; echo 1 > '[b]漢.txt'; echo 1 > own.txt")
    elsewhere = world.start(cwd=world.repository("other"))
    done(world, elsewhere, "apart", "RUN: echo 3 >> README.md")
    dashboard = screen()
    for name, lines in [("try--practice", 1), ("try--practice-2", 1), ("one", 3), ("apart", 1)]:
        dashboard.row(name, rf"\+{lines} -0")
    assert "⚠" not in dashboard.screen()

    done(world, root, "two", "RUN: echo 2 >> README.md; echo 2 > '[b]漢.txt'")
    dashboard.shows("forks overlap in 2 files")
    dashboard.row("two", "⚠")
    dashboard.go("one")
    dashboard.shows("⚠ two also changes README.md, [b]漢.txt")
    world.forkmux("stop", "two")
    dashboard.hides("⚠")


@pytest.mark.extended
def test_lines_and_the_check_follow_changes_made_elsewhere(world, app, screen):
    trusted(world, 'check = "grep -q good a.txt"')
    fork = Fork(app, world.project)
    dashboard = screen(size=(200, 50))
    dashboard.row("side")
    write(fork.path, {"a.txt": "bad\n"})
    dashboard.row("side", r"\+1 -0")
    world.forkmux("check", "side", code=1)
    dashboard.row("side", "✗ check failed")
    write(fork.path, {"a.txt": "bad\ngood\n"})
    dashboard.row("side", r"\+2 -0", "~ check stale")
    world.forkmux("check", "side")
    dashboard.row("side", "✓ check passed")
    world.forkmux("apply", "side")
    dashboard.hides("+2 -0")


@pytest.mark.extended
def test_git_is_asked_only_about_the_worktree_that_has_changed(world, root, app, screen):
    idle = world.fork("fork", root, "--name", "idle")
    closed, edited = Fork(app, world.project, "closed"), Fork(app, world.project, "edited")
    for folder in (idle.row["cwd"], closed.path, edited.path):
        write(folder, {f"{Path(folder).name}.txt": "1\n"})
    real, calls = (world.bin / "git").resolve(), world.root / "calls"
    (world.bin / "git").unlink()
    world.script("git", f'echo "$PWD $*" >> {calls}; exec {real} "$@"')
    dashboard = screen()
    for name in ("idle", "closed", "edited"):
        dashboard.row(name, r"\+1 -0")

    def edit(lines):
        write(edited.path, {"more.txt": "x\n" * lines})
        dashboard.row("edited", rf"\+{lines + 1} -0")

    edit(1)  # by when the first looks are over
    calls.write_text("")
    root.ask("something happens elsewhere")
    edit(2)
    assert edited.path.name in calls.read_text()
    assert closed.path.name not in calls.read_text()
    assert Path(idle.row["cwd"]).name not in calls.read_text()


def test_it_says_that_it_is_looking_and_keeps_the_keys_until_it_has_rows(world, root, screen):
    world.forkmux("workspace", "list")
    world.wrap_tmux(
        'case "$*" in *list-panes*) until [ -e ~/go ]; do sleep .1; done;; esac; exec $real "$@"'
    )
    dashboard = screen(size=(80, 24))
    dashboard.shows("Looking for conversations…")
    dashboard.keys("f")
    (world.home / "go").touch()
    dashboard.shows("Fork proj")


def test_at_80x24_the_preview_has_room_however_many_rows_there_are(world, root, app, screen):
    root.ask("RUN: seq 101 130")
    for number in range(12):
        Fork(app, world.project, f"fork-{number}")
    dashboard = screen(size=(80, 24))
    dashboard.go("proj")

    def preview_lines():
        return len(re.findall(r"(?m)^│", dashboard.screen().partition(" pane ")[2]))

    assert preview_lines() == 8
    dashboard.keys("z")
    eventually(lambda: preview_lines() == 19, dashboard.screen)
    dashboard.keys("z")
    eventually(lambda: len(dashboard.names()) == 14, dashboard.screen)


def test_a_root_that_has_crashed_is_listed_and_leads_to_its_pane(world, attach):
    world.open("forkmux", session="board")
    dashboard = attach("board")
    world.forkmux("workspace", "add", "work", world.project, "--command", "practice")
    world.forkmux("workspace", "start", "work")
    dashboard.row("proj", "idle")
    chat = world.chat("proj")
    chat.ready().ask("remember the plum")
    dashboard.row("proj", "done")
    chat.program.kill()
    dashboard.shows("killed by signal 9")
    (name,) = inbox(world)
    dashboard.row(name, "failed")
    dashboard.go(name)
    dashboard.keys("Enter")
    dashboard.is_on(chat)
