"""What an agent's hook runs, with the call as JSON on stdin. It runs for each prompt."""

import os
import sys

from forkmux.workflows.fork import hook


def handle(agent: str) -> int:
    if call := hook.read(agent, os.environ, sys.stdin.buffer.read(hook.LONGEST_CALL)):
        from forkmux.cli import slash_command

        typed, reply = call
        print(reply(slash_command.run(typed.text, typed.id, typed.mode)))
    return 0
