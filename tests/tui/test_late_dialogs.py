"""A dialog that comes after slow work takes no key that was typed for something else."""

import asyncio
import threading

from textual import events

from forkmux.tui import keyboard
from forkmux.tui.dialogs import Confirmation
from forkmux.tui.program import Program


class Recorder(Program):
    def __init__(self, origin):
        super().__init__(origin)
        self.taken = []

    def take_key(self, event):
        if is_own := len(self.screen_stack) == 1:
            self.taken.append(event.key)
        return is_own


async def until(holds):
    async with asyncio.timeout(30):
        while not holds():
            await asyncio.sleep(0.01)


def test_a_key_that_comes_as_a_question_opens_goes_to_the_screen_beneath(app, monkeypatch):
    monkeypatch.setattr(keyboard, "_REACTION", 3600)  # however slow the machine is
    program, go, answers = Recorder(app), threading.Event(), []

    async def flow():
        await program.perform("Looking", lambda app: go.wait())
        answers.append(await program.confirm("Delete it?"))

    def press(key):
        program.post_message(events.Key(key, key))

    def is_asking():
        return isinstance(program.screen, Confirmation) and program.screen.is_mounted

    async def scenario():
        async with program.run_test():
            program.begin(flow())
            await until(lambda: program._jobs)
            press("j")
            await until(lambda: program.taken == ["j"])
            go.set()
            await until(is_asking)
            press("y")
            await until(lambda: program.taken == ["j", "y"])
            assert answers == []

            await until(is_asking)
            monkeypatch.setattr(keyboard, "_REACTION", 0)
            press("y")
            await until(lambda: answers)

    asyncio.run(scenario())
    assert (answers, program.taken) == ([True], ["j", "y"])
