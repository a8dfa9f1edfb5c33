"""The keys that look, and those for workspaces and settings."""

import re
import tomllib

import pytest

from forkmux.tui.dashboard.commands import COMMANDS
from rig.repositories import Fork, write
from rig.world import REPOSITORY

HOSTILE = "[blink]x[/bold] #(touch ran)"


def workspaces(world):
    return tomllib.loads((world.home / ".config/forkmux/config.toml").read_text())["workspaces"]


def test_rows_follow_the_agents_and_the_keys_move_among_them(world, root, screen):
    world.forkmux("workspace", "add", "blog", world.repository("blog"))
    (world.home / "projects/idea").mkdir(parents=True)
    world.fork("fork", root, "--name", "side")
    dashboard = screen(size=(80, 24))
    dashboard.shows("1 running  1 stopped  1 candidate  1 fork")
    dashboard.row("proj", "idle", "remember the plum")
    dashboard.shows(re.compile(r"└ ● side +idle.*\n.*○ blog +stopped.*\n.*○ idea +candidate"))
    dashboard.shows("> remember the plum")
    for key, name in [
        *(("j", "side"), ("Down", "blog"), ("k", "side"), ("Up", "proj"), ("G", "idea")),
        *(("g", "main"), ("End", "idea"), ("Home", "main"), ("NPage", "idea"), ("PPage", "main")),
        ("j", "proj"),
    ]:
        dashboard.keys(key)
        dashboard.is_at(name)

    root.say("HOLD")
    dashboard.row("proj", "busy")
    world.model.release()
    dashboard.row("proj", "done")
    dashboard.shows("ECHO: HOLD")
    dashboard.keys("Tab")
    dashboard.shows("Last answer: ECHO: HOLD")
    dashboard.row("proj", "idle")
    dashboard.click_on("about")
    dashboard.shows("Agent    practice")

    dashboard.keys("w")
    dashboard.shows("No conversation needs you")
    shell = world.open(session="late", cwd=world.repository("late"))
    dashboard.row("late", "ad hoc")
    shell.type("python -m forkmux.agents.practice.program --mode ask 'RUN: touch x'\r")
    dashboard.row("late", "waiting")
    dashboard.shows("1 needs you")
    dashboard.keys("w")
    dashboard.is_at("late")
    shell.keys("C-c")
    dashboard.hides("waiting")

    dashboard.type("/side")
    dashboard.hides("○ blog")
    dashboard.is_at("side")
    dashboard.escape("/ side")
    dashboard.click_on("○ blog")
    dashboard.is_at("blog")
    dashboard.shows("s start")  # the keys of this row, which move the one that is clicked
    dashboard.click_on("? help")
    dashboard.shows("Attach, or start and attach")
    dashboard.keys("G")
    dashboard.shows("[dashboard_keys]")
    dashboard.type("qq")
    assert dashboard.exit_code() == 0


@pytest.mark.extended
def test_a_workspace_is_registered_started_attached_saved_stopped_and_dropped(world, screen):
    dashboard = screen()
    dashboard.shows("No workspace or agent yet.")
    dashboard.type("Ntree\t\x15~/nowhere\techo hello; exec cat\tthe site\ts\r")
    dashboard.shows("`forkmux tree` is a command.")
    dashboard.type("\x15site\r")
    dashboard.shows("is not a folder.")
    dashboard.type("\t\x15~/proj\r")
    dashboard.row("site", "stopped")
    saved = {"folder": "~/proj", "command": "echo hello; exec cat", "description": "the site"}
    assert workspaces(world) == {"site": saved | {"aliases": ["s"]}}

    dashboard.keys("s")
    dashboard.row("site", "running")
    dashboard.shows("│ hello")
    dashboard.keys("c")
    dashboard.shows("Saved ~/.local/state/forkmux/snapshots/site-")
    assert [path.read_text() for path in world.state.glob("snapshots/*")] == ["hello\n"]

    for key in ("a", "Enter"):
        dashboard.keys(key)
        dashboard.shows("[site]")
        dashboard.prefix("d")
        dashboard.row("site", "running")
        dashboard.keys("x")
        dashboard.shows("Stop the tmux session of site")
        dashboard.keys("y")
        dashboard.row("site", "stopped")
    assert not world.panes()

    dashboard.type("n\x15www\r")
    dashboard.is_at("www")
    assert workspaces(world) == {"www": saved | {"aliases": ["s"]}}
    world.open(session="scratch")
    dashboard.go("scratch")
    dashboard.type("n\r")
    dashboard.row("scratch", "running")
    dashboard.shows("Saved scratch.")
    dashboard.type("n\x15notes\r")
    dashboard.row("notes", "running")
    assert world.tmux("list-sessions", "-F", "#S") == "notes\n"
    dashboard.go("www")
    dashboard.keys("d")
    dashboard.shows("Drop www?")
    dashboard.keys("y")
    dashboard.shows("Dropped www.")
    assert list(workspaces(world)) == ["notes"]


def test_inside_tmux_it_switches_the_client_and_does_not_preview_itself(world, root, attach):
    pane = world.open("forkmux", session="board")
    client = attach("board")
    client.go("board")
    client.shows("Folder")
    client.click_on("● proj", times=2)
    client.is_on(root)
    pane.shows("remember the plum")


def test_a_mistake_in_the_config_is_shown_and_keys_are_remapped(world, screen):
    good = '[workspaces.site]\nfolder = "~/proj"\n'
    world.configure(good)
    world.script("ed", 'cp "$HOME/next.toml" "$2"')
    dashboard = screen(env=["EDITOR=ed --wait"])

    def edit(text):
        (world.home / "next.toml").write_text(text)
        dashboard.keys("e")

    dashboard.row("site")
    edit(good + "comand = 'x'\n")
    dashboard.shows("config.toml, line 3: `workspaces.site.comand` is not a key.")
    dashboard.row("site")
    edit(good + '[providers.gw]\nargv = "claude"\nfamily = "anthropic"\n')
    dashboard.shows("config.toml, line 5: The provider gw has the family")
    world.open(session="later")
    dashboard.row("later")
    edit(good + '[dashboard_keys]\nhlep = "z"\n')
    dashboard.shows("Did you mean help?")
    edit(good + '[dashboard_keys]\nhelp = "q"\nquit = "f5"\n')
    dashboard.hides("Did you mean")
    dashboard.shows("q help")
    dashboard.keys("q")
    dashboard.shows("Attach, or start and attach")
    dashboard.keys("Enter", "F5")
    assert dashboard.exit_code() == 0


def test_a_provider_is_added_checked_logged_in_resumed_and_removed(world, screen):
    world.script("tool", 'echo "tool $1"; [ -e ~/key ] || echo "please sign in"; exec cat')
    world.configure('[workspaces.site]\nfolder = "~/proj"\n')
    dashboard = screen()
    dashboard.row("site")
    dashboard.keys("P")
    dashboard.shows("there is no provider yet")
    dashboard.type("atool\t\t\ttool past\t\ttool login\tsign in\r")
    dashboard.shows("tool is not logged in.")
    dashboard.keys("x")
    dashboard.shows(re.compile("tool +own harness +logged out"))
    dashboard.keys("l")
    dashboard.shows("tool login")
    dashboard.prefix("d")
    dashboard.shows("check health")
    (world.home / "key").touch()
    dashboard.keys("h")
    dashboard.shows("logged in")

    dashboard.keys("q", "R")
    dashboard.shows("its own resume")
    dashboard.keys("Enter")
    dashboard.shows("tool past")
    dashboard.prefix("d")
    dashboard.row("site")
    dashboard.keys("P")
    dashboard.shows("own harness")
    dashboard.keys("d")
    dashboard.shows("Remove tool?")
    dashboard.keys("y")
    dashboard.shows("Removed tool.")
    assert world.forkmux("provider", "list", "--json").json == []


def test_markup_and_escapes_show_as_text_and_no_colour_means_none(world, root, screen):
    words = f"{HOSTILE} \x1b]2;owned\x07"
    world.fork("branch", root, "--name", HOSTILE, "--text", words, "--ask", "why?").becomes("idle")
    dashboard = screen(env=["NO_COLOR=1"])
    dashboard.go(HOSTILE)
    dashboard.shows(f"╭─ {HOSTILE}")
    dashboard.shows(f'> Re "{HOSTILE} ␛]2;owned␇"')
    dashboard.keys("Tab")
    dashboard.shows(f"Excerpt: {HOSTILE} ␛]2;owned␇")
    for key, title in [("f", "Fork"), ("m", "Send to"), ("X", "Delete")]:
        dashboard.keys(key)
        dashboard.shows(f"{title} {HOSTILE}")
        codes = re.findall(r"\x1b\[([\d;]*)m", dashboard.screen("-e"))
        assert {code for group in codes for code in group.split(";")} <= {*"01247", "39", "49"}
        dashboard.escape(f"{title} {HOSTILE}")
    assert dashboard.get("pane_title") != "owned"
    assert not (world.project / "ran").exists()


def test_the_docs_list_every_action_with_its_keys():
    page = (REPOSITORY / "docs/dashboard.md").read_text()
    rows = re.findall(r"(?m)^\| (`.*`|None) \| `(\w+)` \|", page)
    listed = {action: ",".join(re.findall("`(.+?)`", keys)) for keys, action in rows}
    assert listed == {action: command.keys for action, command in COMMANDS.items()}


def test_a_pull_request_shows_and_is_fetched_only_after_land_pr(world, github, app, screen):
    proposed, pushed = (Fork(app, world.project, name) for name in ("proposed", "pushed"))
    for fork in (proposed, pushed):
        write(fork.path, {"made": "1\n"})
    pushed.land(push=True)
    github.add("pushed")
    dashboard = screen(size=(80, 24))
    dashboard.row("pushed")
    assert "PR" not in dashboard.screen()
    assert github.calls == []

    github.first_checks = "failed"
    proposed.land(pr=True)
    dashboard.row("proposed", "PR✗")
    asked = [body["variables"].get("pr_number") for *_, body in github.calls]
    assert set(filter(None, asked)) == {2}
    dashboard.go("proposed")
    dashboard.keys("Tab")
    dashboard.shows("pull request open, checks failed")
