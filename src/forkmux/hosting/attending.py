"""Talking to a fork here for the user on another machine."""

from forkmux.core import App
from forkmux.core.conversations import settings_of, transcripts
from forkmux.core.conversations.state import process_of
from forkmux.core.delivery import await_turn
from forkmux.core.hosts import requests
from forkmux.core.runs import reviving, sending, stopping
from forkmux.hosting import login
from forkmux.hosting.reporting import state_of
from forkmux.model.conversation import Status
from forkmux.model.turns import Progress
from forkmux.store.hosts import receipts
from forkmux.system import processes, waiting
from forkmux.workflows.attend import messages

_LONGEST_WAIT = 300  # seconds. A laptop that has gone to sleep closes no connection
_SETTLING = 4  # seconds, which are enough to tell that an idle agent has ended its turn


def send(app: App, request: requests.Send) -> requests.Messages:
    if not (state := state_of(app, request.id)).is_open:
        app = login.logged_in(app)
        state = state_of(app, request.id)
    is_repeat = receipts.has(app.database, request.message)
    sent = sending.send(app, state, request.text, once=request.message)
    return requests.Messages((sent._replace(text=""),), is_repeat)


def undelivered(app: App, request: requests.Undelivered) -> requests.Messages:
    if request.action == "retry":
        app = login.logged_in(app)
    state = state_of(app, request.id)
    return requests.Messages(tuple(sending.undelivered(app, state, request.action)))


def follow(app: App, request: requests.Follow) -> requests.Followed:
    watch = await_turn.Watch(app, state_of(app, request.id), request.message)

    def is_clear() -> bool:
        return watch.look() is not Progress.WORKING or watch.state.status is not Status.IDLE

    waiting.until(is_clear, _SETTLING, first=0.1)
    return requests.Followed(watch.progress, watch.problem, watch.answer, watch.is_limited)


def read(app: App, request: requests.Read) -> requests.History:
    state = state_of(app, request.id)
    if state.conversation.command is not None:
        printed = messages.last_turns(app, state.conversation.id, 1)[1]
        return requests.History(tuple(printed), "")
    turns = transcripts.turns(app, state)
    inherited = turns[: transcripts.count_inherited(app, state.conversation, turns)]
    wanted = turns[-(request.last or 0) :]
    return requests.History(tuple(wanted), inherited[-1].id if inherited else "")


def inspect(app: App, request: requests.Inspect) -> requests.Inspected:
    state = state_of(app, request.id)
    settings = settings_of(app, state)
    draft = state.agent.input.draft(state.instance) if state.instance else None
    return requests.Inspected(settings.model, settings.permission, draft, settings.assumed)


def stop(app: App, request: requests.Stop) -> requests.Nothing:
    stopping.stop(app, state_of(app, request.id))
    return requests.Nothing()


def revive(app: App, request: requests.Revive) -> requests.Nothing:
    if not state_of(app, request.id).is_open:
        app = login.logged_in(app)
        reviving.revive(app, state_of(app, request.id))
    return requests.Nothing()


def await_end(app: App, request: requests.AwaitEnd) -> requests.Nothing:
    process = process_of(state_of(app, request.id))
    sshd = processes.myself().ancestors()[:1]  # which ends when the connection is cut
    if process:
        waiting.until(
            lambda: not all(p.alive() for p in (process, *sshd)), _LONGEST_WAIT, slowest=1
        )
    return requests.Nothing()
