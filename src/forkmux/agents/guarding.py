"""A plugin's agent, whose failures stop only the work that was asked of that agent."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from forkmux.agents import Agent, AgentSpec, Instance, base
from forkmux.agents.agent import PARTS
from forkmux.agents.plugins import load_quietly
from forkmux.model import Environ, ForkmuxError, UnknownForm
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.system import log

# The methods that are called for every agent or conversation in turn, each with an answer that
# claims nothing. A failure in any other method is an error that names the agent.
_IN_PLACE_OF: dict[str, Any] = {
    **dict.fromkeys(("dialog", "caller_id", "confinement", "holding", "hidden", "draft")),
    **dict.fromkeys(("find", "listing", "read_file", "mode_since", "context_window")),
    **dict.fromkeys(("checkpoints", "mcp_server", "read_hook", "after_start")),
    **dict.fromkeys(("features", "other_skill_folders", "saved"), ()),
    "crashed": False,
    "current": Settings(permission=Permission.READ_ONLY, assumed=True),
    "login_state": base.Login(None),
}
_ITERATORS = ("stored", "sources", "saved")


class GuardedAgent(Agent):
    """All its parts are loaded at once, so that a broken one is noticed."""

    def __init__(
        self, name: str, spec: AgentSpec, command: Sequence[str], environ: Environ
    ) -> None:
        super().__init__(name, spec, load_quietly(spec.adapter or ""), command, environ)
        self.failures: dict[str, str] = {}  # what each method has raised, for `doctor`
        for field in PARTS:
            if factory := getattr(self.adapter, field):
                if isinstance(factory, str):
                    load_quietly(factory)
                setattr(self, field, _GuardedPart(self, getattr(self, field)))
        if self.adapter.writer and not self.adapter.forker:
            self.forker = self.writer


class _GuardedPart:
    def __init__(self, agent: GuardedAgent, part: object) -> None:
        self._agent, self._part = agent, part

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._part, name)
        return partial(self._call, name, found) if callable(found) else found

    def _call(self, name: str, method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        try:
            result = method(*given, **named)
            return iter(list(result)) if name in _ITERATORS else result
        except (Exception, SystemExit) as error:
            return self._in_place_of(name, error, given)

    def _in_place_of(self, name: str, error: BaseException, given: Sequence[Any]) -> Any:
        spec, problem = self._agent.spec, f"{type(error).__name__}: {error}"
        self._agent.failures[name] = problem
        is_explained = isinstance(error, ForkmuxError) and name in ("read_file", "login_state")
        if name == "observe":
            return _unknown(given[0], problem)
        if name in _IN_PLACE_OF and not is_explained:
            return _IN_PLACE_OF[name]
        if isinstance(error, ForkmuxError | OSError):  # callers expect these
            raise error
        log.failure(error)
        raise _Failure(spec, problem) from error


class _Failure(UnknownForm):
    """Of that kind, since a list of conversations goes on without a history that it cannot read."""

    def __init__(self, spec: AgentSpec, problem: str) -> None:
        cause = f"Unexpected data from {spec.title} ({problem}). Its format may have changed."
        ForkmuxError.__init__(self, cause, f"Update the plugin for {spec.title}.")
        self.found = problem


def _unknown(instance: Instance, problem: str) -> base.Observation:
    why = f"Its plugin failed ({problem}). Run `forkmux doctor`."
    return base.Observation(None, Status.UNKNOWN, instance.process.cwd() or "/", why_no_id=why)
