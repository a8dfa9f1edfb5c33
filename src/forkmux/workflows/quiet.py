"""Acting between an agent's turns: files never change under a busy one."""

import os
from collections.abc import Callable
from pathlib import Path

from forkmux.agents.family import Ability
from forkmux.model import forkmux_words
from forkmux.model.conversation import Conversation, Status
from forkmux.model.errors import ForkmuxError, NeedsUser, TimedOut
from forkmux.system.waiting import until
from forkmux.workflows import deliver, resolve, scan
from forkmux.workflows.app import App
from forkmux.workflows.pairs import command
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View

PATIENCE = 30  # seconds to wait for a turn to end, when the user has not said
Concerned = Callable[[Conversation], bool]


def wait_for(app: App, concerned: Concerned, timeout: float | None) -> None:
    """Until none of them is in the middle of a turn, but the one that asked."""
    announced = set()

    def is_quiet() -> bool:
        view = at_work(app, concerned)
        if view and view.status is Status.WAITING:
            raise NeedsUser(
                f"{view.name} is waiting for you, so nothing was changed.",
                f"Answer it first: `{command('jump', view.conversation)}`.",
            )
        if view and view.name not in announced:
            announced.add(view.name)
            app.report(f"{view.name} is busy. Waiting for the end of its turn…")
        return view is None

    if not until(is_quiet, timeout, slowest=0.5):
        raise TimedOut(
            f"{' and '.join(sorted(announced))} stayed busy, so nothing was changed.",
            "Try again when the turn has ended.",
        )


def at_work(app: App, concerned: Concerned) -> View | None:
    """One of them that is in the middle of a turn, other than the one that asked."""
    views = (v for v in Survey(app).open() if concerned(v.conversation) and mid_turn(app, v))
    return next((view for view in views if view.conversation.id != asker(app)), None)


def working_in(*tops: Path) -> Concerned:
    def concerned(conversation: Conversation) -> bool:
        folder = Path(os.path.realpath(conversation.cwd))
        return next((p for p in (folder, *folder.parents) if (p / ".git").exists()), None) in tops

    return concerned


def mid_turn(app: App, view: View) -> bool:
    if view.status in (Status.BUSY, Status.WAITING) or (view.sighting and view.sighting.starting):
        return True
    # A message on its way is about to start one.
    pending = deliver.pending(app, view.conversation.id) if view.status is Status.IDLE else []
    return any(message.submit for message in pending) and deliver.advance(app, view) is not None


def asker(app: App) -> str | None:
    """The id of the conversation whose tool call this command is."""
    caller = scan.caller(app, scan.Panes())
    return resolve.calling(app, caller, Survey(app)).conversation.id if caller else None


def tell(app: App, view: View, text: str) -> bool:
    """Send news of something that has happened, and stands whether or not the news arrives."""
    if view.conversation.id == asker(app):  # it reads our output, and needs no second turn
        app.report(text)
        return True
    try:
        view.agent.require(Ability.SEND)
        message = deliver.send(app, Survey(app).of(view.conversation), forkmux_words.marked(text))
    except ForkmuxError as error:
        app.report(f"{view.name} was not told. {error.cause} {error.hint}")
        return False
    if message.problem:
        app.report(f"{view.name} was not told. {message.problem}")
    return not message.problem
