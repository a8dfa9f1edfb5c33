"""Both sides work at random on things that the other does not touch, against a plain model.

A file is known by its first line, whatever its name. Each has one line for the parent and one for
the fork to edit, and an owner, who alone renames it. Only a file that the other side never edits
is deleted, or binary.
"""

import itertools
import random

import pytest

from forkmux.core import journal
from rig.repositories import Fork, commit, git_state, read, state, write

SEEDS = range(6)
STEPS = 45
SIDES = "parent", "fork"


def rendered(facts):
    """Facts are {(file, "name" or a side): value}. A deleted file has no name."""
    contents = {}
    for (file, aspect), name in facts.items():
        if aspect == "name" and name:
            filler = "".join(f"{file} {file[::-1]} {number}\n" for number in range(12))
            lines = [f"{filler}{side} wrote {facts.get((file, side))}\n" for side in SIDES]
            contents[name] = f"{file}\n" + "\0" * file.endswith("binary") + "".join(lines)
    return contents


class Play:
    def __init__(self, world, app, seed):
        self.world, self.app, self.random = world, app, random.Random(seed)
        self.numbers = itertools.count()
        write(world.project, {"README.md": None})
        self.folders, self.facts = {"parent": world.project}, {"parent": {}}
        self.unapplied, self.applies = set(), []
        for owner, kind in itertools.product(SIDES, ("shared", "private", "binary")):
            self.change("parent", (f"{owner}-first-{kind}", "name"), self.new_name())
            if self.random.random() < 0.3:
                commit(world, world.project)
        self.fork = Fork(app, world.project)
        self.folders["fork"], self.facts["fork"] = self.fork.path, dict(self.facts["parent"])

    def new_name(self):
        return self.random.choice(["", "a/", "a/b/", "c d/"]) + f"file{next(self.numbers)}"

    def change(self, side, key, value):
        old = rendered(self.facts[side])
        self.facts[side][key] = value
        new = rendered(self.facts[side])
        differing = [name for name in old | new if old.get(name) != new.get(name)]
        write(self.folders[side], {name: new.get(name) for name in differing})
        if side == "fork":
            self.unapplied.add(key)

    def some(self, side, wanted):
        facts = self.facts[side]
        files = [
            f for (f, aspect), name in facts.items() if aspect == "name" and name and wanted(f)
        ]
        return self.random.sample(files, min(len(files), 1))

    def edit(self, side):
        # A file of the fork's may vanish from the parent by `undo`, so the parent leaves it be.
        def mine(file):
            stays = file.startswith(("parent", "fork-first"))
            return file.startswith(side) or (file.endswith("shared") and stays)

        for file in self.some(side, mine):
            self.change(side, (file, side), next(self.numbers))

    def create(self, side):
        kind = self.random.choice(["shared", "private", "binary"])
        self.change(side, (f"{side}-{next(self.numbers)}-{kind}", "name"), self.new_name())

    def rename(self, side):
        for file in self.some(side, lambda file: file.startswith(side)):
            self.change(side, (file, "name"), self.new_name())

    def delete(self, side):
        for file in self.some(side, lambda f: f.startswith(side) and not f.endswith("shared")):
            self.change(side, (file, "name"), None)

    def commit(self, side):
        commit(self.world, self.folders[side])

    def stage(self, side):
        self.world.git("add", "--update", cwd=self.folders[side])

    def sync(self, _):
        before = state(self.world, self.world.project)
        assert self.fork.sync().conflicts == []
        assert state(self.world, self.world.project) == before
        self.facts["fork"] |= {k: v for k, v in self.facts["parent"].items() if not is_forks(k)}

    def apply(self, _):
        before, done = git_state(self.world, self.world.project), len(self.app.operations.done())
        self.fork.apply()
        assert git_state(self.world, self.world.project) == before
        assert self.fork.changed() == []
        if len(self.app.operations.done()) > done:
            self.applies.append({key: self.facts["parent"].get(key) for key in self.unapplied})
        self.facts["parent"] |= {key: self.facts["fork"][key] for key in self.unapplied}
        self.unapplied = set()

    def undo(self, _):
        if self.applies:
            journal.undo(self.app)
            earlier = self.applies.pop()
            self.facts["parent"] |= earlier
            self.unapplied |= set(earlier)

    def remove_and_undo(self, _):
        before = state(self.world, self.fork.path)
        self.fork.remove()
        assert not self.fork.path.exists()
        journal.undo(self.app)
        assert state(self.world, self.fork.path) == before

    def check(self):
        for side in SIDES:
            assert read(self.folders[side]) == rendered(self.facts[side]), side


def is_forks(key):
    file, aspect = key
    return file.startswith("fork") if aspect == "name" else aspect == "fork"


@pytest.mark.parametrize("seed", SEEDS)
def test_no_edit_is_lost_and_disjoint_edits_never_conflict(world, app, seed):
    play = Play(world, app, seed)
    weights = {"edit": 8, "create": 3, "rename": 3, "delete": 1, "commit": 2, "stage": 1}
    weights |= {"sync": 3, "apply": 3, "undo": 2, "remove_and_undo": 1}
    for move in play.random.choices(list(weights), list(weights.values()), k=STEPS):
        side = play.random.choice(SIDES)
        print(move, side)
        getattr(play, move)(side)
        play.check()
    play.apply(None)
    play.sync(None)
    play.check()
    assert read(world.project) == read(play.fork.path)
