"""Large transcripts for the benchmarks, grown from what a real agent wrote."""

import itertools
import re
from pathlib import Path

from forkmux.system import tmux
from rig.recording import record

_UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
PROMPT = "RUN: cat source.py"
_OUTPUT = 24_000  # characters, which is near the most that the agents keep of one call
SOURCE = Path(tmux.__file__).read_text() * 9
QUOTED_LINES = "".join(f'"k{number}": "v",\n' for number in range(3000))


def tool_turn(world, agent, output=SOURCE):
    """A conversation whose last turn prints this."""
    (world.project / "source.py").write_text(output[:_OUTPUT])
    return record(world, agent, ["hello", "RUN: cat README.md", PROMPT])


def repeated(recording):
    """The transcript, and then its last turn over and over, each time with new ids."""
    data, own_id = recording.data, recording.handle.id.encode()
    turn = data[data.rfind(b"\n", 0, data.index(PROMPT.encode())) + 1 :]
    yield data
    parts = re.split(rb"(%s)" % _UUID, turn)
    for number in itertools.count():
        ids = (part if part == own_id else b"%08x" % number + part[8:] for part in parts[1::2])
        yield b"".join(itertools.chain(*itertools.zip_longest(parts[::2], ids, fillvalue=b"")))
