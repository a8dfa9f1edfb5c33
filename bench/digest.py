"""`forkmux digest` on large transcripts, made by repeating a turn that the real agent wrote."""

import subprocess
import sys
from contextlib import closing

from bench.figures import Figure, ms, side_by_side, timed
from bench.transcripts import QUOTED_LINES, repeated, tool_turn
from rig import World

AGENTS = ("claude", "codex", "gemini")  # OpenCode keeps a database, and no transcript file
MB = 1_000_000
# Run by a small process, since a child's peak starts at the size of whatever forked it.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure():
    for agent in AGENTS:
        with closing(World()) as world:
            yield from _of_source_code(world, agent)
        with closing(World()) as world:
            recording = tool_turn(world, agent, QUOTED_LINES)
            path = world.root / recording.name
            yield _against_jq(world, f"{agent}, short lines with quotes", path, recording)


def _against_jq(world, name, path, recording):
    turns = _write(path, recording, 50 * MB)
    assert world.forkmux("digest", path).out.count("source.py`") == turns
    ours, jq = side_by_side(
        _run(world, "forkmux", "digest", path), _run(world, "jq", "-c", ".type", path)
    )
    about = f"{ms(ours)}; jq {ms(jq)}; 50 MB, {turns:,} turns of one tool call each"
    return Figure(f"digest of {name}", ours / jq, "x", 0.4, about)


def _run(world, *argv):
    return timed(lambda: subprocess.run(argv, env=world.env, stdout=subprocess.DEVNULL, check=True))


def _of_source_code(world, agent):
    recording = tool_turn(world, agent)
    small, large = (world.root / f"{size}-{recording.name}" for size in ("small", "large"))
    yield _against_jq(world, f"{agent}, source code", small, recording)
    size = len(world.forkmux("digest", small).out.encode())
    yield Figure(f"digest of {agent}, size", size / (50 * MB) * 100, "%", 2, f"{size:,} bytes")

    _write(large, recording, 500 * MB)
    rivals = (_run(world, "forkmux", "digest", path) for path in (small, large))
    ours, tenfold = side_by_side(*rivals, rounds=3)
    method = f"{ms(tenfold)}; 50 MB {ms(ours)}"
    yield Figure(f"digest of {agent}, 500 MB against 50", tenfold / ours, "x", 10, method)
    peak = _peak_memory(world, "forkmux", "digest", large)
    yield Figure(f"digest of {agent}, memory at 500 MB", peak / MB, "MB", 60, "peak resident size")


def _write(path, recording, size):
    """Returns how many times the turn is there."""
    pieces, count = repeated(recording), 0
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(next(pieces))
            count += 1
    return count


def _peak_memory(world, *argv):
    unit = 1 if sys.platform == "darwin" else 1024
    return int(world.run(sys.executable, "-c", _PEAK, *argv).out) * unit
