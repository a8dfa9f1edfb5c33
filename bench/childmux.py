"""What the alias adds to a command that only passes through it, such as `claude -p`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing

from bench.figures import Figure, ms, side_by_side, timed
from rig import World

ROUNDS = 101
_PROVIDERS = '[providers.other]\nargv = "env ANTHROPIC_BASE_URL=http://localhost:1 claude"\n'


def measure() -> Iterator[Figure]:
    controller, terminal = os.openpty()
    try:
        yield _figure("in a pipe", subprocess.DEVNULL)
        yield _figure("in a terminal outside tmux", terminal)
        yield _figure("there, with a provider in the config", terminal, _PROVIDERS)
        yield _figure("there, with another option first", terminal, options=("--model", "opus"))
    finally:
        os.close(controller)
        os.close(terminal)


def _figure(shape, stream, config=None, options=()):
    with closing(World()) as world:
        world.script("claude", "exit 0")
        if config:
            world.configure(config)

        def run(*argv):
            how = {"stdin": stream, "stdout": stream, "env": world.env, "check": True}
            return timed(lambda: subprocess.run(argv, **how))

        command = ("claude", *options, "-p", "hello")
        python, direct, aliased = side_by_side(
            run(sys.executable, "-c", "pass"),
            run(*command),
            run("childmux", *command),
            rounds=ROUNDS,
        )
    method = (
        f"{ms(aliased)} through it and {ms(direct)} without, for an empty `claude -p`; "
        f"{ms(python)} for `python -c pass`"
    )
    return Figure(f"childmux {shape}", (aliased - direct) / python, "x", 2, method)
