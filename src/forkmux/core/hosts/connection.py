"""Asking a host something, and checking its reply.

Every request can be repeated without harm, as a host notes those that could not be otherwise.
"""

import base64
import json
import time
from collections.abc import Mapping, Sequence
from typing import IO, Any, Generic, TypeVar

from forkmux.core import App
from forkmux.core.call import Event, EventKind
from forkmux.core.hosts import known, outages, reports, requests, sessions
from forkmux.core.hosts.known import Host
from forkmux.model import Environ, ForkmuxError, NamedTuple, clipped, errors, one_line, printable
from forkmux.model.hosts import PROTOCOL, Unreachable, records
from forkmux.model.hosts.reports import Report
from forkmux.store import database
from forkmux.store.hosts.tables import Hosts, RemoteForks
from forkmux.system import log
from forkmux.system.ssh import channel
from forkmux.system.ssh.session import Session

Reply = TypeVar("Reply")
_PATIENCE = 30  # seconds for a host to say that it has heard a request
_LONGEST_WORDS = 4000  # characters of one event or error
_SMALL = 200_000  # bytes
_NOT_FOUND = (126, 127)  # a shell's exit codes


class Incompatible(ForkmuxError):
    def __init__(self, name: str, theirs: str) -> None:
        from forkmux.system import installation

        ours = installation.version()
        cause = f"The forkmux on {name} ({theirs}) cannot work with this one ({ours})."
        super().__init__(cause, "Run `forkmux update` on the machine that has the older one.")


class Gone(errors.NotFound):
    """The host no longer has that fork, or its files."""


_CONNECTION_ERRORS = (channel.Closed, channel.Silent, channel.Garbled, records.Misfit, Incompatible)
_KINDS = {
    "gone": Gone,
    **{k.code: k for k in (errors.UsageError, errors.NeedsUser, errors.TimedOut, errors.NotFound)},
}


class Heard(NamedTuple):
    protocol: int
    version: str


class Failure(NamedTuple):
    code: str
    cause: str
    hint: str
    detail: str


class Outcome(NamedTuple):
    """What every reply has, beside its result."""

    now: float
    reports: tuple[Report, ...] = ()
    failure: Failure | None = None
    has_heeded_wishes: bool = False


def ask(
    app: App, name: str, request: Any, reply: type[Reply], files: Sequence[IO[bytes]] = ()
) -> Reply:
    return begin(app, name, request, reply, files).result()


def begin(
    app: App, name: str, request: Any, reply: type[Reply], files: Sequence[IO[bytes]] = ()
) -> "Call[Reply]":
    return Call(app, host_named(app, name), request, reply, files)


def host_named(app: App, name: str) -> Host:
    return known.learnt(app, name) or meet(app, known.search(app, name, known.ssh_to(app, name)))[0]


def meet(app: App, host: Host, *, with_logins: bool = False) -> tuple[Host, requests.Description]:
    """Have a host whose forkmux has just been found describe itself, and remember it."""
    described = Call(app, host, requests.Describe(with_logins), requests.Description).result()
    hosts = Hosts(app.database)
    with database.transaction(app.database):
        before = hosts.get(host.name)
        is_same = before and before.destination == host.ssh.destination
        was_explained = bool(before and is_same and before.was_explained)
        learnt = host.known._replace(variables=described.variables, was_explained=was_explained)
        hosts.drop(host.name)
        hosts.add(learnt)
    return host._replace(known=learnt), described


def warm_up(app: App, name: str) -> None:
    """Connect now, and let the host start its Python while this machine does something else."""
    host = host_named(app, name)
    if not app.call.lends_terminal or host.ssh.is_connected():  # else it may ask, amid our output
        sessions.put_back(host, sessions.take(host) or sessions.start(app, host, may_ask=False))


def in_terminal(app: App, name: str, request: Any, *, terminal: bool) -> tuple[list[str], Environ]:
    """The command for a request that takes over the input and the output, and its environment."""
    host = host_named(app, name)
    word = base64.urlsafe_b64encode(json.dumps(_content(host, request)).encode()).decode()
    command = sessions.serving(host, word)
    return host.ssh.running(command, host.environ(app), may_ask=terminal, terminal=terminal)


class Call(Generic[Reply]):
    """A request that is under way. Several hosts can be asked before any has answered."""

    def __init__(
        self,
        app: App,
        host: Host,
        request: Any,
        reply: type[Reply],
        files: Sequence[IO[bytes]] = (),
        *,
        may_ask: bool = True,
    ) -> None:
        outages.require_none(host.name)
        self._app, self._host, self._reply, self._sent_files = app, host, reply, files
        self._may_ask = may_ask and app.call.lends_terminal
        self._wishes = [f for f in RemoteForks(app.database).with_wishes() if f.host == host.name]
        wishes = [json.loads(fork.wish or "") for fork in self._wishes]
        self._content = {**_content(host, request), "wishes": wishes}
        self._ids = {*getattr(request, "ids", ())}
        self._ids |= {getattr(request, key) for key in ("id", "server") if hasattr(request, key)}
        self._was_heard = False
        self.files: list[IO[bytes]] = []  # those that came with the reply
        log.write("host asked", host=host.name, request=type(request).__name__)
        session = sessions.take(host)
        self._is_reused = session is not None
        self._send(session)

    def result(self, *, patience: float | None = None, deadline: float | None = None) -> Reply:
        """`patience` is for the first sign of life, and `deadline` for the whole reply."""
        try:
            message = self._receive(_PATIENCE if patience is None else patience, deadline)
            outcome = records.typed(Outcome, message.content)
            given = message.content.get("result")
            result = None if outcome.failure else records.typed(self._reply, given)
        except BaseException as error:
            failure = self._failed(error)
            if isinstance(failure, Unreachable):
                outages.note(self._host.name, failure)
            raise failure from None
        sessions.put_back(self._host, self._session)
        self.files = message.files
        self._take_in(outcome)
        if result is None:
            assert outcome.failure is not None
            raise _raised_there(self._host.name, outcome.failure)
        return result

    def _send(self, session: Session | None) -> None:
        self._session = session or sessions.start(self._app, self._host, may_ask=self._may_ask)
        self._sent = time.monotonic()
        try:
            self._session.channel.send(self._content, self._sent_files)
        except channel.Closed:
            return  # reading the reply tells why
        self._sent = time.monotonic()

    def _receive(self, patience: float, deadline: float | None) -> channel.Message:
        try:
            self._await_sign_of_life(patience, deadline)
        except channel.Closed:
            if not self._is_reused:
                raise
            self._session.close()  # the network has changed since it was last used
            self._send(None)
            self._await_sign_of_life(patience, deadline)
        while "event" in (message := self._session.channel.receive(deadline)).content:
            event = records.typed(Event, message.content["event"])
            is_output = event.kind is EventKind.PROGRESS
            text = _words(event.text if is_output else f"On {self._host.name}: {event.text}")
            self._app.call.emit(event._replace(text=text))
        return message

    def _await_sign_of_life(self, patience: float, deadline: float | None) -> None:
        may_be_typing = self._may_ask and not self._host.ssh.is_connected()
        # ssh holds megabytes that a slow network has yet to take, and itself notices a dead one.
        may_be_sending = sum(file.tell() for file in self._sent_files) > _SMALL
        limits = deadline, None if may_be_typing or may_be_sending else self._sent + patience
        limit = min(filter(None, limits), default=None)
        heard = records.typed(Heard, self._session.channel.receive(limit).content)
        if heard.protocol != PROTOCOL:
            raise Incompatible(self._host.name, one_line(heard.version, 40))
        self._was_heard = True

    def _take_in(self, outcome: Outcome) -> None:
        app, name = self._app, self._host.name
        if (stored := Hosts(app.database).get(name)) and stored.failed:
            Hosts(app.database).update(name, failed=None)
        for fork in self._wishes if outcome.has_heeded_wishes else ():
            RemoteForks(app.database).clear_wish(fork.id, fork.wish)
        reports.keep(app, name, [r for r in outcome.reports if r.id in self._ids], outcome.now)

    def _failed(self, error: BaseException) -> BaseException:
        name, ssh = self._host.name, self._host.ssh
        code, said = self._session.ending() if isinstance(error, channel.Closed) else (None, "")
        self._session.close()
        if not isinstance(error, _CONNECTION_ERRORS):
            return error
        if not self._host.known.failed:
            Hosts(self._app.database).update(name, failed=time.time())
        again = f"`forkmux host doctor {name}` looks at it."
        if isinstance(error, channel.Garbled | records.Misfit):
            return Unreachable(f"The reply of {name} cannot be read: {error}.", again)
        if isinstance(error, channel.Silent):
            return Unreachable(f"{name} does not answer.", again)
        if isinstance(error, Incompatible):
            return error
        if self._was_heard:
            cause = f"The connection to {name} was cut."
            return Unreachable(cause, "Run the command again.", detail=_words(said))
        if code == errors.UsageError.exit_code:  # it has no `host` command
            return Incompatible(name, "an older release")
        if code in _NOT_FOUND:
            cause = f"forkmux is no longer where it was on {name}."
            return ForkmuxError(cause, f"`forkmux host doctor {name}` looks for it again.")
        return known.unreachable(name, ssh, _words(said))


def _content(host: Host, request: Any) -> Mapping[str, object]:
    asked = {"request": type(request).__name__, "fields": records.plain(request)}
    return {"protocol": PROTOCOL, "variables": host.known.variables, **asked}


def _raised_there(name: str, failure: Failure) -> ForkmuxError:
    kind = _KINDS.get(failure.code, ForkmuxError)
    cause = _words(f"On {name}: {failure.cause}")
    where = f" Run git on {name} for that." if "`git " in failure.hint else ""
    return kind(cause, _words(failure.hint) + where, detail=_words(failure.detail))


def _words(text: str) -> str:
    return printable(clipped(text, _LONGEST_WORDS))
