import re
import sys
from pathlib import Path

import pytest

from rig import eventually
from rig.inbox import noted


def binding(world, key):
    lines = world.tmux("list-keys", "-T", "prefix").splitlines()
    return next((line for line in lines if re.search(rf"-T prefix +{key} ", line)), "")


def configuration(world):
    listings = ["list-keys"], ["show", "-s"], ["show", "-g"], ["show-hooks", "-g"]
    return [" ".join(line.split()) for words in listings for line in world.tmux(*words).split("\n")]


def test_a_running_server_gets_our_lines_alone_and_uninstall_takes_them_back(world, put):
    put(".tmux.conf", "set -s extended-keys always\nset -ga @loads x\nset -g mouse off\n")
    world.configure('[keys]\nnext = "n"\ndelete = ";"\n')
    world.open()
    before = configuration(world)
    world.forkmux("setup", "--yes")
    assert world.tmux("show", "-gv", "mouse") == "on\n"
    assert world.tmux("show", "-sv", "extended-keys") == "always\n"
    assert world.tmux("show", "-gv", "@loads") == "x\n"
    assert "keys branch" in binding(world, "B")
    assert "keys next" in binding(world, "n")
    assert "keys delete" in binding(world, r"\\;")
    assert "Already set up." in world.forkmux("setup").out

    world.configure('[keys]\nbranch = "M-b"\nfork = ""\n')
    world.forkmux("setup", "--yes")
    assert "keys branch" in binding(world, "M-b")
    assert (binding(world, "B"), binding(world, "F")) == ("", "")
    assert "next-window" in binding(world, "n")

    world.forkmux("setup", "--uninstall", "--yes")
    assert configuration(world) == before


def test_keys_that_the_user_bound_are_left_alone_however_they_were_bound(world, put):
    put("more keys.conf", 'if-shell true "bind -r T display sourced"\nsource -q ~/.tmux.conf.d/*\n')
    put("future.conf", "a-command-of-tmux-9\n")
    conf = """
        bind -N "a -n note" B display mine
        if-shell false 'source ~/future.conf' 'source "$HOME/more keys.conf"'
        bind -T copy-mode F send x
        bind -n N send N
    """
    put(".config/tmux/tmux.conf", conf)
    first = world.forkmux("setup", "--yes").out
    assert re.findall(r"prefix\+(\w) is yours", first) == ["B", "T"]
    assert not (world.home / ".tmux.conf").exists()

    world.open()
    world.tmux("bind", "X", "display", "from a plugin")
    assert "prefix+X is yours" in world.forkmux("setup", "--yes").out
    for key, command in {"B": "mine", "T": "sourced", "X": "plugin", "F": "keys fork"}.items():
        assert command in binding(world, key)
    world.tmux("kill-server")
    eventually(lambda: not world.processes())
    assert "Already set up." in world.forkmux("setup").out


@pytest.mark.parametrize(
    ("keys", "cause"), [('tree = "nonsense"', "tmux refuses a key"), ('tree = "B"', "to both")]
)
def test_a_bad_key_never_reaches_tmux_conf(world, keys, cause):
    world.configure(f"[keys]\n{keys}\n")
    assert cause in world.forkmux("setup", "--yes", code=1).err
    assert not (world.home / ".tmux.conf").exists()


def test_keys_and_hooks_run_our_modules_from_any_path(world):
    """A script that records its arguments stands in for Python."""
    python = Path(world.root, 'it\'s "$HOME" #(touch ran) #S ~ 漢;', "python")
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$*" >> ~/pressed\n')
    python.chmod(0o755)
    code = "import sys, forkmux.cli.main as m; sys.executable = sys.argv.pop(); m.forkmux()"
    world.run(sys.executable, "-c", code, "setup", "--yes", python)
    pane, terminal = world.open(), world.attach()
    client = world.tmux("list-clients", "-F", "#{client_name}").strip()
    terminal.prefix("T")
    pressed = world.home / "pressed"
    eventually(lambda: pressed.exists() and pressed.read_text(), terminal.screen)
    assert pressed.read_text().endswith(f"-m forkmux.runtime.keys tree {pane.id} {client}\n")

    like_a_fork = world.open("sh", "-c", "cat", "forkmux.runtime.supervisor")
    world.tmux("select-window", "-t", like_a_fork.id)
    eventually(lambda: pressed.read_text().endswith(" forkmux.runtime.lookout\n"))
    assert not list(world.root.rglob("ran"))


def test_shift_enter_starts_a_new_line_in_claude_code(world):
    world.install("claude")
    world.forkmux("setup", "--yes")
    chat, terminal = world.start("claude"), world.attach()
    terminal.shows("❯")
    terminal.type("one")
    chat.shows("one")
    terminal.type("\x1b[13;2u")
    terminal.type("two")
    chat.shows("two")
    terminal.keys("Enter")
    assert world.request("two").prompt == "one\ntwo"


def test_keys_after_a_semicolon_or_in_a_file_beside_are_seen_until_they_are_gone(world, put):
    put("keys.conf", "bind T display mine\n")
    put(".tmux.conf", 'set -g @x 1; bind B display mine\nsource -F "#{d:current_file}/keys.conf"\n')
    assert re.findall(r"prefix\+(\w) is yours", world.forkmux("setup", "--yes").out) == ["B", "T"]
    world.open()
    world.forkmux("setup", "--yes")
    world.tmux("kill-server")
    eventually(lambda: not world.processes())
    put(".tmux.conf", "")
    assert "is yours" not in world.forkmux("setup", "--yes").out


def test_a_file_that_is_also_a_script_goes_on_working(world, put):
    put(".tmux.conf", text := "# : << 'EOF'\nset -g @x 1\n\n# EOF\n# echo it ran\n")
    world.forkmux("setup", "--yes")
    assert "keys branch" in (world.home / ".tmux.conf").read_text()
    assert world.run("sh", "-c", "cut -c3- ~/.tmux.conf | sh").out == "it ran\n"
    world.forkmux("setup", "--uninstall", "--yes")
    assert (world.home / ".tmux.conf").read_text() == text


def test_a_set_up_from_before_the_inbox_is_out_of_date_until_setup_runs_again(world):
    world.forkmux("setup", "--yes")
    conf = world.home / ".tmux.conf"
    current = conf.read_text()
    later = ("in-sight", "keys dashboard")
    kept = (line for line in current.splitlines(True) if not any(new in line for new in later))
    conf.write_text("".join(kept))
    pane = world.open()
    assert binding(world, "A") == ""
    stale = "Out of date: ~/.tmux.conf, the running tmux server."
    assert stale in world.forkmux("doctor", code=None).out
    world.forkmux("setup", "--yes")
    assert conf.read_text() == current
    assert "keys dashboard" in binding(world, "A")
    assert "Out of date" not in world.forkmux("doctor", code=None).out
    noted(world, pane, world.attach)

    world.tmux("set-hook", "-g", "client-attached", "display hello")  # which replaces every entry
    assert "Out of date: the running tmux server." in world.forkmux("doctor", code=None).out


def test_the_dashboard_gives_way_to_an_action_that_already_had_its_key(world):
    world.configure('[keys]\nfork = "A"\n')
    world.open()
    world.forkmux("setup", "--yes")
    assert "keys fork" in binding(world, "A")
