"""Transcripts as the real agents write them."""

from typing import NamedTuple

from forkmux.agents.agent import Agent
from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from forkmux.agents.spec import Ability
from rig.waiting import eventually


class Recording(NamedTuple):
    agent: Agent
    handle: Handle
    name: str  # of the file
    data: bytes


def record(world, name, prompts):
    """Enter each prompt in a new conversation, approving its tool calls."""
    chat = world.start(name)
    for prompt in prompts:
        chat.say(prompt)
        if "RUN:" in prompt:
            _approve(world, chat, prompt)
        chat.becomes("idle")
    agent = Catalog({}).get(name, world.env)
    handle = Handle(chat.now()["agent_id"], str(world.project))
    eventually(
        lambda: [bool(turn.answer) for turn in agent.history.turns(handle)] == [True] * len(prompts)
    )
    folder = world.home
    if agent.can(Ability.DELETE):  # an export is a file even where the store is a database
        (folder := world.root / f"recorded-{handle.id}").mkdir()
        agent.archive.export(handle, folder)
    (path,) = (path for path in folder.rglob("*.json*") if agent.history.read_file(path))
    return Recording(agent, handle, path.name, path.read_bytes())


def _approve(world, chat, prompt):
    def has_run():
        requests = [request for request in world.model.requests if prompt in request.prompt]
        return len(requests) > 1

    eventually(lambda: has_run() or chat.now()["status"] == "waiting", world.describe)
    if not has_run():
        chat.answer("Enter")
    eventually(has_run, world.describe)
