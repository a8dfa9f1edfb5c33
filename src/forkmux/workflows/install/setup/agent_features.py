"""What `setup` installs in each agent: its own features, and the skill."""

from pathlib import Path

from forkmux.agents import Agent
from forkmux.model.edits import Feature, OwnFile
from forkmux.system import installation, programs


def features(agent: Agent) -> list[Feature]:
    found = agent.integration.features(programs.own("forkmux.runtime.hook", agent.spec.name))
    if agent.adapter.has_skills:
        folder = agent.home.absolute() / "skills"
        purpose = f"{agent.spec.title}: a skill for driving forkmux"
        found = [*found, Feature(purpose, (OwnFile(folder / "forkmux/SKILL.md", skill()),))]
    return found


def skill() -> str:
    text = Path(__file__).with_name("SKILL.md").read_text("utf-8")
    return text.replace("{programs}", str(installation.program("forkmux").parent))
