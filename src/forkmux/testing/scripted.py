"""A scripted model on loopback, for the contract suite and the tests. It records each request.

The last prompt is the script:

    RUN: command    a call of the agent's shell tool, and then "DONE: its output"
    TOOL: NAME JSON a call of any tool, with these arguments, and then "DONE: its result"
    HOLD            no answer until `release()`. It can follow a TOOL
    SLOW            the reasoning and the start of an answer, and the rest after `release()`
    FAIL            HTTP 400
    anything else   "ECHO: the prompt"

Each answer starts with signed reasoning. A history that the real API would refuse is refused.
A limit, a throttle and the like are arranged by calls, since a prompt travels on to other agents.
"""

import json
import math
import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

from forkmux.agents import registry
from forkmux.agents.spec import load
from forkmux.model import Environ, NamedTuple, UsageError
from forkmux.model.turns import Usage
from forkmux.testing.api_rules.common import WINDOW, Api, Breach, Posted
from forkmux.testing.outages import Cause, Outage, Outages, failure

PAUSE = ": pause"  # among events: the rest of the stream is held back until `release()`

Event = Mapping[str, Any] | str


class Said(NamedTuple):
    role: str  # "user", "assistant", "tool" or "system"
    text: str


class Request(NamedTuple):
    """A request for the next step of a conversation, in no vendor's form."""

    model: str | None
    # In order, a text block each, less the system prompt. What the agent injects is "system".
    messages: tuple[Said, ...]
    has_tools: bool = True
    agent: str = ""
    body: Mapping[str, Any] = {}
    headers: Mapping[str, str] = {}  # with lower-case names
    received: float = 0  # epoch seconds
    warnings: tuple[str, ...] = ()  # rules that it breaks, though the API would answer it
    outage: Outage | None = None  # why it was turned away

    @property
    def posted(self) -> Posted:
        return Posted("", self.headers, self.body)

    def texts(self, role: str) -> list[str]:
        return [said.text for said in self.messages if said.role == role]

    @property
    def prompt(self) -> str:
        return "".join(self.texts("user")[-1:])

    @property
    def last(self) -> Said | None:
        return next((said for said in reversed(self.messages) if said.role != "system"), None)


class Reply(NamedTuple):
    """Either words, or a call of a tool."""

    say: str | None = None
    later: str = ""  # what follows `say` after a pause
    tool: str | None = None
    arguments: Mapping[str, Any] = {}
    thought: str = "Following the script."


class Refusal(NamedTuple):
    agent: str
    rules: tuple[str, ...]
    message: str
    body: Mapping[str, Any]
    is_agents_own: bool  # the agent sends the same with no forkmux involved


class Response(NamedTuple):
    content_type: str
    body: str
    status: int = 200
    headers: Mapping[str, str] = {}
    usage: Usage | None = None  # the tokens that it reports

    @classmethod
    def json(cls, value: object, status: int = 200) -> "Response":
        return cls("application/json", json.dumps(value), status)

    @classmethod
    def events(cls, *events: Event) -> "Response":
        """Server-sent events, each named after its `type` if it has one."""
        body = ""
        for event in events:
            if isinstance(event, str):
                body += f"{PAUSE}\n\n" if event == PAUSE else f"data: {event}\n\n"
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                body += f"{name}data: {json.dumps(event)}\n\n"
        return cls("text/event-stream", body)


class ScriptedSetup:
    """How one agent runs unattended against the scripted model. See `setups`."""

    arguments: ClassVar[tuple[str, ...]] = ()  # for each start
    ready: ClassVar[str]  # a pattern that its screen shows once it takes input
    settle: ClassVar[float] = 0  # seconds that it needs between a paste and Enter
    api: ClassVar[Api | None] = None  # whose rules its requests must keep
    shell_tool: ClassVar[str] = "Bash"
    other_model: ClassVar[str] = "two"  # for `--model`. Requests name the part after any "/"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        """Write config for no login, no dialog and no network. Return the variables it needs."""
        raise NotImplementedError

    def trust(self, home: Path, folder: Path) -> None:
        """Record that the user trusts a folder."""

    def trust_hooks(self, home: Path, environ: Environ) -> None:
        """Record that the user has reviewed the hooks which `forkmux setup` added."""

    def shell_arguments(self, command: str) -> dict[str, Any]:
        return {"command": command}

    def read(self, path: str, body: Mapping[str, Any]) -> Request | Response:
        """The request, or the response to a side request, such as one for a title."""
        raise NotImplementedError

    def write(self, request: Request, reply: Reply) -> Response:
        raise NotImplementedError

    def is_own_fault(self, breaches: Sequence[Breach], body: Mapping[str, Any]) -> bool:
        """Whether the agent is known to break these rules in this way by itself."""
        return False


def scripted_setup(agent: str) -> ScriptedSetup:
    spec = registry.specs().get(agent)
    if not spec or not spec.scripted_setup:
        raise UsageError(f"{agent} has no scripted setup.", "Name one in its AgentSpec.")
    found: ScriptedSetup = load(spec.scripted_setup)()
    return found


def _reply_to(request: Request, setup: ScriptedSetup) -> Reply:
    last = request.last
    if last and last.role == "tool":
        return Reply(say=f"DONE: {last.text[-500:].strip()}")
    if last and last.role == "assistant":  # the agent woke the model, and the script has been run
        return Reply(say="NOTED")
    # Only on the last line, so that a brief that quotes an earlier prompt does not run it again.
    if request.has_tools and (command := re.search(r"RUN: ?(.+)\s*\Z", request.prompt)):
        return Reply(tool=setup.shell_tool, arguments=setup.shell_arguments(command[1]))
    if request.has_tools and (
        call := re.search(r"TOOL: ?(\S+) (\{.*\})( HOLD)?\s*\Z", request.prompt)
    ):
        return Reply(tool=call[1], arguments=json.loads(call[2]))
    echo = f"ECHO: {request.prompt[-200:].strip()}"
    if request.prompt.rstrip().endswith("SLOW"):
        return Reply(say=f"{echo}\n\n", later="That is all.")  # Codex shows only whole lines
    return Reply(say=echo)


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[Request] = []
        self.refusals: list[Refusal] = []
        self.reported: list[tuple[Request, Usage]] = []  # what each answer said that it took
        self.window = WINDOW  # tokens
        self.released = threading.Event()
        self._outages = Outages()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def url(self, agent: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{agent}"

    def release(self) -> None:
        """Answer every request that is on HOLD or SLOW now."""
        released, self.released = self.released, threading.Event()
        released.set()

    def limit(
        self, agent: str, seconds: float = 7200, *, after_tool: bool = False, key: str | None = None
    ) -> None:
        """Have an account at its usage limit, for `seconds` from the first request that meets it.

        With `after_tool`, that is the next to bring a tool's result. `key` picks one API key.
        """
        self._outages.add(Outage(Cause.LIMIT, agent, key, seconds, after_tool=after_tool))

    def throttle(self, agent: str, times: int = 1) -> None:
        self.turn_away(agent, Cause.THROTTLE, times)

    def overload(self, agent: str, times: int = 1) -> None:
        self.turn_away(agent, Cause.OVERLOAD, times)

    def turn_away(
        self,
        agent: str,
        cause: Cause,
        times: float = math.inf,
        *,
        after_tool: bool = False,
        key: str | None = None,
    ) -> None:
        """For any cause but a limit, which needs a reset time."""
        self._outages.add(Outage(cause, agent, key, times=times, after_tool=after_tool))

    def lift(self, agent: str, key: str | None = None) -> None:
        """Answer this agent as usual again."""
        self._outages.lift(agent, key)

    def close(self) -> None:
        self.release()
        self.shutdown()
        self.server_close()

    def answer(self, path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> Response:
        received, released = time.time(), self.released
        agent, _, rest = path.removeprefix("/").partition("/")
        setup = scripted_setup(agent)
        posted = Posted(f"/{rest}", headers, body, self.window)
        request = setup.read(posted.path, body)
        script = "" if isinstance(request, Response) else request.prompt.rstrip()
        # After FAIL, Claude Code tries again with other tools, which the script has provoked.
        is_checked = not script.endswith("FAIL")
        breaches = list(setup.api.check(posted)) if setup.api and is_checked else []
        if setup.api and (refused := [breach for breach in breaches if breach.refused]):
            message = setup.api.explain(refused)
            is_own = setup.is_own_fault(refused, body)
            self.refusals.append(Refusal(agent, _rules(refused), message, body, is_own))
            return Response.json(setup.api.error(refused[0], message), refused[0].status)
        if isinstance(request, Response):
            return request
        request = request._replace(agent=agent, body=body, headers=headers, received=received)
        has_result = request.last is not None and request.last.role == "tool"
        outage = self._outages.meet(agent, headers, has_result)
        self.requests.append(request._replace(warnings=_rules(breaches), outage=outage))
        if outage:
            failed = failure(outage)
            return Response.json(failed.body, failed.status)._replace(headers=failed.headers)
        if script.endswith("HOLD") and not (has_result and script.endswith("} HOLD")):
            released.wait()
        if script.endswith("FAIL"):
            problem = {"type": "invalid_request_error", "code": 400, "message": "scripted failure"}
            return Response.json({"type": "error", "error": problem}, 400)
        response = setup.write(request, _reply_to(request, setup))
        if response.usage:
            self.reported.append((request, response.usage))
        return response


def _rules(breaches: Sequence[Breach]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(breach.rule for breach in breaches))


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        released = self.server.released
        self._send(self.server.answer(self.path, headers, body), released)

    def do_GET(self) -> None:
        self._send(Response.json({}, 404))

    def log_message(self, format: str, *args: object) -> None:
        """Agents' requests are recorded, not printed."""

    def _send(self, response: Response, released: threading.Event | None = None) -> None:
        first, paused, rest = response.body.encode().partition(f"\n{PAUSE}\n\n".encode())
        first += b"\n" if paused else b""
        with suppress(OSError):  # the agent was interrupted
            self.send_response(response.status)
            self.send_header("content-type", response.content_type)
            self.send_header("content-length", str(len(first) + len(rest)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(first)
            if paused and released:
                released.wait()
            self.wfile.write(rest)
