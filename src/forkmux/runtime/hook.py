"""What an agent's hook runs, with the call as JSON on stdin: `hook AGENT`."""

import os
import sys

from forkmux.agents.catalog import Catalog
from forkmux.agents.kit import records


def handle(name: str) -> int:
    # Without the config, so that a mistake in it cannot break the agent's every prompt.
    agent = Catalog({}).get(name, os.environ)
    if call := agent.integration.read_hook(records.parse(sys.stdin.buffer.read())):
        from forkmux.cli import slash_command

        print(agent.integration.hook_reply(slash_command.run(call.text, call.id, call.mode)))
    return 0


if __name__ == "__main__":
    sys.exit(handle(sys.argv[1]))
