"""What conversations have spent."""

from forkmux.api.serving import Caller, serving
from forkmux.present.go_on import usage as shown
from forkmux.workflows.usage import report, totals


def usage(
    ref: str | None = None, *, days: int | None = None, call: Caller = None
) -> tuple[shown.Usage, ...]:
    """The tokens and cost of every conversation, of one with its forks, or of a race's entrants.

    `days` counts only the last so many days, of which today is the first.
    """
    with serving(call) as app:
        found = report.read(app, ref, days)
        states = report.states(app, found)
        listed = (spender for spender in found.spenders if not spender.is_removed)
        return tuple(shown.record(one, states[one.conversation.id]) for one in listed)


def usage_totals(
    ref: str | None = None, *, by: str, days: int | None = None, call: Caller = None
) -> tuple[shown.UsageTotal, ...]:
    """The same in totals, `by` "topic", "race", "project", "day", "agent" or "model"."""
    with serving(call) as app:
        return tuple(map(shown.total, totals.by(report.read(app, ref, days), by)))
