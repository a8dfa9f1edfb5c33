"""What an agent runs as a turn starts or ends: `checkpoint AGENT start|end [KEY [FOLDER]]`.

The turn waits for it, so `git status` is started first, and the rest is imported meanwhile.
"""

import os
import sys

from forkmux.system.spawning.git import EarlyStatus

if __name__ == "__main__":
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)  # so that it can end all that it has started
    try:
        early = EarlyStatus()
    except FileNotFoundError:  # git is not installed
        sys.exit()
    from forkmux.store.checkpoints import hook

    hook.run(early, *sys.argv[1:])
    hook.leave()
