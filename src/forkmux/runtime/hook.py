"""What an agent's hook runs, with the call as JSON on stdin: `hook AGENT`."""

import sys

from forkmux.cli import hook

if __name__ == "__main__":
    sys.exit(hook.handle(sys.argv[1]))
