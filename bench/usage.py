"""A second `forkmux usage` over 1,000 conversations, against `grep -rc` over their transcripts.

grep's time grows with the bytes and ours with the files, so there are several shapes of data.
"""

import itertools
import re
import shutil
import time

from bench.figures import Figure, ms, side_by_side, timed
from bench.transcripts import repeated, tool_turn
from rig import World

CONVERSATIONS = 1000
# The agent, the turns that are added to a recording of three, and the subagents of each.
SHAPES = {
    "Claude Code, 10 turns": ("claude", 7, 0),
    "Claude Code, 40 turns, a subagent each": ("claude", 37, 1),
    "Claude Code, 3 turns": ("claude", 0, 0),
    "Codex, 10 turns": ("codex", 7, 0),
}
_REPLY_ID = rb'"(msg|resp)_(?=[0-9a-f]{12}")'


def measure():
    for shape, (agent, turns, subagents) in SHAPES.items():
        world = World()
        try:
            yield from _measure(world, shape, _fill(world, agent, turns, subagents))
        finally:
            world.close()


def _measure(world, shape, folder):
    files = list(folder.rglob("*.jsonl"))
    size = sum(path.stat().st_size for path in files) / CONVERSATIONS
    about = f"{len(files):,} files, {size / 1000:,.0f} KB for each conversation"
    start = time.perf_counter()
    rows = world.forkmux("usage", "--json").json
    yield Figure(f"first usage ({shape})", time.perf_counter() - start, "s", None, about)
    assert len(rows) == CONVERSATIONS
    assert len({row["billing"]["replies"] for row in rows}) == 1, "some were taken for copies"
    # Counting spares grep from printing whole records, and it still reads every byte.
    text, as_json, grep = side_by_side(
        timed(lambda: world.forkmux("usage")),
        timed(lambda: world.forkmux("usage", "--json")),
        timed(lambda: world.run("grep", "-rc", "output_tokens", folder)),
        rounds=9,
    )
    for form, ours in (("usage", text), ("usage --json", as_json)):
        method = f"{ms(ours)}; grep -rc {ms(grep)}; {about}"
        yield Figure(f"second {form} ({shape})", ours / grep, "x", 1, method)


def _fill(world, agent, turns, subagents):
    """Each conversation is the recording's, with ids of its own and for each reply."""
    recording = tool_turn(world, agent)
    world.tmux("kill-server")
    folder = world.home / (".claude/projects" if agent == "claude" else ".codex/sessions")
    pieces, old_id = list(itertools.islice(repeated(recording), turns + 1)), recording.handle.id
    parts = [re.sub(_REPLY_ID, rb'"\1_%d@NUMBER@' % n, piece) for n, piece in enumerate(pieces)]
    whole = b"".join(parts)
    subagent = b"".join(parts[:1]).replace(b'"isSidechain":false', b'"isSidechain":true')
    shutil.rmtree(folder)
    for number in range(CONVERSATIONS):
        new_id = f"{number:08x}{old_id[8:]}"
        path = folder / f"part-{number % 20}" / recording.name.replace(old_id, new_id)
        path = path.with_stem(new_id) if agent == "claude" else path
        own = (path.with_suffix("") / f"subagents/agent-{n}.jsonl" for n in range(subagents))
        for place, (file, data) in enumerate([(path, whole), *((one, subagent) for one in own)]):
            file.parent.mkdir(parents=True, exist_ok=True)
            numbered = data.replace(b"@NUMBER@", b"-%d-%d-" % (number, place))
            file.write_bytes(numbered.replace(old_id.encode(), new_id.encode()))
    return folder
