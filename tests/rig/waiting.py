import os
from contextlib import suppress

import psutil

from forkmux.system.waiting import until

TIMEOUT = int(os.environ.get("TEST_PATIENCE", 90))  # only a failing test waits this long


def eventually(condition, describe=None, timeout=TIMEOUT):
    """The condition's first true value. On failure, `describe()` says what there was instead."""
    value = until(condition, timeout, first=0.03, slowest=0.25)
    assert value, f"still not so after {timeout} s\n{describe() if describe else ''}"
    return value


def living(processes):
    """Those that still run. An orphan that has ended may be waiting to be reaped."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def asked(model, text, world):
    return eventually(lambda: [r for r in model.requests if text in r.prompt], world.describe)[0]
