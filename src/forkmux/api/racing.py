"""Giving one task to several agents."""

from collections.abc import Sequence
from typing import Unpack

from forkmux.api import forking
from forkmux.api.serving import Caller, serving
from forkmux.core import App
from forkmux.model import UsageError, races
from forkmux.present import shapes
from forkmux.workflows.race import race as workflow

_OPTIONS = {"prompt", "context", "at", "files", "mode", "lane", "name", "host"}


def race(
    ref: str | None = None,
    *,
    to: str | Sequence[str],
    check: str | None = None,
    call: Caller = None,
    **options: Unpack[forking.ForkOptions],
) -> tuple[shapes.Conversation, ...]:
    """Start an entrant for each AGENT or AGENT:MODEL, and return those that have started.

    `name` names the race. `check` is a shell command that `compare` runs in each worktree.
    `host` names one machine for all, or one for each, with commas.
    """
    if others := options.keys() - _OPTIONS:
        raise UsageError(f"A race has no option {min(others)}.", "See docs/python.md.")
    with serving(call) as app:
        started = start(app, ref, to if isinstance(to, str) else ",".join(to), check, options)
        for name, error in started.failures.items():
            app.warn(f"{name} did not start, and the others race without it. {error.cause}")
        return tuple(map(shapes.conversation, started.entrants))


def start(
    app: App, ref: str | None, to: str, check: str | None, options: forking.ForkOptions
) -> workflow.Started:
    """For the verb, which tells more of the result."""
    if check is not None and not check.strip():
        raise UsageError("--check is empty.", "Give a shell command, or leave it out.")
    task = forking.request(ref, options)._replace(name=None, race=options.get("name"))
    if task.prompt is None:
        raise UsageError("A race needs a task.", "Give --prompt or --prompt-file.")
    return workflow.start(app, task, races.parse(to), check)
