"""What the dashboard and the tree list: workspaces and conversations, and how each came to be."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.core.worktrees.conflicts import has_conflict
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Kind, Status, Tree
from forkmux.model.turns import Turn
from forkmux.system.tmux import Pane
from forkmux.workflows.browse.entry import Entry, OnHost
from forkmux.workflows.browse.monitor import Sample, last_output
from forkmux.workflows.workspaces import workspaces

_TURNS_FROM_HOST = 5  # among which its last answer is looked for


class Overview:
    """It keeps between samples what only a snapshot can change."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._rows: list[workspaces.Row] = []
        self._closed: dict[str, float] = {}

    def everything(self, sample: Sample) -> list[Entry]:
        """What runs comes first, and candidates last."""
        if sample.is_full:
            self._rows, self._closed = workspaces.rows(self._app), self._app.runs.last_ends()
        rows = [row for row in self._rows if not self._holds_only_forks(row, sample)]
        homes = self._roots_by_home(sample, rows)
        groups = [[*self._workspace(sample, row, homes[row.name])] for row in rows]
        groups += [[*self._outline(sample, root.conversation, 0)] for root in homes[None]]
        groups.sort(key=lambda g: (not any(e.is_open for e in g), g[0].state == "candidate"))
        return [entry for group in groups for entry in group]

    def topic(self, sample: Sample, root: Conversation) -> list[Entry]:
        """Empty once the topic has been untracked and its root has closed."""
        state = sample.states.get(root.id)
        return [*self._outline(sample, state.conversation, 0)] if state else []

    def _holds_only_forks(self, row: workspaces.Row, sample: Sample) -> bool:
        """A fork's own session is shown as the fork, whether or not that has a parent."""
        if row.kind is not workspaces.Kind.SESSION:
            return False
        inside = {pane.id for pane in sample.panes_in(row.session)}
        forks = (s for s in sample.states.values() if s.conversation.kind is not Kind.ROOT)
        return bool(inside) and inside <= {pane.id for pane in map(self._pane_here, forks) if pane}

    def _pane_here(self, state: ConversationState) -> Pane | None:
        return state.pane if state.pane and state.pane.server == self._app.tmux else None

    def _roots_by_home(
        self, sample: Sample, rows: list[workspaces.Row]
    ) -> dict[str | None, list[ConversationState]]:
        """One in a pane belongs to its tmux session, and any other to its folder."""
        real = cache(os.path.realpath)
        by_session = {row.session: row.name for row in rows if row.session}
        by_folder = {real(row.folder): row.name for row in reversed(rows)}
        homes: dict[str | None, list[ConversationState]] = defaultdict(list)
        for root in (sample.states[conversation.id] for conversation in sample.tree.roots()):
            if root.remote:  # whatever window here shows it
                homes[None].append(root)
            elif pane := self._pane_here(root):
                homes[by_session.get(pane.session)].append(root)
            else:
                homes[by_folder.get(real(root.conversation.cwd))].append(root)
        return homes

    def _workspace(
        self, sample: Sample, row: workspaces.Row, tops: list[ConversationState]
    ) -> Iterator[Entry]:
        only = tops[0] if len(tops) == 1 and tops[0].conversation.kind is Kind.ROOT else None
        here = self._pane_here(only) if only else None
        # A row has one name, so a workspace that has another keeps a row of its own.
        if only and here and here.session == row.session and _may_go_by(row, only.name):
            outline = self._outline(sample, only.conversation, 0)
            yield next(outline)._replace(workspace=row)
            yield from outline
            return
        times = [pane.last_active for pane in sample.panes_in(row.session)]
        yield Entry(0, row, None, None, max(times) // 60 if times else None)
        for root in sorted(tops, key=lambda state: not state.is_open):
            yield from self._outline(sample, root.conversation, 1)

    def _outline(self, sample: Sample, top: Conversation, depth: int) -> Iterator[Entry]:
        pending = [(depth, top)]
        while pending:
            depth, member = pending.pop()
            state = sample.states[member.id]
            # One that was never forked has no age of its own: its `created` is the snapshot's time.
            shown = member if state.tracked else member._replace(created=0)
            active = last_output(state) or self._closed.get(member.id)
            minute = int(active // 60) if active else None
            entry = Entry(depth, None, shown, state.status, minute, has_conflict(member))
            yield entry._replace(on_host=OnHost.of(state)) if state.remote else entry
            pending += [(depth + 1, child) for child in reversed(sample.tree.children(member))]


def _may_go_by(row: workspaces.Row, name: str) -> bool:
    return not row.is_registered or row.name == name


def screen_of(app: App, entry: Entry, sample: Sample) -> str:
    """What its pane shows, with the colours."""
    if entry.on_host and entry.conversation:
        from forkmux.core.conversations import glances

        return glances.screen(app, entry.conversation)
    pane = entry.pane(sample)
    return pane.capture(styles=True) if pane else ""


class Story(NamedTuple):
    ancestors: list[Conversation]  # from the root down
    excerpt: str | None
    question: str | None
    answer: str | None  # its last
    trouble: str | None  # how it failed, or why it cannot be read


def story_of(app: App, state: ConversationState, tree: Tree) -> Story:
    conversation = state.conversation
    ancestors = tree.lineage(conversation)[:-1]
    run = None if state.is_open else app.runs.latest(conversation.id)
    trouble = run.last_lines if run and state.status is Status.FAILED else None
    news = state.reported_attention
    if news and state.status is Status.FAILED:
        trouble = news.detail
    try:
        turns = _turns_on_host(app, state) if state.remote else transcripts.own_turns(app, state)
    except ForkmuxError as error:
        turns, trouble = [], error.cause
    answer = next((turn.answer for turn in reversed(turns) if turn.answer), None)
    return Story(ancestors, conversation.excerpt, conversation.question, answer, trouble)


def _turns_on_host(app: App, state: ConversationState) -> list[Turn]:
    from forkmux.core.conversations import glances

    return glances.last_own_turns(app, state.conversation, _TURNS_FROM_HOST)
