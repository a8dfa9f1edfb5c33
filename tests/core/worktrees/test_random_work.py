"""Both sides work at random on things that the other does not touch, against a plain model.

A file is known by its first line, whatever its name. Each has one line for the parent and one for
the fork to edit, and an owner, who alone renames it. Only a file that the other side never edits
is deleted, or binary.
"""

import itertools
import os
import random
import re
from contextlib import suppress

import pytest

from forkmux.api import reviewing, shipping
from forkmux.core import journal
from forkmux.model import ForkmuxError
from forkmux.system.git import checkout, merges
from rig.repositories import Fork, commit, git_state, read, read_commit, state, write

SEEDS = range(int(os.environ.get("WORK_SEEDS", 3)))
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
        commit(world, world.project)
        self.folders, self.facts = {"parent": world.project}, {"parent": {}}
        self.unapplied, self.applies = set(), []
        self.committed, self.own = {}, {}  # the facts of main, and all that the fork has done
        self.committed_applies = 0
        self.has_undone_a_commit = False
        for owner, kind in itertools.product(SIDES, ("shared", "private", "binary")):
            self.change("parent", (f"{owner}-first-{kind}", "name"), self.new_name())
            if self.random.random() < 0.3:
                self.commit("parent")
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
            self.own[key] = value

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
        if side == "parent":
            self.committed = dict(self.facts["parent"])
            self.committed_applies = len(self.applies)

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

    def apply_part(self, _):
        files = sorted({file for file, _ in self.unapplied})
        chosen = set(self.random.sample(files, len(files) // 2))
        work = self.fork.work()
        sides = [read_commit(self.world, side) for side in (work.merge_base, work.commit)]
        texts = {change.path: (sides[0] | sides[1])[change.path] for change in work.files}
        paths = [path for path, text in texts.items() if text.partition("\n")[0] in chosen]
        if not paths:
            return
        before = git_state(self.world, self.world.project)
        reviewing.apply(self.fork.id, paths=paths, call=self.app)
        assert git_state(self.world, self.world.project) == before
        assert self.fork.changed() == [path for path in texts if path not in paths]
        keys = {key for key in self.unapplied if key[0] in chosen}
        self.applies.append({key: self.facts["parent"].get(key) for key in keys})
        self.facts["parent"] |= {key: self.facts["fork"][key] for key in keys}
        self.unapplied -= keys

    def undo(self, _):
        if self.applies:
            journal.undo(self.app)
            # main then keeps some of the fork's work as if it were the user's own.
            self.has_undone_a_commit |= len(self.applies) <= self.committed_applies
            earlier = self.applies.pop()
            self.facts["parent"] |= earlier
            self.unapplied |= set(earlier)

    def remove_and_undo(self, _):
        before = state(self.world, self.fork.path)
        self.fork.remove()
        assert not self.fork.path.exists()
        journal.undo(self.app)
        assert state(self.world, self.fork.path) == before

    def land(self, _):
        """On a new branch, which must be main with the fork's own work and nothing else."""
        if self.has_undone_a_commit:
            return
        branch, before = f"landed-{next(self.numbers)}", self.states()
        expected = rendered(self.committed | self.own)
        # It may have changed a file that main lacks: one of the parent's, or one of the first.
        given = {file for file, _ in self.own if not file.startswith("fork") or "first" in file}
        if any((file, "name") not in self.committed for file in given):
            with suppress(ForkmuxError):  # unless it only deleted that file
                self.fork.land(branch=branch)
                assert read_commit(self.world, branch) == expected
        elif expected == rendered(self.committed):
            with pytest.raises(ForkmuxError, match="no work that main lacks"):
                self.fork.land(branch=branch)
        else:
            self.fork.land(branch=branch)
            assert read_commit(self.world, branch) == expected
            assert self.world.git("log", "--format=%an", f"main..{branch}") == "User\n"
        assert self.states() == before

    def land_again(self, _):
        """On the branch of the last landing. Merged into main, it gives the same."""
        if (earlier := self.fork.conversation.landing) is None or self.has_undone_a_commit:
            return
        tip = self.world.git("rev-parse", earlier.branch).strip()
        try:
            landed = self.fork.land()
        except ForkmuxError as error:
            if re.search("no work that main lacks|depends on its parent's", error.cause):
                return
            raise
        if landed.branch == earlier.branch and landed.commit != tip:
            assert self.world.git("rev-parse", f"{landed.commit}^").strip() == tip
        assert "forkmux" not in self.world.git("log", "--format=%an", landed.commit)
        merged = merges.trial(
            checkout.at(self.world.project, self.app.environ), "main", landed.commit
        )
        for name, text in read_commit(self.world, landed.commit).items():
            key = text.partition("\n")[0], "fork"
            is_only_the_forks = key in self.own and self.own[key] != self.committed.get(key)
            if is_only_the_forks and name not in merged.conflicts:
                assert f"fork wrote {self.own[key]}\n" in text
        if not merged.conflicts:
            # A branch cannot delete a file that main has got only since the branch began.
            expected = rendered(self.committed | self.own)
            late = rendered(self.committed).keys() - read_commit(self.world, f"{tip}^").keys()
            found = read_commit(self.world, merged.tree).items()
            assert {n: text for n, text in found if n in expected or n not in late} == expected

    def clean(self, _):
        """It takes the fork only if the parent has all of its work, and `undo` brings it back."""
        before = self.states()
        has_it_all = rendered(self.facts["parent"] | self.own) == rendered(self.facts["parent"])
        cleaned = shipping.clean(yes=True, call=self.app)
        assert has_it_all or self.has_undone_a_commit or not cleaned
        assert self.fork.path.exists() != bool(cleaned)
        if cleaned:
            journal.undo(self.app)
        assert self.states() == before
        return cleaned

    def states(self):
        return [state(self.world, folder) for folder in self.folders.values()]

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
    weights |= {"sync": 3, "apply": 2, "apply_part": 3, "undo": 2, "remove_and_undo": 1}
    weights |= {"land": 2, "land_again": 2, "clean": 2}
    for move in play.random.choices(list(weights), list(weights.values()), k=STEPS):
        side = play.random.choice(SIDES)
        print(move, side)
        getattr(play, move)(side)
        play.check()
    play.apply(None)
    play.sync(None)
    play.check()
    assert read(world.project) == read(play.fork.path)
    play.land(None)
    play.commit("fork")
    assert play.clean(None) or play.has_undone_a_commit
