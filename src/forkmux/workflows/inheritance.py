"""What a fork takes from its parent besides history: agent, account, model and permissions."""

from typing import NamedTuple

from forkmux.agents.base import Agent
from forkmux.agents.family import Ability, matches
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Permission, Settings
from forkmux.system import programs
from forkmux.workflows import accounts
from forkmux.workflows.app import App
from forkmux.workflows.fork_request import ForkRequest
from forkmux.workflows.origin import Origin
from forkmux.workflows.view import View


class Heritage(NamedTuple):
    agent: Agent
    settings: Settings
    parent_settings: Settings
    depth: int  # above zero if an agent, and not the user, is forking


def decide(app: App, request: ForkRequest, origin: Origin) -> Heritage:
    parent = origin.parent
    maker = None if request.typed_by_user else origin.caller
    agent = _agent(app, request, origin)
    agent.require_installed()
    parent_settings = parent.settings() if parent else Settings()
    if mode := request.exact_mode:
        parent_settings = parent_settings._replace(permission=mode.permission, mode=mode.mode)
    settings = _requested(request, agent, _carried(parent, parent_settings, agent))
    if maker:
        limit = (parent_settings if maker is parent else maker.settings()).permission
        settings = _within(limit, request, agent, settings)
    if settings.permission is Permission.READ_ONLY and not agent.can(Ability.PERMISSIONS):
        app.report(f"The parent is read-only, but {request.command or agent.name} cannot be.")
    if not agent.can(Ability.PERMISSIONS):
        settings = settings._replace(permission=None, mode=())
    if parent:
        accounts.require_repeatable(agent, settings, parent.conversation)
    return Heritage(agent, agent.spelled_out(settings), parent_settings, _depth(app, maker))


def _agent(app: App, request: ForkRequest, origin: Origin) -> Agent:
    parent = origin.parent
    if request.command is not None:
        name = "bash" if programs.which("bash") else "sh"
    elif request.agent:
        name = request.agent
    elif parent and parent.conversation.command is None:
        name = parent.conversation.agent
    else:
        name = app.config.default_agent
    if parent is None:
        return app.agents.get(name, app.environ)
    source = parent.agent
    if not parent.is_open and name == source.name:
        source = accounts.agent_with_keys(
            app, parent.conversation, (v.agent for v in origin.survey.open())
        )
    environ = accounts.inherited(
        app, source, source.name if request.command else name, from_shell=origin.caller is None
    )
    if parent.sighting and parent.sighting.detached:  # its daemon started it with these
        own = source.family.conversation_variables
        environ = {key: value for key, value in environ.items() if not matches(key, own)}
    return app.agents.get(name, environ)


def _carried(parent: View | None, settings: Settings, agent: Agent) -> Settings:
    if parent is None or parent.conversation.command is not None:
        return Settings()
    if parent.agent.name == agent.name:
        return settings
    if parent.agent.family == agent.family:
        return agent.for_other_provider(settings)
    return Settings(
        permission=Permission.ASK if settings.permission is None else settings.permission
    )


def _requested(request: ForkRequest, agent: Agent, settings: Settings) -> Settings:
    if request.model:
        agent.require(Ability.MODEL, "Leave out --model.")
        settings = settings._replace(model=request.model)
    if request.bypass:
        agent.require(Ability.PERMISSIONS, "Leave out --dangerously-skip-permissions.")
        return settings.with_permission(Permission.BYPASS)
    if request.bypass is False and settings.permission in (None, Permission.BYPASS):
        return settings.with_permission(Permission.ASK)
    return settings


def _within(
    limit: Permission | None, request: ForkRequest, agent: Agent, settings: Settings
) -> Settings:
    """A fork that an agent makes is never wider than that agent."""
    if request.bypass and limit is not Permission.BYPASS:
        raise ForkmuxError(
            "An agent may not give a fork more permission than it has itself.",
            "Leave out --dangerously-skip-permissions, or have the user type /child.",
        )
    if limit is Permission.READ_ONLY and not agent.can(Ability.PERMISSIONS):
        raise ForkmuxError(
            "A read-only agent may not start a program that cannot be made read-only.",
            "Have the user start it, with /child or from a shell.",
        )
    return settings.no_wider_than(Permission.ASK if limit is None else limit)


def _depth(app: App, maker: View | None) -> int:
    depth = maker.conversation.depth + 1 if maker else 0
    if depth > app.config.max_depth:
        raise ForkmuxError(
            f"Agents may fork only {app.config.max_depth} deep, and this one is at the limit.",
            "Do the task in this conversation. The user can raise `max_depth` in the config.",
        )
    return depth
