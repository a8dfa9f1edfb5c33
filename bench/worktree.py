"""A snapshot and a worktree of a large, dirty repository, against plain `git worktree add`."""

import os
from collections.abc import Iterator
from contextlib import closing
from unittest import mock

from bench.figures import Figure, making, ms, side_by_side
from forkmux.core.app import App
from forkmux.core.call import Call
from rig import World
from rig.repositories import Fork, commit, write

SIZES = {20_000: 9, 200_000: 3}  # files, and rounds


def measure() -> Iterator[Figure]:
    for files, rounds in SIZES.items():
        with closing(World()) as world, mock.patch.dict(os.environ, world.env, clear=True):
            yield _worktree(world, files, rounds)


def _worktree(world, files, rounds):
    names = [f"package{n // 1000}/module{n // 40}/file{n}.py" for n in range(files)]
    write(world.project, {name: f"# {name}\n" * 40 for name in names})
    world.git("config", "gc.auto", "0")
    commit(world, world.project)
    world.git("gc", "--quiet")
    write(
        world.project, {name + suffix: "dirty\n" for name in names[:20] for suffix in ("", ".new")}
    )
    app = App(Call.current())

    def plain(name):
        world.git("worktree", "add", "--quiet", "-b", name, world.home / name)
        return world.home / name

    ours, bare = side_by_side(
        making(lambda name: Fork(app, world.project, name).path), making(plain), rounds=rounds
    )
    method = (
        f"{ms(ours)} with 40 uncommitted files against {ms(bare)} for `git worktree add` with "
        f"git's defaults; forkmux sets checkout.workers=0; medians of {rounds}"
    )
    return Figure(f"snapshot and worktree, {files:,} files", ours / bare, "x", 1.3, method)
