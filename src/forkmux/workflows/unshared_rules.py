"""Warning that what restricts a parent does not restrict a fork in another agent."""

from pathlib import Path

from forkmux.agents import project_files
from forkmux.model.text import few
from forkmux.system import paths
from forkmux.workflows.app import App
from forkmux.workflows.inheritance import Heritage
from forkmux.workflows.view import View


def warn(app: App, parent: View, heritage: Heritage) -> None:
    """Agents have no rule in common, so there is nothing to translate them to."""
    agent, folder = heritage.agent, Path(parent.conversation.cwd)
    files = project_files.settings_around(parent.agent.family.name, folder)
    if restricting := [paths.short(file) for file in files if project_files.restrictions(file)]:
        app.report(
            f"Warning: the rules in {few(restricting)} are {parent.agent.family.title}'s, and do "
            f"not bind {agent.name}."
        )
