"""The shipped suite as the author of an adapter runs it, with none of this repository's tests."""

import re

import pytest

from forkmux.agents import Ability
from forkmux.model.errors import UsageError
from forkmux.testing import contract
from rig.plugins import Plugins
from rig.world import REPOSITORY

VERIFY = "import sys; from forkmux.testing import contract; contract.verify('acme', *sys.argv[1:])"
LACKS_THE_PARTS_FOR = ("reports its login", "answers one call")
# For a check: words of Acme's adapter, what breaks them, and what the failure must say.
FAULTS = {
    "forks with its history": ("write(said, new)", "write(said[2:], new)", "The history should"),
    "forks at a turn": ("said[: starts[keep]]", "said", "The history should"),
    "takes another agent's history": ("turn.answer", "'lost'", "('assistant', 'lost')"),
    "is given a model": ("(request.settings)", "(request.settings._replace(model=None))", "'two'"),
    "is given a mode": ('("--mode", mode) for', '("--mode", "bypass") for', "in read-only mode"),
    "is read": ('"], None, ', '"], new_uuid(), ', "Its turn ids when read again"),
    "is deleted and restored": (
        "    def transcripts(",
        "    def delete(self, handle): ...\n    def transcripts(",
        "[True, True]",
    ),
}


@pytest.fixture
def plugins(world):
    made = Plugins(world)
    made.install_acme()
    return made


def alter(plugins, old, new):
    adapter = plugins.folder / "forkmux_acme/adapter.py"
    assert old in adapter.read_text()
    adapter.write_text(adapter.read_text().replace(old, new))


@pytest.mark.extended
def test_the_manuals_test_passes_on_a_plugin_with_each_check_in_its_own_home(world, plugins):
    section = (REPOSITORY / "docs/adapters.md").read_text().partition("## Test it")[2]
    example = re.search(r"(?s)```python\n(.*?)```", section)[1]
    (world.project / "test_acme.py").write_text(example.replace('"qwen"', '"acme"'))
    # Acme takes the model's error for an answer. One at a time, to stay within the rig's timeout.
    left_out = ("reports a failed turn", *LACKS_THE_PARTS_FOR)
    for check in [check for check in contract.CHECKS if check not in left_out]:
        ran = world.run(plugins.python, "-m", "pytest", f"test_acme.py::test_contract[{check}]")
        assert "1 passed" in ran.out


@pytest.mark.parametrize("check", FAULTS)
@pytest.mark.extended
def test_a_broken_adapter_fails_the_check_that_covers_the_fault(world, plugins, check):
    old, new, words = FAULTS[check]
    alter(plugins, old, new)
    complaint = world.run(plugins.python, "-c", VERIFY, "is found", check, code=1).err
    assert f'AssertionError: acme failed the check "{check}"' in complaint
    assert words in complaint


def test_an_agent_that_hides_a_failed_turn_fails_that_check(world, plugins):
    complaint = world.run(plugins.python, "-c", VERIFY, "reports a failed turn", code=1).err
    assert "`forkmux wait` exited with code 0" in complaint


def test_a_check_is_listed_only_for_an_agent_with_the_abilities_that_it_needs(world, plugins):
    alter(plugins, "    writer=Store,\n    archive=Store,\n", "    forker=Store,\n")
    listing = "from forkmux.testing import contract; print(*contract.checks('acme'), sep='\\n')"
    listed = world.run(plugins.python, "-c", listing).out.splitlines()
    assert [check for check in contract.CHECKS if check not in listed] == [
        "forks at a turn",
        "forks into another folder",
        "takes another agent's history",
        "is deleted and restored",
        *LACKS_THE_PARTS_FOR,
    ]
    world.run(plugins.python, "-c", VERIFY, "refuses what it cannot do")


def test_each_ability_has_a_check():
    assert {ability for check in contract.CHECKS.values() for ability in check.needs} == {*Ability}


def test_the_selftest_runs_on_a_plugins_agent(world, plugins):
    (trial,) = world.forkmux("doctor", "--selftest", "--json").json
    assert (trial["agent"], trial["failed"]) == ("acme", None)
    assert trial["passed"] == [
        "starts",
        "is found",
        "forks with its history",
        "takes a message",
        "is read",
        "ends with its parent",
    ]


def test_a_misspelt_agent_is_an_error_and_not_an_empty_suite():
    with pytest.raises(UsageError, match="no scripted setup"):
        contract.checks("cluade")


def test_the_manual_lists_every_check():
    manual = (REPOSITORY / "docs/adapters.md").read_text()
    assert [check for check in contract.CHECKS if f"| `{check}` |" not in manual] == []
