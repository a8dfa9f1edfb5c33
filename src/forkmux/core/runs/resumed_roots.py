"""Following a root that the user resumes by hand while its side quests are open.

A side quest's supervisor watches the process that its root had when it opened, and nothing tells
of a later one. So once a root with side quests is closed, one process looks out for its return.
"""

import time
from contextlib import closing

from forkmux.core import App
from forkmux.core.conversations import Snapshot, transcripts
from forkmux.core.conversations.settings import remember_settings
from forkmux.core.runs import mode_watch, tidy
from forkmux.model import NamedTuple
from forkmux.model.conversation import Conversation, Ending, Kind, Place, Run, Tree
from forkmux.system import files, processes, programs, tmux

_LOCK = "resumed-roots"
_PAUSE = 0.2  # seconds between looks for new processes
_YOUNG = 2  # seconds in which a new process may still turn into an agent, as a wrapper does
_RECOUNT = 1  # seconds between looks at which side quests are open
_FULL_LOOK_EVERY = 10  # seconds; `/resume` in an agent that runs already starts no process


class Resumed(NamedTuple):
    process: processes.Process
    server: tmux.Server | None


def look_out(app: App) -> None:
    """Start that process, unless it runs or has nothing to do."""
    with app.lock(_LOCK, wait=False) as is_free:
        wanted = is_free and _with_side_quests(app)
    if wanted:  # under this name, every supervisor spares it
        programs.detach(programs.own("forkmux.runtime.lookout", "roots"))


def keep_watch(app: App) -> None:
    # Asked again without the lock, as whoever found it taken meanwhile has started nothing.
    while _with_side_quests(app):
        with app.lock(_LOCK, wait=False) as is_ours:
            if not is_ours:
                return
            _watch(app)


def after_end(app: App, root: Conversation, process: str, only_run: str | None = None) -> bool:
    """A process of a root has ended. If the user left it, tidy and return True."""
    state = Snapshot(app).of(root)
    transcripts.try_to_save(app, root, state.agent)  # tidying may end this process too
    last = app.runs.latest(root.id)
    stopped_by_us = last is not None and last.supervisor == process
    pid = int(process.partition(":")[0])
    if state.is_open or stopped_by_us or state.agent.observer.crashed(pid):
        return False
    tidy.after_root_left(app, root, only_run)
    return True


def _watch(first: App) -> None:
    followed: dict[str, Resumed] = {}
    births = dict.fromkeys(processes.pids(), 0.0)
    newest_agent, looked, counted = time.monotonic(), float("-inf"), float("-inf")
    while True:
        now = time.monotonic()
        births = {pid: births.get(pid, now) for pid in processes.pids()}
        young = (processes.find(pid) for pid, born in births.items() if now - born < _YOUNG)
        if any(process and first.agents.recognise(process) for process in young):
            newest_agent = now
        # Often while an agent is new, and then ever less.
        is_due = now - looked >= min((now - newest_agent) / 3, _FULL_LOOK_EVERY)
        has_ended = not all(resumed.process.alive() for resumed in followed.values())
        if is_due or has_ended or now - counted >= _RECOUNT:
            app, counted = App(first.call), now  # the config and database may have been replaced
            with closing(app.database):
                if not (roots := _with_side_quests(app)):
                    return
                if is_due or has_ended:
                    followed, looked = _follow(app, roots, followed), now
        time.sleep(_PAUSE)


def _follow(app: App, roots: list[Conversation], known: dict[str, Resumed]) -> dict[str, Resumed]:
    snapshot, still = Snapshot(app), {}
    for root in roots:
        resumed, state = known.get(root.id), snapshot.of(root)
        if resumed and resumed.process.alive():
            still[root.id] = resumed
        elif resumed:
            _record_end(app, root, resumed)
        elif state.instance and not state.is_starting and not state.run:
            server = state.pane.server if state.pane else None
            still[root.id] = Resumed(state.instance.process, server)
            # For a revival, and as the sign for `restore` that it was open again.
            remember_settings(app, state)
            mode_watch.start(app, state)
            if state.pane:
                app.conversations.update(root.id, session=state.pane.session_name)
    return still


def _record_end(app: App, root: Conversation, resumed: Resumed) -> None:
    process, server = resumed
    if server and not server.sessions():
        return  # it went down with tmux, which is for `restore`
    now = time.time()
    if after_end(app, root, process.identity):
        run = Run(files.new_id(), root.id, Place.WINDOW, (server or app.tmux).socket, now)
        app.runs.add(run._replace(supervisor=process.identity, ended=now, ending=Ending.LEFT))


def _with_side_quests(app: App) -> list[Conversation]:
    """The roots that have one open, less those that we have opened, which have an exit handler."""
    runs = (run for run in app.runs.unended() if processes.identified(run.supervisor))
    opened = {run.conversation for run in runs}
    rows = filter(None, map(app.conversations.get, opened))
    quests = [conversation for conversation in rows if conversation.kind is Kind.BRANCH]
    tree = Tree(app.conversations.all() if quests else [])
    roots = {root.id: root for root in map(tree.root, quests)}
    return [root for root in roots.values() if root.kind is Kind.ROOT and root.id not in opened]
