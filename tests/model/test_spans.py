"""Pairing hook events with turns, for the orders of events that the agents really give."""

from forkmux.model.checkpoints import Checkpoint, copies
from forkmux.model.checkpoints.spans import spans
from forkmux.model.secrets import MASK
from forkmux.model.turns import Action, ActionKind, Turn

RAN = (Action(ActionKind.RUN, "shell", "true"),)


def event(time, moment, turn=None, **more):
    return Checkpoint(time, moment, "/top", **{"tree": f"tree at {time}", **more}, turn=turn)


def turn(started, ended, event_id=None, **more):
    return Turn("", **{"steps": RAN, **more}, started=started, ended=ended, event_id=event_id)


def paired(turns, events, others=(), running=False):
    listed = sorted([*events, *others], key=lambda one: one.time)
    found = spans(turns, events, listed, running=running)
    return [(s.turn, s.start and s.start.time, s.end and s.end.time, s.doubt) for s in found]


def test_a_prompt_that_was_blocked_is_no_turn():
    events = [event(1, "start"), event(2, "start"), event(4, "end"), event(5, "start")]
    assert paired([turn(2.1, 3)], events) == [(0, 2, 4, None)]


def test_a_turn_that_the_agent_took_back_keeps_its_span_and_has_no_number():
    events = [event(1, "start", "a"), event(2, "end", "a"), event(3, "start", "b")]
    events.append(event(5, "end", "b"))
    assert paired([turn(3, 4, "b")], events) == [(None, 1, 2, None), (0, 3, 5, None)]


def test_a_background_task_that_wakes_the_agent_belongs_to_the_last_turn():
    first = [event(1, "start", "a"), event(2, "end", "a")]
    woken = [event(8, "start", "x"), event(10, "end", "x")]
    assert paired([turn(1, 9, "a")], first + woken)[1] == (0, 8, 10, None)
    assert paired([turn(1, 9, "a")], first + woken[1:])[1] == (0, 2, 10, "unstarted")


def test_a_compaction_in_the_middle_of_a_turn_does_not_end_it():
    events = [event(1, "start", "a"), event(3, "start", "summary"), event(6, "end")]
    assert paired([turn(1, 5, "a")], events) == [(0, 1, 3, None), (0, 3, 6, None)]


def test_a_queued_prompt_starts_where_the_turn_before_ended():
    events = [event(1, "start", "a"), event(2, "start", "a"), event(4, "end", "a")]
    turns, end = [turn(1, 3.9, "a"), turn(4.1, 6, "b")], event(7, "end", "b")
    assert paired(turns, [*events, end]) == [(0, 1, 4, None), (1, 4, 7, None)]
    assert paired(turns, [*events[:2], end]) == [(0, 1, 2, "unended"), (1, 2, 7, "unstarted")]


def test_a_turn_whose_start_was_lost_does_not_take_the_users_edits():
    events = [event(1, "start", "a"), event(2, "end", "a"), event(70, "end", "b")]
    assert paired([turn(1, 2, "a"), turn(60, 69, "b")], events)[1] == (1, None, 70, None)


def test_a_file_that_the_running_tool_wrote_after_a_message_was_typed_is_the_earlier_turns():
    end = event(9, "end", "a", written={"by the tool": 4, "for the message": 7})
    events = [event(1, "start", "a"), event(2, "start", "a"), end]
    turns = [turn(1, 1.5, "a"), turn(2, 8, "a", mid_turn=True, taken_up=5)]
    first, second = spans(turns, events, events, running=False)
    assert (first.end.time, second.of_turn_before) == (2, {"by the tool"})
    turns[1] = turns[1]._replace(steps=("only words",))
    assert paired(turns, events) == [(0, 1, 9, None), (1, 9, 9, None)]


def test_a_forks_turns_are_found_behind_a_digest_and_with_a_secret_masked():
    given = [Turn(prompt) for prompt in ("go", "go", "use sk-123 now", "go")]
    copied = [Turn(prompt) for prompt in ("a digest", f"use {MASK} now", "go")]
    assert copies.originals(copied, given) == {1: 2, 2: 3}
    assert copies.originals(given[:3], given) == {0: 0, 1: 1, 2: 2}


def test_an_interrupted_turn_ends_at_the_first_checkpoint_after_its_last_record():
    events, others = [event(1, "start")], [event(time, "look") for time in (2, 6, 8)]
    assert paired([turn(1.1, 5)], events, others) == [(0, 1, 6, "unended")]
    assert paired([turn(1.1, 5)], events, others, running=True) == [(0, 1, 8, "running")]
    gap = event(5.5, "start", tree=None)
    assert paired([turn(1.1, 5), turn(5.6, 7)], [*events, gap], others)[0] == (
        0,
        1,
        None,
        "unended",
    )
