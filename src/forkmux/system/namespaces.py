"""Whether a process is in a container or sandbox. Only Linux shows that, as namespaces."""

import os

from forkmux.system import processes
from forkmux.system.processes import Process


def differ(one: Process, other: Process) -> bool:
    for kind in ("mnt", "net", "pid", "user"):
        try:
            if len({os.readlink(f"/proc/{p.pid}/ns/{kind}") for p in (one, other)}) > 1:
                return True
        except OSError:
            continue
    return False


def is_isolated(process: Process) -> bool:
    """Whether it is set apart from its tmux server, whose namespaces a new pane gets."""
    servers = (above for above in process.ancestors() if above.program == "tmux")
    return differ(process, next(servers, None) or processes.myself())
