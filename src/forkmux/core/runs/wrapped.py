"""Opening an agent whose command is a wrapper script or shim.

The wrapper is used if the agent comes out as it is meant to. Otherwise it is passed over, if it
plainly does no more than set flags and variables, and else nothing is opened.
"""

from typing import TYPE_CHECKING

from forkmux.agents import Agent, catalog
from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.runs.panes import PaneCommand
from forkmux.model import NeedsUser
from forkmux.model.conversation import Settings
from forkmux.system import paths

if TYPE_CHECKING:
    from forkmux.agents.wrapping.wrappers import Wrapper as Wrapper
else:
    Wrapper = object  # a name in quotes would be compiled at every start


def wrapper_of(agent: Agent) -> Wrapper | None:
    if not (path := catalog.wrapper_path(agent)):
        return None
    from forkmux.agents.wrapping import wrappers

    return wrappers.Wrapper(agent, path)


def suited(app: App, agent: Agent, settings: Settings) -> tuple[Agent, str | None]:
    """The agent to start with these settings, and a notice if it goes without its wrapper."""
    if not (wrapper := wrapper_of(agent)):
        return agent, None
    objection = wrapper.objection(settings)
    reason = objection or wrapper.doubt(settings)
    if reason and (behind := wrapper.agent_behind(app.environ)):
        return behind, passed_over(wrapper, reason)
    if objection:
        raise _refusal(wrapper, objection)
    return agent, None


def passed_over(wrapper: Wrapper, reason: str) -> str:
    title = wrapper.agent.spec.title
    return f"{paths.short(wrapper.path)} {reason}, so {title} is started without that script."


def check(
    app: App, wrapper: Wrapper, command: PaneCommand, state: ConversationState, settings: Settings
) -> None:
    """Look at the agent that has started. It has had no prompt yet, so it has done nothing."""
    if state.instance is None:
        app.warn(
            f"No agent can be seen behind {paths.short(wrapper.path)}, so its mode "
            "cannot be checked and no prompt can be given to it."
        )
    elif found := wrapper.deviation(
        state.instance.process, settings, command.argv, command.env, command.cwd
    ):
        raise _refusal(wrapper, found)


def _refusal(wrapper: Wrapper, reason: str) -> NeedsUser:
    return NeedsUser(
        f"{paths.short(wrapper.path)} {reason}, which does not suit this conversation. Without "
        f"that script, {wrapper.agent.spec.title} could lose a sandbox or a key.",
        "Keep to the mode and folder that the script sets, or change the script.",
    )
