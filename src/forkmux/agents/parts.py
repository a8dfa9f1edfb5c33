"""The parts that an adapter is composed of. `kit` has the usual implementations.

A part must have the abstract methods. The others have defaults, for agents without that quirk.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from forkmux.agents import base
from forkmux.agents.base import Handle, Instance, LaunchRequest, NewTranscript
from forkmux.model import Environ, ForkmuxError
from forkmux.model.conversation import Permission, Settings
from forkmux.model.edits import Feature
from forkmux.model.turns import Turn
from forkmux.system.processes import Process


class Launcher(Protocol):
    def prepare(self, request: LaunchRequest, claims: base.Claims) -> LaunchRequest:
        """Write whatever the start needs, and return the request to launch."""
        return request

    @abstractmethod
    def launch(self, request: LaunchRequest) -> base.Launch:
        """The command for a prepared request. This writes nothing."""

    def after_start(self, handle: Handle) -> None:
        """Mend what its start has undone. This is called often, as that can be late."""
        return


class Observer(Protocol):
    @abstractmethod
    def observe(self, instance: Instance) -> base.Observation | None:
        """None for a process that holds no conversation, such as a daemon or `mcp serve`.

        Screens call this every second for every agent, so it must be cheap.
        """

    def dialog(self, instance: Instance) -> base.Dialog | None:
        """What it asks while its status is `waiting`, if that can be told."""
        return None

    def caller_id(self, nearest: Process, environ: Environ) -> str | None:
        """The conversation that ran a tool, from the tool's nearest agent process and variables."""
        return None

    def mcp_caller_id(self, nearest: Process, call: base.ToolCall) -> str | None:
        """The same for an MCP call. None is the conversation that the process shows now.

        Most servers outlive the conversation that started them, so their variables tell nothing.
        """
        return self.caller_id(nearest, {})

    def to_signal(self, process: Process) -> Process:
        """What a signal must go to so that it quits, if its launcher passes none on."""
        return process

    def crashed(self, pid: int) -> bool:
        """Whether this process, which has ended, left signs that the user did not quit it."""
        return False

    def confinement(self) -> ForkmuxError | None:
        """For a tool call of this agent: an error if its sandbox keeps us from working."""
        return None


class Limits(Protocol):
    """What a running agent does at a usage limit, beyond the error in its last turn."""

    def holding(self, instance: Instance) -> base.HeldLimit | None:
        """The limit that it is waiting out or asking about now. Screens call this every second."""
        return None

    def call_off(self, instance: Instance) -> bool:
        """Have it give up that wait, so that it is idle and stays so. False means not now."""
        return True

    def hidden(self) -> base.HiddenLimit | None:
        """Why a limit would not show, as the agent is set up now. `doctor` reports it."""
        return None


class SettingsReader(Protocol):
    @abstractmethod
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        """A conversation's model and permissions. When unsure, the narrower. Writes nothing."""

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        """The mode that a closed conversation was left in, if it saved that after `since`."""
        return None

    def spelled_out(self, settings: Settings) -> Settings:
        """A new fork's settings, with whatever limits its transcript will not record."""
        return settings

    def level_given(self, settings: Settings) -> Permission | None:
        """The level that it will run at. That is lower, if it has no mode for the one asked for."""
        return settings.permission


class Rules(Protocol):
    """Changes what a conversation's options allow, and keeps what they forbid."""

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        """Settings at `level`, less whatever allows more than that."""
        return settings.with_permission(level)

    def widened(self, settings: Settings, level: Permission) -> Settings:
        """Settings at a higher `level`, less whatever stood only for the lower one."""
        return settings.with_permission(level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        """Settings that also have the restrictions of another conversation of this agent."""
        return settings

    def for_other_provider(self, settings: Settings) -> Settings:
        """Settings less what belongs to one vendor: the model, endpoint and key."""
        return settings._replace(model=None)

    def check_files(self, settings: Settings) -> None:
        """Raise if a file of rules that an option names cannot be read any more."""
        return


class Input(Protocol):
    @abstractmethod
    def draft(self, instance: Instance) -> str | None:
        """What the user has typed and not sent. None if no input box can be seen."""

    @abstractmethod
    def deliver(self, instance: Instance, text: str) -> base.Handover:
        """Submit `text` as words, keeping any draft."""

    @abstractmethod
    def prefill(self, instance: Instance, text: str) -> bool:
        """Put `text` in an empty input box. False means not now."""

    def holds_unsent(self, instance: Instance) -> bool:
        """Whether closing it may lose something that the user has typed."""
        return self.draft(instance) != ""

    def has_queued(self, handle: Handle, text: str) -> bool:
        """Whether `text` waits in a queue of the agent's own, which outlasts its process."""
        return False


class History(Protocol):
    @abstractmethod
    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[base.Stored]:
        """`known` is an earlier listing, by stamp. Search calls this on every query."""

    @abstractmethod
    def turns(self, handle: Handle) -> list[Turn]:
        """The live branch, oldest first, across compactions. Raises NotFound without history."""

    def find(self, agent_id: str) -> Handle | None:
        return next((s.handle for s in self.stored() if s.handle.id == agent_id), None)

    def listing(self, handle: Handle) -> base.Stored | None:
        """One conversation's entry in `stored`. The inbox calls this often, so make it cheap."""
        return next((s for s in self.stored() if s.handle.id == handle.id), None)

    def has(self, handle: Handle) -> bool:
        """Whether the conversation can be resumed."""
        return self.find(handle.id) is not None

    def read_file(self, path: Path) -> list[Turn] | None:
        """The turns in a transcript file, or None if it is not in this agent's format."""
        return None

    def has_saved_call(self, handle: Handle) -> bool:
        """Asked during a tool call. False if the agent began the call and has yet to save it."""
        return True


class Forker(Protocol):
    """Copies a whole conversation within its folder, as an agent's own fork command does."""

    @abstractmethod
    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        """Store a copy of `source`, and return its id. Only a Writer is given turns to `keep`.

        The copy can be resumed at once or much later, whatever the source does meanwhile.
        """


class Writer(Forker, Protocol):
    """Writes transcripts itself, so it can also fork from any turn and into any folder."""

    @abstractmethod
    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        """Store turns, each with one text step, as a native conversation. Return its id."""


class Archive(Protocol):
    @abstractmethod
    def export(self, handle: Handle, folder: Path) -> None:
        """Put all that `restore` needs into an existing folder, replacing an earlier export."""

    @abstractmethod
    def restore(self, handle: Handle, folder: Path) -> None:
        """Bring an export back under the same id."""

    @abstractmethod
    def delete(self, handle: Handle) -> None:
        """Remove a closed conversation from the agent's store, if it is there."""


class Backend(Protocol):
    """The account, endpoint and model that the agent calls."""

    @abstractmethod
    def login_state(self) -> base.Login: ...

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        """The tokens that its model can take, if the agent's config names a number."""
        return None

    def endpoint_overridden_by(self) -> Path | None:
        """A file of the user's that chooses an endpoint over the one in the environment."""
        return None


class Asker(Protocol):
    @abstractmethod
    def ask_once(self, prompt: str, timeout: float) -> str:
        """One model call with no tools, which leaves no conversation behind."""


class Integration(Protocol):
    """What runs inside the agent: the way to ask for a child, and the hooks of its turns."""

    def features(self, hook: Sequence[str]) -> list[Feature]:
        """What `setup` installs. `hook` is the command that handles this agent's hook calls."""
        return []

    def checkpoints(self, hook: Sequence[str]) -> Feature | None:
        """What has it run `hook` as a turn starts and ends. `kit.turn_hooks` has the usual form.

        `hook` takes "start" or "end", and then the key under which its JSON has `Turn.event_id`.
        """
        return None

    def mcp_server(self, command: Sequence[str]) -> Feature | None:
        """What registers `command` as a stdio server. `kit.mcp_servers` has the usual form."""
        return None

    def other_skill_folders(self) -> list[Path]:
        """The folders of other agents from which it also reads the user's skills."""
        return []

    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall | None:
        """Act on a hook call, and return the request for a child if it is one."""
        return None

    def hook_reply(self, message: str) -> str:
        """What a hook prints to show `message` and end the turn with no model call."""
        return message
