"""The one suite that every adapter passes, on its real CLI, as far as it has the abilities."""

import pytest

from forkmux.agents.catalog import Catalog

AGENTS = [
    "practice",
    "claude",
    "opencode",
    "codex",
    "gemini",
    pytest.param("kimi", marks=pytest.mark.extended),
    pytest.param("pi", marks=pytest.mark.extended),
    pytest.param("copilot", marks=pytest.mark.extended),
]


@pytest.fixture(params=AGENTS)
def agent(request, world):
    world.install(request.param)
    return request.param


@pytest.fixture
def asks(agent):
    """For a test that needs the agent to ask the user something."""
    if agent == "pi":
        pytest.skip("it asks about no call, and has no tool for questions")


@pytest.fixture
def can(agent):
    return Catalog({}).get(agent, {}).can


@pytest.fixture
def parent(world, agent):
    """A conversation that the user started after `forkmux setup`. It asks before `touch`."""
    world.set_up()
    return world.start(agent, *(["--mode", "ask"] if agent == "practice" else []))
