"""The exit handler: `epilogue RUN ENDING EXIT_CODE`."""

import sys

from forkmux.runtime import exit_handler

if __name__ == "__main__":
    sys.exit(exit_handler.handle(sys.argv[1], sys.argv[2], int(sys.argv[3])))
