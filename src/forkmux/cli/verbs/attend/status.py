"""Print one line on who waits and works, for tmux's status bar.

It prints nothing when no agent runs and the inbox is empty. In tmux.conf:

  set -g status-right '#(forkmux status) %H:%M'

To read the list yourself, use `inbox` or `ls`.
"""

from forkmux.cli.verbs import App, Args, Report
from forkmux.present import listing
from forkmux.workflows.attend import attention

RECOVERS = False  # tmux would throw away the account of a rollback


def run(args: Args, app: App) -> Report:
    counts = attention.count(app)
    return Report(listing.counts_json(*counts), listing.counts_line(*counts))
