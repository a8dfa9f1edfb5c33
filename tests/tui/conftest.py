import re

import pytest

from rig import Terminal, eventually


class Screen(Terminal):
    """A terminal that shows the dashboard, or another screen with rows."""

    def row(self, name, *words):
        """Wait for a row with this name, and with these words after it in this order."""
        return self.shows(
            re.compile(rf"[●○◆◇] {re.escape(name)} " + "".join(f".*{w}" for w in words))
        )

    def names(self):
        """Those of its rows, from the top."""
        return re.findall(r"(?m)^│ [│├└ ]*[●○◆◇] (\S+)", self.screen())

    def lists(self, *names):
        eventually(lambda: self.names() == list(names), self.screen)

    def run(self, action):
        """By way of the palette."""
        self.type(f":{action}\r")

    def is_at(self, name):
        """Wait for the cursor, which is the row in reverse video."""
        cursor = re.compile(rf"\x1b\[(\d+;)*7m(\x1b\[\d+m)*[^\x1b\n]*[●○◆◇] {re.escape(name)} ")
        eventually(lambda: cursor.search(self.screen("-e")), self.screen)

    def go(self, name):
        """Put the cursor on a row, by way of the filter."""
        self.row(name)
        self.type(f"/{name}\r")
        self.shows(f"/ {name}")
        self.keys("Escape")
        self.hides(f"/ {name}")
        self.is_at(name)

    def escape(self, text):
        """Press Esc, and wait for `text` to go. A key right behind it would be read as Alt."""
        self.keys("Escape")
        self.hides(text)

    def click_on(self, text, times=1):
        self.shows(text)
        y, line = next((y, s) for y, s in enumerate(self.screen().split("\n")) if text in s)
        placement = f"0;{line.index(text) + 1};{y + 1}"
        self.type(f"\x1b[<{placement}M\x1b[<{placement}m" * times)


class Client(Screen):
    """An attached tmux client with forkmux's keys."""

    def popup(self, key, text):
        self.prefix(key)
        self.shows(text)

    def popup_closes(self):
        self.hides("┌─")

    def is_on(self, chat):
        eventually(lambda: self._world.focus() == chat.id, self.screen)

    def select(self, pane, start, length):
        """Select in copy-mode, from the last place where `start` is shown."""
        pane.tmux("copy-mode", "-t", pane.id)
        for words in (["search-backward-text", start], ["begin-selection"]):
            pane.tmux("send-keys", "-X", "-t", pane.id, *words)
        pane.tmux("send-keys", "-X", "-N", str(length), "-t", pane.id, "cursor-right")


@pytest.fixture
def attach(world):
    """Attach a client, once a session is there."""

    def attached(session="main", size=(100, 30)):
        world.set_up()
        client = world.attach(session, size)
        client.__class__ = Client
        return client

    return attached


@pytest.fixture
def screen(world):
    """Run a forkmux command on a terminal outside tmux."""

    def opened(*arguments, env=(), size=(100, 30)):
        terminal = world.terminal("env", *env, "forkmux", *arguments, size=size)
        terminal.__class__ = Screen
        return terminal

    return opened
