"""Putting another program in this process's place."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Mapping, Sequence
    from typing import NoReturn
else:
    import _signal as signal  # the same calls, without the enums that are slow to import


def execute(argv: "Sequence[str]", env: "Mapping[str, str]") -> "NoReturn":
    # Python ignores these, and an ignored signal stays ignored across exec.
    before = {n: signal.signal(n, signal.SIG_DFL) for n in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.execvpe(argv[0], list(argv), env)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
