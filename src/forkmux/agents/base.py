"""The records that workflows and adapters hand each other."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from forkmux.model import NamedTuple
from forkmux.model.conversation import Settings, Status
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


class Dialog(NamedTuple):
    """What an agent that waits is asking."""

    text: str  # the question, or the command that it wants to run
    is_limit: bool = False  # it asks what to do about a usage limit


class HeldLimit(NamedTuple):
    """A usage limit that a running agent waits at."""

    text: str  # in the agent's or its vendor's words
    resets: float | None  # epoch seconds
    goes_on: bool  # it will try again by itself after the reset


class HiddenLimit(NamedTuple):
    cause: str
    hint: str  # what the user can change


class NewTranscript(NamedTuple):
    """Where and how a new conversation begins."""

    cwd: str
    settings: Settings
    # Words for the model that go at the end of the history and start no turn.
    note: str | None
    # Call with the new id as early as it is known, and if possible before anything is written,
    # so that a crash leaves nothing behind.
    claim: Callable[[str], None]

    def with_notes(self, *notes: str) -> "NewTranscript":
        return self._replace(note="\n\n".join(filter(None, [self.note, *notes])) or None)


class Claims(NamedTuple):
    """Call one of these before making something, so that a rollback removes it."""

    transcript: Callable[[str], None]  # with the id of a new conversation
    file: Callable[[Path], None]  # with the path of a file that is not there yet


class LaunchRequest(NamedTuple):
    id: str | None  # None starts a fresh conversation
    cwd: str
    settings: Settings
    prompt: str | None = None
    prefill: str | None = None
    tied: bool = False
    trusted_like: str | None = None  # `cwd` is in a worktree of this checkout
    keeps_path: bool = False  # its commands must get its PATH, which a login shell would reset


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


class ToolCall(NamedTuple):
    """A call of one of our MCP tools, as the agent sent it."""

    name: str
    arguments: Mapping[str, object]
    meta: Mapping[str, object]
