"""Whether a conversation is at a usage limit, and which accounts are known to be."""

import time
from collections.abc import Sequence

from forkmux.agents import Agent, base
from forkmux.core import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.state import ConversationState
from forkmux.model import ForkmuxError
from forkmux.model.go_on.limits import Limit, error_of
from forkmux.model.turns import Turn
from forkmux.store.go_on.limits import Limits

# By conversation, the stamp of a history that was read and showed no limit. Callers poll.
_unlimited: dict[str, str] = {}


def of(app: App, state: ConversationState) -> Limit | None:
    """The limit that has stopped it, until it has gone on. That may have been reset since."""
    held = held_by(state)
    if (state.status.is_mid_turn and not held) or not state.conversation.agent_id:
        return None
    key, stored = state.conversation.id, _listing(state)
    stamp = f"{stored and stored.stamp} {held is not None}"
    known = Limits(app.database).get(key)
    if stored and known and known.stamp == stamp:
        return known
    if stored and _unlimited.get(key) == stamp:
        return None
    turns = transcripts.turns_if_readable(app, state)
    own = turns[transcripts.count_inherited(app, state.conversation, turns, note=False) :]
    if (limit := learn(app, state, own, held, stamp)) is None:
        _unlimited[key] = stamp
    return limit


def met_since(app: App, state: ConversationState, moment: float) -> Limit | None:
    """As `of`, for a limit from after that moment. An older history is not even read."""
    stored = _listing(state)
    limit = of(app, state) if stored and stored.modified >= moment else None
    return limit if limit and limit.since >= moment else None


def held_by(state: ConversationState) -> base.HeldLimit | None:
    try:
        return state.agent.limits.holding(state.instance) if state.instance else None
    except ForkmuxError:  # its pane has just closed
        return None


def learn(
    app: App,
    state: ConversationState,
    own: Sequence[Turn],
    held: base.HeldLimit | None = None,
    stamp: str = "",
) -> Limit | None:
    """Note what its own turns show of its account, and return the limit that they end at."""
    limits, account = Limits(app.database), account_of(state.agent)
    last = own[-1] if own else Turn("")
    error = error_of(last)
    if not (error or held):
        if last.steps and last.started:
            limits.lift(account, last.started)
        return None
    resets = (error and error.resets) or (held and held.resets) or None
    since = (last.ended if error else None) or time.time()
    point = f"{last.id} {len(last.steps)}"
    return limits.learn(Limit(state.conversation.id, account, point, stamp, since, resets))


def standing_for(app: App, agent: Agent) -> Limit | None:
    """A limit that some conversation has been seen to meet on this agent's account."""
    now = time.time()
    known = Limits(app.database).of_account(account_of(agent))
    return next((limit for limit in known if limit.stands(now)), None)


def account_of(agent: Agent) -> str:
    """Two providers may differ in nothing but a key, which is never stored. So the name counts."""
    endpoints = sorted(value for value in agent.account().variables.values() if "://" in value)
    return " ".join([agent.name, str(agent.home), *endpoints])


def _listing(state: ConversationState) -> base.Stored | None:
    try:
        return state.agent.history.listing(state.handle())
    except (ForkmuxError, OSError):
        return None
