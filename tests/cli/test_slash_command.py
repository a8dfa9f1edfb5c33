"""`/child` returns all that it has to show. What it printed would spoil the hook's reply."""

import json

import pytest

from forkmux.cli import slash_command


@pytest.fixture
def typed(app, capfd):
    yield lambda text: slash_command.run(text, None, None)
    assert capfd.readouterr() == ("", "")


def test_it_shows_what_it_opened_and_lists_it(world, root, typed):
    assert typed("--name kid what is -h for?").startswith("Opened kid in pane %")
    world.request_for("what is -h for?")
    heading, row = typed(f"--list --from {root.id}").splitlines()
    assert (heading.split()[0], row.split()[1]) == ("NAME", "kid")
    assert [row["name"] for row in json.loads(typed(f"--list --json --from {root.id}"))] == ["kid"]


def test_it_shows_its_help_and_its_failures(typed):
    assert typed("--help").startswith("usage: /child")
    assert typed("--wait go") == (
        "forkmux: /child can neither wait nor read stdin.\nRun `child` for that."
    )
    assert typed("--from nobody").startswith("forkmux: There is no conversation 'nobody'.")
