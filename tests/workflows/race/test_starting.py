import signal
import subprocess

import pytest

from forkmux.model import races
from forkmux.model.errors import UsageError
from rig.repositories import read, state, traces, write
from rig.waiting import eventually


def start(world, parent, to, *flags, prompt="the task", **options):
    arguments = parent.id, "--name", "r", "--to", to, "--prompt", prompt, *flags
    return world.forkmux("race", *arguments, **options)


def launch(world, parent, to, *flags):
    argv = "forkmux", "race", parent.id, "--name", "r", "--to", to, "--prompt", "the task", *flags
    return subprocess.Popen(argv, env=world.env, cwd=world.project, stderr=subprocess.PIPE)


def test_entrants_start_at_once_from_one_turn_and_one_snapshot(world, parent):
    # No entrant gets past its set-up until all are in theirs, and the parent has moved on.
    gate = f"touch {world.root}/in-$$; until [ -e {world.root}/go ]; do sleep .1; done"
    world.configure(f"worktree_setup = '{gate}'")
    files = read(world.project)
    race = launch(world, parent, "practice:b,practice,practice:a,practice", "--lane", "src/")
    eventually(lambda: len(list(world.root.glob("in-*"))) == 4)
    parent.ask("an afterthought")
    write(world.project, {"late": "1\n"})
    write(world.root, {"go": ""})
    assert b"overlaps" not in race.communicate()[1]
    assert race.returncode == 0

    rows = world.forkmux("compare", "r", "--json").json
    names = ["r--practice-b", "r--practice", "r--practice-a", "r--practice-2"]
    assert [row["name"] for row in rows] == names
    assert [line.split()[2] for line in world.forkmux("tree").out.splitlines()[-4:]] == names
    assert len({row["cwd"] for row in rows}) == 4
    assert all(read(row["cwd"]) | {"debug.log": "ignored\n"} == files for row in rows)
    world.forkmux("wait", *names)
    asked = [request for request in world.model.requests if request.prompt == "the task"]
    assert sorted(request.model for request in asked) == ["a", "b", "novice", "novice"]
    assert all(request.texts("user") == ["remember the walrus", "the task"] for request in asked)
    assert "already" in start(world, parent, "practice", code=1).err


def test_nothing_starts_unless_every_entrant_is_usable(world, app, parent):
    world.script("mute", "cat")
    world.configure("max_open = 2")
    before = traces(world), world.panes()
    for to, cause in [
        ("practice,missing", "missing is not installed"),
        ("practice,mute", "cannot report its status"),
        ("practice,practice,practice", "max_open"),
    ]:
        assert cause in start(world, parent, to, code=1).err
    (world.project / ".git").rename(world.root / "git")
    assert "needs a git repository" in start(world, parent, "practice", code=1).err
    (world.root / "git").rename(world.project / ".git")
    assert (traces(world), world.panes(), app.conversations.all()) == (*before, [])


def test_an_entrant_that_fails_to_start_does_not_stop_the_rest(world, app, parent):
    world.configure("""worktree_setup = 'case $PWD in *-bad*) exit 5; esac'""")
    assert "No entrant could start" in start(world, parent, "practice:bad", code=1).err
    assert app.conversations.all() == []
    result = start(world, parent, "practice:z,practice:bad,practice:a", "--json")
    assert [row["name"] for row in result.json] == ["r--practice-z", "r--practice-a"]
    assert "r--practice-bad did not start" in result.err
    assert traces(world)["worktrees"] == 3


def half_started(world, app, parent):
    """A race in which one entrant is at work, and the other never gets to its input box."""
    stuck = world.script("stuck", "exec cat")
    world.configure(f"[providers.stuck]\nargv = '{stuck}'\nfamily = 'practice'")
    race = launch(world, parent, "practice,stuck", "--check", "true")
    world.request("the task")
    eventually(lambda: len(world.panes()) == 3 and len(app.operations.needing_attention(0)) == 2)
    return race


def test_a_race_whose_start_is_killed_keeps_its_entrants_and_its_check(world, app, parent):
    race = half_started(world, app, parent)
    race.kill()
    race.communicate()
    world.forkmux("wait", "r--practice")
    rows = {row["name"]: row for row in world.forkmux("compare", "--json").json}
    assert rows["r--practice"]["check"]["passed"]


def test_ctrl_c_during_the_start_leaves_nothing(world, app, parent):
    before = state(world, world.project), traces(world), world.panes()
    race = half_started(world, app, parent)
    race.send_signal(signal.SIGINT)
    race.communicate()
    assert race.returncode == 130
    eventually(lambda: world.panes() == before[2], world.describe)
    assert (state(world, world.project), traces(world), world.panes()) == before
    assert app.conversations.all() == app.operations.done() == []


def test_wait_reports_an_entrant_that_crashes_and_compares_the_rest(world, parent):
    task = "RUN: echo 1 > answer; case $PWD in *-bad*) kill -9 $PPID; esac"
    gate = f"until [ -e {world.root}/go ]; do sleep .1; done; "
    race = world.terminal(
        *("forkmux", "race", parent.id, "--name", "r", "--to", "practice:bad,practice", "--wait"),
        *("--prompt", task.replace("echo", gate + "echo"), "--check", "test -e answer"),
        size=(120, 40),
    )
    race.shows("The race r is on")
    write(world.root, {"go": ""})
    race.shows("r--practice-bad did not finish")
    race.shows("r--practice has finished")
    race.shows("APPLIES")
    rows = world.forkmux("compare", "--json").json
    assert [(row["status"], row["added"]) for row in rows] == [("failed", 1), ("idle", 1)]


def test_wait_says_who_is_at_a_dialog_and_leaves_it_unanswered(world):
    parent = world.start("practice", "--mode", "ask")
    parent.ask("hello")
    flags = "--wait", "--check", "true", "--json"
    result = start(world, parent, "practice", *flags, prompt="RUN: touch x", code=3)
    assert "r--practice is at a dialog" in result.err
    (row,) = result.json
    assert (row["status"], row["busy"], row["check"], row["files"]) == ("waiting", True, None, [])
    assert "waiting for you" in world.forkmux("pick", "r--practice", "--yes", code=3).err


def test_wait_gives_up_in_time_and_marks_who_is_busy(world, parent):
    result = start(world, parent, "practice", "--wait", "--timeout", "0", prompt="HOLD", code=124)
    assert "Its turn has not ended" in result.out


def test_an_agent_can_run_a_race_from_a_tool_call(world, parent):
    command = "RUN: forkmux race --to practice,practice --prompt 'try it' --wait"
    assert "try-it--practice-2" in parent.ask(command).texts("tool")[-1]
    assert "You are a fork" in world.request_for("try it").texts("system")[0]


def test_entries_may_repeat_and_a_model_may_hold_a_colon():
    entries = races.parse("claude, opencode:ollama/qwen:7b,claude")
    assert entries == [("claude", None), ("opencode", "ollama/qwen:7b"), ("claude", None)]
    assert races.entrant_names("r", entries, {"r--claude"}) == [
        *("r--claude-2", "r--opencode-ollama-qwen-7b", "r--claude-3")
    ]


@pytest.mark.parametrize("text", ["", "claude,", ":opus", "claude:"])
def test_a_bad_entry_is_refused(text):
    with pytest.raises(UsageError, match="not an entry"):
        races.parse(text)


def test_entrants_start_while_git_is_half_way_through_adding_another_worktree(world, parent):
    # git makes `commondir` empty and then writes it. In between, it cannot list the worktrees.
    world.run("git", "worktree", "add", "--detach", world.root / "other")
    file = world.project / ".git/worktrees/other/commondir"
    both = f"touch {world.root}/in-$$; until [ $(ls {world.root}/in-* | wc -l) = 2 ]; do :; done"
    half_made = f"{both}; : > {file}; (sleep .7; echo ../.. > {file}) >/dev/null 2>&1 &"
    world.configure(f"worktree_setup = '{half_made}'")
    rows = start(world, parent, "practice,practice", "--json").json
    assert [row["name"] for row in rows] == ["r--practice", "r--practice-2"]
