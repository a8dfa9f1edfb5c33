"""Replying to a conversation in place: at its dialog, or with a message."""

from forkmux.model.conversation import Conversation
from forkmux.tui.program import Program
from forkmux.tui.reply.screen import Reply


async def reply(program: Program, conversation: Conversation) -> None:
    """Show the screen until the user closes it."""
    await program.push_screen_wait(Reply(conversation))
