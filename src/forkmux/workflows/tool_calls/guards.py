"""What a caller is refused, beyond the limits that bind every fork by an agent."""

import re
from collections.abc import Sequence

from forkmux.agents import Ability, Agent
from forkmux.core.conversations import ConversationState, settings_of
from forkmux.model import ForkmuxError, NeedsUser, UsageError
from forkmux.model.conversation import Permission, Settings
from forkmux.model.races import Entry
from forkmux.workflows.tool_calls import config_files
from forkmux.workflows.tool_calls.caller import Caller

_MODEL = re.compile(r"\w[\w.:/@+\[\]-]{0,200}")  # and so never an option
# Agents read a file that is mentioned like this into the prompt, and do not ask first.
_OUTSIDE_MENTION = re.compile(r"""(?<![\w@])@["']?(?:[/~]|\S*\.\./)\S{0,60}""")


def for_forks(caller: Caller, parent: ConversationState, entries: Sequence[Entry]) -> None:
    if host := parent.conversation.host:
        cause = f"{parent.name} runs on {host}, so it cannot be forked here."
        raise UsageError(cause, "Send it a message, or fork a conversation of this machine.")
    if parent.conversation.command is not None:
        cause = f"{parent.name} runs a shell command, so it cannot be forked."
        raise UsageError(cause, "Name a conversation.")
    for name, model in entries:
        agent = known_agent(caller, name)
        if model is not None and not _MODEL.fullmatch(model):
            raise UsageError(f"{model[:100]!r} is not the name of a model.", "Leave it out.")
        if caller.level is not Permission.BYPASS:
            agent.require(Ability.PERMISSIONS, "It could do more than you may. Choose another.")
            if name == parent.agent.name:  # which may have been started through a wrapper
                agent = parent.agent
            config_files.require_users_own(caller, agent, parent.conversation.cwd)


def known_agent(caller: Caller, name: str) -> Agent:
    """The commands take any program on PATH for an agent, which here would be a way to run it."""
    app = caller.app
    if name not in app.agents.names(with_practice=True):
        installed = (n for n in app.agents.names() if app.agents.get(n, app.environ).program())
        hint = f"Use one of: {', '.join(installed)}."
        raise UsageError(f"There is no agent called {name[:100]!r}.", hint)
    return app.agents.get(name, app.environ)


def for_text(caller: Caller, text: str) -> None:
    mention = _OUTSIDE_MENTION.search(text)
    if mention and caller.level is not Permission.BYPASS:
        cause = f"{mention[0]} would have the agent read a file outside its folder, unasked."
        raise UsageError(cause, "Write the path without the @.")


def for_message(caller: Caller, target: ConversationState) -> None:
    """A message is an order that the target carries out with its own permissions."""
    if caller.level is Permission.BYPASS:
        return
    target.agent.require(Ability.SEND)
    theirs = settings_of(caller.app, target)
    if target.remote:  # its host has just said how it stands
        from forkmux.core.conversations import remote

        target = remote.state_of(caller.app, target.conversation)
    if reason := _why_wider(caller, target, theirs):
        hint = "Fork it and ask the fork, or have the user send this."
        raise NeedsUser(f"{target.name} may do more than you: {reason}.", hint)
    if target.remote and not target.is_open:
        host = target.conversation.host
        cause = f"{target.name} is closed, and the config that it would load is on {host}."
        raise NeedsUser(cause, "An agent may have written that. Have the user open it first.")
    if not target.is_open:
        config_files.require_users_own(caller, target.agent, target.conversation.cwd)


def _why_wider(caller: Caller, target: ConversationState, theirs: Settings) -> str | None:
    is_own = not target.remote and _is_own_fork(caller, target)
    if is_own and (theirs.permission is None or theirs.assumed):
        theirs = target.conversation.settings
    if theirs.permission is None or theirs.assumed:
        return "its mode cannot be seen now"
    if theirs.permission > caller.level:
        return f"its mode is {theirs.permission.word}, and yours is {caller.level.word}"
    if is_own:  # its options were settled by the caller's own when it was made
        return None
    agent = target.agent
    is_same_kind = caller.state is not None and caller.state.agent.spec == agent.spec
    own = caller.settings if is_same_kind else Settings()
    if _grants(agent, theirs, theirs.permission) - _words(agent, own):
        return "its options allow more than yours"
    if not set(own.options) <= set(theirs.options):
        limited = agent.rules.with_limits_of(theirs, own)
        if not set(limited.options) <= set(theirs.options):
            return "it lacks some of your restrictions"
    return None


def _is_own_fork(caller: Caller, target: ConversationState) -> bool:
    """Whether agents alone have made each fork between the caller and the target."""
    if caller.state is None:
        return False
    for conversation in reversed(caller.snapshot.tree.lineage(target.conversation)):
        if conversation.id == caller.state.conversation.id:
            return True
        if not conversation.depth:
            break
    return False


def _grants(agent: Agent, settings: Settings, level: Permission) -> set[str]:
    """The arguments that a narrowed fork would lose."""
    try:
        return _words(agent, settings) - _words(agent, agent.rules.narrowed(settings, level))
    except ForkmuxError:  # what they allow cannot be told
        return _words(agent, settings)


def _words(agent: Agent, settings: Settings) -> set[str]:
    return {*agent.flags.mode_of(settings), *settings.options}


def for_check(caller: Caller) -> None:
    if caller.level is Permission.READ_ONLY:
        cause = "A read-only agent may not run the project's check."
        raise NeedsUser(cause, "Set `last` to see its last result, or have the user run it.")
