"""What differs between versions of tmux. A script in front of the real one plays the other."""

import json
import re

import pytest

from forkmux.model import layout
from forkmux.model.layout import Cell
from rig import eventually


def with_format(world, name, template):
    """A tmux in which the format variable `name` gives what `template` does."""
    rewrite = r"""exec bash -c 'exec "$0" "${@//"$OLD"/$NEW}"' $real "$@" """
    world.wrap_tmux(f"export OLD='#{{{name}}}' NEW='{template}'\n{rewrite}")


def leaf(pane, width, height, left, top, **more):
    return {"t": "p", "w": width, "h": height, "x": left, "y": top, "I": pane, **more}


def test_both_forms_of_a_layout_give_the_same_cells():
    right = [leaf("%1", 99, 25, 101, 0, a=True), leaf("%12", 99, 24, 101, 26, l=0)]
    column = {"t": "v", "w": 99, "h": 50, "x": 101, "y": 0, "c": right}
    inside = [leaf("%0", 100, 50, 0, 0), column, leaf("%3", 60, 9, -4, 2, z=0)]
    new = json.dumps({"V": 2, "L": {"t": "h", "w": 200, "h": 50, "x": 0, "y": 0, "c": inside}})
    old = "a1b2,200x50,0,0{100x50,0,0,0,99x50,101,0[99x25,101,0,1,99x24,101,26,12],60x9,-4,2,3}"
    expected = [
        Cell("%0", 100, 50, 0, 0),
        Cell("%1", 99, 25, 101, 0),
        Cell("%12", 99, 24, 101, 26),
        Cell("%3", 60, 9, -4, 2),
    ]
    assert layout.cells(new) == layout.cells(f"{old}<60x9,-4,2,3>") == expected


@pytest.mark.parametrize("text", ["", "{", "{}", '{"V":3,"L":[1]}', '{"L":{"t":"p","w":null}}'])
def test_a_layout_in_another_form_has_no_cells(text):
    assert layout.cells(text) == []


@pytest.mark.parametrize(
    "template",
    ['{"V":2,"L":{"t":"p","w":200,"h":50,"x":0,"y":0,"I":"#{pane_id}"}}', "of another day"],
)
def test_a_child_opens_beside_its_parent_whatever_the_layout_looks_like(world, root, template):
    with_format(world, "window_layout", template)
    assert root.get("window_layout") == template.replace("#{pane_id}", root.id)
    child = world.fork("child", root, "--cmd", "sleep 600")
    assert (child.get("window_id"), child.get("pane_top")) == (root.get("window_id"), "0")


def test_a_dead_pane_may_have_no_pid(world, root):
    with_format(world, "pane_pid", "#{?pane_dead,,#{pane_pid}}")
    world.tmux("set", "-g", "remain-on-exit", "on")
    dead = world.open("true")
    eventually(lambda: dead.get("pane_pid") == "")
    assert [row["pane"] for row in world.conversations()] == [root.id]


def test_a_zoomed_parent_is_halved(world, root):
    world.tmux("split-window", "-dh", "-t", root.id, ";", "resize-pane", "-Z", "-t", root.id)
    child = world.fork("child", root, "-H", "--cmd", "sleep 600")
    assert root.get("window_zoomed_flag") == "1"
    world.tmux("resize-pane", "-Z", "-t", root.id)
    assert {root.get("pane_width"), child.get("pane_width")} == {"49", "50"}


@pytest.mark.parametrize(
    ("complaint", "said"),
    [("size or position can't split a floating pane", "floating"), ("no space for it", "no room")],
)
def test_a_split_that_tmux_refuses_becomes_a_window(world, root, complaint, said):
    refuse = f'echo "{complaint}" >&2; exit 1'
    world.wrap_tmux(f'case "$*" in *split-window*) {refuse};; esac; exec $real "$@"')
    result = world.forkmux("child", "--from", root.id, "--json", "--cmd", "sleep 600")
    assert said in result.err
    assert world.chat(result.json).get("window_id") != root.get("window_id")


def test_a_parent_in_a_floating_pane_gets_its_child(world, root):
    if "new-pane" not in world.tmux("list-commands"):
        pytest.skip("floating panes came with tmux 3.7")
    size = ("-x", "120", "-y", "40")
    program = ("python", "-m", "forkmux.agents.practice.program")
    variables = [f"{name}={value}" for name, value in world.env.items()]
    made = world.tmux("new-pane", "-PF#D", *size, "-t", root.id, "env", *variables, *program)
    floating = world.chat(eventually(lambda: world.conversation(made.strip()))).ready()
    floating.ask("remember the fig")
    world.fork("child", floating, "which?")
    assert world.request("which?").texts("user")[0] == "remember the fig"
    assert world.fork("child", root, "--cmd", "sleep 600").get("window_id") == "@0"


def test_keys_arrive_as_bytes_where_a_paste_is_escaped(world, app):
    received = world.home / "received"
    pane = world.open("sh", "-c", f"stty raw -echo; echo up; cat >{received}")
    pane.shows("up")
    world.wrap_tmux('case "$*" in *load-buffer*) cat -v | $real "$@";; *) exec $real "$@";; esac')
    keys = "\x13\x1bz\r\n\x7f\\\"';#{pid} $HOME ~ %1 漢" + "\x0b" * 200
    app.tmux.pane(pane.id).press(keys)
    eventually(lambda: received.exists() and received.stat().st_size >= len(keys.encode()))
    assert received.read_bytes() == keys.encode()


def test_a_dollar_in_a_value_is_read_as_it_is(world, app):
    (folder := world.home / r"$work \$x ${y} 5$").mkdir()
    world.open(cwd=folder)
    listed = [[str(folder)]]
    assert app.tmux.rows(["list-sessions"], ["session_path"]) == listed
    if not re.match(r"tmux 3\.4", world.tmux("-V")):
        world.wrap_tmux(r"""$real "$@" | sed 's/\$[A-Za-z_{]/\\&/g'""")
        assert app.tmux.rows(["list-sessions"], ["session_path"]) == listed


def test_a_server_that_the_tmux_on_path_cannot_talk_to_is_reached_by_its_own(world, root):
    real = world.wrap_tmux("echo server exited unexpectedly >&2; exit 1")
    made = world.forkmux("child", "--from", root.id, "--json", "which fruit?").json
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    assert f"{real} attach -t main" in "".join(world.forkmux("jump", made["name"])[1:])
    assert world.run(real, "list-panes", "-F#D").out.split() == [root.id, made["pane"]]
    world.script("tmux", f'exec {real} "$@"')
