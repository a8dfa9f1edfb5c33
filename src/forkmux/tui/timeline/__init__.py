"""The timeline: a conversation's turns, each with its diff, and keys to go back to one."""

from forkmux.core import App
from forkmux.core.conversations import ConversationState, resolve
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, command
from forkmux.tui.program import Program, SingleFlow
from forkmux.tui.timeline.screen import Timeline, Went
from forkmux.workflows.go_back import log


async def open_timeline(program: Program, conversation: Conversation) -> Went | None:
    """Show it over another screen, until it is closed or the user has gone back."""
    if conversation.host:
        cause = f"{conversation.name} runs on {conversation.host}, so it has no timeline here."
        turns, change = command("log", conversation), command("diff", conversation)
        raise ForkmuxError(cause, f"`{turns}` lists its turns, and `{change} --turn N` shows one.")
    return await _open(program, conversation.name, conversation.id)


def show(app: App, state: ConversationState) -> None:
    async def flow(program: Program) -> str | None:
        went = await _open(
            program,
            state.name,
            state.conversation.agent_id or state.conversation.id,
        )
        return went.news if went else None

    if news := SingleFlow(app, flow).run():
        print(news)


async def _open(program: Program, name: str, ref: str) -> Went | None:
    with program.keyboard.held():
        found = await program.perform(
            f"Reading the turns of {name}", lambda app: log.read(app, resolve(app, ref))
        )
    went = await program.keyboard.open(lambda: Timeline(ref, found))
    program.work_ended()
    if went:
        program.say(went.news)
    return went
