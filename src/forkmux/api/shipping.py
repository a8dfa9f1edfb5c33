"""Landing a fork's work, and cleaning away the forks that are done."""

from forkmux.api.serving import Caller, Confirm, agree, serving
from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.core.delivery.idle import TIMEOUT
from forkmux.present import cleaning, landings
from forkmux.workflows.manage import clean as cleaner
from forkmux.workflows.ship import land as landing
from forkmux.workflows.ship.request import LandRequest


def land(
    ref: str | None = None,
    *,
    branch: str | None = None,
    onto: str | None = None,
    message: str | None = None,
    push: bool = False,
    pr: bool = False,
    draft: bool = False,
    verify: bool = True,
    yes: bool = False,
    confirm: Confirm = None,
    timeout: float | None = TIMEOUT,
    call: Caller = None,
) -> landings.Landed:
    """Commit a fork's own work on a branch. `push` and `pr` need `yes`, or a `confirm` that agrees.

    A conflict raises NeedsUser, and changes nothing.
    """
    request = LandRequest(branch, onto, message, False, push or pr, pr, draft, verify, timeout)
    with serving(call) as app:
        return landings.landed(carry_out(app, ref, request, yes, confirm))


def carry_out(
    app: App, ref: str | None, request: LandRequest, yes: bool, confirm: Confirm
) -> landing.Landed:
    """For `land`, and for the verb, which may open an editor and tells more of the result."""
    state = resolve_work(app, ref, eldest=True)
    return landing.land(
        app,
        state,
        request,
        lambda out: agree(landings.question(out), yes, confirm),
        lambda question: agree(question, yes, confirm),
    )


def clean(
    *,
    dry_run: bool = False,
    everywhere: bool = False,
    teardown: bool = True,
    yes: bool = False,
    confirm: Confirm = None,
    call: Caller = None,
) -> tuple[cleaning.Cleaned, ...]:
    """Remove the closed forks whose work is applied, merged or empty. `undo` brings them back."""
    with serving(call) as app:
        plan = cleaner.plan_and_clean(
            app,
            lambda found: agree(cleaning.question(found), yes, confirm),
            dry_run=dry_run,
            everywhere=everywhere,
            teardown=teardown,
        )
        return cleaning.cleaned(plan)
