import signal
import subprocess
from pathlib import Path

import pytest

from forkmux.agents.practice.adapter import Backend
from forkmux.model import races
from forkmux.workflows.race import compare, judge
from rig.repositories import edit, read, state, write
from rig.waiting import eventually


def rows(world, *flags):
    return world.forkmux("compare", "r", "--json", *flags).json


def test_compare_shows_the_facts(world, race):
    a, b = race("--lane", "answer", "--check", "test ! -e tests/new_test.py")
    write(b, {"tests/test_app.py": None, "tests/new_test.py": "1\n2\n", "README.md": "b's\n"})
    write(world.project, {"README.md": "the parent has moved on\n"})
    first, second = rows(world)
    facts = "added", "deleted", "applies_cleanly", "tests_changed", "conflicts"
    assert [first[fact] for fact in facts] == [1, 0, True, [], []]
    assert [second[fact] for fact in facts] == [4, 22, False, ["tests/test_app.py"], ["README.md"]]
    assert (first["strays"], len(second["strays"])) == ([], 3)
    assert [(r["check"]["passed"], r["check"]["exit_code"]) for r in (first, second)] == [
        *((True, 0), (False, 1))
    ]
    assert (first["conclusion"], first["model"], first["seconds"] >= 0) == ("DONE:", "a", True)
    table = world.forkmux("compare", "r--practice-a").out
    for words in "passed in", "failed (exit 1)", "conflict", "existing tests: tests/test_app.py":
        assert words in table

    a.rename(world.home / "elsewhere")
    first, second = rows(world)
    assert ("moved or deleted" in first["problem"], second["added"]) == (True, 4)


def test_a_check_is_reused_until_the_files_change_and_leaves_no_work(world, race):
    tally = world.root / "tally"
    check = f"echo >> {tally}; echo noise; echo x > report.xml; echo x >> README.md; rm staged.txt"
    a, _ = race("--check", check)
    before = state(world, a)
    assert rows(world, "--no-check")[0]["check"] is None
    first = rows(world)
    assert Path(first[0]["check"]["log"]).read_text() == "noise\n"
    assert state(world, a) == before
    assert world.git("show", "refs/worktree/forkmux-check:report.xml", cwd=a) == "x\n"
    assert (rows(world), len(tally.read_text())) == (first, 2)
    edit(a, "src/app.py", "line 1", "changed")
    rows(world)
    assert len(tally.read_text()) == 3
    rows(world, "--recheck")
    assert len(tally.read_text()) == 5
    assert [row["check"]["exit_code"] for row in rows(world, "--check", "exit 4")] == [4, 4]


def test_a_check_that_hangs_is_ended_with_all_that_it_started(world, race):
    world.configure("check_timeout = 1")
    race("--check", "sleep 777 & wait", to="practice")
    check = rows(world)[0]["check"]
    assert (check["passed"], check["exit_code"], check["timed_out"]) == (False, 124, True)
    eventually(lambda: "sleep" not in world.programs())


def held_check(world, race):
    """Starts `compare`, and returns once the check has written a file. It waits for "go"."""
    check = f"touch artefact; until [ -e {world.root}/go ]; do sleep .1; done"
    (folder,) = race("--check", check, to="practice")
    options = {"env": world.env, "cwd": world.project, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen(["forkmux", "compare", "r"], **options)
    eventually((folder / "artefact").exists)
    return folder, process


def test_a_check_ends_with_the_pane_that_ran_it_and_leaves_no_work(world, race):
    folder, process = held_check(world, race)
    process.send_signal(signal.SIGHUP)
    process.communicate()
    assert "artefact" not in read(folder)
    eventually(lambda: not world.commands("until [ -e"))


def test_a_check_ends_with_all_that_it_started_when_forkmux_is_killed(world, race):
    race()
    check = "setsid sleep 987 & sleep 986"
    process = subprocess.Popen(["forkmux", "compare", "--check", check], env=world.env)
    eventually(lambda: world.programs().count("sleep") == 2)
    process.kill()
    process.wait()
    eventually(lambda: "sleep" not in world.programs())


def test_after_a_killed_check_nothing_is_put_back_as_it_may_be_later_work(world, race):
    folder, process = held_check(world, race)
    process.kill()
    process.communicate()
    write(folder, {"by-hand": "1\n"})
    assert "may have written them: artefact, by-hand." in world.forkmux("ls").err
    assert "by-hand" in read(folder)


def test_git_gc_after_a_killed_check_does_not_stop_the_recovery(world, race):
    _, process = held_check(world, race)
    process.kill()
    process.communicate()
    world.git("gc", "--quiet", "--prune=now")
    assert "may have written them: artefact." in world.forkmux("ls").err
    assert world.git("for-each-ref", "refs/forkmux/undo") == ""


def test_git_gc_during_a_check_changes_nothing(world, race):
    folder, process = held_check(world, race)
    world.git("gc", "--quiet", "--prune=now")
    write(world.root, {"go": ""})
    assert "passed in" in process.communicate()[0]
    assert "artefact" not in read(folder)
    assert world.git("for-each-ref", "refs/forkmux/undo") == ""


@pytest.mark.parametrize("agent", ["r--practice", "beside"])
def test_what_an_agent_does_during_a_check_is_kept(world, race, agent):
    folder, process = held_check(world, race)
    world.fork("branch", "r--practice", "--name", "beside")
    world.chat(agent).ask("RUN: touch follow-up")
    write(world.root, {"go": ""})
    assert "not run" in process.communicate()[0]
    assert "follow-up" in read(folder)


def test_the_judge_is_asked_only_on_request_and_sees_no_names(world, app, race, monkeypatch):
    a, _ = race()
    write(a, {"config": "API_KEY=abcdefgh12345678\n"})
    asked = len(world.model.requests)
    assert "opinion" not in world.forkmux("compare", "r").out
    assert len(world.model.requests) == asked
    assert "A model's opinion (practice)" in world.forkmux("compare", "--judge", "practice").out
    (request,) = world.model.requests[asked:]
    assert request.prompt.count("+++ b/answer\n") == 2
    assert "practice" not in request.prompt
    assert "abcdefgh12345678" not in request.prompt

    monkeypatch.setattr(Backend, "ask_once", lambda self, prompt, timeout: prompt)
    standings = compare.compare(app, "r", compare.Checking())
    opinion = judge.ask(app, judge.usable(app, "practice"), standings)
    own_part = opinion.text.split(opinion.labels["r--practice-a"])[1].split("</diff>")[0]
    assert "+++ b/config" in own_part
    assert "--- a/config" in compare.between(standings[0].work, standings[1].work)


def test_test_files_are_known_by_their_names():
    tests = (
        "tests/a.py x/test_a.py a_test.go a.test.ts b/a.spec.js ATest.java __tests__/a conftest.py"
    )
    others = "latest.py contest/a.py attest.go src/testing.md protest.c"
    assert [path for path in f"{tests} {others}".split() if races.is_test(path)] == tests.split()
