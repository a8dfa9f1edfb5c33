"""What a newcomer is told after the likeliest slips."""

import pytest

from forkmux.cli import parser
from forkmux.model import verbs


@pytest.mark.parametrize(
    ("words", "code", "hint"),
    [
        (["list"], 1, "Did you mean ls?"),
        (["merge", "side"], 2, "Did you mean apply or land?"),
        (["fork", "add", "tests"], 2, "A task goes in quotes, after --prompt."),
        (["fork", "add tests"], 1, "If that is a task, put --prompt before it."),
        (["fork", "--promt", "x"], 2, "--promt.\nSee `forkmux fork --help`."),
    ],
)
def test_the_hint_leads_to_what_was_meant(world, words, code, hint):
    assert hint in world.forkmux(*words, code=code).err


def test_help_with_a_command_is_that_commands_help(world):
    assert world.forkmux("help", "land").out == world.forkmux("land", "--help").out


def test_a_task_in_place_of_a_name_is_pointed_out(world):
    world.start()
    opened = world.forkmux("new", "add tests", "--to=practice")
    assert "no task yet. Give it one: forkmux send 'add tests' TASK" in opened.err
    assert "Name one that has: add tests." in world.forkmux("apply", code=1).err


def test_the_help_fits_eighty_columns():
    pages = [parser.overview(), *(parser.load(verb).__doc__ for verb in verbs.NAMES)]
    assert [line for page in pages for line in page.splitlines() if len(line) > 80] == []
