"""Who needs the user, and telling them once about a fork that they cannot see.

Whoever looks announces what it finds: `status`, the dashboard, or the lookout, a process that
lives only while some fork is at work out of sight.
"""

import time
from collections.abc import Iterable
from enum import StrEnum

from forkmux.agents.family import Ability
from forkmux.model.conversation import Kind, Status
from forkmux.model.errors import ForkmuxError
from forkmux.store import attention
from forkmux.store.attention import Stage
from forkmux.system import desktop, programs
from forkmux.workflows import deliver, transcripts
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey, look_again
from forkmux.workflows.view import View

_PAUSE = 1  # seconds between the lookout's looks
_PATIENCE = 120  # looks at forks of which none is at work, after which it gives up


class Event(StrEnum):
    FINISHED = "finished"
    WAITING = "waiting"
    FAILED = "failed"


_WORDS = {Event.FINISHED: "has finished", Event.WAITING: "waits for you", Event.FAILED: "failed"}


def next_waiting(app: App) -> View | None:
    """The first that waits after the one that the user is in, going round."""
    survey = Survey(app)
    views = [view for view in survey.all() if view.pane]
    here = survey.in_pane(app.tmux, app.pane) if app.pane else None
    after = views.index(here) + 1 if here in views else 0
    return next((v for v in views[after:] + views[:after] if v.status is Status.WAITING), None)


def expect_answer(app: App, view: View) -> None:
    """Call once it has been sent a message. A short turn could be over before anyone looks."""
    if not (_is_fork(view) and view.pane and view.agent.can(Ability.STATUS)) or _in_sight(view):
        return
    attention.move(app.database, view.conversation.id, None, Stage.PROMPTED)
    if _has_audience(app, view):
        programs.detach(programs.own("forkmux.runtime.lookout"))


def announce(app: App, views: Iterable[View]) -> None:
    stages = attention.stages(app.database)
    for view in filter(_is_fork, views):
        old = stages.get(view.conversation.id)
        new, event = _judge(app, view, old)
        if new is old or (event and not _has_audience(app, view)):
            continue  # with nobody to tell, it keeps until a client attaches
        if attention.move(app.database, view.conversation.id, old, new) and event:
            _tell(app, view, event)


def keep_watch(app: App) -> None:
    """The lookout's whole life."""
    views = {view.conversation.id: view for view in Survey(app).all()}
    announce(app, views.values())
    # Asked again once the lock is free, as another lookout may just have left its fork to us.
    while _owed(app):
        with app.lock("lookout", wait=False) as is_ours:
            if not is_ours or not _watch(app, views):
                return


def _watch(app: App, views: dict[str, View]) -> bool:
    """True once nothing is owed, and False if there is no point in staying."""
    quiet = 0
    while owed := _owed(app):
        if not views.keys() >= set(owed):
            views = {view.conversation.id: view for view in Survey(app).all()}
        watched = [look_again(app, views[key]) for key in owed if key in views]
        views.update((view.conversation.id, view) for view in watched)
        announce(app, watched)
        quiet = 0 if any(view.status is Status.BUSY for view in watched) else quiet + 1
        if quiet > _PATIENCE or not any(_has_audience(app, view) for view in watched):
            return False
        time.sleep(_PAUSE)
    return True


def _owed(app: App) -> list[str]:
    return [key for key, stage in attention.stages(app.database).items() if stage is not Stage.TOLD]


def _judge(app: App, view: View, stage: Stage | None) -> tuple[Stage | None, Event | None]:
    if _in_sight(view):
        return Stage.TOLD if view.status is Status.WAITING else None, None
    if view.status is Status.WAITING:
        return Stage.TOLD, Event.WAITING
    if view.status is Status.BUSY:
        return Stage.WORKING, None
    if view.status is Status.UNKNOWN:
        return stage, None
    if stage in (None, Stage.TOLD) or view.status is Status.CLOSED:
        return None, None
    if view.status is Status.FAILED:
        return None, Event.FAILED
    return (None, Event.FINISHED) if _has_finished(app, view, stage) else (stage, None)


def _has_finished(app: App, view: View, stage: Stage | None) -> bool:
    """An agent is also idle in the moment between getting a message and starting on it."""
    if deliver.pending(app, view.conversation.id):
        return False
    if stage is Stage.WORKING:
        return True
    turns = transcripts.turns_if_readable(app, view)
    return bool(turns and turns[-1].steps) and not deliver.failed(app, view.conversation.id)


def _is_fork(view: View) -> bool:
    return view.conversation.kind is not Kind.ROOT


def _in_sight(view: View) -> bool:
    return view.pane is not None and view.pane.in_sight


def _has_audience(app: App, view: View) -> bool:
    if app.config.notify == "desktop" or app.config.notify_command:
        return True
    server = view.pane.server if view.pane else app.tmux
    return app.config.notify == "tmux" and bool(server.clients())


def _tell(app: App, view: View, event: Event) -> None:
    line = message = f"{view.name} {_WORDS[event]}"
    if command := app.config.notify_command:
        about = {"NAME": view.name, "ID": view.conversation.id, "EVENT": event, "MESSAGE": message}
        variables = {f"FORKMUX_{name}": value for name, value in about.items()}
        programs.detach(["sh", "-c", command], env={**app.environ, **variables})
    if app.config.notify == "desktop":
        try:
            desktop.notify(message)
        except ForkmuxError as error:
            line += f" (no desktop notification: {error.cause})"
    if app.config.notify != "off":
        (view.pane.server if view.pane else app.tmux).tell(f"forkmux: {line}")
