"""The program `childmux`. The shell alias runs it before every use of the agent."""

import os
import sys

from forkmux.workflows.workspaces.passing_through import try_in_place


def childmux() -> None:
    if len(sys.argv) > 1:
        try_in_place(sys.argv[1], sys.argv[2:], has_terminal=os.isatty(0) and os.isatty(1))
    from forkmux.cli import main

    main.childmux()
