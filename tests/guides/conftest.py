"""A reader of the manual, in the project that its examples take for granted."""

import re
from contextlib import ExitStack, closing

import pytest

import forkmux
from forkmux.agents.practice import store
from rig import forges
from rig.hosts import Host
from rig.repositories import commit, write

ROOT_ID = "0b5e7c1a-52d4-4f0e-a1c9-6f2f3d8e9a10"  # as the manual has it
PROJECT = {
    "src/upload.py": "".join(f"# line {number}\n" for number in range(1, 100)),
    "tests/test_new.py": "",
    "task.md": "find out why the upload test is flaky\n",
    "Makefile": "setup:\n\ttrue\ntest:\n\tpytest\n",
}
PROJECT_FILE = '[worktree]\nsetup = "true"\ncheck = "pytest"\ndev = "npm run dev"\n'
LISTEN = "import socket, sys; s = socket.create_server(('127.0.0.1', int(sys.argv[1]))); input()"
# The forks that examples name without making them, and how each is made.
FORKS = {
    "webapp--codex": lambda: forkmux.fork("webapp", agent="codex"),
    "api-docs": lambda: forkmux.fork("webapp", name="api-docs"),
    "rate-limit": lambda: forkmux.new(name="rate-limit", base="main"),
}


def stand_ins(world):
    """The config under which the practice agent answers to the real agents' names."""
    return "".join(
        f'[providers.{name}]\nfamily = "practice"\n'
        f'argv = "env PRACTICE_HOME={world.home}/.practice-{name} practice"\n'
        for name in ("claude", "codex", "gateway")
    )


class Reader:
    def __init__(self, world, monkeypatch, cleanup):
        self.world, self._monkeypatch, self._cleanup = world, monkeypatch, cleanup
        self._with_work = set()
        self._has_last_turns = self._is_rewound = self._has_gone_on = False
        self._forge = self._host = None
        world.project = world.repository("webapp")
        write(world.project, PROJECT)
        commit(world, world.project)
        (world.home / "projects/api").mkdir(parents=True)
        world.script("pytest", "! grep -q 'CHUNK_SIZE = 64' src/upload.py")
        world.script("npm", f'exec python3 -I -S -c "{LISTEN}" "${{FORKMUX_PORT:-0}}"')
        world.configure(f"host_timeout = 60\n{stand_ins(world)}")
        world.forkmux("setup", "--yes")
        monkeypatch.chdir(world.project)
        self._share_environment()
        self._start_root()

    def type(self, command):
        """Run it in a shell with no terminal, and agree if it has a question.

        bash becomes the command, so a child is tied to this process and not to that shell.
        """
        self._prepare(command)
        command = command.replace("me@build.example.com", "big.test")
        result = self.world.run("bash", "-c", command, code=None)
        if result.code == 3 and "--yes" in result.err:
            result = self.world.run("bash", "-c", f"{command} --yes", code=None)
        assert result.code == 0, f"`{command}` exited {result.code}\n{result.out}{result.err}"

    def _prepare(self, command):
        """Bring about what the page says, or assumes, has happened by then."""
        words = re.findall(r"[\w-]+", command.removeprefix("forkmux "))
        verb, first, *_ = *words, ""
        self._prepare_surroundings(command)
        self._prepare_root(command, verb, first)
        known = {conversation.name for conversation in forkmux.conversations()}
        if verb == "new" and first in known:
            forkmux.remove(first, yes=True)
        elif verb != "new":
            for name in FORKS.keys() & set(words) - known:
                FORKS[name]()
                self._with_work.discard(name)
        if verb in ("apply", "land", "pick", "diff", "review") and not first.startswith("-"):
            self._give_work(first)
            if verb in ("apply", "land", "pick"):
                self._with_work.remove(first)

    def _prepare_surroundings(self, command):
        world = self.world
        if re.search(r"--pr\b|--push", command):
            self._start_forge()
        if "host add" in command:
            self._start_host()
        if onto := re.search(r"--onto (\S+)", command):
            self._start_forge()
            world.git("branch", onto[1])
            world.git("push", "origin", onto[1])
        if re.search(r"forkmux (trust|check|dev)|--setup", command):
            write(world.project, {".forkmux.toml": PROJECT_FILE})
            if "trust" not in command:
                forkmux.trust(yes=True)
        if "provider add gateway" in command:
            world.configure("")
            for program in ("claude", "tool"):
                world.script(program, "echo ready; exec cat")

    def _prepare_root(self, command, verb, first):
        """A page's examples are often alternatives, and each starts from `webapp` as it was."""
        if re.search(r"--(at|turn) \d\d", command) or verb in ("log", "blame", "bisect"):
            self._take_last_turns()
            if self._is_rewound:
                forkmux.undo()
            self._is_rewound = verb == "rewind"
        if verb == "continue" and first.startswith("-") and self._has_gone_on:
            forkmux.continue_("webapp", agent="claude")
        self._has_gone_on |= verb == "continue"
        # None of these guesses among several agents in a folder.
        if verb in ("child", "branch", "fork", "race") and not self._has_gone_on:
            for other in forkmux.conversations(open_only=True):
                if other.cwd == str(self.world.project) and other.parent:
                    self.world.forkmux("stop", other.id)

    def _give_work(self, name):
        if name not in self._with_work:
            edit = "echo $$ >>src/upload.py; mkdir -p docs; echo $$ >>docs/upload.md"
            self._ask(name, f"RUN: {edit}")
            self._with_work.add(name)

    def _ask(self, name, prompt):
        forkmux.send(name, prompt)
        forkmux.wait(name)

    def _take_last_turns(self):
        """Turns 11 and 12, of which the second breaks the tests."""
        if not self._has_last_turns:
            self._ask("webapp", "RUN: echo retry >>src/retry.py")
            self._ask("webapp", "RUN: perl -pi -e 's/# line 88/CHUNK_SIZE = 64/' src/upload.py")
            self._has_last_turns = True

    def _start_forge(self):
        if not self._forge:
            self._forge = self._cleanup.enter_context(closing(forges.GitHub(self.world)))
            self._share_environment()

    def _start_host(self):
        if not self._host:
            self._host = self._cleanup.enter_context(closing(Host(self.world)))
            self._host.configure(stand_ins(self._host))

    def _start_root(self):
        """Its first ten turns are written down, which is quicker than taking them."""
        home = str(self.world.home / ".practice-claude")
        turn = (
            store.entry("user", "why does the upload fail?"),
            store.entry("assistant", "A proxy."),
        )
        environ = {"PRACTICE_HOME": home, "FORKMUX_PROVIDER": "claude"}
        store.Store(environ).begin(ROOT_ID, str(self.world.project), turn * 10)
        self.world.start("practice", "--resume", ROOT_ID, env=environ)

    def _share_environment(self):
        """For the calls of `forkmux` in this process, which cost less than a command."""
        for name, value in self.world.env.items():
            self._monkeypatch.setenv(name, value)


@pytest.fixture
def reader(world, monkeypatch):
    with ExitStack() as cleanup:
        yield Reader(world, monkeypatch, cleanup)
