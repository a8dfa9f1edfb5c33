"""Forks made at awkward moments, whose histories the scripted model must accept.

One parent goes through every moment. At each it is forked to its own agent, and to one other in
turn: all others get the same converted turns. With ALL_PAIRS=1 it is forked to every agent.
"""

import json
import os
from itertools import cycle

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.agents.spec import Ability
from forkmux.core.conversations import transcripts
from rig import eventually
from rig.commands import compact

AGENTS = ["claude", "codex", "gemini", "opencode"]
EXTENDED = [pytest.param(agent, marks=pytest.mark.extended) for agent in ("kimi", "pi", "copilot")]
ALL_PAIRS = bool(os.environ.get("ALL_PAIRS"))
FIRST, CALL, SLOW = "remember the plum", "RUN: cat README.md", "answer SLOW"
ASKS, ENDLESS = "RUN: touch approved", "RUN: tail -f README.md"


class Forks:
    def __init__(self, world, parent):
        self.world, self.parent = world, parent
        self.others = [agent for agent in AGENTS if agent != parent.agent]
        self._turns = cycle(self.others)

    def requests(self, moment, *options, alone=False):
        """The first request of each fork made now. `alone` is for a moment like another."""
        source = self.parent.agent
        targets = [source]
        if ALL_PAIRS:
            targets += self.others
        elif not alone:
            targets.append(next(self._turns))
        if "--at" in options and not Catalog({}).get(source, {}).can(Ability.FORK_AT):
            targets.remove(source)
        return {target: self._fork(target, moment, options) for target in targets}

    def _fork(self, target, moment, options):
        prompt = f"carry on in {target}, {moment}"
        if not Catalog({}).get(target, {}).can(Ability.FORK_ELSEWHERE):
            options += ("--no-worktree",)
        options += ("--to", target, "--context", "history", "--prompt", prompt)
        fork = self.world.fork("fork", self.parent, *options)
        model = self.world.model
        eventually(
            lambda: self.world.check_histories() or any(prompt in r.prompt for r in model.requests),
            self.world.describe,
        )
        self.world.forkmux("stop", fork.name)
        request = self.world.request(prompt)
        assert (request.agent, said_by_user(request)[-1]) == (target, prompt)
        return request


def said_by_user(request):
    """Kimi Code joins a prompt that got no answer to the next."""
    return [part for text in request.texts("user") for part in text.strip().split("\n\n")]


def prompts(request):
    """Those that the fork inherited."""
    return said_by_user(request)[:-1]


def run(chat, prompt):
    """Start a command, which Kimi Code asks about and Gemini CLI may."""
    chat.say(prompt)
    if chat.agent == "kimi":
        chat.answer("Enter")


def has_saved(chat, condition):
    def is_so(app, view):
        # While Kimi Code redraws its screen, nothing tells which conversation it holds.
        return any(map(condition, transcripts.turns_so_far(app, view)[-1:]))

    eventually(lambda: chat.world.glance(chat.id, is_so), chat.world.describe)


@pytest.mark.parametrize("source", [*AGENTS, *EXTENDED])
def test_a_fork_at_any_moment_has_a_history_that_the_api_accepts(world, source):
    world.install(*AGENTS, source)
    world.set_up()
    parent = world.start(source)
    forks = Forks(world, parent)

    parent.ask(FIRST)
    run(parent, CALL)
    has_saved(parent, lambda turn: "hello" in turn.answer)
    parent.becomes("idle")
    for request in forks.requests("when idle", alone=True).values():
        assert prompts(request) == [FIRST, CALL]

    parent.say(SLOW)
    parent.shows(f"ECHO: {SLOW}")
    has_saved(parent, lambda turn: turn.prompt.strip() == SLOW)
    for request in forks.requests("during an answer").values():
        assert (prompts(request), request.warnings) == ([FIRST, CALL, SLOW], ())

    parent.interrupt()
    for request in forks.requests("after an interrupt").values():
        assert (prompts(request)[:2], request.warnings) == ([FIRST, CALL], ())

    if source != "pi":  # which asks about no call
        parent.say(ASKS)
        parent.becomes("waiting")
        for request in forks.requests("at a dialog", alone=True).values():
            assert prompts(request)[-1] == ASKS
        parent.answer("Escape")
        parent.becomes("idle")

    run(parent, ENDLESS)
    eventually(lambda: "tail" in world.programs(), world.describe)
    has_saved(parent, lambda turn: turn.prompt.strip() == ENDLESS and turn.steps)
    for target, request in forks.requests("during a call").items():
        assert (prompts(request)[0], prompts(request)[-1]) == (FIRST, ENDLESS)
        results = request.texts("tool")
        if target != source:
            assert (results, "tail -f" in request.texts("assistant")[-1]) == ([], True)
        elif source != "kimi":  # which makes its forks itself
            assert "forked" in results[-1]

    parent.interrupt()
    for request in forks.requests("after an interrupted call", alone=True).values():
        assert prompts(request)[:2] == [FIRST, CALL]

    parent.ask("sum up soon")
    compact(parent)
    for target, request in forks.requests("after compaction").items():
        # Its own agent goes on from the summary. Another gets the turns themselves.
        assert (f"ECHO: {FIRST}" in request.texts("assistant")) == (target != source)

    for request in forks.requests("at an earlier turn", "--at", "2").values():
        assert prompts(request) == [FIRST, CALL]


@pytest.mark.extended
def test_claude_code_by_itself_breaks_a13_and_recovers(world):
    world.install("claude")
    for arguments in (
        ["hello"],
        ["--continue", "--disallowedTools=Edit", "with fewer tools"],
        ["--continue", "--disallowedTools=Edit", "/compact"],
        ["--continue", "--disallowedTools=Edit", "after the summary"],
    ):
        printed = world.run("claude", "-p", *arguments).out
    assert printed == "ECHO: after the summary\n"
    refused = [
        (r.rules, r.is_agents_own, json.dumps(r.body["messages"])) for r in world.model.refusals
    ]
    assert {(rules, is_own) for rules, is_own, _ in refused} == {(("A13",), True)}
    assert ("with fewer tools" in refused[0][2], "after the summary" in refused[-1][2]) == (
        True,
        True,
    )


@pytest.mark.extended
def test_opencode_on_anthropics_api_is_forked_during_an_answer(world):
    world.install("opencode")
    path = world.home / ".config/opencode/opencode.json"
    config = json.loads(path.read_text())
    provider = config["provider"]["scripted"]
    provider["npm"] = "@ai-sdk/anthropic"
    provider["options"]["baseURL"] = world.model.url("claude") + "/v1"
    path.write_text(json.dumps(config))
    parent = world.start("opencode")
    parent.say(SLOW)
    parent.shows(f"ECHO: {SLOW}")
    world.fork("fork", parent, "--no-worktree", "--prompt", "carry on")
    assert prompts(world.request("carry on")) == [SLOW]
