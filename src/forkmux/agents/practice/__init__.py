"""The practice agent of `forkmux demo`. It needs no login and calls no model."""

from forkmux.agents.spec import Ability, AgentSpec

SPEC = AgentSpec(
    name="practice",
    title="The practice agent",
    programs=("forkmux.agents.practice.program",),
    abilities=frozenset(Ability),
    adapter="forkmux.agents.practice.adapter:Practice",
    marker="PRACTICE_CONVERSATION",
    conversation_variables=("PRACTICE_CONVERSATION",),
    account_variables=("PRACTICE_HOME", "PRACTICE_URL"),
    key_variables=("PRACTICE_KEY",),
    scripted_setup="forkmux.testing.setups.practice:SETUP",
)
