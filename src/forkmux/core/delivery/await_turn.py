"""Waiting until the turn that was asked for has ended."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, limits, successors, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import deliver
from forkmux.model import ForkmuxError, NeedsUser, TimedOut, one_line
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.go_on.limits import Handling, Limit, error_of, reset_sentence
from forkmux.model.turns import Progress as Progress, Turn
from forkmux.store.go_on import limit_watch
from forkmux.system.waiting import until

if TYPE_CHECKING:
    from forkmux.core.delivery.remote_watch import RemoteWatch

# A turn can end with no answer, after Esc or an error. It has if the agent stays idle this long.
_SILENCE = 2
_WATCHER_CHECK = 5  # seconds between looks at whether the process for `on_limit` still runs


class Watch:
    """Follows one conversation to the end of its last turn, or of the one that `message` began.

    `state` is the latest look, at its successor if it has been continued. `problem` says why it
    FAILED.
    """

    def __init__(self, app: App, state: ConversationState, message: Message | None = None) -> None:
        self._app = app
        self._message = message
        self._idle_since: float | None = None
        self._watcher_checked = float("-inf")
        self.state = state
        self.progress = Progress.WORKING
        self.problem = ""
        self.answer = ""
        self.is_limited = False

    def look(self) -> Progress:
        self._follow_work()
        if self.state.conversation.host:
            return self._look_on_host()
        pending = deliver.advance(self._app, look_again(self._app, self.state))
        # The status is read after the delivery, so that it is not the idleness from before.
        self.state = look_again(self._app, self.state)
        last = next(reversed(self._app.messages.to(self.state.conversation.id)), None)
        if self._message:
            last = self._message = deliver.as_now(self._app, self._message)
            pending = last if last.state.is_pending else None
        judged = self._overtaken() or self._at_limit(pending)
        self.progress = judged or self._judge(last, pending is not None)
        if self.progress is Progress.FAILED and self._follow_work():  # it was closed for that
            self.progress, self.problem, self.is_limited = Progress.WORKING, "", False
        return self.progress

    @cached_property
    def _remote(self) -> "RemoteWatch":
        from forkmux.core.delivery.remote_watch import RemoteWatch

        return RemoteWatch(self._app)

    def _look_on_host(self) -> Progress:
        from forkmux.core.conversations import remote

        if (news := self._remote.look(self.state.conversation, self._message)) is None:
            return self.progress
        self.state = remote.state_of(self._app, self.state.conversation)
        self.problem, self.answer = one_line(news.problem, 500), news.answer
        self.progress, self.is_limited = news.progress, news.is_limited
        if self.progress is Progress.FAILED and self._follow_work():  # it was closed for that
            self.progress = Progress.WORKING
        return self.progress

    def _follow_work(self) -> bool:
        if (heir := successors.successor_of(self._app, self.state)) is None:
            return False
        self._app.notice(f"The work of {self.state.name} goes on in {heir.name}.")
        self.state, self._idle_since = Snapshot(self._app).of(heir), None
        moved = self._message and self._app.messages.get(self._message.id)
        self._message = moved if moved and moved.conversation == heir.id else None
        return True

    def _at_limit(self, pending: Message | None) -> Progress | None:
        """A message from after the limit tries again, and is waited for."""
        limit = limits.of(self._app, self.state)
        if limit is None or (pending and (pending.sent or pending.created) > limit.since):
            return None
        turns = self._turns() if self._message and not pending else []
        if self._answered(turns) and turns and not turns[-1].error:
            return None  # the limit has stopped a later turn than the one that is waited for
        if not self._is_seen_to(limit):
            return self._fail_at_limit(limit.resets)
        if not pending:  # its answer will come in a later turn, or in another conversation
            self._message = None
        return Progress.WORKING

    def _is_seen_to(self, limit: Limit) -> bool:
        """Whether `on_limit` will have the work go on, or has yet to decide."""
        if not (self._app.config.on_limit and self.state.is_open):
            return False
        if limit.handling is Handling.OVER:
            return False
        if time.monotonic() - self._watcher_checked > _WATCHER_CHECK:
            self._watcher_checked = time.monotonic()
            limit_watch.ensure_running()
        return True

    def _fail_at_limit(self, resets: float | None) -> Progress:
        self.is_limited = True
        # With no reset, only the agent's words tell what to do, as when the credit is spent.
        more = reset_sentence(resets) or one_line(self._words_at_limit(), 300)
        return self._fail(f"It is at its usage limit. {more}".rstrip())

    def _words_at_limit(self) -> str:
        if held := limits.held_by(self.state):
            return held.text
        turns = transcripts.turns_if_readable(self._app, self.state)
        return turns[-1].error.text if turns and turns[-1].error else ""

    def _overtaken(self) -> Progress | None:
        """A later message arrives only between turns, and its row then replaces this one's."""
        if not self._message or self._app.messages.get(self._message.id):
            return None
        turns = self._turns()
        is_over = self._answered(turns) or (turns and turns[-1].error)
        return self._ended(turns) if is_over else None

    def _turns(self) -> list[Turn]:
        """Up to the one that is waited for."""
        turns = transcripts.turns_so_far(self._app, self.state)
        if not self._message:
            return turns
        begun = deliver.turn_for(self._message, turns)
        end = turns.index(begun) + 1 if begun else 0
        # What the user types during a turn cuts it in two, and the answer is in the second part.
        while 0 < end < len(turns) and turns[end].mid_turn and not self._answered(turns[:end]):
            end += 1
        return turns[:end]

    def _judge(self, last: Message | None, undelivered: bool) -> Progress:
        state = self.state
        if state.status is not Status.IDLE or undelivered:
            self._idle_since = None
        if state.status is Status.FAILED:
            run = self._app.runs.latest(state.conversation.id)
            return self._fail(f"It exited with code {run and run.exit_code}.")
        if last and last.state is Delivery.FAILED:
            return self._fail(f"The last message did not reach it. {last.problem}")
        if not state.is_open:
            turns = [] if undelivered else self._turns()
            if undelivered or (last and not self._answered(turns)):
                return self._fail("It was closed before it answered.")
            return self._ended(turns)
        if state.status is Status.WAITING:
            return Progress.AT_DIALOG
        if state.status is not Status.IDLE or undelivered:
            return Progress.WORKING
        self._idle_since = self._idle_since or time.monotonic()
        silent = time.monotonic() - self._idle_since > _SILENCE
        turns = self._turns()
        return self._ended(turns) if silent or self._answered(turns) else Progress.WORKING

    def _ended(self, turns: Sequence[Turn]) -> Progress:
        if turns and error_of(turns[-1]) and self._app.config.on_limit and self._message:
            self._message = None  # the work has gone on in a later turn
            return Progress.WORKING
        if turns and (limit := error_of(turns[-1])):
            return self._fail_at_limit(limit.resets)
        if turns and turns[-1].error:
            return self._fail(f"Its turn ended in an error: {one_line(turns[-1].error.text, 300)}")
        if not turns and self._message and self.state.agent.can(Ability.READ):
            return self._fail("Its turn was taken back.")
        self.answer = turns[-1].answer if turns else ""
        return Progress.DONE

    def _answered(self, turns: Sequence[Turn]) -> bool:
        if not self.state.agent.can(Ability.READ):
            return not self.state.is_open
        if not turns:
            return self._message is None
        return bool(turns[-1].steps) and isinstance(turns[-1].steps[-1], str)

    def _fail(self, problem: str) -> Progress:
        self.problem = problem
        return Progress.FAILED


def follow(watches: Sequence[Watch], timeout: float | None) -> None:
    """Returns when all are done. Raises as soon as one fails or needs the user."""

    def finished() -> bool:
        for watch in watches:
            if watch.progress is not Progress.DONE:
                watch.look()
        for watch in watches:
            _raise_if_stuck(watch)
        return all(watch.progress is Progress.DONE for watch in watches)

    if not until(finished, timeout, slowest=0.3):
        slow = ", ".join(w.state.name for w in watches if w.progress is not Progress.DONE)
        raise TimedOut(f"Still at work after {timeout:g} s: {slow}.", "Wait again, or go and look.")


def _raise_if_stuck(watch: Watch) -> None:
    name = watch.state.name
    if watch.progress is Progress.AT_DIALOG:
        raise NeedsUser(f"{name} waits for an answer.", f"Go there with `forkmux jump {name}`.")
    if watch.progress is Progress.FAILED:
        cause = f"{name} did not finish. {watch.problem}"
        if watch.is_limited:
            raise ForkmuxError(cause, f"`forkmux continue {name} --to AGENT` goes on in another.")
        raise ForkmuxError(cause, f"Open it with `forkmux jump {name}`.")
