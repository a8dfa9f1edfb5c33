import signal
import subprocess

import pytest

from rig import eventually
from rig.repositories import state, traces, trusted, write
from rig.turns import Talk

BELOW_FIVE = 'test "$(cat n || echo 0)" -lt 5'


@pytest.fixture
def counting(world, talk):
    for number in range(1, 9):
        talk.turn(f"count to {number}", {"n": f"{number}\n"})
    return talk


def bisect(world, talk, check, *arguments, **options):
    return world.forkmux("bisect", talk.id, "--check", check, *arguments, **options)


def test_it_tests_both_ends_first_and_never_in_the_users_files(world, project, counting):
    before = state(world, project), traces(world)
    check = f"cat n >> ~/tested; touch litter; echo the reason; {BELOW_FIVE}"
    done = bisect(world, counting, check)
    assert (world.home / "tested").read_text().split() == ["8", "4", "6", "5"]
    assert done.err.startswith("Testing the files before turn 1…\n  good")
    assert done.out.startswith("Turn 5 broke it.\n  Prompt: count to 5\n")
    assert "the reason" in done.out
    assert done.out.endswith(f"forkmux fork {counting.name} --at 4 --files then\n")
    assert ((state(world, project), traces(world)), world.conversations()) == (before, [])


def test_each_worktree_is_made_ready_and_the_projects_check_is_the_default(world, counting):
    write(world.project, {".git/info/exclude": ".env\nbuilt\n", ".env": "5\n"})
    check = 'test "$(cat built)" -lt "$(cat .env)" -a -n "$FORKMUX_PORT"'
    toml = f"""copy = [".env"]
        setup = "(cat n || echo 0) > built"
        teardown = "echo >> ~/torn"
        check = '{check}'"""
    write(world.project, {".forkmux.toml": f"[worktree]\n{toml}"})
    assert "not trusted" in world.forkmux("bisect", code=3).err
    trusted(world, toml)
    found = world.forkmux("bisect", "--json").json
    assert (found["turn"], found["prompt"], found["files"]) == (5, "count to 5", ["n"])
    assert (world.home / "torn").read_text() == "\n" * found["runs"]


@pytest.mark.parametrize(("skipped", "suspects"), [("3|8", [5]), ("4", [4, 5]), ("5", [5, 6])])
@pytest.mark.extended
def test_125_skips_a_turn(world, counting, skipped, suspects):
    check = f"case $(cat n) in {skipped}) exit 125; esac; {BELOW_FIVE}"
    found = bisect(world, counting, check, "--json").json
    assert (found["suspects"], found["turn"]) == (suspects, suspects[-1])
    assert found["last_good"] == suspects[0] - 1


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("true", "passes after turn 8"),
        ("no-such-program", "already fails before turn 1"),
        ("exit 125", "could not test any"),
        ("kill -9 $$", "exited with 137"),
    ],
)
def test_a_check_that_cannot_find_a_turn_says_why(world, counting, check, words):
    before = traces(world)
    assert words in bisect(world, counting, check, code=1).err
    assert traces(world) == before


def test_the_users_edit_between_two_turns_is_not_put_down_to_one(world, talk):
    talk.turn("first", {"n": "1\n"})
    write(world.project, {"n": "7\n"})
    talk.turn("second", {"other": "\n"})
    found = bisect(world, talk, BELOW_FIVE, "--json").json
    assert (found["turn"], found["suspects"], found["files"]) == (2, [], ["n"])
    assert bisect(world, talk, BELOW_FIVE).out.startswith("None of its turns broke it.")


def test_a_hang_is_a_failure_and_the_check_runs_where_the_user_is(world):
    (folder := world.project / "web").mkdir()
    talk = Talk(world, folder)
    talk.turn("first", {"n": "1\n"})
    talk.turn("second", {"n": "7\n"})
    world.configure("check_timeout = 2")
    assert bisect(world, talk, f"{BELOW_FIVE} || sleep 600", "--json", cwd=folder).json["turn"] == 2
    assert not world.commands("sleep 600")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.extended
def test_an_interruption_leaves_nothing_behind(world, counting, number):
    before = traces(world)
    argv = ["forkmux", "bisect", "--check", "sleep 611"]
    with subprocess.Popen(argv, env=world.env, cwd=world.project, stderr=subprocess.DEVNULL) as run:
        eventually(lambda: "sleep" in world.programs())
        run.send_signal(number)
    assert world.conversations() == []
    eventually(lambda: not world.processes())
    assert traces(world) == before
