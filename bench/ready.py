"""A worktree with a node_modules to copy, against `git worktree add` and `cp -a`."""

import os
from collections.abc import Iterator
from contextlib import closing
from unittest import mock

from bench.figures import Figure, making, ms, side_by_side
from forkmux.core.app import App
from forkmux.core.call import Call
from rig import World
from rig.repositories import Fork, commit, trusted, write

FILES, TRACKED, ROUNDS = 30_000, 1000, 7
# Where the file with a number goes, as two package managers lay them out.
SHAPES = {
    "1,500 packages": lambda n: f"package{n // 20}/{'lib/' * (n % 3)}file{n}.js",
    "one deep store": lambda n: f".store/p{n // 3000}/node_modules/p/d{n // 6}/file{n}.js",
}


def measure() -> Iterator[Figure]:
    for shape, place in SHAPES.items():
        with closing(World()) as world, mock.patch.dict(os.environ, world.env, clear=True):
            yield from _ready(world, shape, place)


def _ready(world, shape, place):
    write(world.project, {f"src/m{n // 40}/f{n}.js": f"// {n}\n" * 40 for n in range(TRACKED)})
    write(world.project, {".gitignore": "node_modules/\n"})
    commit(world, world.project)
    modules = world.project / "node_modules"
    write(modules, {place(n): "// code\n" * (20 + n % 50 * 20) for n in range(FILES)})
    trusted(world, 'copy = ["node_modules"]')
    app = App(Call.current())

    def plain(name):
        world.git("worktree", "add", "--quiet", "-b", name, world.home / name)
        world.run("cp", "-a", modules, world.home / name)
        return world.home / name

    def command(name):
        return world.forkmux("new", name, "--to", "practice", "--json").json["cwd"]

    def fork(name):
        return Fork(app, world.project, name).path

    # They stay until the end, as a file system is slow to reuse what has just been freed.
    rivals = (making(make, keep=True) for make in (fork, command, plain))
    ours, whole, bare = side_by_side(*rivals, rounds=ROUNDS)
    copies = list(world.home.glob(f".forkmux-forks/*/node_modules/{place(FILES - 1)}"))
    assert len(copies) == 2 * (ROUNDS + 1)
    method = f"against {ms(bare)} for `git worktree add` and `cp -a`; medians of {ROUNDS}"
    name = f"worktree with {FILES:,} files to copy, in {shape}"
    yield Figure(name, ours / bare, "x", 1.1, f"{ms(ours)} {method}")
    yield Figure("  the whole of `new`, with its agent", whole / bare, "x", None, ms(whole))
