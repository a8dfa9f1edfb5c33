"""`--wait` is for the turn that its own message began."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from forkmux.core.conversations import transcripts
from forkmux.core.conversations.refs import resolve
from forkmux.model.conversation import Delivery, Message
from forkmux.model.errors import ForkmuxError
from forkmux.model.turns import Action, ActionKind, Turn
from forkmux.workflows.attend.messages import await_answer


@pytest.mark.parametrize("second", ["second", "second HOLD"])
def test_wait_prints_its_own_answer_whatever_is_asked_meanwhile(world, root, second):
    with ThreadPoolExecutor() as pool:
        arguments = ("--from", root.id, "--name", "kid", "--wait", "first HOLD")
        waiting = pool.submit(world.forkmux, "child", *arguments)
        world.request("first HOLD")
        assert "Queued" in world.forkmux("send", "kid", second).out
        world.model.release()
        world.request(second)
        assert waiting.result().out == "ECHO: first HOLD\n"


def test_a_message_records_the_turn_that_it_began(world, root, app):
    for _ in range(2):
        world.forkmux("send", root.id, "again")
        world.forkmux("wait", root.id)
    state = resolve(app, root.id)
    (message,) = app.messages.to(state.conversation.id)
    assert message.turn == transcripts.turns(app, state)[2].id


@pytest.fixture
def answer_among(app, root, monkeypatch):
    """The answer to a message that began the turn `mine`, and whose row has gone."""

    def answer(*turns):
        state = resolve(app, root.id)
        monkeypatch.setattr(transcripts, "turns_so_far", lambda app, state: list(turns))
        message = Message("m", state.conversation.id, "task", 0, Delivery.ARRIVED, turn="mine")
        return await_answer(app, state, message, 30)[1]

    return answer


def test_a_remark_during_the_turn_does_not_hide_its_answer(answer_among):
    task = Turn("task", ("Let me look.", Action(ActionKind.RUN, "shell", "ls")), id="mine")
    remark = Turn("be brief", ("Found it.",), id="remark", mid_turn=True)
    assert answer_among(task, remark, Turn("other", ("Else.",), id="other")) == "Found it."


def test_a_turn_that_is_gone_is_a_failure_and_not_another_turns_answer(answer_among):
    with pytest.raises(ForkmuxError, match="taken back"):
        answer_among(Turn("task", ("Else.",), id="other"))
