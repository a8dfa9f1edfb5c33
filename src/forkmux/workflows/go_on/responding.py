"""What `on_limit` does about a limit that it has not met before."""

import time

from forkmux.core import App
from forkmux.core.call import Event, EventKind
from forkmux.core.conversations import ConversationState, successors, transcripts
from forkmux.core.conversations.state import closed
from forkmux.model import ForkmuxError
from forkmux.model.go_on.limits import USUAL_LENGTH, WAIT, Handling, Limit, clock
from forkmux.store.go_on.limits import Limits
from forkmux.workflows.go_on import choosing, standing, telling
from forkmux.workflows.go_on.request import Continued, ContinueRequest
from forkmux.workflows.go_on.standing import Standing

_STILL_NEWS = 600  # seconds for which a limit is acted on although it has been reset
_CLOCK_STEP = 2  # seconds by which the start of a process is uncertain


def respond(app: App, state: ConversationState, limit: Limit, *, may_wait: bool) -> None:
    """It is marked as taken up first, so that not even a crash has it acted on twice."""
    if not _is_news(state, limit):
        Limits(app.database).handle(limit, Handling.OVER)
        return
    if not Limits(app.database).handle(limit, Handling.ACTING):
        return
    handling = Handling.OVER
    try:
        with app.lock(f"continue-{state.conversation.id}"):
            handling = _act(app, standing.of(app, state, 0), limit, may_wait=may_wait)
    except ForkmuxError as error:
        telling.stood_down(app, state, error.cause)
    finally:
        Limits(app.database).handle(limit._replace(handling=Handling.ACTING), handling)


def _is_news(state: ConversationState, limit: Limit) -> bool:
    """Not if the user has opened it again since, or runs it where no draft of theirs shows."""
    if not (state.instance and state.pane):
        return False
    if limit.since < state.instance.process.started - _CLOCK_STEP:
        return False
    now = time.time()
    return limit.stands(now) or now < limit.since + _STILL_NEWS


def _act(app: App, before: Standing, limit: Limit, *, may_wait: bool) -> Handling:
    state = before.state
    if before.limit is None or before.limit.point != limit.point:  # it has gone on meanwhile
        return Handling.OVER
    tried = _just_tried(app, state)
    problems: list[str] = []
    for entry in app.config.on_limit:
        if entry == WAIT and limit.resets and may_wait:
            # Recorded first, so that a wait which the user was told of outlasts this process.
            Limits(app.database).handle(limit._replace(handling=Handling.ACTING), Handling.WAITING)
            telling.waits(app, state, clock(limit.resets, time.time()), problems)
            return Handling.WAITING
        if entry == WAIT:
            never = "The limit has outlasted its reset."
            problems.append(never if limit.resets else "No time is known to wait for.")
        elif entry in tried:
            problems.append(f"{entry} has just met its limit too.")
        elif entry != state.conversation.agent:
            said: list[Event] = []
            heard = app.serving(app.call._replace(emit=said.append))
            outcome = choosing.attempt(heard, before, ContinueRequest(entry, unattended=True))
            if isinstance(outcome, Continued):
                warnings = [event.text for event in said if event.kind is EventKind.WARNING]
                telling.handed_on(app, outcome, [*problems, *warnings])
                return Handling.OVER
            problems.append(outcome)
    telling.stood_down(app, state, " ".join(problems) or "It names no other agent.")
    return Handling.OVER


def _just_tried(app: App, state: ConversationState) -> set[str]:
    """The agents that have met a limit since the work last got any further.

    A vendor's reset time may be wrong, and would then send the work round in a circle.
    """
    tried, later = set[str](), state
    for earlier in successors.predecessors(app, state.conversation):
        limit = Limits(app.database).get(earlier.id)
        if limit is None or limit.since < time.time() - USUAL_LENGTH:
            break
        if any(turn.steps for turn in transcripts.own_turns(app, later)):
            break
        tried.add(earlier.agent)
        later = closed(app, earlier)
    return tried
