"""What an agent runs as a turn starts or ends: `checkpoint AGENT start|end [KEY [FOLDER]]`.

The turn waits for it, so `git status` is started first, and the rest is imported meanwhile. It also
starts the watcher for `on_limit`, so that no agent needs another hook for that.
"""

import gc
import os
import sys

from forkmux.system.spawning import git

if __name__ == "__main__":
    gc.disable()
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)  # so that it can end all that it has started
    try:
        is_wanted = any(map(git.may_be_in_checkout, [".", *sys.argv[4:]]))
        early = git.EarlyStatus() if is_wanted else None
    except FileNotFoundError:  # the folder is gone, or git is not installed
        early = None
    call = sys.stdin.buffer.read(100_000_000)  # as for a record of a transcript
    from forkmux.store.go_on import limit_watch

    if sys.argv[2] == "start" and limit_watch.is_configured():
        limit_watch.wake()
    if early:
        from forkmux.store.checkpoints import hook

        hook.run(early, call, *sys.argv[1:])
        early.cancel()
        os._exit(0)  # which spares Python its clean-up
