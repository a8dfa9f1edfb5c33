"""Each verb that writes files is hit at seeded moments inside its steps, and so is its recovery.

Straight after the hit, each file is the old one or the new one. After the recovery the whole
operation has happened or none of it, and an edit made in between is there too.
"""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from forkmux.core import journal
from rig import eventually
from rig.repositories import Fork, commit, edit, git_state, read, write
from rig.world import REPOSITORY

ROUNDS = int(os.environ.get("INTERRUPTIONS", 2))
SIGNALS = "SIGINT", "SIGKILL", "SIGKILL", "SIGHUP"
NAMES = [f"part{number % 3}/file{number}.txt" for number in range(12)]
LINES = "".join(f"line {number}\n" for number in range(600))


class Scene:
    """A parent and two entrants, all with uncommitted work, that can be put back as they were."""

    def __init__(self, world, app, apart):
        self.world, self.app = world, app
        if apart:
            world.configure(f'worktree_dir = "{apart}"')
        tracked = dict.fromkeys([*NAMES, "gone.txt", "becomes-a-folder"], LINES)
        write(world.project, tracked | {".gitignore": ".env\n", ".gitattributes": "* text=auto\n"})
        commit(world, world.project)
        self.forks = [Fork(app, world.project, name) for name in ("side", "rival")]
        for fork in self.forks:
            app.conversations.update(fork.conversation.id, race="duel")
            for name in NAMES:
                edit(fork.path, name, "line 590", f"{fork.conversation.name} was here")
            write(fork.path, {"gone.txt": None, "becomes-a-folder": None, ".env": "ignored\n"})
            write(fork.path, {"becomes-a-folder/new.txt": LINES})
            (fork.path / "link").symlink_to("README.md")
        for name in NAMES:
            edit(world.project, name, "line 5", "the parent's own edit")
        write(world.project, {NAMES[0]: read(world.project)[NAMES[0]].replace("\n", "\r\n")})
        self.checkouts = [world.project, *(fork.path for fork in self.forks)]
        self._folders = [world.project, self.forks[0].path.parent, world.state]

    def save(self):
        self._close_database()
        for number, folder in enumerate(self._folders):
            shutil.copytree(folder, self.world.root / f"saved{number}", symlinks=True)

    def restore(self):
        self._close_database()
        for number, folder in enumerate(self._folders):
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(self.world.root / f"saved{number}", folder, symlinks=True)
        os.chdir(self.world.project)

    def files(self):
        return [read(checkout) for checkout in self.checkouts]

    def state(self):
        git, home = self.world.git, self.forks[0].path.parent
        return {
            "files": self.files(),
            "parent": git_state(self.world, self.world.project),
            "unapplied": [fork.path.exists() and fork.changed() for fork in self.forks],
            "names": self.app.conversations.names(),
            "refs": git("for-each-ref", "--format=%(refname)"),
            "folders": sorted(path.name for path in home.glob("*")),
            "litter": [
                path
                for pattern in ("*.lock", "forkmux-staging", ".forkmux-*")
                for path in self.world.project.rglob(pattern)
            ],
        }

    def hit(self, fault, moment, delay, *arguments):
        script = REPOSITORY / "tests/rig/interrupting.py"
        result = self.world.run(sys.executable, script, fault, moment, delay, *arguments, code=None)
        (self.world.home / "filler").unlink(missing_ok=True)
        eventually(lambda: "git" not in self.world.programs())
        assert "Unexpected" not in result.err
        return result

    def _close_database(self):
        self.app.database.close()
        for part in ("database", "conversations", "runs", "messages", "operations"):
            vars(self.app).pop(part, None)


@pytest.fixture
def small_disks(world, mount):
    """The home folder on a file system that can be filled, and a second one for worktrees."""
    shutil.copytree(world.home, world.root / "copy", symlinks=True)
    mount("-t", "tmpfs", "-o", "size=8m", "none", world.home)
    shutil.copytree(world.root / "copy", world.home, symlinks=True, dirs_exist_ok=True)
    (world.root / "apart").mkdir()
    mount("-t", "tmpfs", "-o", "size=8m", "none", world.root / "apart")
    return world.root / "apart/forks"


def apply_and_go_on(scene):
    scene.world.forkmux("apply", "side")
    for name in NAMES[1:]:
        edit(scene.world.project, name, "line 300", "edited after the apply")


VERBS = {
    "apply": (None, ("apply", "side")),
    "sync": (None, ("sync", "side")),
    "pick": (None, ("pick", "side", "--yes")),
    "rm": (None, ("rm", "side", "--yes")),
    "undo of apply": (apply_and_go_on, ("undo",)),
    "undo of rm": (lambda scene: scene.world.forkmux("rm", "side", "--yes"), ("undo",)),
    "undo of pick": (lambda scene: scene.world.forkmux("pick", "side", "--yes"), ("undo",)),
}


def each_file_is_old_or_new(now, before, after):
    for files, old, new in zip(now, before["files"], after["files"], strict=True):
        if not files:  # a worktree that is set aside, which the recovery is held to bring back
            assert not (old and new)
            continue
        for name in {*old, *new}:
            # On its way back, a file is first restored as git has it, and then byte for byte.
            versions = [old.get(name), new.get(name)]
            versions += [text.replace("\r\n", "\n") for text in versions if text]
            assert files.get(name) in versions, name


def differences(now, before, after):
    """For a failure's message, as pytest cuts the states short."""
    old, new = ([key for key in now if now[key] != other[key]] for other in (before, after))
    neither = {key: now[key] for key in old if key in new and key != "files"}
    return f"not as before: {old}; not as after: {new}; {neither}"


@pytest.mark.parametrize("fault", ["signal", "full disk"])
@pytest.mark.parametrize("verb", VERBS)
def test_no_edit_is_lost(world, small_disks, app, verb, fault):
    chance = random.Random(f"{verb} {fault}")
    prepare, arguments = VERBS[verb]
    # With a signal, the worktrees are also on another disk than the repository.
    scene = Scene(world, app, small_disks if fault == "signal" and verb != "apply" else None)
    # Telling the fork of a sync would revive it, and it has no history.
    app.conversations.update(scene.forks[0].conversation.id, agent="cat")
    if prepare:
        prepare(scene)
    scene.save()
    before = scene.state()
    whole = scene.hit("SIGINT", 0, 0, *arguments)
    changes, after = whole.err.split()[-1], scene.state()
    assert (whole.code, before != after) == (0, True), whole

    def hit(moment, *arguments):
        kind = "full" if fault == "full disk" else chance.choice(SIGNALS)
        result = scene.hit(kind, moment, chance.choice([0, 0, chance.random() / 200]), *arguments)
        each_file_is_old_or_new(scene.files(), before, after)
        return result.code

    # One moment in each stretch of the command, and as many among its writes to the user's files.
    writes = [number for number, letter in enumerate(changes, 1) if letter == "u"]
    moments = [1 + int((n + chance.random()) * len(changes) / ROUNDS) for n in range(ROUNDS)]
    codes = []
    for moment in moments + chance.choices(writes, k=ROUNDS):
        scene.restore()
        codes.append(hit(moment, *arguments))
        hit(chance.randint(1, 60), "ls")
        later = chance.choice(NAMES[1:])
        edit(world.project, later, "line 100", "edited before the recovery")
        journal.recover(app)
        assert not app.operations.needing_attention(0), app.lines
        edit(world.project, later, "edited before the recovery", "line 100")
        now = scene.state()
        assert now in (before, after), f"{moment}: {differences(now, before, after)}\n{app.lines}"
    assert any(codes), "nothing was interrupted"


def test_an_undo_that_cannot_finish_says_so_once_and_is_finished_later(world, small_disks, app):
    scene = Scene(world, app, None)
    world.forkmux("rm", "rival", "--yes")
    world.forkmux("rm", "side", "--yes")
    obstacle = Path(f"{scene.forks[0].path}.moving")
    obstacle.mkdir(parents=True)
    world.run("mount", "-t", "tmpfs", "none", obstacle)
    failed = world.forkmux("undo", code=1).err
    assert "Could not finish undoing the deletion of side" in failed
    assert "--give-up" in failed
    assert world.forkmux("ls").err == ""
    assert str(obstacle) in world.forkmux("undo", "--list", "--json").json[0]["problem"]
    assert "Could not finish undoing" in world.forkmux("doctor", code=None).out
    assert "Could not finish undoing" in world.forkmux("rm", "side", "--yes", code=1).err

    world.run("umount", obstacle)
    assert world.forkmux("undo").out == "Undid the deletion of side.\n"
    assert "side was here" in read(scene.forks[0].path)[NAMES[1]]
    assert not scene.forks[1].path.exists(), "trying again also undid the one before"


def test_a_stuck_rollback_blocks_new_work_until_it_is_given_up(world, app):
    scene = Scene(world, app, None)
    side = scene.forks[0]
    commit(world, side.path)
    lock = Path(world.git("rev-parse", "--absolute-git-dir", cwd=side.path).strip(), "index.lock")
    lock.touch()
    failed = world.forkmux("sync", "side", code=1).err
    assert "Could not roll back the sync of side" in failed
    assert "index.lock" in failed
    assert world.forkmux("ls").err == ""
    assert "Could not roll back" in world.forkmux("apply", "side", code=1).err
    world.forkmux("undo", "--give-up", code=3)
    assert "Gave up on the sync of side" in world.forkmux("undo", "--give-up", "--yes").out
    lock.unlink()
    assert world.forkmux("ls").err == ""
    assert "side was here" in read(side.path)[NAMES[1]]
    assert world.forkmux("undo", "--list", "--json").json == []
