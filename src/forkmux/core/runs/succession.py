"""One conversation taking the place of another: in the tree, in its worktree and on the screen."""

from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.conversations.state import process_of
from forkmux.core.runs import labels
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Kind, Place
from forkmux.store import database
from forkmux.store.reviews import Comments, Marks
from forkmux.system import processes, tmux

# What belongs to the work, and not to the history.
_OF_THE_WORK = ("worktree", "lane", "race", "port", "landing", "remote_branch", "pull_request")


def require_outside(app: App, state: ConversationState, verb: str) -> None:
    """Stopping that conversation would end this very command half way."""
    above = {process.identity for process in processes.Process(app.call.pid).ancestors()}
    if (process := process_of(state)) and process.identity in above:
        cause = f"This command runs inside {state.name}, which `{verb}` would close."
        raise ForkmuxError(cause, "Run it from another pane, or from the dashboard.")


def tied_to(app: App, state: ConversationState) -> list[ConversationState]:
    """The children that end with it."""
    if (process := process_of(state)) is None:
        return []
    tied = (other for other in Snapshot(app).open() if other.run and other.run.tied)
    return [other for other in tied if other.run and other.run.owner == process.identity]


def hand_over(app: App, old: Conversation, new: Conversation, *, moved: bool = False) -> None:
    """`new` has just been forked. A root stays the root, and any other goes below `new`.

    So `apply` and `return` work as before, and deleting `old` takes nothing along. Call inside a
    transaction. If the work has `moved` to another machine, each keeps a worktree of its own.
    """
    app.conversations.update(old.id, replaced_by=new.id)
    app.conversations.update(new.id, history_from=new.parent)
    if old.kind is Kind.ROOT:
        return
    app.conversations.update(new.id, parent=old.parent, question=old.question, depth=old.depth)
    app.conversations.update(old.id, parent=new.id, history_from=old.history_from or old.parent)
    _move_work(app, old, new)
    if moved:
        _keep_worktrees(app, old, new)


def _keep_worktrees(app: App, old: Conversation, new: Conversation) -> None:
    """But for their bases: the undo of an earlier apply moves the ref that it knows."""
    olds, news = old.worktree, new.worktree
    if olds and news:
        olds, news = (
            olds._replace(base=news.base, made_for=olds.first_owner),
            news._replace(base=olds.base, made_for=news.first_owner),
        )
    app.conversations.update(old.id, worktree=olds)
    app.conversations.update(new.id, worktree=news, port=new.port)
    app.conversations.update(old.id, port=old.port)


def hand_back(app: App, old: Conversation, new: Conversation) -> None:
    """The reverse, if `new` has the place. It becomes an ordinary fork."""
    with database.transaction(app.database):
        if old.parent == new.id:
            app.conversations.update(old.id, parent=new.parent)
            _move_work(app, new, old)
        if old.replaced_by == new.id:
            app.conversations.update(old.id, replaced_by=None)
        parent = new.history_from or new.parent
        app.conversations.update(new.id, parent=parent, history_from=None, continues=None)


def _move_work(app: App, source: Conversation, target: Conversation) -> None:
    blank = Conversation._field_defaults
    app.conversations.update(target.id, **{key: getattr(source, key) for key in _OF_THE_WORK})
    app.conversations.update(source.id, **{key: blank[key] for key in _OF_THE_WORK})
    for table in (Comments, Marks):
        table(app.database).replace_all("conversation", source.id, target.id)


def swap_panes(app: App, leaving: ConversationState, coming: ConversationState) -> None:
    """`coming` has just opened in a window of its own, which `leaving` gets instead."""
    here, there = leaving.pane, coming.pane
    is_root = Kind.ROOT in (leaving.conversation.kind, coming.conversation.kind)
    if coming.run:
        # Whoever quits a window of ours is taken to its parent, which a root's successor replaces.
        place = leaving.run.place if leaving.run else coming.run.place
        app.runs.update(coming.run.id, place=Place.PANE if is_root else place)
    if not (here and there) or here.server != there.server:
        return
    with suppress(tmux.TmuxError):  # one of them has just closed
        here.server.call("swap-pane", "-dZ", "-s", there.id, "-t", here.id)
        if here.window_panes > 1 and not is_root and (moved := there.fresh()):
            with app.lock("layout"):
                labels.show(moved, coming.conversation)
