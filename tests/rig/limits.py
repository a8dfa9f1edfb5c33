"""Bringing an agent to a usage limit. `world.model` has `limit`, `throttle`, `lift` and more."""

import json
import time
from pathlib import Path

from forkmux.core.conversations import transcripts
from forkmux.model.turns import Turn
from rig.waiting import eventually


def hit_limit(chat, prompt="go on", seconds=7200, key=None):
    """Enter a prompt that meets a usage limit, and return the time of the reset.

    If the prompt calls a tool with `RUN:`, the limit comes once that has run. `key` limits only
    the account with that API key, such as the practice agent's `PRACTICE_KEY`.
    """
    model = chat.world.model
    before = len(model.requests)
    model.limit(chat.agent, seconds, after_tool="RUN:" in prompt, key=key)
    chat.enter(prompt)
    return turned_away(chat.world, chat.agent, before).outage.ends


def turned_away(world, agent, after=0):
    """Wait for the first request of this agent that meets an outage, skipping `after` requests."""

    def first():
        return next(
            (r for r in world.model.requests[after:] if r.agent == agent and r.outage), None
        )

    return eventually(first, world.describe)


def last_turn(chat):
    turns = chat.world.glance(chat.id, transcripts.turns_so_far)
    return turns[-1] if turns else Turn("")


def holding(chat):
    return chat.world.glance(chat.id, lambda _, state: state.agent.limits.holding(state.instance))


def call_off(chat):
    return chat.world.glance(chat.id, lambda _, state: state.agent.limits.call_off(state.instance))


def subscribe_claude(world):
    """Give Claude Code a made-up subscription in place of its token, before it is started.

    At a limit it then goes idle and says that it will continue. On a token it stays busy.
    """
    world.install("claude")
    path = world.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["env"]["ANTHROPIC_AUTH_TOKEN"]
    path.write_text(json.dumps(settings, indent=2) + "\n")
    login = {
        "accessToken": "scripted",
        "refreshToken": "scripted",
        "expiresAt": int(time.time() + 365 * 86400) * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    }
    (world.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def show_geminis_errors(world):
    """Before it is started. Otherwise it retries at a limit without a pause, and shows nothing."""
    world.install("gemini")
    path = world.home / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    settings.setdefault("ui", {})["errorVerbosity"] = "full"
    path.write_text(json.dumps(settings))


def log_out_practice(world, home=None):
    """`home` is a `PRACTICE_HOME`, for another account than the usual one."""
    _mark(home or world.home / ".practice", "logged-out")


def practice_waits_out_limits(world, home=None):
    """Have the practice agent stay busy at a limit and retry at the reset, as OpenCode does."""
    _mark(home or world.home / ".practice", "waits-out-limits")


def _mark(home, name):
    Path(home).mkdir(parents=True, exist_ok=True)
    Path(home, name).touch()
