"""A review as it stands: the diff with the user's marks on it, and what its author has said."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.worktrees import changes, checking
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation
from forkmux.model.diff.hunks import FileDiff, split_lines
from forkmux.model.review.comments import Placed
from forkmux.store.checkpoints import settings, store
from forkmux.system import editor
from forkmux.system.git import Git, diffs
from forkmux.workflows.review import changesets, comments, viewing
from forkmux.workflows.review.changesets import Changeset


class Review(NamedTuple):
    whole: Changeset
    shown: Changeset  # `whole`, or what has changed since the last review
    comments: list[Placed]  # in `shown`
    viewed: set[str]

    @property
    def is_since(self) -> bool:
        return self.shown is not self.whole


def read(app: App, conversation: Conversation, *, since: bool | None = None) -> Review:
    """By default it shows what is new since the last review, if something reviewed has changed."""
    return of(app, changesets.of(app, conversation), since=since)


def read_meanwhile(app: App, conversation: Conversation) -> Callable[[], Review]:
    """Begin `read` in a thread. The function that is returned waits for it."""

    def work() -> Review:
        with closing(App(app.call)) as own:
            return read(own, conversation)

    return ThreadPoolExecutor(1).submit(work).result


def of(app: App, whole: Changeset, *, since: bool | None) -> Review:
    shown = whole
    newer = viewing.since_review(app, whole) if since is not False else None
    if newer and (since or viewing.has_news(app, whole, newer)):
        shown = newer
    viewed = viewing.viewed(app, whole) | viewing.viewed(app, shown)
    return Review(whole, shown, comments.placed(app, shown), viewed)


class Background(NamedTuple):
    task: str | None
    conclusion: str
    work: changes.Work | None
    conflicts: list[str]  # that a sync has left
    check: checking.Known | None
    has_check: bool
    has_checkpoints: bool


def background(app: App, whole: Changeset) -> Background:
    state = Snapshot(app).of(whole.conversation)
    is_cut_off = state.remote is not None and not state.remote.is_current
    turns = [] if is_cut_off else transcripts.turns_if_readable(app, state)
    own = turns[transcripts.count_inherited(app, state.conversation, turns) :]
    told = task_of(app, state), transcripts.last_answer(own)
    is_recorded_here = not state.remote and store.of(whole.git).has_objects()
    has_checkpoints = is_recorded_here and not settings.why_off(app.config, whole.git)
    if (work := whole.work()) is None:
        return Background(*told, None, [], None, False, has_checkpoints)
    check = checking.known(app, work.checkouts, work.commit)
    has_check = checking.command_for(app, work.checkouts, to_run=False) is not None
    return Background(*told, work, changes.open_conflicts(work), check, has_check, has_checkpoints)


def task_of(app: App, state: ConversationState) -> str | None:
    from forkmux.core.attention import Tracker

    return Tracker(app).task_of(state)


def note_seen(app: App, conversation: Conversation) -> None:
    from forkmux.core.attention import note_visit

    note_visit(app, Snapshot(app).of(conversation))


def new_lines(git: Git, file: FileDiff | None) -> list[str]:
    """All of the file as it is now. None of one that is gone, binary, a link or a submodule."""
    if file is None or file.change.added is None or not file.new.is_regular:
        return []
    return split_lines(diffs.content(git, file.new.blob) or "")


def require_files(whole: Changeset, need: str) -> None:
    """`need` is as in "to edit"."""
    if host := (fork := whole.conversation).host:
        from forkmux.core.conversations import remote

        cause = f"The files of {fork.name} are on {host}, so there are none here {need}."
        raise ForkmuxError(cause, remote.ways_to_its_files(fork))


def edit(app: App, whole: Changeset, path: str, line: int) -> None:
    if not (file := whole.git.top / path).is_file():
        raise ForkmuxError(f"{path} is not a file there now.", "There is nothing to edit.")
    editor.edit(file, app.call.environ, line)
