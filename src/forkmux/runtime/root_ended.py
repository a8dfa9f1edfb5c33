"""A side quest's supervisor saw the topic's root end: `root_ended RUN PROCESS`."""

import sys

from forkmux.core.app import App
from forkmux.workflows.manage import endings

if __name__ == "__main__":
    endings.follow_root(App(), *sys.argv[1:])
