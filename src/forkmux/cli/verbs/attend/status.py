"""Print one short line on who waits, who works and the inbox, for tmux's status bar.

It prints nothing when no agent runs and the inbox is empty. In tmux.conf:

  set -g status-right '#(forkmux status) %H:%M'
"""

from forkmux.cli.verbs import App, Args, Report
from forkmux.present import listing
from forkmux.workflows.attend import attention

RECOVERS = False  # tmux would throw away the account of a rollback


def run(args: Args, app: App) -> Report:
    counts = attention.count(app)
    return Report(listing.counts_json(*counts), listing.counts_line(*counts))
