"""What a user sees and presses."""

import re
import subprocess
from pathlib import Path

import psutil

from forkmux.system.waiting import until
from rig.waiting import eventually


def resizing(pane_id, size):
    """tmux 3.2 makes a session's first window 80x24, whatever it is asked."""
    resize = ("resize-window", "-t", pane_id, "-x", size[0], "-y", size[1])
    return (*resize, ";", "set", "-wu", "-t", pane_id, "window-size")


def escapes_pastes(tmux):
    """From 3.7, tmux pastes control characters as text unless it gets -S."""
    return bool(re.search(r"\[-\w*S", tmux("list-commands", "paste-buffer")))


class Pane:
    """A pane, driven by plain tmux commands so that no forkmux code is trusted to test itself."""

    def __init__(self, tmux, pane_id):
        self.tmux = tmux
        self.id = pane_id

    def get(self, name):
        """A tmux format variable, such as "window_id"."""
        return self.tmux("display-message", "-p", "-t", self.id, f"#{{{name}}}").strip()

    @property
    def pid(self):
        return int(self.get("pane_pid"))

    @property
    def program(self):
        """The process that its supervisor started."""
        return eventually(psutil.Process(self.pid).children)[0]

    def exists(self):
        return self.id in self.tmux("list-panes", "-a", "-F", "#{pane_id}", check=False).split()

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", "-J", *flags, "-t", self.id, check=False)

    def shows(self, text):
        """Wait for text, or for a compiled pattern."""
        pattern = text if isinstance(text, re.Pattern) else re.compile(re.escape(text))
        return eventually(lambda: pattern.search(self.screen()), self.screen)

    def press_until(self, key, text):
        """Gemini CLI can miss a key on a busy machine, so it is pressed until it has an effect."""

        def press():
            self.keys(key)
            return until(lambda: text in self.screen(), 20)

        eventually(press, self.screen)

    def hides(self, text):
        eventually(lambda: text not in self.screen(), self.screen)

    def closes(self):
        eventually(lambda: not self.exists(), self.screen)

    def keys(self, *keys):
        """Keys by their tmux names: "Enter", "C-b"."""
        self.tmux("send-keys", "-t", self.id, *keys)

    def type(self, text):
        self._feed(text, "-r")

    def paste(self, text):
        self._feed(text, "-p")

    def _feed(self, text, flag):
        if re.search(r"[\0-\x08\x0b-\x1f\x7f]", text) and escapes_pastes(self.tmux):
            flag += "S"
        paste = ("paste-buffer", "-d", flag, "-b", "rig", "-t", self.id)
        self.tmux("load-buffer", "-b", "rig", "-", ";", *paste, stdin=text)


class Terminal(Pane):
    """A terminal running one program: by default a client attached to the world's tmux server.

    It is the pane of a second tmux server, so its screen includes popups and the status bar.
    """

    def __init__(self, world, argv, size):
        self._world = world
        self._socket = str(world.root / f"terminal-{len(world.terminals)}")
        width, height = size
        start = ("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", width, "-y", height)
        # The pane outlives its program: tmux's notice on a dead pane scrolls the first line away,
        # and 3.3 can miss its exit code. The trap lets only the program take Ctrl-C.
        script = 'trap : INT; "$@"; echo $? >"$0.code"; trap "" INT; exec tail -f /dev/null'
        recorded = ("sh", "-c", script, self._socket)
        pane = self._call(
            *("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";"),
            *(*start, "env", "-u", "TMUX", "-u", "TMUX_PANE", *recorded, *argv),
        )
        super().__init__(self._call, pane.strip())
        self._call(*resizing(self.id, size))

    def _call(self, *words, stdin="", check=True):
        argv = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *map(str, words)]
        env, cwd = self._world.env, self._world.project
        options = {"input": stdin, "capture_output": True, "text": True, "check": check}
        return subprocess.run(argv, env=env, cwd=cwd, **options).stdout

    def exit_code(self):
        path = Path(f"{self._socket}.code")
        return int(eventually(lambda: path.exists() and path.read_text(), self.screen))

    def prefix(self, key):
        self.keys("C-b", key)

    def click(self, column, row):
        """Both counted from 0."""
        self.type(f"\x1b[<0;{column + 1};{row + 1}M\x1b[<0;{column + 1};{row + 1}m")

    def close(self):
        self._call("kill-server", check=False)
