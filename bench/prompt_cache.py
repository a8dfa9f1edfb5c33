"""How much of its parent's last request a fork's first one starts with, on each real agent."""

from collections.abc import Iterator

from bench.figures import Figure
from rig import World
from rig.fork_requests import READ_ONLY, Parent
from rig.prefixes import overlap

AGENTS = ("claude", "codex", "gemini", "opencode")
HISTORIES = {"short": 1, "long": 30}  # turns that read a file
OWN = "the agent's own fork"
# These follow the same request as OWN does, so their shares can be held against its share.
SAME_FOLDER = ("child", "branch", "fork --no-worktree", "/child")
LEAST_SHARE = 99


def measure() -> Iterator[Figure]:
    for agent in AGENTS:
        for history, reads in HISTORIES.items():
            world = World()
            try:
                pairs = dict(_pairs(Parent(world, agent, reads=reads)))
            finally:
                world.close()
            found = {kind: overlap(*pair) for kind, pair in pairs.items()}
            yield _figure(f"{agent} with a {history} history", found)


def _pairs(parent):
    yield OWN, parent.agents_own_fork()
    yield "child", parent.fork()
    yield "branch", parent.fork("branch")
    yield "fork --no-worktree", parent.fork("fork", "--no-worktree")
    yield "--at -1", parent.fork_before_last_turn()
    yield "a fork of a fork", parent.fork_of_fork()
    yield "a revival", parent.revival()
    yield "the agent's own resume", parent.agents_own_resume()
    yield "--mode ask", parent.fork("child", "--mode", "ask")
    yield "--mode read-only", parent.fork("child", "--mode", "read-only")
    yield f"{OWN}, read-only", parent.agents_own_fork(*READ_ONLY[parent.agent])
    yield "a worktree", parent.fork("fork", name="apart")
    if parent.agent != "opencode":  # its own fork would go on working in the parent's folder
        folder = parent.world.conversation("apart")["cwd"]
        yield f"{OWN}, in a worktree", parent.agents_own_fork(cwd=folder)
    # These two add to the parent's history, so they come last.
    yield "/child", parent.typed_command()
    yield "a tool call", parent.tool_call()


def _figure(subject, found):
    lines = [f"the worst of {', '.join(SAME_FOLDER)}; shares of {found[OWN].total:,} characters:"]
    for kind, one in found.items():
        differing = [*filter(None, [one.difference.partition(":")[0]]), *sorted(one.settings)]
        why = f" (differs in {', '.join(differing)})" if differing else ""
        lines.append(f"{one.percent:5.1f}% {kind}{why}")
    missed = 100 - min(found[kind].percent for kind in SAME_FOLDER)
    limit = 100 - min(LEAST_SHARE, found[OWN].percent)
    name = f"{subject}, what a same-folder fork does not share of its parent's last request"
    return Figure(name, missed, "%", limit, "\n    ".join(lines))
