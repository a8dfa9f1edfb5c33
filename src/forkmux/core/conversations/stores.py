"""The places in which agents keep conversations."""

from collections.abc import Iterable, Iterator

from forkmux.agents import Ability, Agent
from forkmux.core import App, accounts
from forkmux.model.conversation import Conversation


def everywhere(app: App, conversations: Iterable[Conversation]) -> Iterator[Agent]:
    """As this shell would start them, and on each other account that a conversation has used."""
    names = app.agents.names(with_practice=True)
    usual = [app.agents.get(name, app.environ) for name in names]
    return _one_for_each_store([*usual, *_on_accounts(app, conversations)])


def holding(app: App, conversations: Iterable[Conversation]) -> Iterator[Agent]:
    """Only on the accounts that these have used."""
    return _one_for_each_store(_on_accounts(app, conversations))


def _on_accounts(app: App, conversations: Iterable[Conversation]) -> list[Agent]:
    used = {(c.agent, *sorted(c.account.variables.items())): c for c in conversations}
    return [accounts.recorded_agent(app, conversation) for conversation in used.values()]


def _one_for_each_store(agents: Iterable[Agent]) -> Iterator[Agent]:
    seen = set()
    for agent in agents:
        # An endpoint or a model does not change where conversations are kept. A folder does.
        folders = sorted(item for item in agent.account().variables.items() if item[1][:1] == "/")
        if agent.can(Ability.READ) and (store := (agent.spec.name, *folders)) not in seen:
            seen.add(store)
            yield agent
