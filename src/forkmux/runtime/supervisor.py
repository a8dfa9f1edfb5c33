"""The first process of every pane that forkmux opens. `programs.supervisor` gives its argv.

It starts the program, sleeps until something happens, and then becomes the exit handler. It lives
as long as the pane does, so it imports next to nothing. `core.runs.panes` writes the launch file.

    SIGUSR1  untie        SIGHUP   the pane was closed
    SIGUSR2  stop         SIGTERM  the machine is going down
"""

import marshal
import os
import sys
import time

from forkmux.system import lifetimes, offspring, processes
from forkmux.system.lifetimes import signal

_ENDINGS: dict[int, str] = {
    signal.SIGUSR2: "stopped",
    signal.SIGHUP: "pane closed",
    signal.SIGTERM: "lost",
}
# These describe the terminal, so they come from the new pane and not from the parent.
_OF_THE_PANE = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


class Supervisor:
    def __init__(self, launch_file: str) -> None:
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (*_ENDINGS, signal.SIGUSR1, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)
        lifetimes.adopt_orphans()
        with open(launch_file, "rb") as file:
            self.launch = marshal.load(file)
        os.unlink(launch_file)  # which tells the opener that the program starts now
        self.run = os.path.basename(launch_file)
        self.tied = bool(self.launch["tie"])
        self.exit_code: int | None = None
        argv, cwd = self.launch["argv"], self.launch["cwd"]
        self.program = lifetimes.spawn_in_foreground(argv, self.environ("env"), cwd)

    def environ(self, key: str) -> dict[str, str]:
        pane = {name: os.environ[name] for name in _OF_THE_PANE if name in os.environ}
        return {**self.launch[key], **pane, offspring.MARK: self.run}

    def await_ending(self) -> str:
        owner = lifetimes.Watch(self.launch["tie"]) if self.tied else None
        root = lifetimes.Watch(self.launch["root"]) if self.launch["root"] else None
        while self.exit_code is None:
            signalled = lifetimes.wait([self.signals], [w for w in (owner, root) if w])
            for number in os.read(self.signals, 512) if signalled else b"":
                if number in _ENDINGS:
                    return _ENDINGS[number]
                if number == signal.SIGUSR1:
                    self.tied, owner = False, None
            if owner and owner.ended():
                return "parent ended"
            if root and root.ended():
                root = None
                self.report_root_ended()
            self.reap()
        return "exited"

    def report_root_ended(self) -> None:
        argv = [*self.launch["root_ended"], self.launch["root"]]
        try:
            # Not `setsid`, which conda's builds of Python lack.
            os.posix_spawn(argv[0], argv, self.environ("own_env"), setpgroup=0)
        except OSError:
            return  # forkmux is being reinstalled. The window stays untidied

    def reap(self) -> None:
        try:
            while (child := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                if child[0] != self.program:
                    continue
                if os.WIFSTOPPED(child[1]):
                    # As tmux does, since no shell could resume it.
                    self.signal_program(signal.SIGCONT, group=True)
                else:
                    self.exit_code = os.waitstatus_to_exitcode(child[1])
        except ChildProcessError:
            pass

    def descendants(self) -> list[processes.Process]:
        table, spare = processes.Table(), tuple(self.launch["spare"])
        found = offspring.below(table, os.getpid(), spare)
        if sys.platform != "linux":  # orphans went to launchd
            found += offspring.orphans(table, self.run, spare, session=os.getpid())
        return found

    def signal_program(self, number: int, *, group: bool = False) -> None:
        try:
            os.kill(-self.program if group else self.program, number)
        except (PermissionError, ProcessLookupError):
            return  # it runs under sudo, or has just ended, for which macOS gives EPERM too

    def end_everything(self) -> None:
        if self.exit_code is None:
            self.signal_program(signal.SIGTERM)  # before the search, which takes milliseconds
        for process in self.descendants():
            if process.pid != self.program:
                process.signal(signal.SIGTERM)
            process.signal(signal.SIGCONT)
        deadline = time.monotonic() + offspring.GRACE
        while left := self.descendants():
            # A process of another user, as under sudo, is beyond us.
            if time.monotonic() > deadline and not [p for p in left if p.signal(signal.SIGKILL)]:
                break
            if lifetimes.readable([self.signals], 0.05):
                os.read(self.signals, 512)
            self.reap()
        self.reap()

    def become_exit_handler(self, ending: str) -> None:
        for number in (*_ENDINGS, signal.SIGUSR1, signal.SIGTTOU):
            signal.signal(number, signal.SIG_IGN)
        argv = [*self.launch["epilogue"], ending, str(self.exit_code or 0)]
        os.execve(argv[0], argv, self.environ("own_env"))


def main() -> None:
    supervisor = Supervisor(sys.argv[1])
    ending = supervisor.await_ending()
    # What a free program leaves behind on purpose stays, as it would in any other pane.
    if supervisor.tied or (ending != "exited" and supervisor.launch["swept"]):
        supervisor.end_everything()
    elif supervisor.exit_code is None:
        supervisor.signal_program(signal.SIGHUP, group=True)
    supervisor.become_exit_handler(ending)
