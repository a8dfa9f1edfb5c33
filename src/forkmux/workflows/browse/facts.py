"""What a row tells beyond its status: who needs the user, each one's task, and its work."""

from collections.abc import Mapping

from forkmux.core import App
from forkmux.core.attention import Tracker
from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, one_line
from forkmux.model.attention import Attention
from forkmux.model.conversation import Status
from forkmux.workflows.browse import overlaps
from forkmux.workflows.browse.entry import Entry, Overlap, Spending, Summary
from forkmux.workflows.browse.monitor import Sample

_LONGEST_TASK = 600  # characters


class _Overlaps(NamedTuple):
    among: object
    found: dict[str, tuple[Overlap, ...]]


class Facts:
    """It keeps between samples what only a snapshot can change."""

    def __init__(self, app: App) -> None:
        self._tracker = Tracker(app)
        self._attention: dict[str, Attention] = {}
        self._statuses: dict[str, Status] = {}
        self._tasks: dict[str, str] = {}
        self._overlaps = _Overlaps(None, {})

    def learn_attention(self, sample: Sample, *, of_all: bool) -> None:
        """Otherwise only of those that have had output, or a change of status."""
        states = sample.states.values()
        if of_all:
            self._attention = self._tracker.needing(states)
        else:
            for state in states:
                key = state.conversation.id
                if _is_recent(state, sample) or state.status is not self._statuses.get(key):
                    self._attention.pop(key, None)
                    self._attention |= self._tracker.needing([state])
        self._statuses = {state.conversation.id: state.status for state in states}

    def learn_tasks(self, sample: Sample, entries: list[Entry]) -> None:
        """It reads a transcript the first time, so the first rows do not wait for it."""
        for entry in entries:
            state = sample.states[entry.conversation.id] if entry.conversation else None
            if state and (sample.is_full or _is_recent(state, sample)):
                task = self._tracker.task_of(state) or ""
                self._tasks[state.conversation.id] = one_line(task, _LONGEST_TASK)

    def added_to(
        self,
        entries: list[Entry],
        work: Mapping[str, Summary | None],
        spending: Mapping[str, Spending],
    ) -> list[Entry]:
        open_forks = [
            (entry.conversation, summary)
            for entry in entries
            if entry.conversation and entry.is_open and (summary := work.get(entry.key))
        ]
        if open_forks != self._overlaps.among:
            self._overlaps = _Overlaps(open_forks, overlaps.find(open_forks))
        return [self._added_to(entry, work, spending) for entry in entries]

    def _added_to(
        self, entry: Entry, work: Mapping[str, Summary | None], spending: Mapping[str, Spending]
    ) -> Entry:
        if (conversation := entry.conversation) is None:
            return entry
        key = conversation.id
        return entry._replace(
            attention=self._attention.get(key),
            task=self._tasks.get(key) or one_line(conversation.question or "", _LONGEST_TASK),
            work=work.get(key),
            is_work_awaited=conversation.worktree is not None and key not in work,
            overlaps=self._overlaps.found.get(key, ()),
            spending=spending.get(key),
        )


def _is_recent(state: ConversationState, sample: Sample) -> bool:
    return state.pane is not None and state.pane.last_active >= sample.recently
