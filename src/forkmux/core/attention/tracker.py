"""Deciding whether a conversation needs the user."""

import time
from collections.abc import Iterable

from forkmux.core import App
from forkmux.core.attention import crashes, seen, summaries
from forkmux.core.attention.conflicts import Conflicts
from forkmux.core.attention.dialogs import Dialogs
from forkmux.core.attention.learning import Learner
from forkmux.core.conversations import ConversationState, limits
from forkmux.model import forkmux_words, one_line
from forkmux.model.attention import Attention, Reason
from forkmux.model.conversation import DEV_FIRST_LINE, Ending, Kind, Run, Status
from forkmux.model.go_on.limits import reset_sentence
from forkmux.store.go_on.limits import Limits
from forkmux.store.inbox import Inbox, Known

_CLOCK_STEP = 2  # seconds by which the start of a process is uncertain


class Tracker:
    """Keep one for as long as a screen is open. Like its App, it is for one thread.

    It captures a pane, or looks into an agent's store, only after that window has had output.
    """

    def __init__(self, app: App, *, heeds_visits: bool = True) -> None:
        """A host heeds none: only the user's own machine knows what they have in front of them."""
        self._app, self._heeds_visits = app, heeds_visits
        self._inbox = Inbox(app.database)
        self._started = self._inbox.started()
        self._learner = Learner(app, self._inbox, self._started)
        self._dialogs = Dialogs(app, self._inbox, self._learner)
        self._visits = seen.Visits()
        self._conflicts = Conflicts(app)
        self._remembered: set[tuple[str, str]] = set()  # roots, each with its process

    def of(self, state: ConversationState) -> Attention | None:
        """Its most urgent reason, if it has any."""
        if state.remote:
            return self._of_remote(state)
        self._remember_root(state)
        if (attention := self._reason(state)) is None:
            return None
        known, opening = self._inbox.of(state.conversation.id), []
        if attention.reason is Reason.LIMITED:
            limit = Limits(self._app.database).get(known.id)
            attention = attention._replace(resets=limit.resets if limit else None)
            opening.append(reset_sentence(attention.resets))
        if known.remark and known.remarked > known.seen:
            opening.append(known.remark)
        return attention._replace(detail=" ".join(filter(None, [*opening, attention.detail])))

    def _reason(self, state: ConversationState) -> Attention | None:
        if state.status is Status.WAITING:
            asked = self._dialogs.of(state)
            if asked.reason is Reason.LIMITED:
                limits.of(self._app, state)  # which notes when it resets
            return asked
        known = self._inbox.of(state.conversation.id)
        if not self._heeds_visits:
            known = known._replace(seen=0, dismissed=0)
        self._dialogs.forget(known.id)
        if known.dialog:
            self._inbox.save(known.id, dialog=None)
        if state.status is Status.BUSY:  # perhaps with resolving its conflict
            return self._of_busy(state, known)
        news = self._of_open(state, known) if state.is_open else self._of_closed(state, known)
        reasons = filter(None, [news, self._conflicts.of(state.conversation)])
        return min(reasons, key=lambda attention: attention.urgency, default=None)

    def task_of(self, state: ConversationState) -> str | None:
        """What it was asked to do, in the user's own words."""
        conversation = state.conversation
        if conversation.command is not None:
            return conversation.command.removeprefix(DEV_FIRST_LINE)
        if asked := forkmux_words.split(conversation.question or "").users:
            return asked
        if state.remote:
            return state.report.task if state.report else None
        known = self._inbox.of(conversation.id)
        if state.is_open:
            return self._learner.about_open(state, known, even_if_old=True).task
        return self._learner.about_closed(state, known, self._app.runs.latest(known.id)).task

    def needing(self, states: Iterable[ConversationState]) -> dict[str, Attention]:
        """As `of`, by id. It is quicker for a list of thousands, of which most are long closed."""
        unseen, found = self._inbox.closed_unseen(), {}
        for state in states:
            conversation = state.conversation
            is_root = conversation.kind is Kind.ROOT
            if state.is_open or state.remote or is_root or conversation.id in unseen:
                attention = self.of(state)
            else:
                attention = self._conflicts.of(conversation)
            if attention:
                found[conversation.id] = attention
        return found

    def _remember_root(self, state: ConversationState) -> None:
        if state.instance and not state.run:
            key = state.conversation.id, state.instance.process.identity
            if key not in self._remembered:
                self._remembered.add(key)
                crashes.remember(self._app, state)

    def _of_remote(self, state: ConversationState) -> Attention | None:
        news = state.reported_attention
        if news is None or state.conversation.replaced_by:
            return None
        if news.reason in (Reason.WAITING, Reason.CONFLICT):
            return news
        known = self._inbox.of(state.conversation.id)
        if news.reason is Reason.LIMITED:
            return news if news.since > known.dismissed else None
        if news.since <= known.seen:
            return None
        if state.pane and (state.pane.in_sight or self._visits.since(news.since, [state.pane.pid])):
            self._inbox.save(known.id, seen=max(time.time(), news.since))
            return None
        return news

    def _of_busy(self, state: ConversationState, known: Known) -> Attention | None:
        """Some agents stay busy at a usage limit, and try again after its reset."""
        held = limits.held_by(state)
        limit = limits.of(self._app, state) if held else None
        if not (held and limit) or limit.since <= known.dismissed:
            return None
        text = summaries.without_secrets(held.text, [self._app.call.environ, state.agent.environ])
        return Attention(Reason.LIMITED, limit.since, one_line(text, summaries.DETAIL_WIDTH))

    def _of_open(self, state: ConversationState, known: Known) -> Attention | None:
        # Outside tmux, nothing would ever tell that the user has seen it.
        if state.status is not Status.IDLE or not (state.pane and state.instance):
            return None
        known = self._learner.about_open(state, known, even_if_old=False)
        if known.outcome is None or known.ended <= max(self._started, known.dismissed):
            return None
        news = Attention(known.outcome, known.ended, known.detail)
        if known.outcome is Reason.LIMITED:  # a look does not help, and the user has to come back
            return news
        if known.ended <= known.seen:
            return None
        is_in_sight = state.pane.in_sight and self._heeds_visits
        if is_in_sight or self._was_visited(state, known, known.ended):
            self._inbox.save(known.id, seen=max(time.time(), known.ended))
            return None
        is_unplaced = known.pane_pid is None and state.run is None
        if is_unplaced and known.ended < state.instance.process.started - _CLOCK_STEP:
            return None  # it was resumed, after a turn in some terminal that we know nothing of
        if known.pane_pid != state.pane.pid:
            self._inbox.save(known.id, pane_pid=state.pane.pid)
        return news

    def _of_closed(self, state: ConversationState, known: Known) -> Attention | None:
        if state.conversation.replaced_by:
            return None  # whatever it has left to do is its successor's
        is_root, run = state.conversation.kind is Kind.ROOT, self._app.runs.latest(known.id)
        root = crashes.crash_of(self._app, known.id) if is_root else None
        if root and (crashed := root.ended) and not (run and run.started > crashed):
            pane_pid = seen.pid_of(root.pane_process)
            if known.seen >= crashed or self._visits.since(crashed, [pane_pid]):
                return None
            return Attention(Reason.FAILED, crashed, root.problem or "")
        if not (run and run.ended) or run.ended <= self._started:
            return None
        if run.ended <= known.seen and known.outcome is not Reason.LIMITED:
            return None
        news = self._left_by(state, known, run)
        is_standing = news and news.since > max(self._started, known.dismissed)
        if news and is_standing and news.reason is Reason.LIMITED:  # a look does not help
            return news
        is_new = news and news.since > max(self._started, known.seen)
        if news and is_new and not self._was_visited(state, known, news.since):
            return news
        if known.seen < run.ended:
            self._inbox.save(known.id, seen=run.ended)  # so that no list looks at it again
        return None

    def _left_by(self, state: ConversationState, known: Known, run: Run) -> Attention | None:
        if run.ending is Ending.FAILED:
            return Attention(Reason.FAILED, run.ended or 0, _how_it_crashed(run))
        if run.ending is Ending.LEFT or state.conversation.command is not None:
            return None  # whoever quits an agent has it in front of them
        if run.pane is None and known.pane_pid is None:
            return None  # it was stopped in a pane of the user's, whose visits cannot be found
        known = self._learner.about_closed(state, known, run)
        if known.outcome is None or (known.outcome is Reason.DONE and not known.detail):
            return None  # it was closed in the middle of a turn
        if known.ended > (run.ended or 0):
            return None  # the user has resumed it by hand since, and left it again
        return Attention(known.outcome, known.ended, known.detail)

    def _was_visited(self, state: ConversationState, known: Known, since: float) -> bool:
        pids = [state.pane.pid if state.pane else None, known.pane_pid]
        is_from_earlier_run = state.run.started > since if state.run else not state.is_open
        if is_from_earlier_run:
            pids += map(seen.pid_of, self._inbox.supervisors(known.id))
        return self._heeds_visits and self._visits.since(since, pids)


def _how_it_crashed(run: Run) -> str:
    code = run.exit_code or 0
    death = f"Killed by signal {-code}" if code < 0 else f"Exited with code {code}"
    # After a kill, the last line is only whatever it happened to show.
    last_line = (run.last_lines or "").rpartition("\n")[2] if code > 0 else ""
    return one_line(f"{death}: {last_line}" if last_line else death, summaries.DETAIL_WIDTH)
