"""The screens: from a key to the question prompt, and the dashboard's first frame, idling and lag.

Each is watched on a pseudo-terminal, as a terminal emulator would see it.
"""

import os
import select
import subprocess
import sys
import termios
import time
from contextlib import closing

import psutil

from bench.figures import Figure, ms, side_by_side, timed
from rig import World, eventually

CONVERSATIONS, WORKTREES = 50, 10
IDLE_SECONDS = 120  # as long as the dashboard goes without a snapshot, so that one is counted
REAL_AGENTS = ("claude", "codex", "gemini", "opencode")
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("first frame")
Empty().run()
"""
# A session leader takes the first terminal that it opens as its own.
ON_TERMINAL = 'exec "$@" <>"$0" >&0 2>&0'


class Screen:
    def __init__(self, world, *argv, rows=40):
        self._ours, self._theirs = os.openpty()
        termios.tcsetwinsize(self._theirs, (rows, 120))
        self.process = subprocess.Popen(
            ["sh", "-c", ON_TERMINAL, os.ttyname(self._theirs), *argv],
            env=world.env,
            cwd=world.project,
            start_new_session=True,
        )

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def await_text(self, text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([self._ours], [], [], 90)[0], f"no {text!r} in {seen[-2000:]}"
            seen += os.read(self._ours, 1 << 16)

    def watch(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                os.read(self._ours, 1 << 16)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)


def measure():
    with closing(World()) as world:
        world.configure(f"max_open = {CONVERSATIONS}")
        root = world.start()
        root.ask("remember the plum")
        yield from key_to_prompt(world)
        last = fill(world, root)
        yield first_frame(world)
        yield idle(world, "all open", f"{CONVERSATIONS} idle practice agents")
        with closing(Screen(world, "forkmux", rows=150)) as dashboard:
            dashboard.await_text(last.name)
            yield status_change(world, dashboard, last)
        for row in world.conversations():
            if row["parent"]:
                world.forkmux("stop", row["id"])
        yield idle(world, "forks closed", f"a root with {CONVERSATIONS - 1} closed forks")
        for agent in REAL_AGENTS:
            world.start(agent).ask("remember the plum")
        yield idle(world, "real agents", f"the same, and an idle {', '.join(REAL_AGENTS)}")


def fill(world, root):
    """Fork until there are enough. Each worktree has changes, and an answer that is unseen."""
    for number in range(WORKTREES):
        task = f"RUN: echo {number} >> README.md; for n in $(seq 20); do seq 50 > {number}-$n; done"
        world.fork("fork", root, "--name", f"work-{number}", "--prompt", task).shows("DONE")
    for number in range(1, CONVERSATIONS - WORKTREES):
        last = world.fork("branch", root, "--name", f"quest-{number}")
    return last


def key_to_prompt(world):
    world.set_up()
    world.tmux("set-buffer", "an excerpt")
    bare = timed(lambda: subprocess.run([sys.executable, "-c", "pass"], env=world.env, check=True))
    with closing(Screen(world, "tmux", "-u", "attach")) as client:
        client.await_text("the plum")

        def popup_showing(text):
            def rival():
                client.watch(0.2)
                client.press("\x02")
                client.watch(0.02)  # tmux takes keys that come together for a paste
                seconds = timed(lambda: (client.press("B"), client.await_text(text)))()
                client.press("\x03")
                eventually(lambda: not _popups(world))
                return seconds

            return rival

        python, prompt, whole = side_by_side(bare, popup_showing("Ask"), popup_showing("excerpt"))
    against = f"against {ms(python)} for `python -c pass`"
    yield Figure("Key to question prompt", prompt / python, "x", 6, f"{ms(prompt)}, {against}")
    method = f"{ms(whole)} until the parent's name and the excerpt are there too, {against}"
    yield Figure("Key to the whole branch popup", whole / python, "x", None, method)


def first_frame(world):
    def start(text, *argv):
        def rival():
            began = time.perf_counter()
            with closing(Screen(world, *argv)) as screen:
                screen.await_text(text)
                return time.perf_counter() - began

        return rival

    empty = start("first frame", sys.executable, "-c", EMPTY_APP)
    theirs, ours = side_by_side(empty, start("work-1", "forkmux"))
    method = (
        f"{ms(ours)} until the rows of {CONVERSATIONS} running conversations show, "
        f"against {ms(theirs)} for a Textual app with one label"
    )
    return Figure("Dashboard's first frame", ours / theirs, "x", 2, method)


def idle(world, shape, about):
    """In a pane of the same tmux server, with a client attached, as people keep it."""
    server = int(world.tmux("display-message", "-p", "#{pid}"))
    pane = world.open("forkmux", session="board", size=(200, 50))
    with closing(Screen(world, "tmux", "-u", "attach", "-t", "=board", rows=50)) as client:
        client.await_text("+1001")
        client.watch(15)
        before = _cpu(pane.pid), _cpu(server), _cpu(pane.pid, own=False)
        client.watch(IDLE_SECONDS)
        after = _cpu(pane.pid), _cpu(server), _cpu(pane.pid, own=False)
        world.tmux("kill-session", "-t", "=board")
    whole, tmux, children = (late - early for early, late in zip(before, after, strict=True))
    method = (
        f"{about}, {WORKTREES} with worktrees, for {IDLE_SECONDS} s: {ms(whole - children)} of CPU "
        f"in the dashboard, {ms(children)} in its tmux and git calls, {ms(tmux)} in the tmux server"
    )
    share = (whole + tmux) / IDLE_SECONDS * 100
    return Figure(f"Idle dashboard, {shape}", share, "% of a core", 1, method)


def status_change(world, dashboard, chat):
    lags = []
    for round_ in range(12):
        chat.paste(f"round {round_} HOLD")
        silence = 12 if round_ % 3 == 0 else 2  # after a long one, tmux is no longer asked
        dashboard.watch(silence + round_ / 12)  # the change falls anywhere between two polls
        lags.append(timed(lambda: (chat.keys("Enter"), dashboard.await_text("busy")))())
        world.request(f"round {round_} HOLD")
        lags.append(timed(lambda: (world.model.release(), dashboard.await_text("done")))())
    method = f"the slowest of {len(lags)} changes, among {CONVERSATIONS} running conversations"
    return Figure("Status change shown", max(lags), "s", 1.5, method)


def _popups(world):
    return [p for p in world.processes() if "forkmux.runtime.keys" in (p.info["cmdline"] or ())]


def _cpu(pid, *, own=True):
    """With that of the children which have ended."""
    return sum(psutil.Process(pid).cpu_times()[0 if own else 2 : 4])
