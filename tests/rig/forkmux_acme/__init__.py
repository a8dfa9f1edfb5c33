"""Acme for forkmux. Every forkmux command imports this file, so it holds only the spec."""

from forkmux.agents.spec import AgentSpec, ProjectFiles

SPEC = AgentSpec(
    name="acme",
    title="Acme",
    programs=("acme",),
    adapter="forkmux_acme.adapter:ADAPTER",
    account_variables=("ACME_HOME",),
    key_variables=("ACME_KEY",),
    project_files=ProjectFiles(others=("ACME.md",)),
    scripted_setup="forkmux.testing.setups.practice:Setup",
)
