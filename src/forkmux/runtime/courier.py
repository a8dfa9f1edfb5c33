"""The delivery worker, which stays until queued messages have arrived: `courier CONVERSATION`."""

import sys

from forkmux.core import App, Call
from forkmux.core.delivery import deliver

if __name__ == "__main__":
    deliver.carry(App(Call.current()), sys.argv[1])
