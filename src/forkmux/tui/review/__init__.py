"""The review screen. Its keys are in keys.py, and what they do in the modules named there."""

import importlib
from collections.abc import Awaitable

from forkmux.core import App, Call
from forkmux.core.conversations import resolve
from forkmux.model.conversation import Conversation
from forkmux.tui.program import Program
from forkmux.tui.review.keys import COMMANDS
from forkmux.tui.review.screen import ReviewScreen
from forkmux.workflows.review import reading


async def open_review(program: Program, conversation: Conversation) -> None:
    """Show it over another screen, until it is closed."""

    def read(app: App) -> reading.Review:
        return reading.read(app, resolve(app, conversation.id).conversation)

    with program.keyboard.held():
        review = await program.perform(f"Reading the changes of {conversation.name}", read)
    await program.keyboard.open(lambda: ReviewScreen(program.new_app(), review, _run_action))
    program.work_ended()


class _Alone(Program):
    """The review is its first screen, which is quicker to start than one over an empty screen."""

    def __init__(self, review: reading.Review) -> None:
        super().__init__(App(Call.current()))
        self._review = review

    def get_default_screen(self) -> ReviewScreen:
        return ReviewScreen(self.new_app(), self._review, _run_action)


def show(review: reading.Review) -> None:
    _Alone(review).run()


def _run_action(screen: ReviewScreen, action: str) -> Awaitable[None] | None:
    # Imported now, so that the first frame waits for no workflow that it does not use.
    module = importlib.import_module(f"{__name__}.{COMMANDS[action].group}")
    flow: Awaitable[None] | None = getattr(module, action)(screen)
    return flow
