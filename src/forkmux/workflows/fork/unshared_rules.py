"""Warning that what restricts a parent does not restrict a fork in another agent."""

from pathlib import Path

from forkmux.agents import project_files
from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model.text import few
from forkmux.system import paths
from forkmux.workflows.fork.inheritance import Inherited


def warn(app: App, parent: ConversationState, inherited: Inherited) -> None:
    """Agents have no rule in common, so there is nothing to translate them to."""
    agent, folder = inherited.agent, Path(parent.conversation.cwd)
    files = project_files.settings_around(parent.agent.spec, folder)
    if restricting := [paths.short(file) for file in files if project_files.restrictions(file)]:
        app.warn(
            f"The rules in {few(restricting)} are {parent.agent.spec.title}'s, and do "
            f"not bind {agent.name}."
        )
