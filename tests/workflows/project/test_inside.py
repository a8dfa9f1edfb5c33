"""`path`, `exec`, `check` and `dev`."""

import re
from pathlib import Path
from urllib.request import urlopen

import pytest

from forkmux.system import ports
from rig import eventually
from rig.repositories import read, trusted, write

SERVER = 'dev = "exec python -m http.server --bind 127.0.0.1 $FORKMUX_PORT"'


def new(world, name="side"):
    return world.chat(world.forkmux("new", name, "--to", "practice", "--json").json).ready()


def test_path_and_exec_lead_into_the_worktree(world, fork, root):
    assert world.forkmux("path", "side").out == f"{fork.path}\n"
    assert world.forkmux("path", root.id, "--json").json == {"path": str(world.project)}
    words = "a b", "$HOME", "--json", "--", ""
    script = 'pwd; printf "[%s]" "$@"; cat; exit 9'
    ran = world.forkmux("exec", "side", "--", "sh", "-c", script, "sh", *words, stdin="in", code=9)
    assert ran.out == f"{fork.path}\n[a b][$HOME][--json][--][]in"
    assert "not installed" in world.forkmux("exec", "side", "no-such-program", code=1).err
    shell = world.terminal("forkmux", "exec", "side", size=(200, 24))
    shell.type("echo in $PWD on $FORKMUX_PORT; exit 5\n")
    shell.shows(f"in {fork.path} on {fork.conversation.port}")
    assert shell.exit_code() == 5
    fork.path.rename(world.home / "moved")
    assert "moved or deleted" in world.forkmux("path", "side", code=1).err


def test_a_result_belongs_to_the_files_that_it_judged(world, fork):
    assert "no check command" in world.forkmux("check", "side", code=1).err
    trusted(world, r"""check = 'printf "10%%\r\033[32mlooking\033[0m\n"; grep -q good made'""")
    write(fork.path, {"made": "bad\n"})
    assert "has not been run" in world.forkmux("land", "side").err
    failed = world.forkmux("check", "side", "--json", code=1)
    assert (failed.json["passed"], failed.json["exit_code"]) == (False, 1)
    assert failed.err.endswith("\nlooking\n")
    assert "looking" in Path(failed.json["log"]).read_text()
    assert "check of side failed" in world.forkmux("land", "side").err

    write(fork.path, {"made": "good\n"})
    assert world.forkmux("check", "side", "--json").json["passed"]
    assert "check" not in world.forkmux("land", "side").err
    write(fork.path, {"made": "good, and changed\n"})
    assert world.forkmux("check", "side", "--last", "--json", code=1).json["stale"]
    assert "is stale" in world.forkmux("land", "side").err
    write(fork.path, {"made": "good\n"})
    world.forkmux("check", "side", "--last")
    trusted(world, 'check = "false"')
    assert "stale" in world.forkmux("check", "side", "--last", code=1).out


def test_only_the_caches_that_appear_during_a_check_are_cleared_away(world, fork):
    trusted(world, 'check = "touch .coverage; test -e ~/quiet || touch saved-by-hand.py"')
    before = read(fork.path)
    checked = world.forkmux("check", "side", "--json")
    assert checked.json["stale"]
    assert "Changed during the check: saved-by-hand.py" in checked.err
    assert read(fork.path) == before | {"saved-by-hand.py": ""}
    world.git("gc", "--quiet", "--prune=now")
    world.git("cat-file", "-e", re.search(r"The commit (\w+)", checked.err)[1])
    (world.home / "quiet").touch()
    assert not world.forkmux("check", "side", "--json").json["stale"]


def test_a_check_that_hangs_fails(world, fork):
    world.configure("check_timeout = 0.3")
    trusted(world, 'check = "sleep 987"')
    assert world.forkmux("check", "side", "--json", code=1).json["timed_out"]
    assert world.commands("sleep") == []


def test_it_waits_for_a_busy_agent_unless_that_agent_asks(world):
    trusted(world, 'check = "test -e made"')
    side = new(world)
    side.say("RUN: until [ -e ~/go ]; do sleep .05; done; touch made")
    world.forkmux("check", "side", "--timeout", "0.2", code=124)
    (world.home / "go").touch()
    world.forkmux("check", "side")
    side.ask("RUN: rm made; forkmux check")
    assert "The check failed" in world.forkmux("read", "side").out
    assert not world.forkmux("check", "side", "--last", "--json", code=1).json["stale"]


def test_each_fork_serves_its_own_files_until_it_ends(world):
    trusted(world, SERVER)
    servers = {}
    for name in ("one", "two"):
        chat = new(world, name)
        write(chat.row["cwd"], {"who": name})
        servers[name] = server = world.forkmux("dev", name, "--json").json
        pane = world.pane(server["conversation"]["pane"])
        pane.shows(f"http://localhost:{chat.row['worktree']['port']}")
        assert pane.get("window_id") == chat.get("window_id")
    for name, server in servers.items():
        assert urlopen(f"{server['url']}/who").read() == name.encode()
    assert f"already serves at {servers['one']['url']}" in world.forkmux("dev", "one").out

    world.forkmux("stop", "one")
    eventually(lambda: not ports.is_served(servers["one"]["port"]))
    eventually(lambda: world.conversation("one--dev")["status"] == "closed")
    assert "`forkmux dev one` starts it" in world.forkmux("jump", "one--dev", code=1).err
    again = world.forkmux("dev", "one", "--json").json
    assert (again["url"], again["listening"]) == (servers["one"]["url"], True)
    assert len(world.conversations()) == 4
    world.forkmux("rm", "two", "--yes")
    assert not ports.is_served(servers["two"]["port"])


@pytest.mark.parametrize("delay", [0, 1])
def test_a_server_that_fails_is_not_said_to_serve(world, delay):
    trusted(world, f'dev = "sleep {delay}; echo no such module; exit 4"')
    new(world)
    failed = world.forkmux("dev", "side", code=1).err
    assert re.search(r"The dev command exited.*code 4", failed)
    assert "no such module" in failed
    eventually(lambda: len(world.panes()) == 1)
