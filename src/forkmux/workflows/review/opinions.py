"""A second opinion: what the reviewer is asked, and its findings as draft comments."""

from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from forkmux.agents import Ability, base
from forkmux.core import App, budget
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.delivery import idle
from forkmux.model import ForkmuxError, NamedTuple, clipped, one_line, printable
from forkmux.model.conversation import Conversation, Status
from forkmux.model.diff.following import Place
from forkmux.model.review import findings
from forkmux.model.review.comments import LONGEST_COMMENT, Side, Stage
from forkmux.model.turns import Turn
from forkmux.store import database
from forkmux.store.reviews import Comments, Opinion, Opinions
from forkmux.workflows.review import comments, reading
from forkmux.workflows.review.changesets import Changeset

_NEEDED = (Ability.READ, Ability.PERMISSIONS)
# A longer prompt would go as a file, which a read-only agent has to ask the user's leave to read.
_LONGEST_DIFF = base.LONGEST_ARGUMENT * 6 // 10


class News(NamedTuple):
    reviewer: str
    status: Status
    drafts: int | None = None  # None while it has not answered
    problem: str | None = None  # why it never will

    @property
    def is_awaited(self) -> bool:
        return self.drafts is None and self.problem is None


def reviewers(app: App, author: Conversation) -> list[str]:
    """The installed agents that can give one. The author's own comes last."""

    def is_fit(name: str) -> bool:
        try:
            agent = app.agents.get(name, app.environ)
        except ForkmuxError:
            return False
        return agent.program() is not None and all(map(agent.can, _NEEDED))

    names = dict.fromkeys([app.config.default_agent, *app.agents.names(), author.agent])
    return sorted(filter(is_fit, names), key=lambda name: name == author.agent)


def require_reviewable(whole: Changeset) -> None:
    reading.require_files(whole, "for a reviewer to read")


def request(app: App, whole: Changeset, task: str | None, reviewer: str) -> str:
    """It may go to another vendor, so likely secrets are masked."""
    from forkmux.model.secrets import mask

    require_reviewable(whole)
    if not whole.files:
        raise ForkmuxError(f"{whole.conversation.name} has no changes.", "There is nothing to ask.")
    agent = app.agents.get(reviewer, app.environ)
    agent.require_installed()
    for ability in _NEEDED:
        agent.require(ability, "Ask another agent.")
    room = min(budget.for_one_call(app, agent).size, _LONGEST_DIFF)
    return mask(findings.request(str(whole.git.top), task, whole.files, room)).text


def expect(app: App, whole: Changeset, reviewer: Conversation, task: str) -> None:
    """`task` takes the place of the request in lists, which have no use for a diff."""
    with database.transaction(app.database):
        Opinions(app.database).add(Opinion(reviewer.id, whole.conversation.id, whole.tree))
        app.conversations.update(reviewer.id, question=task)


def collect(app: App, whole: Changeset) -> list[News]:
    """Make drafts of the findings that have come, and close those reviewers."""
    store, key = Opinions(app.database), whole.conversation.id
    if not store.of(key):
        return []
    with app.lock(f"review-{key}"):
        snapshot = Snapshot(app)
        awaited = ((one, app.conversations.get(one.id)) for one in store.of(key))
        return [
            _collect(app, whole._replace(tree=opinion.tree), snapshot.of(reviewer))
            for opinion, reviewer in awaited
            if reviewer
        ]


def _collect(app: App, shown: Changeset, state: ConversationState) -> News:
    news, store = News(state.name, state.status), Opinions(app.database)
    if state.is_open and (state.status is not Status.IDLE or idle.mid_turn(app, state)):
        return news
    turn = _turn_with_opinion(transcripts.own_turns(app, state))
    if turn and turn.error:
        store.drop(state.conversation.id)
        return news._replace(problem=one_line(turn.error.text, 300))
    if not (turn and _has_answer(turn)):
        if state.is_open:  # it has not begun, or the user has interrupted it and may go on
            return news
        store.drop(state.conversation.id)
        return news._replace(problem="It was closed before it answered.")
    drafts = _add_drafts(app, shown, state.conversation, turn.answer)
    _dismiss(app, state)
    return news._replace(drafts=drafts)


def _turn_with_opinion(turns: Sequence[Turn]) -> Turn | None:
    """The first that was answered, whatever the user has asked the reviewer since."""
    return next(filter(_has_answer, turns), turns[-1] if turns else None)


def _has_answer(turn: Turn) -> bool:
    return not turn.error and bool(turn.steps) and isinstance(turn.steps[-1], str)


def _add_drafts(app: App, shown: Changeset, reviewer: Conversation, answer: str) -> int:
    lines_of = cache(lambda path: shown.lines(shown.tree, path))

    def file_named(name: str) -> str | None:
        path = name.removeprefix(f"{shown.git.top}/").removeprefix("./")
        if path and "\0" not in path and lines_of(path) is not None:
            return path
        ending = PurePath(path).parts
        alike = [f.path for f in shown.files if PurePath(f.path).parts[-len(ending) :] == ending]
        return alike[0] if len(alike) == 1 else None

    drafts = []
    for (path, first, last, _), text in findings.read(answer, file_named):
        code = (lines_of(path) or [])[first - 1 : last] if path else []
        place = Place(path, first, first + len(code) - 1) if code else Place(path, 0, 0)
        draft = comments.begin(shown, place, Side.NEW, code)
        text = clipped(printable(text), LONGEST_COMMENT)
        drafts.append(draft._replace(text=text, stage=Stage.DRAFT, author=reviewer.agent))
    with database.transaction(app.database):
        for draft in drafts:
            Comments(app.database).add(draft)
        Opinions(app.database).drop(reviewer.id)
    return len(drafts)


def _dismiss(app: App, state: ConversationState) -> None:
    """Its answer has been read. Left open, it would keep its parent from being cleaned up."""
    from forkmux.core.attention import mark_seen
    from forkmux.core.runs import stopping

    mark_seen(app, state)
    is_watched = state.pane is not None and state.pane.in_sight
    if state.instance and not is_watched and not state.agent.input.holds_unsent(state.instance):
        stopping.stop(app, state)
