"""The steps of opening a conversation."""

import signal
from pathlib import Path

from forkmux.agents import Ability, Handle
from forkmux.core import App, accounts
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.runs import panes
from forkmux.model import NamedTuple
from forkmux.system import processes, programs, waiting
from forkmux.system.tmux import Server


class Tracked(NamedTuple):
    conversation: str

    def reverse(self, app: App) -> None:
        app.conversations.drop_if_childless(self.conversation)
        tracking.remove_unused_files(app)


class ConversationAdded(NamedTuple):
    conversation: str

    def reverse(self, app: App) -> None:
        transcripts.remove_copies(self.conversation)
        app.conversations.drop(self.conversation)
        tracking.remove_unused_files(app)


class TranscriptWritten(NamedTuple):
    conversation: str
    agent_id: str

    def reverse(self, app: App) -> None:
        if conversation := app.conversations.get(self.conversation):
            agent = accounts.recorded_agent(app, conversation)
            if agent.can(Ability.DELETE):
                agent.archive.delete(Handle(self.agent_id, conversation.cwd))


class FileMade(NamedTuple):
    """One that an agent needs for its start."""

    conversation: str
    path: str

    def reverse(self, app: App) -> None:
        path = Path(self.path)
        if app.conversations.naming(path.name) <= {self.conversation}:
            path.unlink(missing_ok=True)


class IdChanged(NamedTuple):
    """A fork gets its id in the agent, or an empty conversation is revived under a new one."""

    conversation: str
    before: str | None

    def reverse(self, app: App) -> None:
        app.conversations.update(self.conversation, agent_id=self.before)


class PaneOpened(NamedTuple):
    run: str
    socket: str

    def complete(self, app: App) -> bool:
        """Once its program has started, the conversation may hold work."""
        run = app.runs.get(self.run)
        pane = next((pane for pane in Server(self.socket).panes() if pane.run == self.run), None)
        if run is None or not (pane or run.supervisor or run.ended):
            return False
        if run.supervisor is None:
            panes.record(app, run.id, pane)
        if app.messages.to(run.conversation):
            programs.detach(programs.own("forkmux.runtime.courier", run.conversation))
        return True

    def reverse(self, app: App) -> None:
        server = Server(self.socket)
        tagged = [processes.find(pane.pid) for pane in server.panes() if pane.run == self.run]
        app.runs.drop(self.run)  # first, so that the exit handler finds nothing to do
        for supervisor in filter(None, tagged):
            supervisor.signal(signal.SIGUSR2)
        panes.close(server, self.run)
        # Its program must be gone before the transcript and the folder go.
        waiting.until(lambda: not any(process and process.alive() for process in tagged), 10)
