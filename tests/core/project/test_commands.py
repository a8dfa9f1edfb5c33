"""`setup` and `teardown`, and the ports and variables that a worktree's commands get."""

import re
import socket
import sys
from pathlib import Path

import pytest

from forkmux.core import journal
from forkmux.core.runs import ports
from forkmux.model import ForkmuxError
from rig.repositories import Fork, traces, trusted, write

FACTS = "echo $FORKMUX_NAME $FORKMUX_ID $FORKMUX_PORT $FORKMUX_ORIGIN $PWD"


def test_both_ends_get_the_same_variables_at_the_top_of_the_worktree(world, project):
    trusted(world, f'setup = "{FACTS} | tee ~/up"\nteardown = "{FACTS} >~/down"')
    opened = world.forkmux("new", "my fork", "--to", "practice", "--json", cwd=project / "src")
    row, worktree = opened.json, opened.json["worktree"]
    facts = f"my-fork {row['id']} {worktree['port']} {project} {worktree['path']}\n"
    assert facts in opened.err
    world.forkmux("rename", "my fork", "other")
    assert "teardown runs first" in world.forkmux("rm", "other", "--yes").out
    assert (world.home / "up").read_text() == (world.home / "down").read_text() == facts
    assert list((world.state / "logs").iterdir()) == []


def test_a_failed_setup_leaves_only_its_log(world, everything):
    setup = "setsid sleep 987 & mkdir -p a/b; echo the reason; exit 7"
    write(world.project, {".gitignore": "data/\n", "data/set": "1\n"})
    trusted(world, f'link = ["data"]\nsetup = "{setup}"\nteardown = "touch {world.root}/down"')
    before, rules = everything(), (world.project / ".git/info/exclude").read_text()
    failed = world.forkmux("new", "side", "--to", "practice", "--prompt", "go", code=1).err
    assert "exited with 7, so no fork was made" in failed
    log = world.home / re.search(r"~/(\S+\.log)", failed)[1]
    assert log.read_text() == "the reason\n"
    assert (everything(), (world.project / ".git/info/exclude").read_text()) == (before, rules)
    assert (world.root / "down").exists()
    assert (world.commands("sleep"), world.panes(), world.model.requests) == ([], [], [])


def test_a_failed_or_hanging_teardown_does_not_keep_the_fork(world, app):
    world.configure("check_timeout = 0.3")
    for name, command in ("one", "echo no daemon; exit 4"), ("two", "sleep 987"):
        trusted(world, f'teardown = "{command}"')
        fork = Fork(app, world.project, name)
        assert f"teardown of {name} exited with" in world.forkmux("rm", name, "--yes").err
        assert not fork.path.exists()
    assert world.commands("sleep") == []


def test_the_users_own_command_runs_too_and_what_is_not_ignored_is_named(world, app):
    world.configure("worktree_setup = 'echo second >>order'")
    trusted(world, 'setup = "echo first >>order"')
    assert (Fork(app, world.project).path / "order").read_text() == "first\nsecond\n"
    assert "The set-up wrote order." in app.lines[-1]


def test_the_entrants_of_a_race_are_set_up_side_by_side_and_get_its_check(world, root):
    both = "touch ~/up-$FORKMUX_PORT; until [ $(ls ~/up-* | wc -l) = 2 ]; do sleep .05; done"
    trusted(world, f"setup = '{both}'\ncheck = 'test -e made'")
    task = "--prompt", "RUN: touch made", "--wait", "--json"
    rows = world.forkmux("race", root.id, "--to", "practice,practice", "--name", "r", *task).json
    assert [(row["check"]["command"], row["check"]["passed"]) for row in rows] == [
        ("test -e made", True)
    ] * 2
    write(rows[0]["cwd"], {"made": None})
    assert "stale" in world.forkmux("compare", "--no-check").out


def test_an_environment_that_the_setup_made_is_active_for_everything(world):
    python = 'python -c "import sys; print(sys.prefix)"'
    trusted(
        world,
        f'setup = "{sys.executable} -m venv --without-pip .venv"\n'
        f"check = '{python}'\ndev = '{python} >~/dev; exec python -m http.server $FORKMUX_PORT'",
    )
    world.run(sys.executable, "-m", "venv", "--without-pip", world.home / "elsewhere")
    world.env["VIRTUAL_ENV"] = str(world.home / "elsewhere")
    task = "--to", "practice", "--prompt", f"RUN: {python}", "--wait", "--json"
    row = world.forkmux("new", "side", *task).json
    venv = f"{row['cwd']}/.venv"
    assert venv in row["answer"]
    told = world.model.requests[0].prompt
    assert f"port {row['worktree']['port']}" in told
    assert f"checks your work: `{python}`" in told
    assert world.forkmux("exec", "side", "--", "sh", "-c", python).out == f"{venv}\n"
    assert Path(world.forkmux("check", "side", "--json").json["log"]).read_text() == f"{venv}\n"
    world.forkmux("dev", "side")
    assert (world.home / "dev").read_text() == f"{venv}\n"
    assert world.forkmux("diff", "side").out == ""

    world.forkmux("rm", "side", "--yes")
    advice = re.search(r"Run `forkmux (.*)`", world.forkmux("undo").err)[1]
    world.forkmux(*advice.split())
    world.forkmux("send", "side", f"RUN: {python} >~/revived")
    world.forkmux("wait", "side")
    assert (world.home / "revived").read_text() == f"{venv}\n"


def test_an_environment_that_a_fork_made_itself_is_not_put_on_path(world, fork):
    write(fork.path, {".venv/pyvenv.cfg": "", ".venv/bin/x": ""})
    assert f"{fork.path}/.venv" not in world.forkmux("exec", "side", "env").out


def test_an_environment_that_the_setup_only_links_to_is_left_alone(world, app):
    write(world.home, {"shared/pyvenv.cfg": ""})
    world.configure("worktree_setup = 'ln -s ~/shared .venv'")
    assert Fork(app, world.project).conversation.worktree.venv is None
    assert not (world.home / "shared/.gitignore").exists()


def test_a_worktree_keeps_a_free_block_of_ports_for_its_life(world, app, monkeypatch):
    monkeypatch.setattr(ports, "_BLOCKS", range(19000, 19030, 10))
    with socket.create_server(("127.0.0.1", 19017)):
        first, second = (Fork(app, world.project, name) for name in ("first", "second"))
        assert {first.conversation.port, second.conversation.port} == {19000, 19020}
        port, before = first.conversation.port, traces(world)
        with pytest.raises(ForkmuxError, match="Every block of ports"):
            Fork(app, world.project, "third")
        assert traces(world) == before
        first.remove()
        journal.undo(app)
        assert world.conversation("first")["worktree"]["port"] == port
        first.remove()
        assert Fork(app, world.project, "third").conversation.port == port
    assert first.conversation.port is None


def test_a_worktree_from_before_there_were_ports_gets_one_when_it_needs_it(world, app, fork):
    app.conversations.update(fork.id, port=None)
    assert world.conversation("side")["worktree"]["port"] is None
    port = int(world.forkmux("exec", "side", "printenv", "FORKMUX_PORT").out)
    assert world.conversation("side")["worktree"]["port"] == port


def test_a_fork_that_is_being_set_up_is_left_alone_and_its_question_shows(world):
    asks = "printf 'Password: '; read answer </dev/tty"
    trusted(world, f'setup = "{asks}"\ncheck = "true"\ndev = "true"')
    terminal = world.terminal("forkmux", "new", "side", "--to", "practice")
    terminal.shows(re.compile("(?m)^Password:"))
    for command in ("check", "dev", "jump", "diff", "land", "rm"):
        assert "still being set up" in world.forkmux(command, "side", code=1).err
    assert "still being set up" in world.forkmux("clean", "--yes").err
    terminal.keys("Enter")
    assert (terminal.exit_code(), len(world.panes())) == (0, 1)


def test_a_second_try_at_a_setup_activates_what_the_first_made(world, fork):
    venv = f"test -d .venv || {sys.executable} -m venv --without-pip .venv"
    trusted(world, f'setup = "{venv}; test -e ~/online"')
    world.forkmux("exec", "side", "--setup", code=1)
    (world.home / "online").touch()
    active = world.forkmux("exec", "side", "--setup", "printenv", "VIRTUAL_ENV").out
    assert (active, fork.changed()) == (f"{fork.path}/.venv\n", [])
