"""Work on checkpoints that no turn waits for: `upkeep pack [STORE...]` or `upkeep catch-up TOP`."""

import sys

from forkmux.store.checkpoints import upkeep

if __name__ == "__main__":
    upkeep.run(*sys.argv[1:])
