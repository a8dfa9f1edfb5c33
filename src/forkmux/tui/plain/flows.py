"""What a popup does: it finds the conversation under it, branches or deletes, and closes."""

import os
import signal
from functools import partial

from forkmux.core import App, Call
from forkmux.core.call import Event, EventKind
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.delivery import recovery
from forkmux.model import ForkmuxError, NotFound
from forkmux.tui.plain import notices
from forkmux.tui.plain.question import Question
from forkmux.tui.plain.terminal import UP, Terminal
from forkmux.workflows.fork import excerpts
from forkmux.workflows.fork.request import BRANCH, ForkRequest


def conversation_in(pane: str, client: str) -> tuple[App, ConversationState]:
    app = _app_for(pane, client)
    state = Snapshot(app).in_pane(app.tmux, pane)
    if state is None:
        raise NotFound("No agent runs in this pane.", "Press the key in an agent's pane.")
    return _with_path_of(app, state), state


def app_over(pane: str, client: str) -> App:
    """For a popup that needs no agent under it. It works in the folder of that pane."""
    app = _app_for(pane, client)
    snapshot = Snapshot(app)
    here = snapshot.in_pane(app.tmux, pane)
    folder = _folder_of(snapshot, here) if here else app.tmux.folder_of(pane)
    if folder and os.path.isdir(folder):
        os.chdir(folder)
        app = app.serving(app.call._replace(cwd=folder))
    # A fork in a worktree has that worktree's own programs on its PATH.
    agents = (
        s for s in (here, *snapshot.open()) if s and s.instance and not s.conversation.worktree
    )
    agent = next(agents, None)
    return _with_path_of(app, agent) if agent else app


def _folder_of(snapshot: Snapshot, state: ConversationState) -> str:
    """For one on a host, it is the checkout here that its files came from."""
    lineage = snapshot.tree.lineage(state.conversation) if state.remote else []
    origins = (one.worktree.origin for one in reversed(lineage) if one.worktree)
    return next(origins, state.conversation.cwd)


def _app_for(pane: str, client: str) -> App:
    # tmux closes a popup when its client leaves. What is under way should still finish.
    signal.signal(signal.SIGHUP, lambda *_: None)
    app = App(Call.current()._replace(pane=pane, client=client).on_status_line())
    recovery.recover(app)
    return app


def _with_path_of(app: App, state: ConversationState) -> App:
    """A popup has the PATH that the tmux server started with, which may lack the agent."""
    if state.instance and (path := state.agent.environ.get("PATH")):
        os.environ["PATH"] = f"{path}:{os.environ['PATH']}"
        return app.serving(app.call._replace(environ=dict(os.environ)))
    return app


def close(terminal: Terminal, app: App) -> None:
    from forkmux.workflows.browse import typeahead

    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # tmux sends it as it closes the popup
    typeahead.close_popup(app, terminal.typed)


def delete(terminal: Terminal, app: App, state: ConversationState) -> None:
    from forkmux.present import removals
    from forkmux.workflows.manage import remove

    plan, keys = remove.plan(app, state), "y deletes. Any other key cancels."
    answer = notices.show(terminal, (removals.question(plan), "bold"), removals.lines(plan), keys)
    if answer in ("y", "Y"):
        terminal.draw(lambda width, height: ([["Deleting…"]], None))
        events: list[Event] = []
        remove.remove(app.serving(app.call._replace(emit=events.append)), plan)
        remarks = [str(event) for event in events if event.kind is not EventKind.PROGRESS]
        app.notice(" ".join([f"Deleted {state.name}. `forkmux undo` brings it back.", *remarks]))


def branch(question: Question, app: App, parent: ConversationState) -> None:
    if parent.remote:
        from forkmux.workflows.browse import actions

        actions.require_here(parent.conversation, "forked")
    _introduce(question, app, parent, BRANCH)
    remarks: list[str] = []

    def emit(event: Event) -> None:
        if event.kind is not EventKind.PROGRESS:
            remarks.append(str(event))
        question.tell(str(event))

    # By its id, so that it is looked at again: the question may have taken minutes.
    while request := _ask(question, app, parent, BRANCH._replace(source=parent.conversation.id)):
        question.tell("Opening…  Ctrl-C cancels")
        from forkmux.workflows.fork.fork import fork

        try:
            fork(app.serving(app.call._replace(emit=emit)), request)
        except ForkmuxError as error:
            keys = "↑ goes back to your question. Any other key closes."
            if notices.show_failure(question.terminal, error, keys) not in UP:
                return
            question.tell("")
            continue
        if parent.pane:
            excerpts.end_selection(parent.pane)
        if remarks:
            app.notice(" ".join(remarks))
        return


def ask_here(app: App, parent: ConversationState, request: ForkRequest) -> ForkRequest | None:
    """Outside a popup: the request with the user's answers, or None if they cancel."""
    with Terminal() as terminal:
        question = Question(terminal)
        _introduce(question, app, parent, request)
        return _ask(question, app, parent, request)


def _introduce(question: Question, app: App, parent: ConversationState, asked: ForkRequest) -> None:
    question.parent, question.at = parent.name, asked.at
    question.about_parent = f"{parent.conversation.agent}, {parent.status}"
    question.draw()
    given = [("--text", asked.excerpt)] if asked.excerpt else []
    question.excerpts = given or excerpts.on_offer(app, parent.pane)


def _ask(
    question: Question, app: App, parent: ConversationState, request: ForkRequest
) -> ForkRequest | None:
    if not question.ask(partial(excerpts.prompts, app, parent)):
        return None
    text = question.editor.text
    prompt = text if text.strip() else None
    return request._replace(prompt=prompt, excerpt=question.excerpt, at=question.at)
