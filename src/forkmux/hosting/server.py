"""Reading requests, and answering each. One that has been read is carried out, come what may."""

import base64
import importlib
import json
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, Any

from forkmux import __version__
from forkmux.api import serving
from forkmux.core import App, Call
from forkmux.core.call import Event
from forkmux.core.hosts import requests
from forkmux.hosting import login, reporting
from forkmux.model import ForkmuxError
from forkmux.model.hosts import PROTOCOL, records
from forkmux.system.ssh import channel

_LONGEST_IDLE = 600  # seconds. A laptop that has gone to sleep closes no connection
# The module and function for each request. A list should not wait for the imports of a fork.
_HANDLERS = {
    "Describe": "machine:describe",
    "Load": "machine:load",
    "Look": "reporting:look",
    "Offer": "projects:offer",
    "Store": "projects:store",
    "Make": "forking:make",
    "Send": "attending:send",
    "Undelivered": "attending:undelivered",
    "Follow": "attending:follow",
    "Read": "attending:read",
    "Inspect": "attending:inspect",
    "Capture": "screens:capture",
    "ShowDialog": "screens:show_dialog",
    "Press": "screens:press",
    "Stop": "attending:stop",
    "Revive": "attending:revive",
    "AwaitEnd": "attending:await_end",
    "Attach": "terminal:attach",
    "Exec": "terminal:execute",
    "SetUp": "working:set_up",
    "RunCheck": "working:check",
    "Serve": "working:serve",
    "Log": "records:log",
    "TurnDiff": "records:turn_diff",
    "Spend": "records:spend",
    "Pull": "exchanging:pull",
    "Merge": "exchanging:merge",
    "Foresee": "removing:foresee",
    "FindCopies": "removing:find_copies",
}


def serve() -> None:
    """Until the other side has gone."""
    # No program that is started here may read a request, or print into a reply.
    line = channel.Channel(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGHUP, lambda number, frame: None)  # unlike SIG_IGN, not inherited
    with suppress(channel.Closed, channel.Silent):
        while True:
            line.await_message(time.monotonic() + _LONGEST_IDLE)
            try:
                message = line.receive()
            except channel.Garbled as error:
                cause = f"The request cannot be read: {error}."
                raise ForkmuxError(cause, "Send less, or run `forkmux update`.") from None
            # Even if nobody hears this, the request has come whole, and goes ahead.
            _tell(line, {"protocol": PROTOCOL, "version": __version__})
            if message.content.get("protocol") != PROTOCOL:
                return
            _answer(line, message)


def serve_in_terminal(word: str, call: Call) -> None:
    """A request that becomes another program, with the input and the output of ssh."""
    content = json.loads(base64.urlsafe_b64decode(word))
    if content["protocol"] != PROTOCOL:
        cause = f"The forkmux here ({__version__}) cannot work with the one that asks."
        raise ForkmuxError(cause, "Run `forkmux update` on the machine that has the older one.")
    login.restore(content["variables"])
    app = App(Call.current(call.emit))
    serving.prepare(app)
    _handle(app, _request(content), [])


def _answer(line: channel.Channel, message: channel.Message) -> None:
    def emit(event: Event) -> None:
        _tell(line, {"event": records.plain(event)})

    content = message.content
    login.restore(content["variables"])
    reply: dict[str, object] = {}
    files: list[IO[bytes]] = []
    with closing(App(Call.current(emit))) as app:
        with _failure_in(reply):
            serving.prepare(app)
            if content["wishes"]:
                from forkmux.hosting import removing

                removing.grant(app, [records.typed(requests.Wish, w) for w in content["wishes"]])
                reply["has_heeded_wishes"] = True
            result = _handle(app, _request(content), message.files)
            if isinstance(result, reporting.WithFiles):
                result, files = result
            reply["result"] = records.plain(result)
        # Whatever else fails, the other machine must learn of a fork that stands.
        with _failure_in({}):
            reply["reports"] = records.plain(reporting.reports(app, _ids(_request(content))))
    _tell(line, {**reply, "now": time.time()}, files)


@contextmanager
def _failure_in(reply: dict[str, object]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        from forkmux.present import failures

        failure = failures.explained(error)
        reply["failure"] = {k: getattr(failure, k) for k in ("code", "cause", "hint", "detail")}


def _request(content: Mapping[str, Any]) -> Any:
    if content["request"] not in _HANDLERS:
        cause = f"This forkmux ({__version__}) is too old for that."
        raise ForkmuxError(cause, "Run `forkmux update` there.")
    return records.typed(getattr(requests, content["request"]), content["fields"])


def _handle(app: App, request: Any, files: list[IO[bytes]]) -> Any:
    module, _, name = _HANDLERS[type(request).__name__].partition(":")
    handler = getattr(importlib.import_module(f"forkmux.hosting.{module}"), name)
    return handler(app, request, *files)


def _ids(request: Any) -> list[str]:
    """Of the conversations whose reports go with the reply."""
    if isinstance(request, requests.Look):
        return list(request.ids)
    return [getattr(request, key) for key in ("id", "server") if hasattr(request, key)]


def _tell(
    line: channel.Channel, content: Mapping[str, object], files: Sequence[IO[bytes]] = ()
) -> None:
    with suppress(channel.Closed):
        line.send(content, files)
