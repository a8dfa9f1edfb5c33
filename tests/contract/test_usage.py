"""`usage` against what the scripted model reported, to the token, on each real CLI."""

import json
import re

import pytest

from forkmux.system.waiting import until
from rig import eventually
from rig.commands import compact, take_back

TASK = {"description": "help", "prompt": "a subagent's job"}
SUBAGENTS = {
    "claude": ("Agent", {**TASK, "subagent_type": "general-purpose"}),
    "codex": ("multi_agent_v1.spawn_agent", {"message": TASK["prompt"], "fork_context": True}),
    "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": TASK["prompt"]}),
    "opencode": ("task", {**TASK, "subagent_type": "general"}),
    "kimi": ("Agent", {**TASK, "subagent_type": "coder"}),
    "copilot": ("task", {**TASK, "agent_type": "general-purpose", "name": "helper"}),
}
# Codex adds the report of a quick subagent to the turn that started it.
AFTER_SUBAGENT = {"claude": "NOTED", "codex": re.compile("DONE|ECHO: <subagent_notification>")}


class Bills:
    """What the model has reported, by the conversation that was at work then."""

    def __init__(self, world):
        self.world, self.due, self._seen = world, {}, 0

    def charge(self, key):
        """All that is new. A subagent may still be at work, so it waits for the figures to meet."""

        def with_news():
            reported = self.world.model.reported[self._seen :]
            return reported, [*self.due.get(key, ()), *(used for _, used in reported)]

        def agrees():
            reported, bill = with_news()
            return reported and self.shown().get(key) == tokens(bill) and (reported, bill)

        settled = until(agrees, 30)
        assert settled, (key, self.shown(), tokens(with_news()[1]), self.world.describe())
        self._seen, self.due[key] = self._seen + len(settled[0]), settled[1]

    def rows(self):
        return self.world.forkmux("usage", "--json").json

    def shown(self):
        return {row["agent_id"]: row["tokens"] for row in self.rows() if row["billing"]["replies"]}

    def check(self, *removed):
        """Nobody has been charged for another's replies, and the day has them all."""
        assert self._seen == len(self.world.model.reported)
        assert self.shown() == {k: tokens(bill) for k, bill in self.due.items() if k not in removed}
        (total,) = self.world.forkmux("usage", "--by", "project", "--json").json
        assert total["tokens"] == tokens([used for _, used in self.world.model.reported])


def tokens(bill):
    return {
        "input": sum(used.input + used.cache_write for used in bill),
        "cached": sum(used.cache_read for used in bill),
        "output": sum(used.output for used in bill),
    }


@pytest.fixture
def bills(world, agent):
    if agent == "practice":
        pytest.skip("it records no tokens")
    return Bills(world)


def test_each_reply_counts_once_over_forks_of_forks(world, agent, bills):
    def fork(source, name, *options):
        world.forkmux("branch", source, "--name", name, "--wait", "--prompt", name, *options)
        bills.charge(key := world.conversation(name)["agent_id"])
        world.forkmux("stop", name)
        return key

    world.set_up()
    root = world.start(agent, *(["--approval-mode=yolo"] if agent == "gemini" else []))
    root.ask("remember the plum")
    if agent != "pi":  # which has no subagents
        tool, arguments = SUBAGENTS[agent]
        root.say(f"TOOL: {tool} {json.dumps(arguments)}")
        world.request_for(TASK["prompt"])
        root.shows(AFTER_SUBAGENT.get(agent, "DONE"))
    root.becomes("idle")
    bills.charge(root_id := root.now()["agent_id"])

    fork(root.id, "first")
    second = fork("first", "second")
    if agent == "claude":  # one agent is enough, as the others take longer to start
        fork("first", "early", "--at", "1")
    compact(root)
    root.ask("and the parent goes on")
    bills.charge(root_id)
    bills.check()

    world.forkmux("rm", "second", "--yes")
    bills.check(second)
    (world.state / "usage.db").unlink()
    bills.check(second)


@pytest.mark.extended
def test_a_race_entry_includes_what_was_spent_before_a_rewind_and_a_change_of_agent(world):
    def say(name, prompt):
        world.forkmux("send", name, prompt)
        world.forkmux("wait", name)
        bills.charge(key := world.conversation(name)["agent_id"])
        return key

    bills = Bills(world)
    world.install("claude", "codex")
    world.set_up()
    root = world.start("claude")
    root.ask("remember the plum")
    bills.charge(root.now()["agent_id"])
    before = len(world.model.reported)
    world.forkmux("race", root.id, "--to=codex,practice", "--name=r", "--prompt=go")
    world.forkmux("wait", "r--codex", "r--practice")
    first = say("r--codex", "a wrong turn")
    rewound = world.forkmux("rewind", "r--codex", "--at=-1", "--yes", "--json").json
    say(rewound["name"], "after the rewind")
    moved = world.forkmux("continue", rewound["name"], "--to=claude", "--json").json
    say(moved["name"], "in another agent")
    world.forkmux("stop", moved["name"])
    say(moved["name"], "resumed")
    bills.check()

    entry = tokens([used for _, used in world.model.reported[before:]])
    compared = {row["name"]: row for row in world.forkmux("compare", "r", "--json").json}
    row = compared[moved["name"]]
    assert (row["token_counts"], row["tokens"]) == (entry, sum(entry.values()))
    assert (row["cost"], row["billing"]["unpriced_models"]) == (None, ["scripted-model"])
    assert row["context"]["tokens"] == world.model.reported[-1][1].total
    assert compared["r--practice"]["tokens"] is None
    (race,) = world.forkmux("usage", "--by", "race", "--json").json
    assert (race["name"], race["tokens"], len(race["conversations"])) == ("r", entry, 3)
    assert len(world.forkmux("usage", "r", "--json").json) == 4
    assert len(world.forkmux("usage", rewound["name"], "--json").json) == 3

    # Its successors still hold its turns, and are not charged for them.
    world.forkmux("rm", "r--codex", "--yes")
    bills.check(first)
    world.forkmux("rm", "r--codex", "--purge", "--yes")
    del bills.due[first]
    assert first.encode() not in (world.state / "usage.db").read_bytes()
    assert bills.shown() == {key: tokens(bill) for key, bill in bills.due.items()}


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.extended
def test_the_agents_own_rewind_and_fork_change_no_bill(world, agent, bills):
    chat = world.start(agent)
    chat.ask("turn one")
    chat.ask("a wrong turn")
    root = chat.now()["agent_id"]
    take_back(chat, "a wrong turn")
    chat.ask("turn two")
    assert "a wrong turn" not in world.request("turn two").texts("user")
    bills.charge(root)

    world.run(*own_fork(world, agent, root))
    assert "turn two" in world.request("in its own fork").texts("user")
    (other,) = eventually(lambda: bills.shown().keys() - {root})
    bills.charge(other)
    bills.check()
    (world.state / "usage.db").unlink()
    bills.check()


def own_fork(world, agent, source):
    prompt = "in its own fork"
    if agent == "claude":
        return "claude", "--resume", source, "--fork-session", "--print", prompt
    if agent == "codex":
        return "codex", "exec", "fork", source, prompt
    if agent == "gemini":
        (path,) = world.home.glob(f".gemini/tmp/*/chats/session-*{source[:8]}.jsonl")
        return "gemini", "--session-file", path, "--prompt", prompt
    return "opencode", "run", "--session", source, "--fork", *prompt.split()
