"""A conversation that no program holds. The real hook runs around each of its turns."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from forkmux.agents.practice import store
from forkmux.core.conversations import tracking
from forkmux.store.checkpoints.store import Store
from forkmux.system import files, programs
from forkmux.system.git import snapshots
from rig.repositories import read, write


class Talk:
    def __init__(self, world, folder=None):
        self.world, self.folder = world, Path(folder or world.project)
        self.id = files.new_uuid()
        self._store = store.Store(world.env)
        self._store.begin(self.id, str(self.folder))

    @property
    def name(self):
        """While it has no row."""
        return f"{self.folder.name}-{tracking.derived_id(self.id)[:4]}"

    def hook(self, moment, **options):
        argv = programs.own("forkmux.runtime.checkpoint", "practice", moment)
        call = json.dumps({"session_id": self.id})
        return self.world.run(*argv, cwd=self.folder, stdin=call, **options)

    @contextmanager
    def working(self, prompt, *, start=True, end=True):
        if start:
            self.hook("start")
        self._store.append(self.id, store.entry("user", prompt))
        yield
        self._store.append(self.id, store.entry("tool", "", command=prompt, code=0))
        self._store.append(self.id, store.entry("assistant", f"I did it: {prompt}"))
        if end:
            self.hook("end")

    def turn(self, prompt, contents=None, **events):
        with self.working(prompt, **events):
            write(self.folder, contents or {})

    def wake(self):
        """The agent goes on with no prompt."""
        self.hook("start")
        self._store.append(self.id, store.entry("assistant", "The task has ended."))
        self.hook("end")

    def log(self):
        return self.world.forkmux("log", self.id, "--json").json

    def changed(self):
        """Each turn's files, or None for a gap."""
        return [turn["files"] if turn["checkpoint"] else None for turn in self.log()]


def store_of(world):
    (folder,) = world.state.glob("checkpoints/*/")
    return Store(folder)


def files_of(world, tree):
    """As `read`, for a tree of the store."""
    with tempfile.TemporaryDirectory() as folder:
        snapshots.unpack(store_of(world).git(world.env), tree, Path(folder))
        return read(folder)


def blamed(world, place, **options):
    """The agent's id of the conversation that wrote a line, with its turn."""
    found = world.forkmux("blame", place, "--json", **options).json
    return found["conversation"] and (found["conversation"]["agent_id"], found["turn"])
