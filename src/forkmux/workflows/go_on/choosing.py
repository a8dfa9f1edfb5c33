"""Which agent the work goes on in: the one that is named, or the first of `on_limit` that can."""

import time

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.attention import Tracker
from forkmux.core.call import Event, EventKind
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.delivery import deliver
from forkmux.model import ForkmuxError, UsageError, few
from forkmux.model.go_on.limits import WAIT
from forkmux.model.hosts import LOCAL
from forkmux.workflows.go_on import handing_on, resuming, standing
from forkmux.workflows.go_on.request import Continued, ContinueRequest, InUse
from forkmux.workflows.go_on.standing import Standing


def go_on(app: App, state: ConversationState, request: ContinueRequest) -> Continued:
    """The verb `continue`."""
    if request.prompt is not None:
        deliver.check_text(request.prompt)
    own = state.conversation.agent
    if state.conversation.host or request.host not in (None, LOCAL):
        from forkmux.workflows.go_on import moving

        with app.lock(f"continue-{state.conversation.id}"):
            return moving.move(app, state, request)
    if request.agent is None and (request.model or request.mode is not None):
        request = request._replace(agent=own)
    with app.lock(f"continue-{state.conversation.id}"):
        before = standing.of(app, state, request.timeout)
        Tracker(app).needing(Snapshot(app).open())  # which notes the accounts that are limited
        has_reset = before.limit is not None and not before.limit.stands(time.time())
        if request.agent is None and not has_reset:
            return _in_the_first_that_can(app, before, request)
        if request.agent not in (None, own) or request.model or request.mode is not None:
            return handing_on.carry_out(app, before, request, handing_on.plan(app, before, request))
        if before.limit is None:
            raise UsageError(f"{state.name} runs in {own} already.", _choices(app, own))
        return resuming.resume(app, before, request.prompt)


def attempt(app: App, before: Standing, request: ContinueRequest) -> Continued | str:
    """In one entry of `on_limit`. A sentence says why that one cannot take the work."""
    limited = f"{request.agent} is at its usage limit too."
    if request.agent == before.state.conversation.agent:
        return f"It runs in {request.agent} already."
    # What planning has to say is of interest only if this agent is the one.
    said: list[Event] = []
    quiet = app.serving(app.call._replace(emit=said.append))
    try:
        planned = handing_on.plan(quiet, before, request)
        if planned.is_limited:
            return limited
        for event in said:
            if event.kind is not EventKind.PROGRESS:
                app.call.emit(event)
        return handing_on.carry_out(app, before, request, planned)
    except InUse:
        raise
    except ForkmuxError as error:
        return error.cause


def others_installed(app: App, own: str) -> list[str]:
    """The agents that could be named, with those of `on_limit` first."""
    names = dict.fromkeys([*app.config.on_limit, *app.agents.names()])
    agents = (app.agents.get(name, app.environ) for name in names if name not in (own, WAIT))
    return [agent.name for agent in agents if agent.program() and agent.can(Ability.SEND)]


def _in_the_first_that_can(app: App, before: Standing, request: ContinueRequest) -> Continued:
    own, problems = before.state.conversation.agent, []
    for entry in app.config.on_limit:
        if entry in (own, WAIT):
            continue
        outcome = attempt(app, before, request._replace(agent=entry))
        if isinstance(outcome, Continued):
            return outcome
        problems.append(outcome)
    if problems:
        cause = "No agent of `on_limit` can take the work."
        raise ForkmuxError(cause, _choices(app, own), detail="\n".join(problems))
    raise UsageError("`continue` needs to know which agent goes on.", _choices(app, own))


def _choices(app: App, own: str) -> str:
    if others := others_installed(app, own):
        return f"Name another with --to: {few(others)}."
    return "Install another agent, or add an account with `forkmux provider add`."
