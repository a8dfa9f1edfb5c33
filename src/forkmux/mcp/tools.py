"""What each tool does: it checks that the caller may, and then calls the public function."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import Any

from forkmux.api import public as forkmux
from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.mcp import arguments
from forkmux.mcp.results import MOST_ITEMS, Result, paged
from forkmux.model import NamedTuple, few, races
from forkmux.present import projects, shapes
from forkmux.workflows.tool_calls import guards
from forkmux.workflows.tool_calls.caller import Caller, ref_of

_LOOK = 5  # seconds of a wait between looks at whether it has been cancelled
_END_OF_LOG = 4000  # bytes


class Use(NamedTuple):
    """One call of a tool."""

    app: App
    caller: Caller
    cancelled: Event
    latest_end: float  # of a wait, on the monotonic clock


def fork(use: Use, given: arguments.Fork) -> Result:
    parent = use.caller.find(given.ref, follow=False)
    entry = races.Entry(given.agent or parent.conversation.agent, given.model)
    options = _fork_options(use.caller, parent, [entry], given)
    if given.summarize:
        guards.known_agent(use.caller, given.summarize)
    return _result(forkmux.fork(_ref(use, parent), call=use.app, **options))


def race(use: Use, given: arguments.Race) -> Result:
    parent = use.caller.find(given.ref, follow=False)
    options = _fork_options(use.caller, parent, races.parse(",".join(given.to)), given)
    return {"entrants": forkmux.as_json(forkmux.race(_ref(use, parent), call=use.app, **options))}


def _fork_options(
    caller: Caller,
    parent: ConversationState,
    entries: list[races.Entry],
    given: arguments.Fork | arguments.Race,
) -> dict[str, Any]:
    guards.for_text(caller, given.prompt or "")
    guards.for_forks(caller, parent, entries)
    return given.model_dump(exclude={"ref"}, exclude_none=True)


def _ref(use: Use, state: ConversationState) -> str | None:
    return None if use.caller.is_itself(state) else ref_of(state)


def list_(use: Use, given: arguments.List) -> Result:
    caller = use.caller
    ours = {s.conversation.id for s in caller.snapshot.all() if caller.project.has(s.conversation)}
    rows = forkmux.conversations(open_only=given.open_only, call=use.app)
    # A long list loses its end, so the open ones come first, and then the newest.
    ordered = sorted((r for r in reversed(rows) if r.id in ours), key=_is_out_of_the_way)
    own = caller.state.conversation.id if caller.state else None
    return {"you": own, "conversations": forkmux.as_json(ordered)}


def _is_out_of_the_way(row: forkmux.Conversation) -> bool:
    return row.status in ("closed", "failed") if row.host else row.pane is None


def send(use: Use, given: arguments.Send) -> Result:
    target = use.caller.find_other(given.ref)
    guards.for_text(use.caller, given.text)
    guards.for_message(use.caller, target)
    return _result(forkmux.send(ref_of(target), given.text, call=use.app), without="text")


def wait(use: Use, given: arguments.Wait) -> Result:
    states = [use.caller.find_other(ref) for ref in given.refs]
    refs = [ref_of(state) for state in states]
    end = min(use.latest_end, time.monotonic() + (given.timeout or float("inf")))
    use.app.progress(f"Waiting for {few([state.name for state in states])}")
    while True:
        with suppress(forkmux.TimedOut):
            left = max(end - time.monotonic(), 0)
            done = forkmux.wait(*refs, timeout=min(left, _LOOK), call=use.app)
            return {"finished": True, "conversations": [_with_answer(use, row) for row in done]}
        if use.cancelled.is_set() or time.monotonic() >= end:
            break
    now = use.caller.later()
    rows = [shapes.conversation(now.find(ref)) for ref in refs]
    return {"finished": False, "conversations": forkmux.as_json(rows), "hint": "Call wait again."}


def _with_answer(use: Use, row: forkmux.Conversation) -> Result:
    try:
        answer = forkmux.read(row.id, call=use.app).answer
    except (forkmux.NotFound, forkmux.Unsupported):  # it has had no turn, or cannot be read
        answer = ""
    return {**_result(row), "answer": answer}


def read(use: Use, given: arguments.Read) -> Result:
    ref = ref_of(use.caller.find(given.ref))
    reading = forkmux.read(ref, turns=given.turns or 1, call=use.app)
    if given.turns:
        return _result(reading._replace(turns=reading.turns[::-1]), without="answer")
    return paged(_result(reading, without="turns"), "answer", given.offset)


def diff(use: Use, given: arguments.Diff) -> Result:
    ref = ref_of(use.caller.find(given.ref, follow=given.turn is None))
    found = forkmux.diff(ref, paths=given.paths or (), turn=given.turn, call=use.app)
    return paged(_result(found), "patch", given.offset)


def check(use: Use, given: arguments.Check) -> Result:
    ref = ref_of(use.caller.find(given.ref))
    if not given.last:
        guards.for_check(use.caller)
    done = forkmux.check(ref, run=not given.last, call=use.app)
    return {**_result(done), "output": projects.end_of_output(done, _END_OF_LOG)}


def _check_if_stale(use: Use, given: arguments.Check) -> Result:
    last = check(use, arguments.Check(ref=given.ref, last=True))
    return check(use, given) if last["stale"] else last


def log(use: Use, given: arguments.Log) -> Result:
    turns = forkmux.log(ref_of(use.caller.find(given.ref, follow=False)), call=use.app)
    wanted = [turn for turn in turns if given.before is None or turn.turn < given.before]
    return {"turns": forkmux.as_json(wanted[::-1])}


def blame(use: Use, given: arguments.Blame) -> Result:
    return _result(forkmux.blame(use.caller.file(given.path), given.line, call=use.app))


def search(use: Use, given: arguments.Search) -> Result:
    among = use.caller.project.has
    limit = min(given.limit, MOST_ITEMS)
    hits = forkmux.search(given.words, agent=given.agent, limit=limit, call=use.app, _among=among)
    return {"hits": forkmux.as_json(hits)}


def _result(record: object, without: str = "") -> Result:
    return {key: value for key, value in forkmux.as_json(record).items() if key != without}


Work = Callable[[Use, Any], Result]


class Tool(NamedTuple):
    arguments: type[arguments.Arguments]
    run: Work
    is_read_only: bool
    refresh: Work | None = None  # for a result that came between two calls, and may be outdated


TOOLS = {
    "fork": Tool(arguments.Fork, fork, is_read_only=False),
    "race": Tool(arguments.Race, race, is_read_only=False),
    "list": Tool(arguments.List, list_, is_read_only=True),
    "send": Tool(arguments.Send, send, is_read_only=False),
    "wait": Tool(arguments.Wait, wait, is_read_only=True),
    "read": Tool(arguments.Read, read, is_read_only=True),
    "diff": Tool(arguments.Diff, diff, is_read_only=True),
    "check": Tool(arguments.Check, check, is_read_only=False, refresh=_check_if_stale),
    "log": Tool(arguments.Log, log, is_read_only=True),
    "blame": Tool(arguments.Blame, blame, is_read_only=True),
    "search": Tool(arguments.Search, search, is_read_only=True),
}
