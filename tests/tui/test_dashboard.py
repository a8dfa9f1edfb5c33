"""The keys that look, and those for workspaces and settings."""

import re
import tomllib

from forkmux.tui.dashboard.keys import COMMANDS
from rig.world import REPOSITORY

HOSTILE = "[blink]x[/bold] #(touch ran)"


def workspaces(world):
    return tomllib.loads((world.home / ".config/forkmux/config.toml").read_text())["workspaces"]


def test_rows_follow_the_agents_and_the_keys_move_among_them(world, root, screen):
    world.forkmux("workspace", "add", "blog", world.repository("blog"))
    (world.home / "projects/idea").mkdir(parents=True)
    world.fork("fork", root, "--name", "side")
    board = screen(size=(80, 24))
    board.shows("1 running  1 stopped  1 candidate  1 fork")
    board.shows("practice: main, side")
    board.row("main", "running", "practice", "idle", r"\d\d:\d\d", "~/proj")
    board.shows(re.compile(r"└ ● side +fork.*\n.*○ blog +stopped.*\n.*○ idea +candidate"))
    board.shows("> remember the plum")
    for key, name in [
        *(("j", "side"), ("Down", "blog"), ("k", "side"), ("Up", "main"), ("G", "idea")),
        *(("g", "main"), ("End", "idea"), ("Home", "main"), ("NPage", "idea"), ("PPage", "main")),
    ]:
        board.keys(key)
        board.is_at(name)

    root.say("HOLD")
    board.row("main", "busy")
    world.model.release()
    board.row("main", "idle")
    board.shows("ECHO: HOLD")
    board.keys("Tab")
    board.shows("Last answer: ECHO: HOLD")
    board.click_on("about")
    board.shows("Command  practice")

    board.keys("w")
    board.shows("No conversation waits")
    shell = world.open(session="late", cwd=world.repository("late"))
    board.row("late", "ad hoc")
    shell.type("python -m forkmux.agents.practice.program --mode ask 'RUN: touch x'\r")
    board.row("late", "practice", "waiting")
    board.shows("1 waiting for you")
    board.keys("w")
    board.is_at("late")
    shell.keys("C-c")
    board.hides("waiting")

    board.type("/side")
    board.hides("○ blog")
    board.is_at("side")
    board.escape("/ side")
    board.click_on("○ blog")
    board.is_at("blog")
    board.click_on("? help")
    board.shows("Attach, or start and attach")
    board.keys("G")
    board.shows("[dashboard_keys]")
    board.type("qq")
    assert board.exit_code() == 0


def test_a_workspace_is_registered_started_attached_saved_stopped_and_dropped(world, screen):
    board = screen()
    board.shows("No workspace or agent yet.")
    board.type("Ntree\t\x15~/nowhere\techo hello; exec cat\tthe site\ts\r")
    board.shows("`forkmux tree` is a command.")
    board.type("\x15site\r")
    board.shows("is not a folder.")
    board.type("\t\x15~/proj\r")
    board.row("site", "stopped")
    saved = {"folder": "~/proj", "command": "echo hello; exec cat", "description": "the site"}
    assert workspaces(world) == {"site": saved | {"aliases": ["s"]}}

    board.keys("s")
    board.row("site", "running")
    board.shows("│ hello")
    board.keys("c")
    board.shows("Saved ~/.local/state/forkmux/snapshots/site-")
    assert [path.read_text() for path in world.state.glob("snapshots/*")] == ["hello\n"]

    for key in ("a", "Enter"):
        board.keys(key)
        board.shows("[site]")
        board.prefix("d")
        board.row("site", "running")
        board.keys("x")
        board.shows("Stop the tmux session of site")
        board.keys("y")
        board.row("site", "stopped")
    assert not world.panes()

    board.type("n\x15www\r")
    board.is_at("www")
    assert workspaces(world) == {"www": saved | {"aliases": ["s"]}}
    world.open(session="scratch")
    board.go("scratch")
    board.type("n\r")
    board.row("scratch", "running")
    board.shows("Saved scratch.")
    board.type("n\x15notes\r")
    board.row("notes", "running")
    assert world.tmux("list-sessions", "-F", "#S") == "notes\n"
    board.go("www")
    board.keys("d")
    board.shows("Drop www?")
    board.keys("y")
    board.shows("Dropped www.")
    assert list(workspaces(world)) == ["notes"]


def test_inside_tmux_it_switches_the_client_and_does_not_preview_itself(world, root, attach):
    pane = world.open("forkmux", session="board")
    client = attach("board")
    client.go("board")
    client.shows("Folder")
    client.click_on("● main", times=2)
    client.is_on(root)
    pane.shows("remember the plum")


def test_a_mistake_in_the_config_is_shown_and_keys_are_remapped(world, screen):
    good = '[workspaces.site]\nfolder = "~/proj"\n'
    world.configure(good)
    world.script("ed", 'cp "$HOME/next.toml" "$2"')
    board = screen(env=["EDITOR=ed --wait"])

    def edit(text):
        (world.home / "next.toml").write_text(text)
        board.keys("e")

    board.row("site")
    edit(good + "comand = 'x'\n")
    board.shows("config.toml, line 3: `workspaces.site.comand` is not a key.")
    board.row("site")
    edit(good + '[providers.gw]\nargv = "claude"\nfamily = "anthropic"\n')
    board.shows("config.toml, line 5: The provider gw has the family")
    world.open(session="later")
    board.row("later")
    edit(good + '[dashboard_keys]\nhlep = "z"\n')
    board.shows("Did you mean help?")
    edit(good + '[dashboard_keys]\nhelp = "q"\nquit = "f5"\n')
    board.hides("Did you mean")
    board.shows("q help")
    board.keys("q")
    board.shows("Attach, or start and attach")
    board.keys("Enter", "F5")
    assert board.exit_code() == 0


def test_a_provider_is_added_checked_logged_in_resumed_and_removed(world, screen):
    world.script("tool", 'echo "tool $1"; [ -e ~/key ] || echo "please sign in"; exec cat')
    world.configure('[workspaces.site]\nfolder = "~/proj"\n')
    board = screen()
    board.row("site")
    board.keys("P")
    board.shows("there is no provider yet")
    board.type("atool\t\t\ttool past\t\ttool login\tsign in\r")
    board.shows("tool is not logged in.")
    board.keys("x")
    board.shows(re.compile("tool +own harness +logged out"))
    board.keys("l")
    board.shows("tool login")
    board.prefix("d")
    board.shows("check health")
    (world.home / "key").touch()
    board.keys("h")
    board.shows("logged in")

    board.keys("q", "R")
    board.shows("its own resume")
    board.keys("Enter")
    board.shows("tool past")
    board.prefix("d")
    board.row("site")
    board.keys("P")
    board.shows("own harness")
    board.keys("d")
    board.shows("Remove tool?")
    board.keys("y")
    board.shows("Removed tool.")
    assert world.forkmux("provider", "list", "--json").json == []


def test_markup_and_escapes_show_as_text_and_no_colour_means_none(world, root, screen):
    words = f"{HOSTILE} \x1b]2;owned\x07"
    world.fork("branch", root, "--name", HOSTILE, "--text", words, "--ask", "why?").becomes("idle")
    board = screen(env=["NO_COLOR=1"])
    board.go(HOSTILE)
    board.shows(f"╭─ {HOSTILE}")
    board.shows(f'> Re "{HOSTILE} ␛]2;owned␇"')
    board.keys("Tab")
    board.shows(f"Excerpt: {HOSTILE} ␛]2;owned␇")
    for key, title in [("f", "Fork"), ("m", "Send to"), ("X", "Delete")]:
        board.keys(key)
        board.shows(f"{title} {HOSTILE}")
        codes = re.findall(r"\x1b\[([\d;]*)m", board.screen("-e"))
        assert {code for group in codes for code in group.split(";")} <= {*"01247", "39", "49"}
        board.escape(f"{title} {HOSTILE}")
    assert board.get("pane_title") != "owned"
    assert not (world.project / "ran").exists()


def test_the_docs_list_every_action_with_its_keys():
    page = (REPOSITORY / "docs/dashboard.md").read_text()
    rows = re.findall(r"(?m)^\| (`.*`) \| `(\w+)` \|", page)
    listed = {action: ",".join(re.findall("`(.+?)`", keys)) for keys, action in rows}
    assert listed == {action: command.keys for action, command in COMMANDS.items()}
