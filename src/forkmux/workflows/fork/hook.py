"""Reading what an agent's hook is given. It runs for each prompt, so this imports little."""

from collections.abc import Callable

from forkmux.agents.base import HookCall
from forkmux.agents.catalog import Catalog
from forkmux.agents.kit import records
from forkmux.model import Environ

LONGEST_CALL = records.LONGEST


def read(agent: str, environ: Environ, data: bytes) -> tuple[HookCall, Callable[[str], str]] | None:
    """The /child that the user has typed, if any, and what puts an answer in the agent's format."""
    # Without the config, so that a mistake in it cannot break the agent's every prompt.
    integration = Catalog({}).get(agent, environ).integration
    call = integration.read_hook(records.parse(data))
    return (call, integration.hook_reply) if call else None
