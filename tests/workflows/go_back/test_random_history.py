"""Turns, the user's edits, commits, switches of branch, rewinds and undos, in a seeded order.

HISTORY_SEEDS=50 runs more of them.
"""

import os
import random

import pytest

import forkmux
from forkmux.core.checkpoints import history
from forkmux.core.conversations import resolve
from forkmux.store.checkpoints import upkeep
from forkmux.store.config import Config
from rig.repositories import commit, git_state, read, write
from rig.turns import Talk, files_of, store_of

NAMES = ["a.txt", "b.txt", "src/c.py", "src/deep/d.py", "src/deep", "e f.txt", "keep.log"]
STEPS = 30


class Day:
    def __init__(self, app, world, seed):
        self.app, self.world, self.chance = app, world, random.Random(seed)
        self.folder, self.talk = world.project, Talk(world)
        self.turns = []  # of `talk`: the files before and after each
        self.rewinds = []  # that can be undone: the files before and after, and what was replaced
        self.edits = 0
        write(self.folder, {".git/info/exclude": "*.log\n"})
        world.git("branch", "other")

    def files(self):
        return {name: text for name, text in read(self.folder).items() if name != "keep.log"}

    def edit(self):
        for name in self.chance.sample(NAMES, self.chance.randint(1, 3)):
            self.edits += 1
            path = self.folder / name
            if path.parent.is_file():
                path.parent.unlink()
            is_deleted = self.chance.random() < 0.25
            if is_deleted or path.is_dir():
                write(self.folder, {name: None})
            if not is_deleted:
                write(self.folder, {name: f"edit {self.edits:04}\n"})  # all of one size

    def turn(self):
        before = self.files()
        with self.talk.working(f"turn {len(self.turns) + 1}"):
            self.edit()
            self.chance.choice([self.commit, self.stage, self.edit, self.switch])()
        self.turns.append((before, self.files()))

    def commit(self):
        commit(self.world, self.folder)

    def stage(self):
        self.world.git("add", "--all")

    def switch(self):
        self.world.git("switch", self.chance.choice(["main", "other"]), code=None)

    def collect_garbage(self):
        self.world.run("sh", "-c", "git reflog expire --expire=now --all; git gc -q --prune=now")
        upkeep.tidy(store_of(self.world), Config(), self.world.env)

    def rewind(self):
        at = self.chance.randint(0, len(self.turns))
        before, kept = read(self.folder), git_state(self.world, self.folder)
        new = forkmux.rewind(self.talk.id, at=at, yes=True, call=self.app)
        assert self.files() == (self.turns[at - 1][1] if at else self.turns[0][0])
        assert read(self.folder).get("keep.log") == before.get("keep.log")
        assert git_state(self.world, self.folder) == kept
        before.pop("keep.log", None)
        self.rewinds.append((before, self.files(), self.talk.id, self.turns))
        self.talk.id, self.turns = new.agent_id, self.turns[:at]
        if not self.turns:
            self.turn()

    def undo(self):
        if not self.rewinds:
            return
        before, after, old, turns = self.rewinds[-1]
        now = self.files()
        names = {*before, *after, *now}
        edited = {name for name in names if now.get(name) != after.get(name)}
        try:
            forkmux.undo(call=self.app)
        except forkmux.NeedsUser:
            assert edited
            assert self.files() == now
            return
        # git's merge carries an edit along with a rename, so only the texts must be the same.
        expected = [(now if name in edited else before).get(name) for name in names]
        assert sorted(self.files().values()) == sorted(filter(None, expected))
        assert edited or self.files() == before
        self.rewinds.pop()
        self.talk.id, self.turns = old, turns

    def check_checkpoints(self):
        found = history.of(self.app, resolve(self.app, self.talk.id))
        trees = [(turn.before.tree, turn.after.tree) for turn in found]
        assert [tuple(files_of(self.world, tree) for tree in pair) for pair in trees] == self.turns


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORY_SEEDS", "3"))))
def test_each_checkpoint_equals_the_files_and_no_edit_is_lost(app, world, seed):
    day = Day(app, world, seed)
    day.turn()
    actions = [
        day.turn,
        day.edit,
        day.commit,
        day.switch,
        day.collect_garbage,
        day.rewind,
        day.undo,
    ]
    for action in day.chance.choices(actions, [8, 3, 2, 2, 1, 3, 4], k=STEPS):
        action()
        if action in (day.rewind, day.undo):
            day.check_checkpoints()
    day.check_checkpoints()
