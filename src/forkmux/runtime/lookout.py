"""The watcher, which ends when there is nothing left to watch.

lookout         announces forks that finish or wait out of sight
lookout roots   follows roots that the user resumes by hand
lookout limits  acts on `on_limit`
lookout wishes  tells hosts of the deletions that they have missed
lookout forward ID PORT PORT_THERE  keeps a port leading to a server on a host
"""

import sys

from forkmux.core import App, Call
from forkmux.core.delivery import notifications

if __name__ == "__main__":
    if sys.argv[1:] == ["roots"]:
        from forkmux.core.runs import resumed_roots

        resumed_roots.keep_watch(App(Call.current()))
    elif sys.argv[1:] == ["limits"]:
        from forkmux.workflows.go_on import limit_watcher

        limit_watcher.keep_watch(Call.current())
    elif sys.argv[1:] == ["wishes"]:
        from forkmux.core.hosts import wishes

        wishes.deliver_all(App(Call.current()))
    elif sys.argv[1:2] == ["forward"]:
        from forkmux.workflows.project import remote_dev

        remote_dev.keep_forwarding(App(Call.current()), sys.argv[2], *map(int, sys.argv[3:]))
    else:
        notifications.keep_watch(App(Call.current()))
