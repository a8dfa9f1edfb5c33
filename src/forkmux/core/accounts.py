"""Which environment an agent starts with, and so which account and vendor it reaches."""

from collections.abc import Iterable

from forkmux.agents import Agent, AgentSpec
from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.agents.registry import COMMAND, adapted
from forkmux.agents.spec import matches
from forkmux.core import App
from forkmux.model import Environ, ForkmuxError, NeedsUser
from forkmux.model.conversation import Account, Conversation, Settings

# Lists the variables that were added for one launch, so that its own forks do not inherit them.
_ADDED = "FORKMUX_ADDED"


def for_launch(environ: Environ, additions: Environ) -> dict[str, str]:
    added = " ".join(name for name in additions if name not in environ)
    return {**environ, **additions, _ADDED: added}


def inherited(app: App, parent: Agent, target: str, *, from_shell: bool) -> dict[str, str]:
    """The parent's start-up environment, as a fork in the agent `target` may have it."""
    added = parent.environ.get(_ADDED, "").split()
    environ = {k: v for k, v in without_conversation(parent.environ).items() if k not in added}
    shell = app.environ if from_shell else {}
    if target == parent.name:
        return _without_account(shell, [parent.spec]) | environ
    has_endpoint = any("://" in value for value in parent.account().variables.values())
    if has_endpoint:  # its key is for that endpoint alone
        environ = _without_account(environ, [parent.spec])
    return {**shell, **environ}


def for_tmux_server(app: App) -> dict[str, str]:
    """A server that we start hands this to all the user's later panes."""
    in_tool_call = any(spec.marker in app.call.environ for spec in adapted() if spec.marker)
    environ = dict(app.agents.neutral(app.environ))
    return _without_account(environ, adapted()) if in_tool_call else environ


def confinement(environ: Environ) -> ForkmuxError | None:
    """An error if an agent has run us as a tool, inside a sandbox that keeps us from working."""
    callers = (spec for spec in adapted() if spec.marker and spec.marker in environ)
    errors = (Catalog({}).get(spec.name, environ).observer.confinement() for spec in callers)
    return next(filter(None, errors), None)


def recorded_agent(app: App, conversation: Conversation, keys: Environ | None = None) -> Agent:
    """The agent on a conversation's own account, whichever one this shell would choose."""
    account, spec = conversation.account, app.agents.spec(conversation.agent)
    known = {**(keys or {}), **app.agents.neutral(app.environ)}
    kept = {name: known[name] for name in account.key_names if name in known}
    environ = {**_without_account(known, [spec]), **account.variables, **kept}
    agent, switch = app.agents.get(conversation.agent, environ), spec.endpoint_switch
    # Its endpoint in this environment is no sign that the user ever sent it their login.
    is_ours = conversation.owned and switch not in account.variables
    if switch and is_ours and agent.environ.get(switch) == "":
        return app.agents.get(conversation.agent, {**environ, switch: "1"})
    return agent


def agent_with_keys(app: App, conversation: Conversation, relatives: Iterable[Agent]) -> Agent:
    """Ready to start. A key that this shell lacks may come from a relative on the same account."""
    account = conversation.account
    keys = {
        name: relative.environ[name]
        for relative in relatives
        if relative.name == conversation.agent and _is_same_account(relative.account(), account)
        for name in account.key_names
    }
    agent = recorded_agent(app, conversation, keys)
    agent.require_installed()
    if missing := [name for name in account.key_names if not agent.environ.get(name)]:
        raise NeedsUser(
            f"{conversation.name} ran with {', '.join(missing)} set. "
            "Without that it could reach another account.",
            f"Export {' and '.join(missing)}, and run the command from that shell.",
        )
    return agent


def require_repeatable(agent: Agent, settings: Settings, owner: Conversation) -> None:
    """Every way of opening an agent comes through here. `owner` is whose settings these were."""
    if settings.options:
        agent.rules.check_files(settings)
    if not settings.masked:
        return
    from forkmux.model.secrets import MASK

    if any(MASK in word for word in (*settings.mode, *settings.options)):
        cause = f"{owner.name} ran with an option that held a secret, which was not stored."
        hint = f"Resume {owner.agent_id} in {agent.spec.title} yourself, with that option."
        raise NeedsUser(cause, hint)


def _is_same_account(one: Account, other: Account) -> bool:
    """Whichever command started each: a row that was not made from a running agent has none."""

    def chosen(account: Account) -> dict[str, str]:
        return {k: v for k, v in account.variables.items() if not k.startswith(COMMAND)}

    return one.key_names == other.key_names and chosen(one) == chosen(other)


def _without_account(environ: Environ, specs: Iterable[AgentSpec]) -> dict[str, str]:
    patterns = tuple(p for f in specs for p in (*f.account_variables, *f.key_variables))
    return {name: value for name, value in environ.items() if not matches(name, patterns)}
