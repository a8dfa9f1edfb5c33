"""Workspaces and conversations as one outline: what the dashboard and the tree list."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.core.worktrees.conflicts import has_conflict
from forkmux.model.conversation import Conversation, Kind, Status
from forkmux.system.tmux import Pane
from forkmux.workflows.browse.monitor import Moment
from forkmux.workflows.workspaces import workspaces
from forkmux.workflows.workspaces.workspaces import Row


class Entry(NamedTuple):
    """A workspace, a conversation, or a workspace together with the one root that it runs."""

    depth: int
    workspace: Row | None
    conversation: Conversation | None
    status: Status | None
    minute: int | None  # of its last activity, since the epoch
    has_conflict: bool = False  # a sync has left one in its worktree

    @property
    def key(self) -> str:
        """The same for as long as the thing that it stands for is there."""
        return f"/{self.name}" if self.workspace or not self.conversation else self.conversation.id

    @property
    def name(self) -> str:
        named = self.workspace or self.conversation
        return named.name if named else ""

    @property
    def folder(self) -> str:
        if self.conversation:
            return self.conversation.cwd
        return self.workspace.folder if self.workspace else ""

    @property
    def state(self) -> str:
        """A workspace's state, or what kind of conversation it is."""
        if self.workspace:
            return self.workspace.state
        if not self.conversation or self.conversation.kind is Kind.ROOT:
            return "running" if self.is_open else "topic"
        if self.has_conflict:
            return "conflict"
        return "race" if self.conversation.race else self.conversation.kind

    @property
    def is_open(self) -> bool:
        if self.workspace:
            return self.workspace.session is not None
        return self.status not in (Status.CLOSED, Status.FAILED)


class Overview:
    """It keeps between moments what only a snapshot can change."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._rows: list[Row] = []
        self._closed: dict[str, float] = {}

    def everything(self, moment: Moment) -> list[Entry]:
        """What runs comes first, and candidates last."""
        if moment.is_full:
            self._rows, self._closed = workspaces.rows(self._app), self._app.runs.last_ends()
        rows = [row for row in self._rows if not self._holds_only_forks(row, moment)]
        homes = self._roots_by_home(moment, rows)
        groups = [[*self._workspace(moment, row, homes[row.name])] for row in rows]
        groups += [[*self._outline(moment, root.conversation, 0)] for root in homes[None]]
        groups.sort(key=lambda g: (not any(e.is_open for e in g), g[0].state == "candidate"))
        return [entry for group in groups for entry in group]

    def topic(self, moment: Moment, root: Conversation) -> list[Entry]:
        """Empty once the topic has been untracked and its root has closed."""
        state = moment.states.get(root.id)
        return [*self._outline(moment, state.conversation, 0)] if state else []

    def _holds_only_forks(self, row: Row, moment: Moment) -> bool:
        """A fork's own session is shown as the fork, whether or not that has a parent."""
        if row.kind is not workspaces.Kind.SESSION:
            return False
        inside = {pane.id for pane in moment.panes if pane.session == row.session}
        forks = (
            state for state in moment.states.values() if state.conversation.kind is not Kind.ROOT
        )
        panes = (
            state.pane for state in forks if state.pane and state.pane.server == self._app.tmux
        )
        return bool(inside) and inside <= {pane.id for pane in panes}

    def _roots_by_home(
        self, moment: Moment, rows: list[Row]
    ) -> dict[str | None, list[ConversationState]]:
        """One in a pane belongs to its tmux session, and any other to its folder."""
        real = cache(os.path.realpath)
        by_session = {row.session: row.name for row in rows if row.session}
        by_folder = {real(row.folder): row.name for row in reversed(rows)}
        homes: dict[str | None, list[ConversationState]] = defaultdict(list)
        for root in (moment.states[conversation.id] for conversation in moment.tree.roots()):
            if root.pane and root.pane.server == self._app.tmux:
                homes[by_session.get(root.pane.session)].append(root)
            else:
                homes[by_folder.get(real(root.conversation.cwd))].append(root)
        return homes

    def _workspace(
        self, moment: Moment, row: Row, roots: list[ConversationState]
    ) -> Iterator[Entry]:
        only = roots[0] if len(roots) == 1 and roots[0].conversation.kind is Kind.ROOT else None
        here = only.pane if only and only.pane and only.pane.server == self._app.tmux else None
        if here and here.session == row.session:
            outline = self._outline(moment, roots[0].conversation, 0)
            yield next(outline)._replace(workspace=row)
            yield from outline
            return
        times = [pane.last_active for pane in moment.panes if pane.session == row.session]
        yield Entry(0, row, None, None, max(times) // 60 if times else None)
        for root in sorted(roots, key=lambda state: not state.is_open):
            yield from self._outline(moment, root.conversation, 1)

    def _outline(self, moment: Moment, top: Conversation, depth: int) -> Iterator[Entry]:
        pending = [(depth, top)]
        while pending:
            depth, member = pending.pop()
            state = moment.states[member.id]
            # One that was never forked has no age of its own: its `created` is the snapshot's time.
            shown = member if state.tracked else member._replace(created=0)
            active = state.pane.last_active if state.pane else self._closed.get(member.id)
            minute = int(active // 60) if active else None
            yield Entry(depth, None, shown, state.status, minute, has_conflict(member))
            pending += [(depth + 1, child) for child in reversed(moment.tree.children(member))]


def state_of(entry: Entry, moment: Moment) -> ConversationState | None:
    return moment.states.get(entry.conversation.id) if entry.conversation else None


def pane_of(entry: Entry, moment: Moment) -> Pane | None:
    """Its agent's pane, or else the liveliest of its session's."""
    if state := state_of(entry, moment):
        return state.pane
    session = entry.workspace.session if entry.workspace else None
    panes = [pane for pane in moment.panes if pane.session == session]
    return max(panes, key=lambda pane: pane.last_active, default=None)


def matches(entry: Entry, words: str) -> bool:
    """Whether each of the words is somewhere in what is known of it."""
    facts = [entry.name, entry.state, entry.status]
    if row := entry.workspace:
        facts += [row.folder, row.description, *row.aliases]
    if conversation := entry.conversation:
        facts += [conversation.name, conversation.agent, conversation.race]
        facts += [text[:2000] for text in (conversation.excerpt, conversation.question) if text]
    known = "\n".join(filter(None, facts)).casefold()
    return all(word in known for word in words.casefold().split())


def with_ancestors(entries: Sequence[Entry], keys: set[str]) -> list[Entry]:
    kept, wanted_above = [], 0
    for entry in reversed(entries):
        if entry.key in keys or entry.depth < wanted_above:
            kept.append(entry)
            wanted_above = entry.depth
    return kept[::-1]
