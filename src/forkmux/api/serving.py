"""What comes before and after every call."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from forkmux.core import App, Call, accounts
from forkmux.core.call import Question
from forkmux.core.delivery import recovery
from forkmux.model import Declined, ForkmuxError, NeedsUser

# None is this process. A verb passes the App that it has prepared, and explains failures itself.
Caller = Call | App | None
Confirm = Callable[[Question], bool] | None


def require_unconfined(app: App) -> None:
    """The database may still open in an agent's sandbox, and every agent would then seem closed."""
    if confined := accounts.confinement(app.call.environ):
        raise confined


def prepare(app: App, *, recovers: bool = True) -> None:
    require_unconfined(app)
    if recovers:
        recovery.recover(app)


@contextmanager
def serving(call: Caller, *, recovers: bool = True) -> Iterator[App]:
    if isinstance(call, App):
        yield call
        return
    try:
        with closing(App(call or Call.current())) as app:
            prepare(app, recovers=recovers)
            yield app
    except ForkmuxError:
        raise
    except Exception as error:
        from forkmux.core.failures import translated

        raise translated(error) from error


def agree(question: Question, yes: bool, confirm: Confirm) -> None:
    """Where the verb would ask. Raises unless `yes` is set, or `confirm` agrees."""
    if yes:
        return
    if confirm is None:
        hint = "Pass yes=True to go ahead, or a `confirm` function that asks."
        raise NeedsUser(question.text, hint, detail="\n".join(question.lines))
    if not confirm(question):
        raise Declined
