"""The model and the permissions that a conversation has now."""

import re

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.conversations.state import ConversationState
from forkmux.model.conversation import Conversation, Permission, Settings


def settings_of(app: App, state: ConversationState) -> Settings:
    """Its model and permissions: the present ones if it runs, else the last known."""
    conversation = state.conversation
    if conversation.host:
        return _on_host(app, conversation)
    if state.tracked and not state.instance:
        return _last_known(app, state)
    handle = state.handle() if conversation.agent_id else None
    found = state.agent.settings.current(handle, state.instance)
    found = found._replace(narrowed=conversation.settings.narrowed)
    # The first release started forks with the mask itself in their arguments.
    if conversation.settings.masked and found.options == conversation.settings.options:
        found = found._replace(masked=True)
    return found if state.agent.can(Ability.PERMISSIONS) else found._replace(permission=None)


def _on_host(app: App, conversation: Conversation) -> Settings:
    """A host names only a model and a level. Its words never become an agent's arguments."""
    from forkmux.core.hosts import connection, requests

    asked, given = requests.Inspect(conversation.id), conversation.settings
    now = connection.ask(app, conversation.host or "", asked, requests.Inspected)
    if now.model and re.fullmatch(r"\w[\w.:/@\[\]-]{0,100}", now.model):
        given = given._replace(model=now.model)
    if now.permission is None:
        return given._replace(assumed=given.permission is not None)
    if now.permission != given.permission:
        given = given.with_permission(now.permission)
    return given._replace(assumed=now.is_assumed)


def _last_known(app: App, state: ConversationState) -> Settings:
    """The user may have changed the model or the mode since they were last seen."""
    conversation, settings = state.conversation, state.conversation.settings
    if not state.agent.can(Ability.PERMISSIONS) or not conversation.agent_id:
        return settings
    turns = transcripts.turns_if_readable(app, state)
    seen = conversation.settings_seen or conversation.created
    if turns and turns[-1].began_since(seen):
        new = state.agent.settings.current(state.handle(), None)
        if new.permission is None:
            new = settings.no_wider_than(Permission.ASK)._replace(assumed=True)
        settings = settings.in_mode_of(new)._replace(model=new.model or settings.model)
    # What a fork's transcript held before its run began is its parent's.
    run = app.runs.latest(conversation.id)
    since = max(seen, run.started) if run and run.pane else seen
    changed = state.agent.settings.mode_since(state.handle(), since)
    return settings.in_mode_of(changed) if changed else settings


def remember_settings(app: App, state: ConversationState) -> None:
    """For its revival."""
    tracking.store_settings(app, state.conversation.id, settings_of(app, state))
