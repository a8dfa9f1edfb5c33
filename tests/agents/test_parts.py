"""What follows from an adapter's parts, and the flag table that they share."""

import pytest

from forkmux.agents.agent import PARTS
from forkmux.agents.base import Handle, LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.agents.kit.flags import FlagTable, Option
from forkmux.agents.registry import BUILT_IN
from forkmux.agents.spec import Ability
from forkmux.model.conversation import Permission, Settings
from forkmux.model.errors import Unsupported

NAMES = [spec.name for spec in BUILT_IN]
FLAGS = FlagTable(
    aliases={"-m": "--model", "-r": "--resume", "-y": "--yes"},
    values=("--model",),
    optional=("--resume",),
    lists=("--tools",),
)


@pytest.mark.parametrize("name", NAMES)
def test_every_part_of_a_built_in_adapter_loads_and_gives_its_abilities(name):
    agent = Catalog({}).get(name, {})
    for part in PARTS:
        if getattr(agent.adapter, part):
            assert getattr(agent, part).agent is agent
    lacking = {ability.name for ability in Ability if not agent.can(ability)}
    kimis = {"FORK_AT", "FORK_ELSEWHERE", "IMPORT", "DELETE", "ASK_ONCE"}
    assert lacking == (kimis if name == "kimi" else set())


def test_an_agent_with_no_adapter_knows_nothing_and_refuses_to_act():
    agent = Catalog({}).get("aider", {})
    assert not any(map(agent.can, Ability))
    assert agent.history.find("id") is None
    with pytest.raises(Unsupported, match="Aider cannot have its turns read"):
        agent.history.turns(Handle("id", "/"))
    with pytest.raises(Unsupported, match="Aider cannot fork"):
        agent.forker.fork(Handle("id", "/"), None, None)


@pytest.mark.parametrize("name", NAMES)
def test_launch_writes_nothing(name, tmp_path):
    settings = Settings(permission=Permission.BYPASS)
    request = LaunchRequest(None, str(tmp_path), settings, "hello there", trusted_like="/")
    assert Catalog({}).get(name, {"HOME": str(tmp_path)}).launcher.launch(request).argv
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-m a -mb -m=c --model=d", [("--model", value) for value in "abcd"]),
        ("--model -y", [("--model", "-y")]),
        ("-ym a", [("--yes", None), ("--model", "a")]),
        ("-r -r a b", [("--resume", None), ("--resume", "a"), (None, "b")]),
        ("--tools a b -y", [("--tools", "a"), ("--tools", "b"), ("--yes", None)]),
        ("--tools=a b", [("--tools", "a"), (None, "b")]),
        ("--other a - -- -y", [("--other", None), (None, "a"), (None, "-")]),
        ("--model", [("--model", None)]),
    ],
)
def test_each_spelling_of_an_option_is_understood(line, options):
    assert FLAGS.parse(line.split()) == [Option(*option) for option in options]


def test_taking_flags_out_leaves_the_other_words_as_they_were():
    words = ["-ym", "a", "--tools", "b", "c", "--other=d", "e", "--", "--tools"]
    kept = ["-y", "--other=d", "e", "--", "--tools"]
    assert FLAGS.without(words, {"--model", "--tools"}) == kept
