"""Reading a message from a file, awaiting its answer, and seeing to those that have not arrived."""

from typing import BinaryIO, Literal

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, resolve_work, transcripts
from forkmux.core.delivery import await_turn, deliver
from forkmux.core.runs import command_output, sending
from forkmux.model import NotFound, UsageError
from forkmux.model.conversation import DEV_FIRST_LINE, Ending, Message
from forkmux.model.turns import Turn
from forkmux.system import files

Action = Literal["pending", "retry", "discard"]


def read_text(stream: BinaryIO, source: str) -> str:
    data = stream.read(deliver.LONGEST_MESSAGE + 1)
    if len(data) > deliver.LONGEST_MESSAGE:
        cause = f"{source} is larger than {deliver.LONGEST_MESSAGE // 10**6} MB."
        raise UsageError(cause, "Ask the agent to read the file instead.")
    text = files.decode(data, source).replace("\r\n", "\n").replace("\r", "\n")
    if not (words := text.rstrip()):
        raise UsageError(f"{source} is empty.", "Put the text in it.")
    return words + text[len(words) :].partition("\n")[0]  # less only the blank lines at its end


def await_answer(
    app: App, state: ConversationState, message: Message | None, timeout: float | None
) -> tuple[ConversationState, str]:
    """The answer in the turn that `message` began, whatever has been asked since."""
    watch = await_turn.Watch(app, state, message)
    await_turn.follow([watch], timeout)
    return watch.state, watch.answer


def last_turns(app: App, ref: str | None, count: int) -> tuple[ConversationState, list[Turn]]:
    """A `--cmd` child has one: its command, and the end of what that has printed."""
    if count < 1:
        raise UsageError("--turns must be 1 or more.", "Leave it out for the last answer.")
    state = resolve_work(app, ref)
    if (command := state.conversation.command) is not None and not state.remote:
        return state, [_as_turn(app, state, command.removeprefix(DEV_FIRST_LINE))]
    turns = transcripts.turns(app, state, count)
    if state.remote:  # with the report that came with them
        state = Snapshot(app).of(state.conversation)
    if state.status.is_mid_turn:
        app.notice(f"{state.name} is {state.status}, so its last turn is not finished.")
    return state, turns


def _as_turn(app: App, state: ConversationState, command: str) -> Turn:
    printed = command_output.of(app, state)
    if printed is None:
        cause = f"The output of {state.name} went with its pane."
        raise NotFound(cause, f"`forkmux jump {state.name}` runs its command again.")
    run = app.runs.latest(state.conversation.id)
    if run and run.ending in (Ending.LEFT, Ending.FAILED):
        app.notice(f"{state.name} has ended, with code {run.exit_code}.")
    elif run and run.ending:
        app.notice(f"{state.name} is no longer running.")
    return Turn(command, (printed,))


def undelivered(app: App, state: ConversationState, action: Action) -> list[Message]:
    """Those that have not arrived, as they are after the action."""
    return sending.undelivered(app, state, action)
