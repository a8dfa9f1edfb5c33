import os
import signal
import subprocess

import psutil
import pytest

from rig import eventually
from rig.waiting import living

ESCAPERS = {
    "background": "sleep 9001 &",
    "nohup": "nohup sleep 9002 >/dev/null 2>&1 &",
    "setsid": "setsid -f sleep 9003;",
    "env -i setsid": "env -i setsid -f sleep 9004;",
    "ignores TERM": "(trap '' TERM HUP; exec sleep 9005) &",
    "stopped": "sh -c 'kill -STOP $$' 9006 &",
}


def under(pane, count):
    """The processes below a pane's supervisor, once `count` of them are the test's own."""

    def found():
        below = psutil.Process(pane.pid).children(recursive=True)
        try:
            own = [p for p in below if p.name() in ("sleep", "sh") and "900" in p.cmdline()[-1]]
        except (psutil.Error, IndexError):
            return None
        return below if len(own) >= count else None

    return eventually(found)


@pytest.fixture
def process(world):
    """One to tie children to."""
    with subprocess.Popen(["sleep", "600"]) as sleeper:
        yield sleeper
        sleeper.kill()


def test_after_sigkill_of_the_parent_nothing_that_the_child_started_is_left(world, root):
    world.open()  # keeps the server up, so that only the tie can end them
    child = world.fork("child", root, "--cmd", " ".join(ESCAPERS.values()) + " sleep 9007")
    processes = under(child, len(ESCAPERS) + 1)
    os.kill(root.pid, signal.SIGKILL)
    child.closes()
    assert living(processes) == []


def test_a_child_gets_sigterm_first_and_its_transcript_stays(world, root):
    world.open()
    agent = world.fork("child", root, "hello").becomes("idle")
    command = "trap 'sleep 0.3; touch tidy; exit' TERM; echo up; while :; do sleep 1; done"
    server = world.fork("child", root, "--cmd", command)
    server.shows("up")
    root.enter("/quit")
    server.closes()
    agent.closes()
    assert (world.project / "tidy").exists()
    assert world.forkmux("read", "hello").out == "ECHO: hello\n"


def test_spared_programs_live_on(world, root):
    world.configure('spare = ["keeper"]')
    (world.bin / "keeper").symlink_to("/bin/sleep")
    child = world.fork("child", root, "--cmd", "setsid -f keeper 600; sleep 9001")
    eventually(lambda: "keeper" in world.programs())
    world.forkmux("stop", child.name)
    assert "keeper" in world.programs()


def test_a_dead_parent_that_is_not_yet_reaped_counts_as_ended(world, root, process):
    child = world.fork("child", root, "--main-pid", process.pid)
    process.kill()
    child.closes()
    assert root.exists()


def test_grandchildren_end_too(world, root):
    world.open()
    grandchild = world.fork("child", world.fork("child", root))
    root.enter("/quit")
    grandchild.closes()


@pytest.mark.parametrize("how", ["--free", "untie"])
def test_a_free_child_outlives_its_parent(world, root, how):
    free = world.fork("child", root, *[how] * (how == "--free"))
    if how == "untie":
        assert "outlive" in world.forkmux("untie", free.name).out
    tied = world.fork("child", root)
    root.enter("/quit")
    tied.closes()
    assert free.ask("still here").texts("user")[0] == "remember the plum"


def test_outside_tmux_children_collect_in_a_session_that_goes_with_them(world, process):
    world.open(session=f"child-{process.pid}0")  # a longer name must not be taken for ours
    start = ("child", "--cmd", "sleep 600", "--main-pid", process.pid)
    assert f"tmux attach -t child-{process.pid}\n" in world.forkmux(*start).out
    world.forkmux(*start)
    assert world.tmux("list-panes", "-t", f"=child-{process.pid}:").count("\n") == 2
    process.kill()
    eventually(lambda: world.tmux("ls", "-F", "#S") == f"child-{process.pid}0\n")


def test_a_session_of_ours_has_room_for_quadrants_and_still_follows_its_client(world):
    child = world.chat(world.forkmux("child", "--cmd", "sleep 600", "--json").json)
    assert child.get("window_width") == "161"
    world.attach(child.get("session_name"), size=(100, 30))
    eventually(lambda: child.get("window_width") == "100")


def test_open_runs_the_users_terminal_on_the_children(world):
    world.script("term", 'echo "$@" > ~/opened.tmp; mv ~/opened.tmp ~/opened')
    assert "$TERMINAL" in world.forkmux("child", "--open", "--cmd", "sleep 600", code=1).err
    assert world.panes() == []
    world.forkmux("child", "--open", "--cmd", "sleep 600", env={"TERMINAL": "term"})
    eventually((world.home / "opened").exists)
    assert (world.home / "opened").read_text() == f"-e tmux attach -t child-{os.getpid()}\n"


def test_a_child_that_exits_closes_its_pane_whatever_tmux_conf_says(world, root):
    world.tmux("set", "-g", "remain-on-exit", "on")
    child = world.fork("child", root)
    child.enter("/quit")
    child.closes()
    assert world.conversation(child.name)["status"] == "closed"


def test_a_command_that_succeeds_at_once_is_no_failure(world, root):
    assert "ended" in world.forkmux("child", "--cmd", "touch done", inside=root).out
    assert (world.project / "done").exists()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["--cmd", "echo first; echo 'no such port' >&2; exit 7"], ["first", "no such port", "7"]),
        (["--agent", "quitter"], ["please log in", "exited at once"]),
        (["--agent", "nothing-here"], ["nothing-here is not installed"]),
    ],
)
def test_a_failure_at_the_start_shows_the_last_lines_and_leaves_nothing(
    world, root, arguments, shown
):
    world.script("quitter", "echo please log in")
    result = world.forkmux("child", "--from", root.id, *arguments, code=1)
    assert all(text in result.err for text in shown), result.err
    eventually(lambda: world.panes() == [root.id])
    assert len(world.conversations()) == 1
    assert not list(world.state.glob("launch/*"))


def test_ctrl_c_resizing_and_ctrl_z_reach_the_program(world, root):
    traps = (
        "trap 'echo got INT' INT; trap 'echo size $(stty size)' WINCH; trap 'echo got CONT' CONT"
    )
    child = world.fork("child", root, "--cmd", f"{traps}; echo up; while :; do sleep 0.1; done")
    child.shows("up")
    child.keys("C-c")
    child.shows("got INT")
    world.tmux("resize-pane", "-t", child.id, "-x", "61")
    child.shows("size 50 61")
    child.keys("C-z")
    child.shows("got CONT")


def test_the_exit_code_is_the_programs(world, root):
    child = world.fork("child", root, "--cmd", "read line; exit 7")
    child.keys("Enter")
    assert "code 7" in world.forkmux("wait", child.name, code=1).err
    assert world.conversation(child.name)["status"] == "failed"


def test_closing_the_pane_ends_what_the_child_started(world, root):
    child = world.fork("child", root, "--cmd", "setsid -f sleep 9001; sleep 9002")
    processes = under(child, 2)
    world.tmux("kill-pane", "-t", child.id)
    eventually(lambda: not any(process.is_running() for process in processes))


def test_a_killed_supervisor_is_noticed_and_its_conversation_can_be_revived(world, root):
    child = world.fork("child", root, "hello").becomes("idle")
    os.kill(child.pid, signal.SIGKILL)
    eventually(lambda: world.conversation("hello")["status"] == "closed")
    world.forkmux("send", "hello", "again")
    assert world.request("again").texts("user") == ["remember the plum", "hello", "again"]
