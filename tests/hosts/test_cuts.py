"""A connection that is cut at each step of a command."""

import itertools
from contextlib import closing
from pathlib import Path

import pytest

from rig import eventually
from rig.cutting import Cutter
from rig.repositories import changed_paths, make_dirty, read, state, traces, write


class Cuts:
    def __init__(self, world, host, cutter):
        self.host = host
        self._world, self._cutter = world, cutter
        self._step, self._was_cut = 0, True

    def steps(self, fewest):
        """Each in turn, until the command is over before its step has come."""
        for self._step in itertools.count(1):
            yield self._step
            if not self._was_cut:
                assert self._step > fewest
                return

    def run(self, *command):
        """Returns once the host has done whatever it had heard, with the link mended."""
        self._await_quiet()
        self._cutter.cut_at(self._step)
        done = self._world.forkmux(*command, code=None)
        self._await_quiet()
        self._was_cut = self._cutter.mend()
        assert "Unexpected" not in done.err
        assert done.code == 0 or "big" in done.err
        return done

    def _await_quiet(self):
        eventually(
            lambda: not (self._world.commands("lookout") or self.host.commands("host serve"))
        )


@pytest.fixture
def cuts(world, hosts):
    with closing(Cutter(host := hosts())) as cutter:
        yield Cuts(world, host.add(), cutter)


@pytest.fixture
def big(cuts):
    return cuts.host


def named(account, name):
    return [row for row in account.conversations() if row["name"].startswith(name)]


@pytest.mark.extended
@pytest.mark.parametrize("looks_first", [False, True], ids=["again at once", "after a list"])
def test_a_fork_that_is_cut_is_whole_or_absent_and_never_doubled(
    world, root, big, cuts, looks_first
):
    outcomes = set()
    for step in cuts.steps(fewest=9):
        write(world.project, {"dirty": f"step {step}\n"})
        before, task = traces(world), f"task {step};"
        command = "fork", root.id, "--host", "big", "--json", "--prompt", task
        first = cuts.run(*command)
        made_there = named(big, "proj--")
        outcomes.add((first.code, len(made_there)))
        if looks_first:
            assert [r["id"] for r in named(world, "proj--")] == [r["id"] for r in made_there]
            assert made_there or traces(world) == before
        row = (world.forkmux(*command) if first.code else first).json
        assert [r["id"] for r in named(world, "proj--")] == [row["id"]]
        assert [r["id"] for r in named(big, "proj--")] == [row["id"]]
        world.forkmux("wait", row["id"])
        assert [r.texts("user") for r in big.model.requests if task in r.prompt] == [
            ["remember the plum", task]
        ]
        assert read(row["cwd"]) == read(world.project)
        world.forkmux("rm", row["id"], "--yes", "--purge")
        assert traces(world) == before
    assert outcomes == {(1, 0), (1, 1), (0, 1)}


def test_a_message_that_is_cut_arrives_once(world, far, big, cuts):
    outcomes = set()
    for step in cuts.steps(fewest=3):
        text = f"message {step};"
        first = cuts.run("send", "far", text)
        big.forkmux("wait", "far")
        had_arrived = any(text in request.prompt for request in big.model.requests)
        outcomes.add((first.code, had_arrived))
        if first.code:
            assert "It will arrive only once" in first.err
            world.forkmux("send", "far", f"another message in between {step}")
            again = world.forkmux("send", "far", text)
            assert ("was not sent twice" in again.err) == had_arrived
        world.forkmux("wait", "far")
        assert [r.prompt for r in big.model.requests].count(text) == 1
    assert outcomes == {(1, False), (1, True), (0, True)}


@pytest.mark.extended
def test_an_apply_that_is_cut_changes_all_or_nothing(world, root, big, cuts):
    make_dirty(world)
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    codes = set()
    for step in cuts.steps(fewest=3):
        work = {f"new-{step}": "new\n", "README.md": f"step {step}\n"}
        write(there, work)
        before = state(world, world.project)
        codes.add((first := cuts.run("apply", "far")).code)
        if first.code:
            assert state(world, world.project) == before
            world.forkmux("apply", "far")
        assert read(world.project) == before[0] | work
        assert world.forkmux("diff", "far").out == ""
    assert codes == {0, 1}


@pytest.mark.extended
def test_a_deletion_that_is_cut_happens_on_both_sides_or_on_neither(world, far, big, cuts):
    write(far["cwd"], {"work": "unapplied\n"})
    outcomes = set()
    for _ in cuts.steps(fewest=9):
        first = cuts.run("rm", "far", "--yes")
        outcomes.add((first.code, Path(far["cwd"]).exists()))
        if first.code:
            assert "+unapplied" in world.forkmux("diff", "far").out
            world.forkmux("rm", "far", "--yes")
        assert world.conversation("far") is None
        eventually(lambda: big.conversations() == [] and not Path(far["cwd"]).exists())
        world.forkmux("undo")
        assert "+unapplied" in world.forkmux("diff", "far").out
        world.forkmux("jump", "far")
        world.tmux("kill-session", "-t", "far@big")
    assert outcomes == {(1, True), (0, True), (0, False)}


@pytest.mark.extended
def test_a_sync_that_is_cut_never_passes_the_parents_work_off_as_the_forks(world, far, big, cuts):
    write(far["cwd"], {"own": "the fork's\n"})
    for step in cuts.steps(fewest=9):
        write(world.project, {f"news-{step}": "the parent's\n"})
        cuts.run("sync", "far")
        assert changed_paths(world, "far") == ["own"]
        world.forkmux("sync", "far")
        world.forkmux("wait", "far")
        assert read(far["cwd"]) == read(world.project) | {"own": "the fork's\n"}


@pytest.mark.extended
def test_coming_home_that_is_cut_leaves_one_conversation_with_the_work(world, root, big, cuts):
    for step in cuts.steps(fewest=9):
        if step % 3 != 1:  # a request and its two replies end alike here
            continue
        name = f"far{step}"
        there = world.forkmux("fork", root.id, "--host=big", "--name", name, "--json").json["cwd"]
        write(there, {"work": name})
        command = "continue", name, "--host", "local", "--json"
        first = cuts.run(*command)
        home = (world.forkmux(*command) if first.code else first).json
        assert [row["name"] for row in named(world, name)] == [name, f"{name}--local"]
        assert read(home["cwd"]) == read(there)
        eventually(lambda: not big.commands("practice.program"))
        world.forkmux("rm", home["id"], "--yes", "--purge")
