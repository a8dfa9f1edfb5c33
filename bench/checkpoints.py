"""What checkpoints cost a turn and the disk, and how `log` and `blame` grow with them."""

import json
import random
import sys
from collections.abc import Iterator
from contextlib import closing

from bench.figures import Figure, ms, side_by_side, timed
from forkmux.store.checkpoints import upkeep
from rig import World, eventually
from rig.repositories import commit, write
from rig.turns import Talk, store_of

FILES, CHANGED, TURNS, FEW_TURNS = 20_000, 10, 1000, 100
SHAPES = {
    "40 in a folder": lambda n: f"package{n // 1000}/module{n // 40}/file{n}.py",
    "2,000 in a folder": lambda n: f"package{n // 2000}/file{n}.py",
}


def measure() -> Iterator[Figure]:
    for shape, name_of in SHAPES.items():
        with closing(World()) as world:
            names = _project(world, name_of)
            yield _delay(world, names, shape)
        with closing(World()) as long, closing(World()) as short:
            yield from _history(long, short, name_of, shape)
    with closing(World()) as world:
        yield _tool_calls(world)


def _project(world, name_of):
    names = [name_of(number) for number in range(FILES)]
    write(world.project, {name: f"# {name}\n" * 40 for name in names})
    world.git("config", "gc.auto", "0")
    commit(world, world.project)
    world.run("sh", "-c", "git gc --quiet; sleep 1; git status")  # so that no entry is racy
    return names


def _installed_hooks(world):
    world.script("claude", "")
    world.forkmux("setup", "--yes")
    return json.loads((world.home / ".claude/settings.json").read_text())["hooks"]


def _delay(world, names, shape):
    command = _installed_hooks(world)["UserPromptSubmit"][0]["hooks"][0]["command"]
    call, project = '{"session_id": "a"}', {"CLAUDE_PROJECT_DIR": str(world.project)}
    hook = timed(lambda: world.run("sh", "-c", command, stdin=call, env=project))
    first = hook()

    def checkpoint():
        for name in names[:: FILES // CHANGED]:
            with open(world.project / name, "a") as file:
                file.write("one more line\n")
        seconds = hook()
        eventually(lambda: not world.commands("runtime.checkpoint"))  # or it would slow the rivals
        return seconds

    ours, status, python = side_by_side(
        checkpoint,
        timed(lambda: world.git("status")),
        timed(lambda: world.run(sys.executable, "-c", "pass")),
        rounds=41,
    )
    assert all(one.tree for one in store_of(world).read())
    method = (
        f"{ms(ours)} for the installed hook, less {ms(python)} for `python -c pass`, against "
        f"{ms(status)} for `git status`; medians of 41. The very first took {ms(first)}"
    )
    name = f"a checkpoint, {FILES:,} files, {shape}, {CHANGED} changed"
    return Figure(name, (ours - python) / status, "x", 2, method)


def _tool_calls(world):
    events = [
        event for event, hooks in _installed_hooks(world).items() if "checkpoint" in str(hooks)
    ]
    per_call = [event for event in events if "Tool" in event]
    return Figure("hooks on a tool call", len(per_call), "hooks", 0, f"they are on {events}")


def _talk(world, names, turns):
    """Each turn edits three of 300 files, and the user commits after every twentieth."""
    chance, talk = random.Random(1), Talk(world)
    in_work, largest = chance.sample(names, 300), 0
    for number in range(turns):
        with talk.working(f"turn {number}"):
            for name in [names[0], *chance.sample(in_work, 2)]:
                with open(world.project / name, "a") as file:
                    file.write(f"the line of turn {number}: {chance.random()}\n")
        largest = max(largest, upkeep.size(store_of(world)))
        if number % 20 == 19:
            commit(world, world.project)
    eventually(lambda: not world.commands("upkeep"))
    return talk, largest


def _history(long, short, name_of, shape):
    talks, sizes = {}, {}
    for world, turns in ((long, TURNS), (short, FEW_TURNS)):
        talks[world], sizes[world] = _talk(world, _project(world, name_of), turns)
    assert all(talks[long].changed())
    method = (
        f"the most after any turn, with the copy of the {FILES:,} files; "
        f"{upkeep.size(store_of(long)) / 1e6:.1f} MB at the end"
    )
    yield Figure(
        f"the checkpoints of {TURNS:,} turns, {shape}", sizes[long] / 1e6, "MB", 20, method
    )

    # The first turn's line, in the file that every turn has edited since.
    for verb in ("log", "blame"):

        def run(world, verb=verb):
            what = talks[world].id if verb == "log" else f"{name_of(0)}:41"
            return timed(lambda: world.forkmux(verb, what))

        many, few = side_by_side(run(long), run(short), rounds=7)
        method = f"{ms(many)} against {ms(few)}; medians of 7"
        yield Figure(
            f"{verb} at {TURNS:,} turns against {FEW_TURNS}, {shape}", many / few, "x", 10, method
        )
