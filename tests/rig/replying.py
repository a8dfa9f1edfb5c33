"""Opening the reply screen by itself, and using it."""

import sys

READY = "Your keys go to"
_OPENER = """
import sys
import threading
from forkmux.core import App, Call
from forkmux.core.conversations import resolve
from forkmux.tui.program import SingleFlow
from forkmux.tui.reply import reply

app = App(Call.current())
conversation = resolve(app, sys.argv[1]).conversation
SingleFlow(app, lambda program: reply(program, conversation)).run()
"""


def start(world, agent="practice", **options):
    return world.start(agent, *(["--mode", "ask"] if agent == "practice" else []), **options)


def reply_to(world, chat, size=(80, 24)):
    return world.terminal(sys.executable, "-c", _OPENER, getattr(chat, "id", chat), size=size)


def press(screen, *keys):
    """As a user who reads first."""
    screen.shows(READY)
    screen.keys(*keys)


def prompts(world):
    return list(dict.fromkeys(request.prompt for request in world.model.requests))
