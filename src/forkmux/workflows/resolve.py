"""From a REF to exactly one conversation, or an error. Never "the newest"."""

import os
import re
from collections.abc import Sequence

from forkmux.agents.family import Ability
from forkmux.model.errors import ForkmuxError, NotFound
from forkmux.system import paths, tmux
from forkmux.workflows import enrol, scan
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey, view_of
from forkmux.workflows.view import View

_SHORTEST_AGENT_ID = 8
_SHORTEST_PREFIX = 4  # or a mistyped short name would often start some id


def resolve(
    app: App, ref: str | None, survey: Survey | None = None, *, eldest: bool = False
) -> View:
    """With `eldest`, a conversation stands for its own forks in the same folder."""
    survey = survey or Survey(app)
    if ref is not None:
        return _named(app, ref, survey)
    caller = scan.caller(app, scan.Panes())
    view = calling(app, caller, survey) if caller else nearby(app, survey, eldest=eldest)
    if view is None:
        raise NotFound(
            "No conversation runs in this pane or this folder.",
            "Name one; `forkmux ls` lists them.",
        )
    return view


def calling(app: App, caller: scan.Caller, survey: Survey) -> View:
    """The conversation whose tool call or hook this is."""
    if caller.running:
        pane = caller.running.instance.pane
        return view_of(app, caller.running, app.runs.get(pane.run) if pane and pane.run else None)
    for view in survey.open():
        if caller.agent_id and view.conversation.agent_id == caller.agent_id:
            return view
    if caller.agent_id and (row := app.conversations.with_agent_id(caller.agent_id)):
        return survey.of(row)
    if caller.agent_id and (handle := caller.agent.find(caller.agent_id)):
        view = View(app, enrol.stored_stranger(caller.agent, handle), tracked=False)
        view.agent = caller.agent
        return view
    raise NotFound(
        f"The conversation of the {caller.agent.family.title} that ran this cannot be found.",
        "Name it; `forkmux ls` lists them. `forkmux doctor --selftest` checks the adapter.",
    )


def nearby(app: App, survey: Survey, *, eldest: bool = False) -> View | None:
    """The conversation in the user's pane, or else the only live one in this folder."""
    if app.pane and (view := survey.in_pane(app.tmux, app.pane)):
        return view
    views = _live_in(os.getcwd(), survey)
    if eldest:
        here = {view.conversation.id for view in views}
        above = {view: survey.tree.lineage(view.conversation)[:-1] for view in views}
        views = [view for view in views if here.isdisjoint(other.id for other in above[view])]
    return _only(views, "Several conversations run in this folder.")


def _named(app: App, ref: str, survey: Survey) -> View:
    if re.fullmatch(r"%\d+", ref):
        if view := survey.in_pane(app.tmux, ref):
            return view
        raise NotFound(f"No agent runs in pane {ref}.", "`forkmux ls` lists those that do.")
    store = app.conversations
    if row := store.named(ref) or store.get(ref) or store.with_agent_id(ref):
        return survey.of(row)
    for find in (_strangers, _workspace, _prefixed, _stored) if ref else ():
        if view := _only(find(app, ref, survey), f"{ref} could mean several conversations."):
            return view
    import difflib

    known = [view.name for view in survey.all()]
    longer = [name for name in known if ref and name.startswith(ref)]  # such as a race's entrants
    close = longer[:5] or difflib.get_close_matches(ref, known, 3)
    hint = f"Did you mean {' or '.join(close)}?" if close else "`forkmux ls` lists them."
    raise NotFound(f"There is no conversation {ref[:100]!r}.", hint)


def _strangers(app: App, ref: str, survey: Survey) -> list[View]:
    # A root still answers to the long name that it had before it was enrolled.
    return [
        view
        for view in survey.open()
        if ref in (long := enrol.long_name(view.conversation), view.conversation.agent_id)
        or (not view.tracked and ref == long.rpartition("-")[0])
    ]


def _workspace(app: App, ref: str, survey: Survey) -> list[View]:
    for name, workspace in app.config.workspaces.items():
        if ref == name or ref in workspace.aliases:
            session = tmux.label(name)
            views = [v for v in survey.open() if v.pane and v.pane.session_name == session]
            views = views or _live_in(paths.from_home(workspace.folder), survey)
            if not views:
                raise NotFound(
                    f"No agent runs in the workspace {name}.", f"Start it with `forkmux {name}`."
                )
            # Its forks open in the same session, and have names of their own.
            return [view for view in views if view.conversation.parent is None] or views
    return []


def _prefixed(app: App, ref: str, survey: Survey) -> list[View]:
    if app.conversations.is_deleted_name(ref):
        raise enrol.deleted(ref)
    if len(ref) < _SHORTEST_PREFIX:
        return []
    strangers = [
        view
        for view in survey.open()
        if not view.tracked
        and any(
            key and key.startswith(ref)
            for key in (view.conversation.id, view.conversation.agent_id)
        )
    ]
    views = [*map(survey.of, app.conversations.starting_with(ref)), *strangers]
    if not views:
        enrol.refuse_removed(app, ref, prefix=True)
    return views


def _stored(app: App, ref: str, survey: Survey) -> list[View]:
    """One that an agent has on disk, and that is neither tracked nor running."""
    if not re.fullmatch(rf"[\w-]{{{_SHORTEST_AGENT_ID},}}", ref):
        return []
    for name in app.agents.names(with_practice=True):
        agent = app.agents.get(name, app.environ)
        if agent.can(Ability.RESUME) and agent.program() and (handle := agent.find(ref)):
            return [View(app, enrol.stored_stranger(agent, handle), tracked=False)]
    return []


def _live_in(folder: str, survey: Survey) -> list[View]:
    place = os.path.realpath(folder)
    agents = [view for view in survey.open() if view.conversation.command is None]
    return [view for view in agents if os.path.realpath(view.conversation.cwd) == place]


def _only(views: Sequence[View], ambiguity: str) -> View | None:
    # One that was enrolled since the survey is there twice: as a stranger, and by its row.
    views = list({view.conversation.id: view for view in views}.values())
    if len(views) <= 1:
        return views[0] if views else None
    lines = [
        f"{view.name}  {view.conversation.agent}  {view.status}  "
        f"{view.pane.id if view.pane else paths.short(view.conversation.cwd)}"
        for view in views[:20]
    ]
    raise ForkmuxError(ambiguity, "Name one of them.", detail="\n".join(lines))
