"""Talking to an agent in its pane, as a user would."""

import re
import time

from forkmux.core.conversations import transcripts
from forkmux.system.waiting import until
from forkmux.testing.scripted import scripted_setup
from rig.terminal import Pane
from rig.waiting import eventually


class Chat(Pane):
    """A pane with an agent in it."""

    def __init__(self, world, agent, pane_id, row=None):
        super().__init__(world.tmux, pane_id)
        self.world = world
        self.agent = agent
        self.row = row  # its JSON when it was opened, if forkmux opened it

    @property
    def name(self):
        return (self.row or self.now())["name"]

    def now(self):
        return self.world.conversation(self.id)

    def ready(self):
        self.shows(re.compile(scripted_setup(self.agent).ready))
        return self

    def becomes(self, status):
        def is_so():
            likely = self.world.glance(self.id, lambda app, view: view.status) == status
            # Some tests count on this listing, which stores what it sees.
            return likely and self.world.listed_status(self.id) == status

        eventually(is_so, self.world.describe)
        return self

    def draft(self):
        """What is in its input box. None if no box can be seen."""
        return self.world.glance(self.id, lambda app, view: view.agent.input.draft(view.instance))

    def type_draft(self, text):
        self.paste(text)
        eventually(lambda: self.draft() == text, self.screen)

    def clear_draft(self, text):
        """Wait for this one line to be in the input box, and for it to be gone again.

        The screen alone cannot tell: a prompt that was sent may look just like the box.
        """
        eventually(lambda: self.draft() == text, self.screen)
        self.keys("C-e", "C-u")
        eventually(lambda: self.draft() == "", self.screen)

    def answer(self, key, dialog=None):
        """Press a key at a dialog, known by its text or else by the status, until it goes.

        Claude Code takes no Enter in a dialog's first 150 ms, so that typing cannot approve it.
        """

        def is_up():
            if dialog:
                return dialog in self.screen()
            return self.world.glance(self.id, lambda app, view: view.status) == "waiting"

        def is_taken():
            self.keys(key)
            # A dialog that is being drawn again is gone too, for a moment.
            return until(lambda: not is_up(), 5) and not (dialog and until(is_up, 0.3))

        eventually(is_up, self.screen)
        eventually(is_taken, self.screen)

    def enter(self, text):
        """Paste one line and press Enter."""
        if self.agent == "gemini" and text.startswith("/"):
            self._paste_gemini_command(text)
        else:
            self.paste(text)
        eventually(lambda: _squeezed(text)[-15:] in _squeezed(self.screen()), self.screen)
        time.sleep(
            scripted_setup(self.agent).settle
        )  # an earlier Enter counts as part of the paste
        self.keys("Enter")

    def _paste_gemini_command(self, text):
        """Gemini CLI lists every command before it narrows the list, and Enter then runs /clear."""
        only_in_the_whole_list = "Manage workspace directories"
        self.paste("/")
        self.shows(only_in_the_whole_list)
        self.paste(text[1:])
        self.hides(only_in_the_whole_list)

    def say(self, text):
        """Enter a prompt, and return its request."""
        before = len(self.world.model.requests)
        self.enter(text)
        return self.world.request(text, before)

    def interrupt(self):
        """Press Esc, which OpenCode and Copilot CLI want twice."""
        self.keys("Escape")
        if self.agent in ("opencode", "copilot"):
            self.shows("again to interrupt")
            self.keys("Escape")
        self.becomes("idle")

    def ask(self, text):
        """Enter a prompt, wait for the end of the turn, and return its last request."""
        before = len(self.world.model.requests)
        self.say(text)
        self.becomes("idle")

        def is_written(app, view):
            turns = transcripts.turns_so_far(app, view)[-1:]
            return any(turn.answer and text[-20:] in turn.prompt for turn in turns)

        # An agent can be idle before it has saved the turn. One that fails never saves an answer.
        until(lambda: self.world.glance(self.id, is_written), 3)
        return [r for r in self.world.model.requests[before:] if text in r.prompt][-1]


def _squeezed(text):
    return re.sub(r"[\s│┃]", "", text)
