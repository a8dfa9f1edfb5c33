"""Remembering the agents that the user started, so that `restore` can bring them back.

Nothing watches them. One is taken to have been quit if it is missed while its tmux server lives
on, and to have been lost if it is missed together with that server.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import tracking
from forkmux.core.conversations.settings import settings_of
from forkmux.core.conversations.state import ConversationState
from forkmux.model import ForkmuxError, names
from forkmux.model.conversation import Conversation, Ending, Kind, Place, Run, Settings, Status
from forkmux.store import sightings
from forkmux.store.sightings import Sighting
from forkmux.system import files, processes, tmux


def update(app: App, running: Sequence[ConversationState]) -> None:
    """Given all that is open. Whatever goes wrong here, the command that looked goes on."""
    known = {sighting.process: sighting for sighting in sightings.every()}
    for state in running:
        if state.instance and state.pane and not state.run:
            with suppress(OSError, ForkmuxError):
                note(app, state, known.pop(state.instance.process.identity, None))
    open_again = {state.conversation.id for state in running}
    for sighting in known.values():
        with suppress(OSError, ForkmuxError, sqlite3.OperationalError):
            if processes.identified(sighting.process):
                continue
            if sighting.conversation in open_again:
                sightings.forget(sighting.process)
            elif _server_lives(sighting):
                _note_quit(app, sighting)


def note(app: App, state: ConversationState, last: Sighting | None = None) -> None:
    """Its settings are read again only after it has drawn something, and between its turns."""
    conversation, instance, pane = state.conversation, state.instance, state.pane
    if not instance or not pane or state.is_starting or not state.agent.can(Ability.RESUME):
        return
    if not conversation.agent_id:
        if last and state.observation and state.observation.moved:  # as after /clear
            sightings.forget(last.process)
        return
    if not (first := processes.find(pane.pid)) or not (server := processes.find(first.ppid)):
        return
    if last and last.conversation != conversation.id:
        last = None
    settings, seen = _settings(app, state, pane, last)
    sighting = Sighting(
        process=instance.process.identity,
        conversation=conversation.id,
        agent=conversation.agent,
        agent_id=conversation.agent_id,
        cwd=conversation.cwd,
        account=conversation.account,
        settings=settings,
        socket=pane.server.socket,
        server=server.identity,
        session=pane.session_name,
        run=pane.run,
        seen=seen,
    )
    if not last or sighting != last._replace(seen=seen):
        sightings.put(sighting)
    elif seen != last.seen:
        sightings.set_time(sighting)


def lost() -> list[Sighting]:
    """Those that went with their tmux server, oldest first. Some may still be ending."""
    return [sighting for sighting in sightings.every() if not _server_lives(sighting)]


def forget(is_meant: Callable[[Sighting], bool]) -> None:
    """For those that were ended on purpose."""
    for sighting in filter(is_meant, sightings.every()):
        sightings.forget(sighting.process)


def note_end_of_pane(app: App, run_id: str) -> None:
    """The program of a supervised pane has ended, and not together with tmux."""
    for sighting in sightings.every():
        if sighting.run == run_id:
            _note_quit(app, sighting)


def conversation_of(sighting: Sighting) -> Conversation:
    """As it would be with no row. Its settings are those that were seen."""
    agent, cwd, seen = (sighting.agent, sighting.agent_id), sighting.cwd, sighting.seen
    name = names.name_from(os.path.basename(cwd), "root")
    bare = Conversation(sighting.conversation, name, *agent, cwd, seen)
    return bare._replace(settings=sighting.settings, account=sighting.account, settings_seen=seen)


def _settings(
    app: App, state: ConversationState, pane: tmux.Pane, last: Sighting | None
) -> tuple[Settings, float]:
    # tmux counts whole seconds.
    if last and (state.status is not Status.IDLE or pane.last_active < int(last.seen)):
        return last.settings, last.seen
    now, settings = time.time(), settings_of(app, state)
    if settings.files:  # they may hold keys, and are kept only for a conversation with a row
        from forkmux.model.secrets import MASK

        named = tuple(f"={name}" for name, _ in settings.files)
        options = [MASK if option.endswith(named) else option for option in settings.options]
        settings = settings._replace(options=tuple(options), masked=MASK in options)
    return tracking.storable(settings), now


def _server_lives(sighting: Sighting) -> bool:
    """One that is being killed has no session left."""
    is_there = processes.identified(sighting.server) is not None
    return is_there and (
        processes.identified(sighting.process) is not None
        or bool(tmux.Server(sighting.socket).sessions())
    )


def _note_quit(app: App, sighting: Sighting) -> None:
    """A root with forks gets a run that says so, or `restore` would take it to have been open."""
    sightings.forget(sighting.process)
    row, now = app.conversations.get(sighting.conversation), time.time()
    if row and row.kind is Kind.ROOT:
        last = app.runs.latest(row.id)
        if last is None or (last.ended and last.ended < sighting.seen):
            run = Run(files.new_id(), row.id, Place.WINDOW, sighting.socket, now, sighting.session)
            app.runs.add(run._replace(ended=now, ending=Ending.LEFT))
