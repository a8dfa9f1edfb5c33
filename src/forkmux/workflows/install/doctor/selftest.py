"""Proving that forking works on the agents installed here, with no login and no cost.

Each agent runs in a throwaway home, on a tmux server of its own, against the scripted model.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from typing import Any, NamedTuple, TypeVar

from forkmux.agents.catalog import Catalog, adapted
from forkmux.agents.spec import Ability
from forkmux.core.app import App
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.model.text import printable
from forkmux.system import programs
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until
from forkmux.testing.scripted import Request, ScriptedModel, scripted_setup
from forkmux.testing.throwaway import Throwaway

T = TypeVar("T")
_TIMEOUT = 90  # seconds for each step
_EXITED = "[exit code"
# tmux can lose the last output of a pane that ends at once, so a shell keeps the pane open.
_RUN = f'"$@"; echo "{_EXITED} $?]"; exec sleep 600'
_FIRST, _TASK, _MESSAGE = "remember the plum", "which fruit was it;", "and now the pear"


class Trial(NamedTuple):
    agent: str
    passed: tuple[str, ...]
    failed: str | None  # the step
    problem: str
    seconds: float


def selftest(app: App, names: Sequence[str]) -> list[Trial]:
    known, catalog = [spec.name for spec in adapted()], Catalog({})
    for name in names:
        if name not in known:
            raise UsageError(f"There is no self-test for {name}.", f"Use: {', '.join(known)}.")
        catalog.get(name, app.environ).require_installed()
    installed = [name for name in catalog.names() if catalog.get(name, app.environ).program()]
    # With no agent installed, the practice agent still shows whether forkmux and tmux get on.
    chosen = list(dict.fromkeys(names)) or installed or sorted(set(known) - set(catalog.names()))
    app.progress(f"Trying {', '.join(chosen)} with a scripted model, in a throwaway home.")
    given_up = Event()
    with ThreadPoolExecutor(min(len(chosen), os.cpu_count() or 1)) as pool:
        try:
            return list(pool.map(lambda name: _try(name, given_up), chosen))
        finally:
            given_up.set()  # after Ctrl-C, each trial still clears up


def _try(agent: str, given_up: Event) -> Trial:
    started = time.monotonic()
    steps: list[str] = []
    with closing(_Stage(agent, given_up)) as stage:
        try:
            for step in _script(stage):
                steps.append(step)
        except ForkmuxError as error:
            problem = "\n".join(filter(None, [error.cause, error.detail, stage.screens()]))
            return Trial(agent, tuple(steps[:-1]), steps[-1], problem, time.monotonic() - started)
    return Trial(agent, tuple(steps), None, "", time.monotonic() - started)


def _script(stage: "_Stage") -> Iterator[str]:
    """Yields the name of each step before taking it."""
    yield "starts"
    stage.forkmux("setup", "--yes", "--json")
    parent = stage.start()
    stage.type(parent, _FIRST)
    stage.request(_FIRST)

    yield "is found"
    stage.expect(lambda: stage.is_idle(parent), "forkmux did not see it finish its turn.")

    yield "forks with its history"
    child = stage.forkmux("child", "--from", parent.id, "--json", "--", _TASK)
    said = [text.strip() for text in stage.request(_TASK).texts("user")]
    if not any(_FIRST in text for text in said[:-1]):
        raise ForkmuxError(f"The fork's request lacks its parent's turn: {said}", "")

    if stage.agent.can(Ability.SEND) and stage.agent.can(Ability.READ):
        yield "takes a message"
        stage.forkmux("send", child["id"], _MESSAGE, "--json")
        stage.request(_MESSAGE)
        yield "is read"
        stage.forkmux("wait", child["id"], "--timeout", str(_TIMEOUT), "--json")
        if f"ECHO: {_MESSAGE}" not in json.dumps(stage.forkmux("read", child["id"], "--json")):
            raise ForkmuxError("Its last answer was not found in its transcript.", "")

    yield "ends with its parent"
    stage.server.call("kill-pane", "-t", parent.id)
    stage.expect(lambda: not stage.server.pane(child["pane"]), "The child's pane stayed open.")


class _Stage(Throwaway):
    def __init__(self, name: str, given_up: Event) -> None:
        super().__init__()
        self._given_up = given_up
        self.model, self.scripted_setup = ScriptedModel(), scripted_setup(name)
        self.environ |= self.scripted_setup.configure(self.home, self.model.url(name))
        self.scripted_setup.trust(self.home, self.project)
        self.agent = Catalog({}).get(name, self.environ)

    def close(self) -> None:
        super().close()
        self.model.close()

    def forkmux(self, *arguments: str) -> Any:
        return json.loads(self.run(*programs.own("forkmux", *arguments)))

    def start(self) -> Pane:
        pane = self.server.create(
            ["new-session", "-d", "-x", "200", "-y", "50"],
            ["sh", "-c", _RUN, "sh", *self.agent.command, *self.scripted_setup.arguments],
            env=self.environ,
            cwd=str(self.project),
        )

        def is_ready() -> object:
            shown = pane.capture(history=True)
            if _EXITED in shown or not pane.fresh():
                raise ForkmuxError("It exited at once.", "")
            return re.search(self.scripted_setup.ready, shown)

        self.expect(is_ready, "It showed no input box.")
        return pane

    def type(self, pane: Pane, text: str) -> None:
        pane.paste(text)
        self.expect(lambda: text in pane.capture(), "It did not show what was typed.")
        time.sleep(self.scripted_setup.settle)  # an earlier Enter counts as part of the paste
        pane.press("\r")

    def request(self, prompt: str) -> Request:
        def sent() -> Request | None:
            return next((r for r in self.model.requests if prompt in r.prompt), None)

        return self.expect(sent, f"The model never got {prompt!r}.")

    def is_idle(self, pane: Pane) -> bool:
        rows = (row for row in self.forkmux("ls", "--json") if row["pane"] == pane.id)
        return any(row["status"] == "idle" and row["agent_id"] for row in rows)

    def expect(self, condition: Callable[[], T | None], otherwise: str) -> T:
        def checked() -> T | None:
            if self._given_up.is_set():
                raise ForkmuxError("Interrupted.", "")
            if refused := [r.message for r in self.model.refusals if not r.is_agents_own]:
                raise ForkmuxError(f"The real API would refuse its history. {refused[0]}", "")
            return condition()

        if not (value := until(checked, _TIMEOUT, slowest=0.5)):
            raise ForkmuxError(otherwise, "")
        return value

    def screens(self) -> str:
        try:
            text = "\n".join(pane.capture(history=True) for pane in self.server.panes())
        except ForkmuxError:
            return ""
        lines = [line.rstrip()[:120] for line in printable(text).splitlines() if line.strip()]
        return "\n".join(lines[-20:])
