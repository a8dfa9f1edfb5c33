"""Finding the conversation behind a tool call, and the others that it may name."""

import os
from functools import cached_property
from itertools import takewhile
from types import MappingProxyType

from forkmux.agents import Ability
from forkmux.agents.base import ToolCall as ToolCall
from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.agents.spec import matches
from forkmux.core import App, Call
from forkmux.core.conversations import (
    ConversationState,
    Snapshot,
    discovery,
    refs,
    settings_of,
    successors,
)
from forkmux.model import ForkmuxError, NamedTuple, NotFound, UsageError
from forkmux.model.conversation import Permission, Settings
from forkmux.system import processes
from forkmux.workflows.tool_calls.project import Project


def servers_environ(call: Call) -> dict[str, str]:
    """The variables that an agent's MCP server should have.

    Codex passes on only a few, and without the others we would miss the user's config and state.
    Those that name a conversation are left out, as they go stale while the server lives on.
    """
    above = takewhile(lambda p: p.program != "tmux", processes.Process(call.pid).ancestors())
    catalog = Catalog({})
    for process in above:
        if name := catalog.recognise(process):
            added = catalog.spec(name).conversation_variables
            own = {key: value for key, value in call.environ.items() if not matches(key, added)}
            return without_conversation(process.environ()) | own
    return without_conversation(call.environ)


class Identity(NamedTuple):
    call: Call  # as the conversation would make it from its own pane
    found: discovery.Caller | None  # None for a client that we do not recognise


def identified(app: App, tool_call: ToolCall) -> Identity:
    """Who makes this call now."""
    panes = discovery.Panes()
    found = discovery.caller(app, panes, tool_call)
    call = app.call._replace(by_agent=True)
    if found and found.agent.can(Ability.FIND):
        call = _from_its_pane(call, refs.calling(app, found, Snapshot(app, panes)))
    return Identity(call, found)


def _from_its_pane(call: Call, state: ConversationState) -> Call:
    call = call._replace(cwd=state.conversation.cwd, agent_id=state.handle().id)
    if state.instance is None or state.pane is None:
        return call._replace(pane=None)
    # A daemon's servers have the variables of whichever pane first started it.
    environ = without_conversation(state.instance.process.environ()) or call.environ
    pane = state.pane
    return call._replace(environ=MappingProxyType(environ), tmux=pane.server, pane=pane.id)


class Caller:
    """For a call that has been `identified`. A client that we do not recognise has no state."""

    def __init__(self, app: App, found: discovery.Caller | None) -> None:
        self.app, self._found = app, found
        self.snapshot = Snapshot(app)
        self.state = refs.calling(app, found, self.snapshot) if found else None

    def later(self) -> "Caller":
        """The same caller, with the others as they are now."""
        return Caller(self.app, self._found)

    @cached_property
    def project(self) -> Project:
        worktree = self.state.conversation.worktree if self.state else None
        has_origin = worktree is not None and os.path.isdir(worktree.origin)
        return Project(self.app, worktree.origin if worktree and has_origin else self.app.call.cwd)

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.app, self.state) if self.state else Settings()

    @property
    def level(self) -> Permission:
        return Permission.ASK if self.settings.permission is None else self.settings.permission

    def is_itself(self, state: ConversationState) -> bool:
        return self.state is not None and state.conversation.id == self.state.conversation.id

    def find(self, ref: str | None, *, follow: bool = True) -> ConversationState:
        """The conversation in its project that has this REF, or with none the caller itself.

        With `follow`, one that has been continued stands for its successor.
        """
        if ref is None:
            if self.state is None:
                cause = "forkmux cannot tell which conversation makes this call."
                raise UsageError(cause, "Name one as `ref`. The `list` tool shows them.")
            return self.state
        # Other errors would name conversations in other projects, or tell that they exist.
        missing = NotFound(
            f"This project has no conversation {ref[:100]!r}.",
            "Give a name or an id that the `list` tool shows.",
        )
        try:
            state = refs.resolve(self.app, ref, self.snapshot)
        except ForkmuxError:
            raise missing from None
        if not self.project.has(state.conversation):
            raise missing
        return successors.follow(self.app, state) if follow else state

    def find_other(self, ref: str) -> ConversationState:
        if self.is_itself(state := self.find(ref)):
            raise UsageError(f"{state.name} is this very conversation.", "Name another.")
        return state

    def file(self, path: str) -> str:
        """The real path of a file in its project."""
        real = os.path.realpath(os.path.join(self.app.call.cwd, path))
        if not (self.project.has_folder(os.path.dirname(real)) and os.path.isfile(real)):
            cause = f"This project has no file {path[:200]!r}."
            raise NotFound(cause, "Give its path from the folder that you work in.")
        return real


def ref_of(state: ConversationState) -> str:
    """A REF that means this conversation and no other."""
    conversation = state.conversation
    is_listed = state.tracked or state.is_open
    return conversation.id if is_listed else conversation.agent_id or conversation.id
