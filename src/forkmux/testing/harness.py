"""One agent in a throwaway home, on the scripted model, with the means to drive and watch it."""

import json
import re
import time
from collections.abc import Callable
from functools import cached_property
from threading import Event
from typing import Any, TypeVar

from forkmux.agents import Ability, catalog
from forkmux.model import ForkmuxError, printable
from forkmux.system import programs, tmux, waiting
from forkmux.testing.scripted import Request, ScriptedModel, scripted_setup
from forkmux.testing.throwaway import Throwaway

T = TypeVar("T")
FIRST, SECOND = "remember the plum", "and now the pear"  # the parent's prompts
TASK = "run the tests; a\\; 'it' \"is\" $(touch ran) #(touch ran) 漢字 🙂\nsecond line;"
_TIMEOUT = 90  # seconds for each wait
_EXITED = "[exit code"
# tmux can lose the last output of a pane that ends at once, so a shell keeps the pane open.
_RUN = f'"$@"; echo "{_EXITED} $?]"; exec sleep 600'


class Harness(Throwaway):
    """The pane, the parent and the child are made on first use, so that checks can share them."""

    def __init__(self, name: str, cancelled: Event) -> None:
        super().__init__()
        self._cancelled = cancelled
        self.model = ScriptedModel()
        for agent in {name, "practice"}:  # which is the other agent, where a check needs two
            self.environ |= scripted_setup(agent).configure(self.home, self.model.url(agent))
            scripted_setup(agent).trust(self.home, self.project)
        self.agent = catalog.Catalog({}).get(name, self.environ)

    def close(self) -> None:
        super().close()
        self.model.close()

    @cached_property
    def pane(self) -> tmux.Pane:
        """The agent as a user starts it after `forkmux setup`, with one prompt entered."""
        if programs.which("git"):
            self.commit_project()
        return self.start(self.agent.name)

    @cached_property
    def parent(self) -> Any:
        """Its row of `ls --json`, after two turns."""
        self.await_answer(self.pane.id, FIRST)
        self.enter(self.agent.name, self.pane, SECOND)
        return self.await_answer(self.pane.id, SECOND)

    @cached_property
    def child(self) -> Any:
        """Its row, once it has answered TASK."""
        return self.await_answer(self.fork("child", "--", TASK)["pane"], TASK)

    def json(self, verb: str, *arguments: str) -> Any:
        return json.loads(self.forkmux(verb, "--json", *arguments))

    def fork(self, verb: str, *arguments: str) -> Any:
        return self.json(verb, "--from", self.parent["pane"], *arguments)

    def start(self, name: str) -> tmux.Pane:
        self.forkmux("setup", "--yes")
        setup, command = scripted_setup(name), catalog.Catalog({}).get(name, self.environ).command
        setup.trust_hooks(self.home, self.environ)
        pane = self.server.create(
            ["new-session", "-d", "-x", "200", "-y", "50"],
            ["sh", "-c", _RUN, "sh", *command, *setup.arguments],
            env=self.environ,
            cwd=str(self.project),
        )

        def is_ready() -> object:
            shown = pane.capture(history=True)
            if _EXITED in shown or not pane.fresh():
                raise ForkmuxError("It exited at once.", "")
            return re.search(setup.ready, shown)

        self.expect(is_ready, "It showed no input box.")
        self.enter(name, pane, FIRST)
        return pane

    def enter(self, name: str, pane: tmux.Pane, prompt: str) -> None:
        earlier = len(self.model.requests)
        pane.paste(prompt)
        self.await_text(pane.id, prompt)
        time.sleep(scripted_setup(name).settle)  # an earlier Enter counts as part of the paste
        pane.press("\r")
        self.request(prompt, earlier)

    def request(self, prompt: str, earlier: int = 0) -> Request:
        """The first with this very prompt, after the `earlier` ones."""

        def sent() -> Request | None:
            requests = self.model.requests[earlier:]
            return next((r for r in requests if r.prompt.strip() == prompt), None)

        return self.expect(sent, f"The model never got {prompt!r}.")

    def open_pane(self, pane_id: str) -> tmux.Pane:
        return self.expect(lambda: self.server.pane(pane_id), "Its pane has closed.")

    def await_text(self, pane_id: str, text: str) -> None:
        pane = self.open_pane(pane_id)
        self.expect(lambda: text in pane.capture(), f"It does not show {text!r}.")

    def await_row(self, pane_id: str, status: str) -> Any:
        """Any status will do for an agent that reports none."""

        def row() -> Any:
            rows = (r for r in self.json("ls") if r["pane"] == pane_id and r["agent_id"])
            reports = self.agent.can(Ability.STATUS)
            return next((r for r in rows if r["status"] == status or not reports), None)

        return self.expect(row, f"forkmux does not find it in its pane, {status}.")

    def await_answer(self, pane_id: str, prompt: str) -> Any:
        self.request(prompt)
        row, answer = self.await_row(pane_id, "idle"), f"ECHO: {prompt}"
        if self.agent.can(Ability.READ):  # an agent can be idle before it has saved the turn
            self.expect(
                lambda: self.forkmux("read", pane_id, code=None).strip() == answer,
                f"{answer!r} is not read from its transcript.",
            )
        return row

    def expect(self, condition: Callable[[], T | None], otherwise: str) -> T:
        def checked() -> T | None:
            self.require_sound()
            return condition()

        if not (value := waiting.until(checked, _TIMEOUT, slowest=0.5)):
            raise ForkmuxError(otherwise, "")
        return value

    def require_sound(self) -> None:
        if self._cancelled.is_set():
            raise ForkmuxError("Interrupted.", "")
        # An agent may hide a refusal by trying again.
        if refused := [r.message for r in self.model.refusals if not r.is_agents_own]:
            raise ForkmuxError(f"The real API would refuse its history. {refused[0]}", "")

    def screens(self) -> str:
        try:
            text = "\n".join(pane.capture(history=True) for pane in self.server.panes())
        except ForkmuxError:
            return ""
        lines = [line.rstrip()[:120] for line in printable(text).splitlines() if line.strip()]
        return "\n".join(lines[-20:])
