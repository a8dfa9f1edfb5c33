"""The practice agent of `forkmux demo`. It needs no login and calls no model."""

from forkmux.agents import AgentSpec

SPEC = AgentSpec(
    name="practice",
    title="The practice agent",
    programs=("forkmux.agents.practice.program",),
    adapter="forkmux.agents.practice.adapter:ADAPTER",
    marker="PRACTICE_CONVERSATION",
    conversation_variables=("PRACTICE_CONVERSATION",),
    account_variables=("PRACTICE_HOME", "PRACTICE_URL"),
    key_variables=("PRACTICE_KEY",),
    scripted_setup="forkmux.testing.setups.practice:Setup",
)
