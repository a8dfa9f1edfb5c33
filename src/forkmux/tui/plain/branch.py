"""Asking what a side quest is about, and opening it."""

from forkmux.agents.spec import Ability
from forkmux.core.app import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.state import ConversationState
from forkmux.model.errors import ForkmuxError
from forkmux.model.events import Event, EventKind
from forkmux.tui.plain import notices
from forkmux.tui.plain.question import Question
from forkmux.tui.plain.terminal import UP, Terminal
from forkmux.workflows.fork import excerpts
from forkmux.workflows.fork.request import BRANCH, ForkRequest


def on_terminal(app: App, parent: ConversationState, request: ForkRequest) -> ForkRequest | None:
    """The request with the user's answers, or None if they cancel."""
    with Terminal() as terminal:
        question = Question(terminal)
        _introduce(question, app, parent, request)
        return _ask(question, app, parent, request)


def in_popup(question: Question, app: App, parent: ConversationState) -> None:
    _introduce(question, app, parent, BRANCH)
    remarks: list[str] = []

    def emit(event: Event) -> None:
        if event.kind is not EventKind.PROGRESS:
            remarks.append(str(event))
        question.remark = str(event)
        question.draw()

    app = app.serving(app.call._replace(emit=emit))
    # By its id, so that it is looked at again: the question may have taken minutes.
    while request := _ask(question, app, parent, BRANCH._replace(source=parent.conversation.id)):
        question.remark = "Opening…  Ctrl-C cancels"
        question.draw()
        from forkmux.workflows.fork.fork import fork

        try:
            fork(app, request)
        except ForkmuxError as error:
            keys = "↑ goes back to your question. Any other key closes."
            if notices.show_failure(question.terminal, error, keys) not in UP:
                return
            question.remark = ""
            continue
        if parent.pane:
            excerpts.end_selection(parent.pane)
        if remarks:
            app.tmux.tell(" ".join(remarks))
        return


def _introduce(
    question: Question, app: App, parent: ConversationState, request: ForkRequest
) -> None:
    question.parent, question.at = parent.name, request.at
    question.about_parent = f"{parent.conversation.agent}, {parent.status}"
    question.draw()
    given = [("--text", request.excerpt)] if request.excerpt else []
    question.excerpts = given or excerpts.on_offer(app, parent.pane)


def _ask(
    question: Question, app: App, parent: ConversationState, request: ForkRequest
) -> ForkRequest | None:
    def prompts() -> list[str]:
        from forkmux.model import forkmux_words

        try:
            parent.agent.require(Ability.FORK_AT)
            return [forkmux_words.shown(turn.prompt) for turn in transcripts.turns(app, parent)]
        except ForkmuxError as error:
            question.remark = error.cause
            return []

    if not question.ask(prompts):
        return None
    text = question.editor.text
    prompt = text if text.strip() else None
    return request._replace(prompt=prompt, excerpt=question.excerpt, at=question.at)
