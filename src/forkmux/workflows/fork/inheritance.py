"""What a fork takes from its parent besides history: agent, account, model and permissions."""

from pathlib import Path

from forkmux.agents import Ability, Agent, catalog
from forkmux.agents.spec import matches
from forkmux.core import App, accounts
from forkmux.core.conversations import ConversationState, settings_of
from forkmux.core.conversations.state import closed
from forkmux.core.runs import wrapped
from forkmux.model import ForkmuxError, NamedTuple, NeedsUser, few
from forkmux.model.conversation import Conversation, Permission, Settings
from forkmux.system import paths, processes, programs
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.fork.sources import ForkSource


class Mode(NamedTuple):
    """A sentence on what a fork may do, and why."""

    statement: str
    surprising: bool = False  # it is not simply the parent's, or what was asked for


class Inherited(NamedTuple):
    agent: Agent
    settings: Settings
    parent_settings: Settings
    depth: int  # above zero if an agent, and not the user, is forking
    mode: Mode | None  # None for a program that has no modes
    warnings: tuple[str, ...] = ()  # on wrappers and sandboxes that it goes without


def decide(app: App, request: ForkRequest, source: ForkSource) -> Inherited:
    parent = source.parent
    maker = None if request.typed_by_user else source.caller
    agent = _agent(app, request, source)
    if not request.host:
        agent.require_installed()
    parent_settings = settings_of(app, parent) if parent else Settings()
    if parent and parent.conversation.host:  # a host's word widens nothing
        given = parent.conversation.settings.permission
        parent_settings = parent_settings.no_wider_than(Permission.ASK if given is None else given)
    if mode := request.exact_mode:
        parent_settings = parent_settings.in_mode_of(mode)
    if app.call.by_agent and not maker:  # its own mode cannot be read, so its forks ask first
        _require_no_widening(request, [Settings(), parent_settings])
        most = parent_settings.no_wider_than(Permission.ASK).permission
        request = request._replace(mode=most if request.mode is None else request.mode)
    settings = _carried(parent, parent_settings, agent)
    if request.takeover and request.takeover.earlier:
        settings = _as_before(app, request.takeover.earlier, agent, settings)
    settings = wanted = _requested(request, agent, settings)
    if maker:
        is_parent = parent is not None and maker.conversation.id == parent.conversation.id
        limits = parent_settings if is_parent else settings_of(app, maker)
        _require_no_widening(request, [limits, *([parent_settings] if parent else [])])
        settings = _within(app, maker, limits, request, agent, settings, is_parent=is_parent)
    by_maker, notice = settings.permission != wanted.permission, None
    if request.host:
        settings, notice = _for_host(request, agent, settings, has_parent=parent is not None)
    elif parent:
        accounts.require_repeatable(agent, settings, parent.conversation)
    stated = _stated(request, agent, settings, parent_settings, by_maker=by_maker)
    if not agent.can(Ability.PERMISSIONS):
        settings = settings._replace(permission=None, mode=())
    settings = settings._replace(assumed=False)
    if not request.host:  # which does this with its own agent
        settings = agent.settings.spelled_out(settings)
        agent, notice = wrapped.suited(app, agent, settings)
    warning = None
    if parent and (sandbox := _sandbox_left(parent, agent)):
        was_asked = request.bypass or request.mode is not None
        is_unasked_bypass = settings.permission is Permission.BYPASS and not was_asked
        is_unattended = request.takeover and request.takeover.unattended
        by_user = not (maker or app.call.by_agent or is_unattended)
        warning = _leaving(sandbox, request.command or agent.name, by_user, is_unasked_bypass)
    warnings = tuple(filter(None, [notice, warning]))
    return Inherited(agent, settings, parent_settings, _depth(app, maker), stated, warnings)


def _for_host(
    request: ForkRequest, agent: Agent, settings: Settings, *, has_parent: bool
) -> tuple[Settings, str | None]:
    from forkmux.workflows.fork import host_settings

    if has_parent and settings.permission is None:  # the agent's config there may allow more
        settings = settings.no_wider_than(Permission.ASK)
    was_chosen = request.mode is not None or bool(request.bypass)
    return host_settings.portable(agent, settings, keeps_level=was_chosen)


def _sandbox_left(parent: ConversationState, agent: Agent) -> str | None:
    """A clause on what may confine the parent, if a fork in this agent would be outside it."""
    source = parent.agent
    if agent.name == source.name and agent.name != agent.spec.name:  # the same provider
        return None
    wrapper = wrapped.wrapper_of(source)
    if wrapper and wrapper.may_be_sandbox:
        if wrapper.path == catalog.wrapper_path(agent):
            return None
        return f"The parent runs through {paths.short(wrapper.path)}, which may be a sandbox"
    if parent.instance and processes.is_isolated(parent.instance.process):
        return "The parent runs in a sandbox or container"
    return None


def _leaving(sandbox: str, program: str, by_user: bool, bypasses: bool) -> str:
    """Only the user may let a fork out, and the parent's bypass was meant for inside."""
    cause = f"{sandbox}, and {program} would run outside it."
    if not by_user:
        raise NeedsUser(cause, "Have the user make this fork, with /child or from a shell.")
    if bypasses:
        raise NeedsUser(
            cause,
            "Add --no-dangerously-skip-permissions to have it ask first, or "
            "--dangerously-skip-permissions to let it go unasked.",
        )
    return f"{sandbox}, and {program} runs outside it."


def _agent(app: App, request: ForkRequest, source: ForkSource) -> Agent:
    parent = source.parent
    if request.command is not None:
        name = "bash" if programs.which("bash") else "sh"
    elif request.agent:
        name = request.agent
    elif parent and parent.conversation.command is None:
        name = parent.conversation.agent
    else:
        name = app.config.default_agent
    if parent is None or request.host:
        return app.agents.get(name, app.environ)
    parents, earlier = parent.agent, request.takeover and request.takeover.earlier
    if earlier and earlier.agent == name:
        return _on_its_account(app, earlier, source)
    if parent.conversation.host:  # whose account is one there
        return app.agents.get(name, app.environ)
    if not parent.is_open and name == parents.name:
        parents = _on_its_account(app, parent.conversation, source)
    target = parents.name if request.command else name
    environ = accounts.inherited(app, parents, target, from_shell=source.caller is None)
    if parent.observation and parent.observation.detached:  # its daemon started it with these
        own = parents.spec.conversation_variables
        environ = {key: value for key, value in environ.items() if not matches(key, own)}
    return app.agents.get(name, environ)


def _on_its_account(app: App, conversation: Conversation, source: ForkSource) -> Agent:
    others = (state.agent for state in source.snapshot.open())
    return accounts.agent_with_keys(app, conversation, others)


def _carried(parent: ConversationState | None, settings: Settings, agent: Agent) -> Settings:
    if parent is None or parent.conversation.command is not None:
        return Settings()
    if parent.agent.name == agent.name:
        return settings
    if parent.agent.spec == agent.spec:
        return parent.agent.rules.for_other_provider(settings)
    level = Permission.ASK if settings.permission is None else settings.permission
    return Settings(permission=level)


def _as_before(app: App, earlier: Conversation, agent: Agent, carried: Settings) -> Settings:
    """Work that comes back to an agent gets its model and rules again, and no wider a mode."""
    state = closed(app, earlier)
    settings = _carried(state, settings_of(app, state), agent)
    accounts.require_repeatable(agent, settings, earlier)
    level = Permission.ASK if carried.permission is None else carried.permission
    if settings.permission is not None and settings.permission <= level:
        return settings
    return _narrowed(agent, settings, level)


def _requested(request: ForkRequest, agent: Agent, settings: Settings) -> Settings:
    if request.model:
        agent.require(Ability.MODEL, "Leave out --model.")
        settings = settings._replace(model=request.model)
    if request.mode is not None:
        agent.require(Ability.PERMISSIONS, "Leave out --mode.")
        return _in_mode(agent, settings, request.mode)
    if request.bypass:
        agent.require(Ability.PERMISSIONS, "Leave out --dangerously-skip-permissions.")
        return settings.with_permission(Permission.BYPASS)
    if request.bypass is False and settings.permission in (None, Permission.BYPASS):
        return _narrowed(agent, settings, Permission.ASK)
    return settings


def _in_mode(agent: Agent, settings: Settings, mode: Permission) -> Settings:
    """The parent's restrictions stay. Its grants stay only if the user has asked for more."""
    if mode is Permission.BYPASS:
        return agent.rules.widened(settings, mode)
    if settings.permission is None:  # there is no parent, or it goes by the agent's own config
        is_plain_edit = mode is Permission.EDIT and agent.name == agent.spec.name
        return settings.with_permission(mode) if is_plain_edit else _narrowed(agent, settings, mode)
    if mode > settings.permission:
        return agent.rules.widened(settings, mode)
    return _narrowed(agent, settings, mode)


def _narrowed(agent: Agent, settings: Settings, level: Permission) -> Settings:
    return agent.rules.narrowed(settings, level)._replace(narrowed=True)


def _require_no_widening(request: ForkRequest, bounds: list[Settings]) -> None:
    """For an agent's request. `bounds` are its own settings, and those of the parent."""
    most = min(Permission.ASK if one.permission is None else one.permission for one in bounds)
    if request.mode is not None and request.mode > most:
        cause = f"Only the user can widen a fork's mode from {most.word} to {request.mode.word}."
        raise ForkmuxError(cause, "Leave out --mode, or have the user make this fork.")


def _within(
    app: App,
    maker: ConversationState,
    limits: Settings,
    request: ForkRequest,
    agent: Agent,
    settings: Settings,
    *,
    is_parent: bool,
) -> Settings:
    """A fork that an agent makes is never wider than that agent, whose settings are `limits`."""
    limit = limits.permission
    if request.bypass and limit is not Permission.BYPASS:
        hint = "Leave out --dangerously-skip-permissions, or have the user type /child."
        raise ForkmuxError("An agent may not give a fork more permission than it has itself.", hint)
    if limit is Permission.READ_ONLY and not agent.can(Ability.PERMISSIONS):
        cause = "A read-only agent may not start a program that cannot be made read-only."
        raise ForkmuxError(cause, "Have the user start it, with /child or from a shell.")
    limit = Permission.ASK if limit is None else limit
    same_agent = agent.name == maker.agent.name
    is_alike = (settings.mode, settings.options) == (limits.mode, limits.options)
    if is_parent or (same_agent and is_alike):
        if not same_agent and agent.name in app.config.providers and limit < Permission.BYPASS:
            settings = settings._replace(narrowed=True)  # its command may grant more
        return settings.no_wider_than(limit)
    level = min(limit, Permission.ASK if settings.permission is None else settings.permission)
    if limit is Permission.BYPASS:
        settings = settings.no_wider_than(level)
    else:
        settings = _narrowed(agent, settings, level)
    if maker.agent.spec == agent.spec:
        settings = agent.rules.with_limits_of(settings, limits)
    return settings


def _is_as_before(request: ForkRequest, wanted: Permission, parents: Settings) -> bool:
    is_narrower = parents.permission is not None and wanted < parents.permission
    return is_narrower and bool(request.takeover and request.takeover.earlier)


def _stated(
    request: ForkRequest, agent: Agent, settings: Settings, parents: Settings, *, by_maker: bool
) -> Mode | None:
    """`by_maker` is set if the agent that made the fork is why it has a lower level."""
    if not agent.can(Ability.PERMISSIONS):
        if parents.permission is not Permission.READ_ONLY:
            return None
        verb, program = "may be" if parents.assumed else "is", request.command or agent.name
        return Mode(f"The parent {verb} read-only, but {program} cannot be.", surprising=True)
    wanted, given = settings.permission, agent.settings.level_given(settings)
    if wanted is None or given is None:
        return Mode(f"Its mode is the one that {agent.name} is set to start in.")
    left_bypass = request.bypass is False and wanted is not parents.permission
    if by_maker:
        reason, surprising = "the agent that made it may do no more", True
    elif request.mode is not None or request.bypass or left_bypass:
        reason, surprising = "you asked", False
    elif request.host and parents.permission is not None and wanted < parents.permission:
        reason, surprising = "some of its parent's options stay here", True
    elif wanted is parents.permission and not parents.assumed:
        reason, surprising = "in its parent", False
    elif _is_as_before(request, wanted, parents):
        reason, surprising = f"it was when the work last ran in {agent.name}", True
    else:
        reason, surprising = "its parent's mode cannot be seen now", True
    if given is wanted:
        return Mode(f"Its mode is {given.word}, as {reason}.", surprising)
    would_be = f"It would be {wanted.word}, as {reason}, but {agent.spec.title} has no such mode."
    if given is Permission.READ_ONLY and wanted is Permission.ASK and not by_maker:
        would_be += " `--mode edit` opens one that may edit."
    return Mode(f"Its mode is {given.word}. {would_be}", surprising=True)


def _depth(app: App, maker: ConversationState | None) -> int:
    depth = 1 if app.call.by_agent else 0  # for a client that is no agent of ours
    if maker:
        depth = maker.conversation.depth + 1
    if depth > app.config.max_depth:
        cause = f"Agents may fork only {app.config.max_depth} deep, and this one is at the limit."
        hint = "Do the task in this conversation. The user can raise `max_depth` in the config."
        raise ForkmuxError(cause, hint)
    return depth


def warn_of_unshared_rules(app: App, parent: ConversationState, inherited: Inherited) -> None:
    """Agents have no rule in common, so there is nothing to translate them to."""
    from forkmux.agents import project_files

    agent, folder = inherited.agent, Path(parent.conversation.cwd)
    files = project_files.settings_around(parent.agent.spec, folder)
    if restricting := [paths.short(file) for file in files if project_files.restrictions(file)]:
        title = parent.agent.spec.title
        app.warn(f"The rules in {few(restricting)} are {title}'s, and do not bind {agent.name}.")
