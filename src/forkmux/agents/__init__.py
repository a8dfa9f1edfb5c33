"""An adapter for each agent, behind the interface in `base`."""

from forkmux.agents.agent import Adapter, Agent, Home, Part
from forkmux.agents.base import Handle, Instance
from forkmux.agents.spec import Ability, AgentSpec, names
