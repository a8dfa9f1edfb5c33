"""What follows a start that hangs, or a failure just after one, in every way of opening."""

import pytest

from forkmux.agents.practice import adapter
from forkmux.api import going_back
from forkmux.core.conversations.refs import resolve
from forkmux.core.delivery import deliver
from forkmux.core.runs import panes, reviving
from forkmux.model.errors import TimedOut
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import BRANCH, CHILD
from rig import eventually

GATE = 'echo warming up; until [ -e "$0" ]; do sleep 0.05; done; exec "$@"'


@pytest.fixture
def hold_starts(world, monkeypatch):
    """From its call on, the practice agent hangs at its start until the returned file exists."""

    def hold():
        gate = world.root / "gate"
        program = ["sh", "-c", GATE, str(gate), *adapter.ADAPTER.program]
        monkeypatch.setattr(adapter, "ADAPTER", adapter.ADAPTER._replace(program=program))
        monkeypatch.setattr(panes, "START_TIMEOUT", 3)
        return gate

    return hold


def test_a_fork_that_hangs_keeps_its_pane_and_its_prompt(world, app, root, hold_starts):
    gate = hold_starts()
    with pytest.raises(TimedOut, match="slow has not started") as raised:
        fork(app, CHILD._replace(source=root.id, name="slow", prompt="the task"))
    assert raised.value.exit_code == 124
    assert "warming up" in raised.value.detail
    assert world.conversation("slow")["pane"]
    gate.touch()
    assert world.request("the task").texts("user")[0] == "remember the plum"


def test_a_rewind_that_hangs_leaves_the_conversation_in_its_place(world, app, hold_starts):
    world.set_up()
    chat = world.start()
    chat.ask("RUN: echo one > a.txt")
    chat.ask("RUN: echo two > a.txt")
    hold_starts()
    with pytest.raises(TimedOut, match="so nothing was changed") as raised:
        going_back.rewind(chat.id, at=1, yes=True, call=app)
    assert "warming up" in raised.value.detail
    assert [row["pane"] for row in world.conversations()] == world.panes() == [chat.id]
    assert (world.project / "a.txt").read_text() == "two\n"


def test_a_revival_that_hangs_is_not_called_open(world, app, root, hold_starts):
    world.fork("branch", root, "--name", "slow")
    world.forkmux("stop", "slow")
    hold_starts()
    with pytest.raises(TimedOut, match="slow has not started"):
        reviving.revive(app, resolve(app, "slow"))
    assert world.conversation("slow")["pane"]


def test_a_failure_to_move_the_focus_is_a_warning_and_the_prompt_arrives(world, root):
    world.attach()
    world.wrap_tmux(
        'case "$*" in *switch-client*) echo no client >&2; exit 1;; esac; exec $real "$@"'
    )
    too_long_for_an_argument = "walnut " * 20_000
    done = world.forkmux(
        "branch", "--prompt-file", "-", inside=root, stdin=too_long_for_an_argument
    )
    assert "could not be taken there" in done.err
    assert done.out.startswith("Opened")
    world.request("walnut walnut")


def test_ctrl_c_while_the_first_prompt_is_delivered_leaves_it_to_a_worker(
    world, app, root, monkeypatch
):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(deliver, "advance", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fork(app, BRANCH._replace(source=root.id, prompt="walnut " * 20_000))
    world.request("walnut walnut")
    eventually(lambda: not world.commands("runtime.courier"))
