"""The interface between workflows and agents.

An adapter overrides the methods for the abilities that its `Family` declares. Workflows call
`require` first, so the others are never reached.
"""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from forkmux.agents.spec import Ability, AgentSpec, matches
from forkmux.model.conversation import Status
from forkmux.model.edits import Feature
from forkmux.model.errors import ForkmuxError, Unsupported
from forkmux.model.settings import Account, Permission, Settings
from forkmux.model.turns import Turn
from forkmux.system import programs
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane

# Linux refuses one argument of 128 KiB. A longer prompt is delivered after the start.
LONGEST_ARGUMENT = 100_000


class Handle(NamedTuple):
    """A conversation in the agent's own store."""

    id: str
    cwd: str


class Instance(NamedTuple):
    """A running agent: its outermost process, and the pane that shows it."""

    process: Process
    pane: Pane | None


class Observation(NamedTuple):
    """What a running agent is doing."""

    id: str | None
    status: Status
    cwd: str
    starting: bool = False  # it has not got as far as an input box or a dialog
    background_job: bool = False
    former_ids: tuple[str, ...] = ()  # what this same conversation was called before
    detached: bool = False  # it runs under a daemon, and whichever pane shows it is not its own
    why_no_id: str | None = None  # a sentence on how to make it findable
    moved: bool = False  # it may have left the conversation that it was launched on


class NewTranscript(NamedTuple):
    """Where and how a new conversation begins."""

    cwd: str
    settings: Settings
    # Words for the model that go at the end of the history and start no turn.
    note: str | None
    # Call with the new id as early as it is known, and if possible before anything is written,
    # so that a crash leaves nothing behind.
    claim: Callable[[str], None]


class LaunchRequest(NamedTuple):
    id: str | None  # None starts a fresh conversation
    cwd: str
    settings: Settings
    prompt: str | None = None
    prefill: str | None = None
    tied: bool = False
    trusted_like: str | None = None  # `cwd` is in a worktree of this checkout


class Launch(NamedTuple):
    argv: Sequence[str]
    id: str | None  # None if it is learnt later, through `observe`
    env: Mapping[str, str] = {}  # additions
    # If False, the prompt or prefill goes through `deliver` or `prefill` once the agent is up.
    took_text: bool = False


class Stored(NamedTuple):
    """One of the conversations in the agent's store, found without reading it whole."""

    handle: Handle
    modified: float
    stamp: str  # changes whenever its turns do


class Handover(IntEnum):
    """How giving an agent a message ended. Only the first allows another try."""

    NOT_NOW = 0  # Enter was not pressed, and nothing of the message is left in the input box
    DONE = 1
    UNSURE = 2  # it was submitted, but the agent has given no sign of taking it


class Login(NamedTuple):
    logged_in: bool | None  # None if it cannot be known
    detail: str = ""


class HookCall(NamedTuple):
    """The user asked for a child from inside the agent."""

    text: str  # flags and prompt, as typed
    id: str | None
    mode: Settings | None = None  # the exact permission mode, if the hook is told


class Agent:
    """An adapter, with the command and the environment that choose its account."""

    obstacle: ForkmuxError | None = None  # why a provider cannot start, such as an unset key
    caveat: str | None = None  # why a provider will start, and be of no use
    wrapper_keys: Sequence[
        str
    ] = ()  # its wrapper sets these again, so a revival needs none of them
    # The flags that choose its permission mode: those with no value, and those with one.
    mode_switches: tuple[str, ...] = ()
    mode_options: tuple[str, ...] = ()
    # The flags that allow more than the mode does. Each takes a list of values.
    granting_options: tuple[str, ...] = ()

    def __init__(
        self, name: str, spec: AgentSpec, command: Sequence[str], environ: Mapping[str, str]
    ) -> None:
        self.name = name
        self.spec = spec
        self.command = tuple(command)
        self.environ = environ

    def can(self, ability: Ability) -> bool:
        return ability in self.spec.abilities

    def require(self, ability: Ability, instead: str = "") -> None:
        if not self.can(ability):
            hint = instead or "`forkmux doctor` shows what each agent can do."
            raise Unsupported(f"{self.spec.title} cannot {ability}.", hint)

    def program(self) -> str | None:
        """Its path, if it is installed."""
        return programs.which(self.command[0], self.environ)

    def require_installed(self) -> None:
        if not self.program():
            install = self.spec.install
            raise ForkmuxError(
                f"{self.command[0]} is not installed, or not on PATH.",
                f"Install it with `{install}`." if install else "Install it, or check the name.",
            )
        if self.obstacle:
            raise self.obstacle

    def command_without(
        self, switches: Container[str], options: Container[str], lists: Container[str] = ()
    ) -> list[str]:
        """A provider's command, less some of the agent's own flags.

        `options` take a value, and `lists` all the words up to the next flag.
        """
        names = (os.path.basename(word) for word in self.command)
        start = next((n for n, name in enumerate(names) if name.startswith(self.spec.name)), 0)
        kept, words = list(self.command[: start + 1]), iter(self.command[start + 1 :])
        in_list = False
        for word in words:
            in_list = word in lists or (in_list and not word.startswith("-"))
            flag = word.partition("=")[0]
            if word in options:
                next(words, None)
            elif not (in_list or word in switches or flag in options or flag in lists):
                kept.append(word)
        return kept

    def command_for(self, settings: Settings) -> list[str]:
        """A mode in a provider's command would override the one that a fork inherits."""
        if settings.permission is None and not settings.mode:
            return list(self.command)
        grants = self.granting_options if settings.narrowed else ()
        return self.command_without(self.mode_switches, self.mode_options, grants)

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

    # A running agent

    def observe(self, instance: Instance) -> Observation | None:
        """None for a process that holds no conversation, such as a daemon or `mcp serve`.

        Screens call this every second for every agent, so it must be cheap.
        """
        return Observation(None, Status.UNKNOWN, instance.process.cwd() or "/")

    def caller_id(self, nearest: Process, environ: Mapping[str, str]) -> str | None:
        """The conversation that ran a tool, from the tool's nearest agent process and variables."""
        return None

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        """Its model and permissions now. When unsure, the narrower."""
        return Settings()

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        """The mode that a closed conversation was left in, if it saved that after `since`."""
        return None

    def spelled_out(self, settings: Settings) -> Settings:
        """A new fork's settings, with whatever limits its transcript will not record."""
        return settings

    def for_other_provider(self, settings: Settings) -> Settings:
        """Its settings less what belongs to one vendor: the model, endpoint and key."""
        return settings._replace(model=None)

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        """Settings at `level`, less whatever allows more than that. Their restrictions stay."""
        return settings.with_permission(level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        """Settings that also have the restrictions of another conversation of this family."""
        return settings

    def level_given(self, settings: Settings) -> Permission | None:
        """The level that it will run at. That is lower, if it has no mode for the one asked for."""
        return settings.permission

    def check_files(self, settings: Settings) -> None:
        """Raise if a file of rules that an option names cannot be read any more."""

    def crashed(self, pid: int) -> bool:
        """Whether this process, which has ended, left signs that the user did not quit it."""
        return False

    def draft(self, instance: Instance) -> str | None:
        """What the user has typed and not sent. None if no input box can be seen."""
        return None

    def holds_unsent(self, instance: Instance) -> bool:
        """Whether closing it may lose something that the user has typed."""
        return self.draft(instance) != ""

    def deliver(self, instance: Instance, text: str) -> Handover:
        """Submit `text` as words, keeping any draft."""
        raise NotImplementedError

    def has_queued(self, handle: Handle, text: str) -> bool:
        """Whether `text` waits in a queue of the agent's own, which outlasts its process."""
        return False

    def prefill(self, instance: Instance, text: str) -> bool:
        """Put `text` in an empty input box. False means not now."""
        raise NotImplementedError

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        """Store a copy of `source`, or of its first `keep` turns, and return the copy's id.

        The copy can be resumed at once or much later, whatever the source does meanwhile.
        """
        raise NotImplementedError

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        """Store turns, each with one text step, as a native conversation. Return its id."""
        raise NotImplementedError

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        """The tokens that its model can take, if the agent's config names a number."""
        return None

    def launch(self, request: LaunchRequest) -> Launch:
        raise NotImplementedError

    def after_start(self, handle: Handle) -> None:
        """Mend what its start has undone. This is called often, as that can be late."""

    def is_interactive(self, arguments: Sequence[str]) -> bool:
        """Whether these arguments open a conversation, unlike `--version` or a subcommand."""
        return not {"-h", "--help", "--version"} & set(arguments)

    # Its store

    def has(self, handle: Handle) -> bool:
        """Whether the conversation can be resumed."""
        raise NotImplementedError

    def find(self, agent_id: str) -> Handle | None:
        return next((s.handle for s in self.stored() if s.handle.id == agent_id), None)

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        """`known` is an earlier listing, by stamp. Search calls this on every query."""
        return iter(())

    def turns(self, handle: Handle) -> list[Turn]:
        """The live branch, oldest first, across compactions. Raises NotFound without history."""
        raise NotImplementedError

    def read_file(self, path: Path) -> list[Turn] | None:
        """The turns in a transcript file, or None if it is not in this agent's format."""
        return None

    def export(self, handle: Handle, folder: Path) -> None:
        """Put all that `restore` needs into an existing folder, replacing an earlier export."""
        raise NotImplementedError

    def restore(self, handle: Handle, folder: Path) -> None:
        """Bring an export back under the same id."""
        raise NotImplementedError

    def delete(self, handle: Handle) -> None:
        """Remove a closed conversation from the agent's store, if it is there."""
        raise NotImplementedError

    # Everything else

    def confinement(self) -> ForkmuxError | None:
        """For a tool call of this agent: an error if its sandbox keeps us from working."""
        return None

    def login_state(self) -> Login:
        return Login(None)

    def endpoint_overridden_by(self) -> Path | None:
        """A file of the user's that chooses an endpoint over the one in the environment."""
        return None

    def login_command(self) -> Sequence[str]:
        return self.command

    def ask_once(self, prompt: str, timeout: float) -> str:
        """One model call with no tools, which leaves no conversation behind."""
        raise NotImplementedError

    def features(self, hook: Sequence[str]) -> list[Feature]:
        """What `setup` installs. `hook` is the command that handles this agent's hook calls."""
        return []

    def skills_folder(self) -> Path | None:
        """Where it looks for the user's NAME/SKILL.md files."""
        return None

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        """Act on a hook call, and return the request for a child if it is one."""
        return None

    def hook_reply(self, message: str) -> str:
        """What a hook prints to show `message` and end the turn with no model call."""
        return message
