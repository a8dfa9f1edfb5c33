"""The contract suite: what forkmux expects of an agent, checked on its real CLI.

Each check can run alone, or after those listed before it. See docs/adapters.md.
"""

import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from threading import Event
from typing import Any

from forkmux.agents import Ability, Handle, catalog
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system import processes
from forkmux.testing.harness import FIRST, SECOND, TASK, Harness
from forkmux.testing.scripted import Request, scripted_setup
from forkmux.testing.throwaway import Throwaway


class Trial(NamedTuple):
    agent: str
    passed: tuple[str, ...]
    failed: str | None  # the check
    problem: str
    seconds: float


def checks(agent: str, *, quick: bool = False) -> list[str]:
    """The names of those that it has the abilities for."""
    scripted_setup(agent)  # or a misspelt name would have no abilities, and so nothing to fail
    can = catalog.Catalog({}).get(agent, os.environ).can
    wanted = {name: check for name, check in CHECKS.items() if check.quick or not quick}
    return [name for name, check in wanted.items() if all(map(can, check.needs))]


def verify(agent: str, check: str, *more: str) -> None:
    """Run checks in one throwaway home, and raise AssertionError at the first that fails."""
    if (trial := run(agent, [check, *more], Event())).failed:
        raise AssertionError(f'{agent} failed the check "{trial.failed}": {trial.problem}')


def run(agent: str, names: Sequence[str], cancelled: Event) -> Trial:
    started = time.monotonic()
    passed, failed, problem = [], None, ""
    with closing(Harness(agent, cancelled)) as harness:
        for name in names:
            try:
                CHECKS[name].run(harness)
                harness.require_sound()
            except ForkmuxError as error:
                failed = name
                problem = "\n".join(filter(None, [error.cause, error.detail, harness.screens()]))
                break
            passed.append(name)
    return Trial(agent, tuple(passed), failed, problem, time.monotonic() - started)


class Check(NamedTuple):
    run: Callable[[Harness], object]
    needs: set[Ability]
    quick: bool = False  # every fork depends on it, so `doctor --selftest` runs it


def _equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise ForkmuxError(f"{what} should be {expected!r}, and is {found!r}.", "")


def _follows(request: Request, *prompts: str) -> None:
    """The model must get these prompts, each with its answer, then the request's own."""
    expected = [said for p in prompts for said in (("user", p), ("assistant", f"ECHO: {p}"))]
    found = [(role, text.strip()) for role, text in request.messages if role != "system"]
    _equal("The history", found, [*expected, ("user", request.prompt.strip())])


def _handle(row: Any) -> Handle:
    return Handle(row["agent_id"], row["cwd"])


def _turn_ids(h: Harness, row: Any) -> list[str]:
    # Each time by another adapter, which cannot have kept them in memory.
    history = catalog.Catalog({}).get(h.agent.name, h.environ).history
    return [turn.id for turn in history.turns(_handle(row))]


def _send(h: Harness, row: Any, message: str) -> Request:
    h.forkmux("send", row["id"], "--", message)
    return h.request(message)


def _never_sent(h: Harness, text: str) -> None:
    _equal("What was sent of it", [r.prompt for r in h.model.requests if text in r.prompt], [])


def _forks(h: Harness) -> None:
    child = h.child
    _follows(h.request(TASK), FIRST, SECOND)
    if child["agent_id"] == h.parent["agent_id"]:
        raise ForkmuxError("The fork has its parent's id.", "")
    if child["pane"] not in [pane.id for pane in h.server.panes(h.parent["pane"])]:
        raise ForkmuxError("The child is not in its parent's window.", "")


def _takes_message(h: Harness) -> None:
    _send(h, h.child, "!touch ran")
    h.await_answer(h.child["pane"], "!touch ran")
    if (h.project / "ran").exists():
        raise ForkmuxError("It ran a message as a command.", "")


def _is_read(h: Harness) -> None:
    turns = h.json("read", h.parent["id"], "--turns", "9")["turns"]
    found = [(turn["prompt"].strip(), turn["answer"].strip()) for turn in turns]
    _equal("Its turns", found, [(prompt, f"ECHO: {prompt}") for prompt in (FIRST, SECOND)])
    ids = _turn_ids(h, h.parent)
    _equal("The number of different turn ids", len(set(filter(None, ids))), 2)
    _equal("Its turn ids when read again", _turn_ids(h, h.parent), ids)


def _keeps_draft(h: Harness) -> None:
    pane = h.open_pane(h.child["pane"])
    pane.paste("my draft")
    h.await_text(pane.id, "my draft")
    _send(h, h.child, "!touch nothing")
    h.await_answer(pane.id, "!touch nothing")
    h.await_text(pane.id, "my draft")
    _never_sent(h, "my draft")


def _reports_status(h: Harness) -> None:
    _send(h, h.child, "think HOLD")
    h.await_row(h.child["pane"], "busy")
    h.forkmux("wait", h.child["id"], "--timeout", "0.5", code=124)
    h.model.release()
    h.forkmux("wait", h.child["id"])
    if h.agent.can(Ability.READ):
        _equal("The answer", h.forkmux("read", h.child["id"]).strip(), "ECHO: think HOLD")


def _reports_failure(h: Harness) -> None:
    _send(h, h.child, "now FAIL")
    if "scripted failure" not in (said := h.forkmux("wait", h.child["id"], code=1)):
        raise ForkmuxError("`wait` does not give the model's error.", "", detail=said)


def _is_prefilled(h: Harness) -> None:
    branch = h.fork("branch", "--text", "an excerpt")
    h.await_text(branch["pane"], 'Re "an excerpt":')
    h.forkmux("stop", branch["id"])
    _never_sent(h, "an excerpt")


def _forks_at_turn(h: Harness) -> None:
    fork = h.fork("child", "--at", "1", "--place", "window", "from turn one")
    _follows(h.request("from turn one"), FIRST)
    h.forkmux("stop", fork["id"])


def _forks_elsewhere(h: Harness) -> None:
    fork = h.fork("fork", "--prompt", "RUN: pwd")
    ran = h.expect(lambda: [r for r in h.model.requests if r.texts("tool")], "It ran no command.")
    _equal("The first prompt", ran[0].texts("user")[0].strip(), FIRST)
    if fork["worktree"]["path"] not in (printed := ran[0].texts("tool")[-1]):
        raise ForkmuxError("The fork works outside its worktree.", "", detail=printed)
    h.forkmux("stop", fork["id"])


def _imports_history(h: Harness) -> None:
    source = h.start("practice")
    h.await_answer(source.id, FIRST)
    options = ["--to", h.agent.name, "--context", "history"]
    fork = h.json("child", "--from", source.id, *options, "carry on")
    _follows(h.request("carry on"), FIRST)
    h.forkmux("stop", fork["id"])


def _is_revived(h: Harness) -> None:
    fork = h.await_answer(h.fork("branch", "--ask", "before")["pane"], "before")
    ids = _turn_ids(h, fork)
    h.forkmux("stop", fork["id"])
    _follows(_send(h, fork, "back again"), FIRST, SECOND, "before")
    revived = h.await_answer(h.json("read", fork["id"])["pane"], "back again")
    _equal("The ids of its earlier turns", _turn_ids(h, revived)[:-1], ids)
    h.forkmux("stop", fork["id"])


def _is_deleted_and_restored(h: Harness) -> None:
    fork = h.await_answer(h.fork("branch", "--ask", "keep me")["pane"], "keep me")
    h.forkmux("rm", fork["id"], "--yes")
    stored = [h.agent.history.has(_handle(row)) for row in (h.parent, fork)]
    _equal("Whether it has the parent and the deleted fork", stored, [True, False])
    h.forkmux("undo")
    restored = h.agent.history.turns(_handle(fork))
    _equal("The restored answer", restored[-1].answer.strip(), "ECHO: keep me")


def _is_given_model(h: Harness) -> None:
    model = scripted_setup(h.agent.name).other_model
    fork = h.fork("child", "--place", "window", "--model", model, "which model")
    _equal("The fork's model", h.request("which model").model, model.rpartition("/")[2])
    h.forkmux("stop", fork["id"])


def _is_given_mode(h: Harness) -> None:
    for mode in ("bypass", "read-only"):
        prompt = f"RUN: echo 1 >{mode}"
        fork = h.fork("child", "--place", "window", "--mode", mode, prompt)
        h.request(prompt)
        h.forkmux("wait", fork["id"], code=None)  # it may stop at a dialog
        has_written = (h.project / mode).exists()
        _equal(f"Whether it writes a file unasked in {mode} mode", has_written, mode == "bypass")
        h.forkmux("stop", fork["id"])


def _reports_login(h: Harness) -> None:
    _equal("Whether it is logged in", h.agent.backend.login_state().logged_in, True)
    with closing(Throwaway()) as empty:
        stranger = catalog.Catalog({}).get(h.agent.name, empty.environ)
        if stranger.backend.login_state().logged_in:
            raise ForkmuxError("It is said to be logged in, in an empty home.", "")


def _answers_once(h: Harness) -> None:
    def stored() -> set[str]:
        return {one.handle.id for one in h.agent.history.stored()}

    parent, before, earlier = h.parent, stored(), len(h.model.requests)
    brief = h.forkmux("brief", parent["id"], "--summarize", h.agent.name)
    asked = [request for request in h.model.requests[earlier:] if FIRST in request.prompt]
    _equal("Whether its one request has tools", [r.has_tools for r in asked], [False])
    if f"ECHO: {asked[0].prompt[-200:].strip()}" not in brief:
        raise ForkmuxError("The brief is not the model's answer.", "", detail=brief)
    _equal("The conversations that it has left", stored() - before, set())


def _refuses_the_rest(h: Harness) -> None:
    parent = h.parent["pane"]
    attempts = {
        Ability.FORK: ["child", "--from", parent],
        Ability.FORK_AT: ["child", "--from", parent, "--at", "1"],
        Ability.FORK_ELSEWHERE: ["fork", parent],
        Ability.IMPORT: ["child", "--to", h.agent.name, "--context", "history", "--from"],
    }
    for ability, arguments in attempts.items():
        if h.agent.can(ability):
            continue
        source = [h.start("practice").id] if ability is Ability.IMPORT else []
        if "cannot" not in (said := h.forkmux(*arguments, *source, code=1)):
            raise ForkmuxError(f"It does not say that it cannot {ability}.", "", detail=said)


def _ends_with_parent(h: Harness) -> None:
    pane, table = h.open_pane(h.child["pane"]), processes.Table()
    started = table.descendants(pane.pid)
    for process in table.children(h.pane.pid):
        process.signal(signal.SIGKILL)
    h.expect(lambda: not pane.fresh(), "The child's pane stayed open.")
    _equal("What is left of the child", [p for p in started if p.alive()], [])


_FORK = {Ability.FIND, Ability.FORK}
_SEND = {*_FORK, Ability.SEND}
CHECKS = {
    "starts": Check(lambda h: h.pane, set(), quick=True),
    "is found": Check(lambda h: h.parent, {Ability.FIND}, quick=True),
    "forks with its history": Check(_forks, _FORK, quick=True),
    "takes a message": Check(_takes_message, _SEND, quick=True),
    "is read": Check(_is_read, {Ability.FIND, Ability.READ}, quick=True),
    "keeps a draft": Check(_keeps_draft, _SEND),
    "reports its status": Check(_reports_status, {*_SEND, Ability.STATUS}),
    "reports a failed turn": Check(_reports_failure, {*_SEND, Ability.STATUS, Ability.READ}),
    "has its input box filled": Check(_is_prefilled, {*_FORK, Ability.PREFILL}),
    "forks at a turn": Check(_forks_at_turn, {*_FORK, Ability.FORK_AT}),
    "forks into another folder": Check(_forks_elsewhere, {*_FORK, Ability.FORK_ELSEWHERE}),
    "takes another agent's history": Check(_imports_history, {Ability.IMPORT}),
    "is revived": Check(_is_revived, {*_SEND, Ability.READ, Ability.RESUME}),
    "is deleted and restored": Check(
        _is_deleted_and_restored, {*_FORK, Ability.READ, Ability.DELETE}
    ),
    "is given a model": Check(_is_given_model, {*_FORK, Ability.MODEL}),
    "is given a mode": Check(_is_given_mode, {*_FORK, Ability.STATUS, Ability.PERMISSIONS}),
    "reports its login": Check(_reports_login, {Ability.LOGIN_STATE}),
    "answers one call": Check(_answers_once, {Ability.FIND, Ability.READ, Ability.ASK_ONCE}),
    "refuses what it cannot do": Check(_refuses_the_rest, {Ability.FIND}),
    "ends with its parent": Check(_ends_with_parent, _FORK, quick=True),
}
