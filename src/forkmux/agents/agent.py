"""An adapter, which is a set of parts, and an agent, which is an adapter on one account."""

from __future__ import annotations  # or its generic types take 1.5 ms of each start

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from forkmux.agents import base, parts
from forkmux.agents.kit.flags import FlagTable, split_command
from forkmux.agents.parts import Backend, History, Input, Integration, Limits, Observer, Rules
from forkmux.agents.spec import Ability, AgentSpec, load, matches
from forkmux.model import Environ, ForkmuxError, NamedTuple, Unsupported
from forkmux.model.conversation import Account, Settings, Status
from forkmux.system import programs

if TYPE_CHECKING:  # a fork has no time to import it
    from forkmux.agents.metering import Meter

P = TypeVar("P")
# A part's class, or "module:Class" for one that is imported only when it is first used.
Factory = Callable[["Agent"], P] | str

_ABILITIES = {
    "observer": (Ability.FIND, Ability.STATUS),
    "settings": (Ability.MODEL, Ability.PERMISSIONS),
    "input": (Ability.SEND, Ability.PREFILL),
    "history": (Ability.READ, Ability.RESUME),
    "forker": (Ability.FORK,),
    "writer": (Ability.FORK, Ability.FORK_AT, Ability.FORK_ELSEWHERE, Ability.IMPORT),
    "archive": (Ability.DELETE,),
    "backend": (Ability.LOGIN_STATE,),
    "asker": (Ability.ASK_ONCE,),
}
PARTS = ("launcher", "rules", "integration", "limits", "meter", *_ABILITIES)


class Home(NamedTuple):
    """An agent's own folder."""

    variable: str
    default: str  # under the user's home folder, if the variable is not set
    inside: str = ""  # what the agent adds to either
    expands_tilde: bool = False  # it does, where no shell has

    def path(self, environ: Environ) -> Path:
        chosen = environ.get(self.variable, "")
        if self.expands_tilde and chosen.partition("/")[0] == "~":
            return Path(environ.get("HOME") or Path.home(), chosen[2:], self.inside)
        if chosen:
            return Path(chosen, self.inside)
        return Path(environ.get("HOME") or Path.home(), self.default, self.inside)


class Adapter(NamedTuple):
    launcher: Factory[parts.Launcher]
    flags: FlagTable = FlagTable()
    home: Home = Home("HOME", "")
    has_skills: bool = False  # it reads the user's skills/NAME/SKILL.md in its home
    program: Sequence[str] = ()  # what runs it, if its name is not a command
    observer: Factory[Observer] | None = None
    settings: Factory[parts.SettingsReader] | None = None
    rules: Factory[Rules] | None = None
    input: Factory[Input] | None = None
    history: Factory[History] | None = None
    forker: Factory[parts.Forker] | None = None
    writer: Factory[parts.Writer] | None = None
    archive: Factory[parts.Archive] | None = None
    backend: Factory[Backend] | None = None
    asker: Factory[parts.Asker] | None = None
    integration: Factory[Integration] | None = None
    limits: Factory[Limits] | None = None
    meter: Factory[Meter] = "forkmux.agents.kit.meters:TurnMeter"

    @property
    def abilities(self) -> set[Ability]:
        return {can for part, gives in _ABILITIES.items() if getattr(self, part) for can in gives}


class _Slot(Generic[P]):
    """An agent's part, built on first use from the first of these fields that its adapter has."""

    def __init__(self, *fields: str, needs: Ability | None = None) -> None:
        self.fields, self.needs = fields, needs

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: Agent, owner: type) -> P:
        if self.needs:
            agent.require(self.needs)
        given = (getattr(agent.adapter, field) for field in (self.name, *self.fields))
        factory: Any = next(filter(None, given), _Missing)
        part: P = (load(factory) if isinstance(factory, str) else factory)(agent)
        setattr(agent, self.name, part)
        return part


class Agent:
    """An adapter, with the command and the environment that choose its account."""

    obstacle: ForkmuxError | None = None  # why it cannot start, such as a provider's unset key
    caveat: str | None = None  # why a provider will start, and be of no use
    prompt_flag: str | None = None  # what takes the prompt of a provider with no adapter
    wrapper_keys: Sequence[str] = ()  # its wrapper sets these again, so a revival needs none

    launcher: _Slot[parts.Launcher] = _Slot()
    observer: _Slot[Observer] = _Slot()
    settings: _Slot[parts.SettingsReader] = _Slot()
    rules: _Slot[Rules] = _Slot()
    input: _Slot[Input] = _Slot()
    history: _Slot[History] = _Slot()
    forker: _Slot[parts.Forker] = _Slot("writer", needs=Ability.FORK)
    writer: _Slot[parts.Writer] = _Slot(needs=Ability.IMPORT)
    archive: _Slot[parts.Archive] = _Slot(needs=Ability.DELETE)
    backend: _Slot[Backend] = _Slot()
    asker: _Slot[parts.Asker] = _Slot(needs=Ability.ASK_ONCE)
    integration: _Slot[Integration] = _Slot()
    limits: _Slot[Limits] = _Slot()
    meter: _Slot[Meter] = _Slot()

    def __init__(
        self, name: str, spec: AgentSpec, adapter: Adapter, command: Sequence[str], environ: Environ
    ) -> None:
        if adapter.program and command[0] == spec.name:
            command = (*adapter.program, *command[1:])
        self.name, self.spec, self.adapter, self.flags = name, spec, adapter, adapter.flags
        self.command = tuple(command)
        self.environ = environ

    @cached_property
    def home(self) -> Path:
        return self.adapter.home.path(self.environ)

    def can(self, ability: Ability) -> bool:
        return ability in self.adapter.abilities

    def require(self, ability: Ability, instead: str = "") -> None:
        if not self.can(ability):
            raise _unsupported(self.spec, ability, instead)

    def program(self) -> str | None:
        """Its path, if it is installed."""
        return programs.which(self.command[0], self.environ)

    def require_installed(self) -> None:
        if not self.program():
            install = self.spec.install
            hint = f"Install it with `{install}`." if install else "Install it, or check the name."
            raise ForkmuxError(f"{self.command[0]} is not installed, or not on PATH.", hint)
        if self.obstacle:
            raise self.obstacle

    def command_without(self, flags: Iterable[str], lists: Iterable[str] = ()) -> list[str]:
        """A provider's command, less some flags. `lists` take the words up to the next flag."""
        program, arguments = split_command(self.command, self.spec.name)
        table = self.flags._replace(lists=(*self.flags.lists, *lists))
        return [*program, *table.without(arguments, {*flags, *lists})]

    def command_for(self, settings: Settings, lists: Iterable[str] = ()) -> list[str]:
        """Its command with these settings, less what a provider's command would override.

        A narrowed fork also loses that command's grants, and its values for `lists`.
        """
        command = list(self.command)
        if settings.permission is not None or settings.mode:
            grants = (*self.flags.grants, *lists) if settings.narrowed else ()
            command = self.command_without(self.flags.mode_flags, grants)
        return [*command, *self.flags.for_settings(settings)]

    def login_command(self) -> list[str]:
        return [*self.command_without(self.flags.conversation_only), *self.flags.login]

    def account(self) -> Account:
        spec = self.spec
        chosen = {k: v for k, v in self.environ.items() if matches(k, spec.account_variables)}
        # An endpoint can carry its key, as a password or in its query.
        plain = {k: v for k, v in chosen.items() if not ("://" in v and {"@", "?"} & set(v))}
        if spec.endpoint_switch and spec.endpoint_switch in self.environ:
            plain[spec.endpoint_switch] = self.environ[spec.endpoint_switch]
        keys = {k for k, v in self.environ.items() if v and matches(k, spec.key_variables)}
        keys -= set(self.wrapper_keys)
        return Account(plain, tuple(sorted(keys | chosen.keys() - plain.keys())))


class Part:
    """The base of a part's class."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.home, self.environ = agent, agent.home, agent.environ

    def run(
        self,
        argv: Sequence[str],
        *,
        text: str = "",
        cwd: str | Path = "/",  # away from any project's hooks and instructions
        timeout: float = 120,
        **variables: str,
    ) -> programs.Result:
        """Run one of the agent's commands on its account, with `text` as its input."""
        stdin, env = text.encode(errors="replace"), {**self.environ, **variables}
        return programs.run(argv, stdin=stdin, env=env, cwd=cwd, timeout=timeout)

    def no_answer(self, trial: str, detail: str) -> ForkmuxError:
        """For `ask_once`. `trial` is a command with which the user can find the reason."""
        cause = f"{self.agent.spec.title} gave no answer."
        return ForkmuxError(cause, f"Check that `{trial}` works.", detail=detail)


class _Missing(
    Part, Observer, parts.SettingsReader, Rules, Input, History, Backend, Integration, Limits
):
    """Stands in for a part that an adapter lacks: it knows nothing, and refuses to act."""

    def observe(self, instance: base.Instance) -> base.Observation:
        return base.Observation(None, Status.UNKNOWN, instance.process.cwd() or "/")

    def current(self, handle: base.Handle | None, instance: base.Instance | None) -> Settings:
        return Settings()

    def draft(self, instance: base.Instance) -> None:
        return None

    def deliver(self, instance: base.Instance, text: str) -> NoReturn:
        raise _unsupported(self.agent.spec, Ability.SEND)

    def prefill(self, instance: base.Instance, text: str) -> NoReturn:
        raise _unsupported(self.agent.spec, Ability.PREFILL)

    def stored(self, known: Mapping[str, base.Handle] = {}) -> Iterator[base.Stored]:
        return iter(())

    def turns(self, handle: base.Handle) -> NoReturn:
        raise _unsupported(self.agent.spec, Ability.READ)

    def login_state(self) -> base.Login:
        return base.Login(None)


def _unsupported(spec: AgentSpec, ability: Ability, instead: str = "") -> Unsupported:
    hint = instead or "`forkmux doctor` shows what each agent cannot do."
    return Unsupported(f"{spec.title} cannot {ability}.", hint)
