"""`import forkmux`, on real tmux and git with the practice agent."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import forkmux
from rig.repositories import commit, write
from rig.turns import Talk
from rig.world import REPOSITORY

PAGE = (REPOSITORY / "docs/python.md").read_text()
EXAMPLES = re.findall(r"(?sm)^```python\n(.*?)^```", PAGE)


@pytest.fixture(autouse=True)
def as_the_worlds_user(app, capfd):
    """`app` gives this process the world's environment and folder."""
    yield
    assert capfd.readouterr() == ("", ""), "the API never prints"


@pytest.fixture
def side(root):
    made = forkmux.fork(root.id, name="side", lane=["docs/"])
    write(made.cwd, {"README.md": "the fork's\n"})
    return made


def printed(world, *arguments, **options):
    return world.forkmux(*arguments, "--json", **options).json


def python(world, code, **options):
    return world.run(sys.executable, "-c", code, **options).out


def test_the_first_example_in_the_manual_runs(world, root):
    code = EXAMPLES[0].replace("now fix the worst one", "RUN: echo fast >query.sql")
    assert code != EXAMPLES[0]
    assert python(world, code) == "ECHO: list the slow queries\nadded query.sql\n"
    assert (world.project / "query.sql").read_text() == "fast\n"
    assert world.conversation("audit") is None


def test_the_other_examples_in_the_manual_run(world, root):
    _, confirming, listening = EXAMPLES
    write(forkmux.fork(name="audit").cwd, {"notes.txt": "unapplied\n"})
    shown = python(world, confirming, stdin="no\n")
    assert "audit has unapplied work in 1 file" in shown
    assert shown.endswith("Delete audit? It stays.\n")
    last_line = python(world, listening).splitlines()[-1]
    assert last_line == world.conversation("second-look")["cwd"]


def test_the_manual_lists_every_name_and_field():
    assert [name for name in forkmux.__all__ if not re.search(rf"\b{name}\b", PAGE)] == []
    records = "Conversation Message Diff Applied Synced Undone Check Server Landed Project"
    for name in records.split():
        fields = ", ".join(f"`{field}`" for field in getattr(forkmux, name)._fields)
        assert f"| `{name}` | {fields} |" in PAGE
    assert forkmux.Reading._fields == (*forkmux.Conversation._fields, "answer", "turns")
    found = ("ref", "title", "match", "turn", "date")
    assert forkmux.Found._fields == (*forkmux.Conversation._fields, *found)
    assert forkmux.Cleaned._fields == (*forkmux.Conversation._fields, "reason", "size")


def test_the_import_alone_imports_nothing():
    code = (
        "import sys; sys.path.append(sys.argv[1]); before = set(sys.modules); import forkmux; "
        "print(*set(sys.modules) - before)"
    )
    argv = [sys.executable, "-S", "-c", code, REPOSITORY / "src"]
    assert subprocess.run(argv, capture_output=True, check=True).stdout == b"forkmux\n"
    assert "fork" in dir(forkmux)
    assert not hasattr(forkmux, "spoon")


def test_a_type_checker_sees_the_functions_and_their_records(world, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import forkmux\n"
        "reveal_type(forkmux.read(forkmux.fork(at=-1).id).turns[0].answer)\n"
        "forkmux.fork(place='attic')\n"
    )
    found = world.run(sys.executable, "-m", "mypy", "--strict", script, cwd=tmp_path, code=1).out
    assert re.search(r'script.py:2: note: Revealed type is "(builtins\.)?str"', found)
    assert re.findall(r"script.py:(\d): error", found) == ["3"]


def test_records_are_what_the_verbs_print(world, root, side):
    def same(result, *arguments):
        assert forkmux.as_json(result) == printed(world, *arguments)
        hash(result)  # so nothing in it can be changed

    same(forkmux.wait("side", root.id), "wait", "side", root.id)
    same(forkmux.conversations(), "ls")
    same(forkmux.read("side", turns=2), "read", "side", "--turns", 2)
    same(hits := forkmux.search("plum"), "search", "plum")
    assert len(hits) == 2
    same(diff := forkmux.diff("side"), "diff", "side")
    assert diff.strays == ("README.md",)
    assert "+the fork's" in diff.patch

    applied = forkmux.apply("side")
    assert (world.project / "README.md").read_text() == "the fork's\n"
    undone = forkmux.undo()
    same(applied, "apply", "side")
    same(undone, "undo")

    forkmux.wait("side")
    removed = forkmux.remove("side", yes=True)
    forkmux.undo("side")
    same(removed, "rm", "side", "--yes")


def test_a_race_returns_its_entrants_and_refuses_an_option_of_single_forks(world, root):
    entrants = forkmux.race(root.id, to=["practice", "practice:expert"], name="r", prompt="go")
    assert [one.name for one in entrants] == ["r--practice", "r--practice-expert"]
    assert [forkmux.read(one.id).answer for one in forkmux.wait(entrants[1].id)] == ["ECHO: go"]
    with pytest.raises(forkmux.UsageError, match="no option worktree"):
        forkmux.race(root.id, to="practice", prompt="go", worktree=False)


def test_records_of_what_cannot_be_done_twice_have_the_verbs_keys(world, root, side):
    def same_keys(result, *arguments):
        assert list(forkmux.as_json(result)) == list(printed(world, *arguments))

    same_keys(side, "fork", root.id)
    same_keys(sent := forkmux.send("side", "one"), "send", "side", "two")
    assert (sent.id, sent.text, sent.problem) == (side.id, "one", None)
    forkmux.wait("side")
    write(world.project, {"news.txt": "the parent's\n"})
    commit(world, world.project)
    same_keys(synced := forkmux.sync("side"), "sync", "side")
    assert [change.path for change in synced.files] == ["news.txt"]
    assert len(synced.commits) == 1
    assert json.loads(json.dumps(forkmux.as_json(synced)))["commits"][0].keys() == {"id", "subject"}


def test_going_back_gives_what_the_verbs_print(app, world):
    talk = Talk(world)
    talk.turn("first", {"a.txt": "a\n"})
    talk.turn("second", {"b.txt": "b\n"})
    printed = {
        ("log",): forkmux.log(),
        ("blame", "b.txt:1"): forkmux.blame("b.txt", 1),
        ("diff", "--turn=2"): forkmux.diff(turn=2),
    }
    for command, record in printed.items():
        assert forkmux.as_json(record) == world.forkmux(*command, "--json").json
    assert forkmux.bisect(check="! test -e b.txt").files == ("b.txt",)
    with pytest.raises(forkmux.NeedsUser, match="Rewind"):
        forkmux.rewind(at=1)
    assert forkmux.fork(talk.id, at=1, files="then").worktree


def test_a_conflict_stops_apply_and_is_in_the_record_of_sync(world, side):
    write(world.project, {"README.md": "the parent's\n"})
    with pytest.raises(forkmux.NeedsUser) as raised:
        forkmux.apply("side")
    assert (raised.value.code, raised.value.detail) == ("needs_user", "README.md")
    assert forkmux.sync("side").conflicts == ("README.md",)


def test_remove_deletes_nothing_without_agreement(world, root, side, everything):
    before, asked = everything(), []
    with pytest.raises(forkmux.NeedsUser, match="and delete its 1 fork") as raised:
        forkmux.remove(root.id)
    assert "unapplied work in 1 file" in raised.value.detail
    with pytest.raises(forkmux.Declined):
        forkmux.remove("side", purge=True, confirm=asked.append)
    assert [question.text for question in asked] == ["Delete side? This cannot be undone."]
    assert everything() == before
    (deleted,) = forkmux.remove("side", confirm=lambda question: True)
    assert (deleted.id, deleted.status, deleted.pane) == (side.id, "closed", None)
    assert not os.path.exists(side.cwd)


def test_undo_in_another_repository_needs_agreement(world, side):
    forkmux.apply("side")
    elsewhere = forkmux.Call.of(world.repository("other"))
    with pytest.raises(forkmux.NeedsUser, match="This repository has nothing to undo"):
        forkmux.undo(call=elsewhere)
    assert (world.project / "README.md").read_text() == "the fork's\n"
    assert forkmux.undo(yes=True, call=elsewhere) == ("apply", "the apply of side")
    assert (world.project / "README.md").read_text() != "the fork's\n"


@pytest.mark.parametrize(
    ("attempt", "code"),
    [
        (lambda: forkmux.read("nobody"), "not_found"),
        (lambda: forkmux.fork(), "not_found"),
        (lambda: forkmux.read("nobody", turns=0), "usage"),
        (lambda: forkmux.fork(place="attic"), "usage"),
        (lambda: forkmux.fork(lane=["/etc"]), "usage"),
        (lambda: forkmux.fork(typed_by_user=True), "usage"),
        (lambda: forkmux.undo(), "failed"),
    ],
)
def test_a_failure_has_a_code(attempt, code):
    with pytest.raises(forkmux.ForkmuxError) as raised:
        attempt()
    assert raised.value.code == code


def test_a_failure_of_the_database_or_the_disk_is_explained(world):
    world.state.parent.mkdir(parents=True, exist_ok=True)
    world.state.write_text("in the way")
    with pytest.raises(forkmux.ForkmuxError, match="forkmux: File exists") as raised:
        forkmux.conversations()
    assert isinstance(raised.value.__cause__, OSError)
    world.state.unlink()
    write(world.state, {"forkmux.db": "no database " * 1000})
    with pytest.raises(forkmux.ForkmuxError, match="database is damaged"):
        forkmux.conversations()


def test_a_call_recovers_and_tells_its_caller(world, root):
    dying = REPOSITORY / "tests/rig/dying.py"
    world.run(sys.executable, dying, 6, "fork", root.id, "--name", "half", code=-signal.SIGKILL)
    events = []
    listed = forkmux.conversations(call=forkmux.Call.of(".", emit=events.append))
    assert [conversation.name for conversation in listed] == ["proj"]
    assert events == [("notice", "Rolled back a fork of proj, which was interrupted.")]


def test_a_call_closes_what_it_opens_even_while_its_error_is_kept(world, side):
    with pytest.raises(forkmux.NeedsUser) as kept:
        forkmux.remove("side")
    opened = [file.path for file in psutil.Process().open_files()]
    assert [path for path in opened if path.startswith(str(world.home))] == [], kept


def test_one_process_serves_callers_in_different_folders_and_panes_at_once(world, root):
    other = world.start(cwd=world.repository("other"), session="second")
    other.ask("remember the fig")
    third = world.start(cwd=world.repository("third"))
    third.ask("remember the lime")
    callers = {
        "plum": {"cwd": world.home, "pane": root.id},
        "fig": {"cwd": world.home, "pane": other.id},
        "lime": {"cwd": world.home / "third"},
    }
    together = threading.Barrier(len(callers))

    def serve(fruit):
        call = forkmux.Call.of(**callers[fruit], environ={**os.environ, "FRUIT": fruit})
        together.wait()
        child = forkmux.fork(kind="child", name=fruit, prompt="RUN: echo $FRUIT >mine", call=call)
        forkmux.wait(child.id, call=call)
        return forkmux.read(child.id, turns=2, call=call)

    with ThreadPoolExecutor(len(callers)) as pool:
        readings = dict(zip(callers, pool.map(serve, callers), strict=True))
    for (fruit, reading), parent in zip(readings.items(), (root, other, third), strict=True):
        assert reading.parent == parent.now()["id"]
        assert reading.turns[0].prompt == f"remember the {fruit}"
        with open(f"{reading.cwd}/mine") as file:
            assert file.read() == f"{fruit}\n"

    def window_of(pane):
        return world.tmux("display", "-p", "-t", pane, "#{window_id}")

    assert window_of(readings["plum"].pane) == window_of(root.id)
    assert window_of(readings["fig"].pane) == window_of(other.id) != window_of(root.id)
