"""Attending to a fork on a host."""

import time
import urllib.request
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import trusted, write

AWKWARD = "a\\; 'it' \"is\" $(touch ran) `touch ran` 漢字\nsecond line;"


def reasons(world):
    return {
        row["name"]: row["attention"]["reason"] for row in world.forkmux("inbox", "--json").json
    }


def test_it_is_a_row_like_any_other(world, root, far, big):
    assert world.conversation("far")["status"] == "idle"
    assert [row["name"] for row in world.forkmux("ls", "--open", "--json").json] == ["proj", "far"]
    assert "└─ ● far  practice  idle" in world.forkmux("tree", "proj", "--print").out
    assert " big:" in world.forkmux("ls").out
    world.forkmux("send", "far", "HOLD")
    eventually(lambda: world.conversation("far")["status"] == "busy")
    assert "1 busy" in world.forkmux("status").out
    assert time.time() - world.conversation("far")["last_seen"] < 60


def test_send_wait_and_read(world, far, big):
    assert world.forkmux("send", "far", AWKWARD).out == "Sent to far.\n"
    big.request_for(AWKWARD)
    assert world.forkmux("wait", "far", "--json").json[0]["status"] == "idle"
    assert world.forkmux("read", "far").out == f"ECHO: {AWKWARD}\n"
    turns = world.forkmux("read", "far", "-n", "5", "--json").json["turns"]
    assert [turn["prompt"] for turn in turns] == ["remember the plum", AWKWARD]
    world.forkmux("send", "far", AWKWARD)  # the same words twice are two messages
    eventually(lambda: [r.prompt for r in big.model.requests] == [AWKWARD, AWKWARD])
    assert list(big.home.rglob("ran")) == []


@pytest.mark.extended
def test_a_message_waits_there_for_a_busy_agent(world, far, big):
    world.forkmux("send", "far", "HOLD")
    assert "when its turn has ended" in world.forkmux("send", "far", "later").out
    world.forkmux("wait", "far", "--timeout", "1", code=124)
    assert [m["text"] for m in world.forkmux("send", "far", "--pending", "--json").json] == [
        "later"
    ]
    assert "far has yet to get 1 message" in world.forkmux("ls").err
    big.link.cut()
    big.model.release()
    big.request("later")


@pytest.mark.extended
def test_a_dialog_there_shows_as_waiting_and_is_answered_in_a_window_here(world, root, big):
    task = "--mode", "ask", "--prompt", "RUN: touch asked"
    row = world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--json", *task).json
    assert "forkmux jump far" in world.forkmux("wait", "far", code=3).err
    assert reasons(world)["far"] == "waiting"
    world.attach()
    window = world.pane(world.forkmux("jump", "far", "--json", inside=root).json["pane"])
    assert (world.focus(), window.get("window_name")) == (window.id, "far@big")
    assert world.forkmux("jump", "far", "--json", inside=root).json["pane"] == window.id
    window.shows("touch asked")
    window.keys("Enter")
    eventually(Path(row["cwd"], "asked").exists)
    assert world.forkmux("read", "--json", inside=window).json["name"] == "far"
    world.forkmux("stop", "far")
    window.closes()


@pytest.mark.extended
def test_a_turn_is_news_until_its_window_here_is_in_sight(world, root, far, big):
    world.attach()
    world.forkmux("jump", "far", inside=root)
    eventually(lambda: big.tmux("list-clients"))
    world.tmux("select-window", "-t", root.id)
    world.forkmux("send", "far", "first")
    eventually(lambda: reasons(world).get("far") == "done")
    world.forkmux("jump", "far", inside=root)
    world.tmux("select-window", "-t", root.id)
    assert "far" not in reasons(world)
    world.forkmux("send", "far", "second")
    eventually(lambda: reasons(world).get("far") == "done")
    world.forkmux("inbox", "--seen", "far")
    assert "far" not in reasons(world)


@pytest.mark.extended
def test_a_window_that_has_lost_its_connection_is_opened_afresh(world, root, far, big):
    first = world.pane(world.forkmux("jump", "far", "--json", inside=root).json["pane"])
    first.shows("remember the plum")
    big.link.cut()
    first.shows("exited with code 255")
    big.link.mend()
    world.pane(world.forkmux("jump", "far", "--json", inside=root).json["pane"]).shows("the plum")
    first.closes()


def test_stop_closes_it_and_a_message_revives_it_with_its_history(world, far, big):
    assert world.forkmux("stop", "far", "--json").json["status"] == "closed"
    assert big.commands("practice.program") == []
    world.forkmux("send", "far", "again")
    assert big.request("again").texts("user") == ["remember the plum", "again"]


def test_exec_passes_arguments_input_and_the_exit_code(world, far, big):
    script = 'printf "%s|" "$PWD" "$FORKMUX_PORT" "$@"; cat; exit 9'
    done = world.forkmux(
        "exec", "far", "--", "sh", "-c", script, "sh", AWKWARD, "", stdin="in", code=9
    )
    assert done.out == f"{far['cwd']}|{far['worktree']['port']}|{AWKWARD}||in"
    shell = world.terminal("forkmux", "exec", "far")
    shell.shows("This is a shell in")
    shell.type("echo $((6 * 7)) $HOME\r")
    shell.shows(f"42 {big.home}")


@pytest.mark.extended
def test_check_runs_there_and_goes_stale(world, far, big, does):
    trusted(world, 'check = "echo checked in $HOME; test -e fixed"')
    failed = world.forkmux("check", "far", "--json", code=1)
    assert Path(failed.json["log"]).read_text() == f"checked in {big.home}\n"
    assert f"checked in {big.home}" in failed.err
    does("far", "touch fixed")
    assert world.forkmux("check", "far", "--last", "--json", code=1).json["stale"]
    assert world.forkmux("check", "far", "--json").json["stale"] is False


def test_the_set_up_runs_again_there(world, far):
    trusted(world, 'setup = "touch again"')
    world.forkmux("exec", "far", "--setup")
    assert Path(far["cwd"], "again").exists()


@pytest.mark.extended
def test_dev_serves_on_a_port_here_until_it_is_stopped(world, far, big, does):
    trusted(world, 'dev = "exec python -m http.server $FORKMUX_PORT --bind 127.0.0.1"')
    does("far", "echo from there > page")
    served = world.forkmux("dev", "far", "--json").json

    def page():
        try:
            return urllib.request.urlopen(f"{served['url']}/page", timeout=20).read()
        except OSError:
            return None

    assert served["port"] != far["worktree"]["port"]
    assert (served["listening"], page()) == (True, b"from there\n")
    assert world.forkmux("dev", "far", "--json").json["url"] == served["url"]
    big.link.cut()
    eventually(lambda: page() is None)
    eventually(lambda: not big.commands("host serve"))
    big.link.mend()
    eventually(page)
    world.forkmux("stop", "far--dev")
    eventually(lambda: not world.commands("lookout forward"))
    assert page() is None


@pytest.mark.extended
def test_log_and_the_diff_of_a_turn_come_from_its_checkpoints_there(world, root, hosts):
    big = hosts().add()
    big.set_up()
    task = "--mode", "bypass", "--wait", "--prompt", "RUN: echo one > new"
    world.forkmux("fork", root.id, "--host", "big", "--name", "far", *task)
    eventually(lambda: world.forkmux("log", "far", "--json").json[-1]["files"] == ["new"])
    assert "+1 -0  new" in world.forkmux("log", "far").out
    assert "+one\n" in world.forkmux("diff", "far", "--turn", "-1").out


def test_what_needs_its_files_here_says_where_it_is(world, far):
    write(world.project, {"untouched": "x"})
    for command in (["child", "--from", "far"], ["fork", "far"], ["rewind", "far", "--at=1", "-y"]):
        assert "far runs on big" in world.forkmux(*command, code=1).err
    assert "far runs on big" in world.forkmux("bisect", "far", "--check", "true", code=1).err
    assert "forkmux exec far" in world.forkmux("path", "far", code=1).err


@pytest.mark.extended
def test_it_is_followed_when_another_takes_its_place_there(world, far, big, does):
    big.forkmux("continue", "far", "--model", "expert", "--name", "heir")
    does("far", "touch by-heir")
    assert big.model.requests[-1].model == "expert"
    world.forkmux("apply", "far")
    assert (world.project / "by-heir").exists()
    world.forkmux("rm", "far", "--yes")
    assert big.conversations() == []


@pytest.mark.extended
def test_one_that_was_deleted_there_is_closed_and_can_be_forgotten(world, far, big):
    big.forkmux("rm", "far", "--yes")
    assert world.conversation("far")["status"] == "closed"
    assert "deleted there" in world.forkmux("send", "far", "hello", code=1).err
    world.forkmux("rm", "far", "--yes")
    assert world.conversation("far") is None
