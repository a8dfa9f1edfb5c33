"""A side quest's supervisor saw the topic's root end: `root_ended RUN PROCESS`."""

import sys

from forkmux.core import App, Call
from forkmux.workflows.manage import endings

if __name__ == "__main__":
    endings.follow_root(App(Call.current()), *sys.argv[1:])
