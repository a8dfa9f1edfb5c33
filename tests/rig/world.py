"""A throwaway account: its own HOME, tmux server, git config and scripted model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil
import pytest

from forkmux.api import attending
from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.system import programs
from forkmux.testing.scripted import ScriptedModel, scripted_setup
from rig.chat import Chat
from rig.terminal import Pane, Terminal, resizing
from rig.waiting import TIMEOUT, eventually

REPOSITORY = Path(__file__).parents[2]
# Folders of agent CLIs, and of any program that should stand in for the system's.
_INSTALLED = f"{REPOSITORY}/.agents/node_modules/.bin:{REPOSITORY}/.tools/node/bin"
TOOLS = f"{os.environ.get('FORKMUX_TEST_PATH', '')}:{_INSTALLED}"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class World:
    runs_real_agents = True

    def __init__(self):
        # pytest's own folders are too long for a socket's path.
        self.root = Path(tempfile.mkdtemp(prefix="fm-", dir="/tmp")).resolve()
        self.home, self.bin = self.root / "home", self.root / "bin"
        self.state = self.home / ".local/state/forkmux"
        for folder in (self.home, self.bin, self.root / "tmp"):
            folder.mkdir()
        self.env = {
            "HOME": str(self.home),
            "USER": "user",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root),
            "PATH": f"{self.bin}:{Path(sys.executable).parent}:/usr/bin:/bin",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.socket = f"{self.root}/tmux-{os.getuid()}/default"
        self.model = ScriptedModel()
        self.terminals = []
        self._installed = set()
        for program in ("tmux", "git", "node"):
            if found := shutil.which(program, path=f"{TOOLS}:{os.environ['PATH']}"):
                (self.bin / program).symlink_to(found)
        (self.home / ".profile").write_text(f"export PATH={self.env['PATH']}\n")
        (self.home / ".gitconfig").write_text("[user]\nname = User\nemail = user@example.com\n")
        self.project = self.repository("proj")
        self.install("practice")

    def close(self):
        for terminal in self.terminals:
            terminal.close()
        self.tmux("kill-server", check=False)
        self.model.close()
        while left := self.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
        shutil.rmtree(self.root, ignore_errors=True)
        self.check_histories()

    def check_histories(self):
        """An agent may hide a refusal by trying again, so each one fails the test that caused it.

        A test that expects one takes it out of `model.refusals`.
        """
        refused = [f"{r.agent}: {r.message}" for r in self.model.refusals if not r.is_agents_own]
        assert not refused, "the real API would have refused a request\n" + "\n".join(refused)

    def cut_the_power(self, sparing=None):
        """End every process, so that none gets to record anything."""

        def doomed():
            return [process for process in self.processes() if process.info["name"] != sparing]

        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in doomed():
                with suppress(psutil.NoSuchProcess):
                    act(process)
        eventually(lambda: not doomed())

    def processes(self):
        """Every process of this account. Any may end at once, so read its facts from `info`."""
        found = psutil.process_iter(["environ", "cmdline", "name"], ad_value="")
        return [p for p in found if dict(p.info["environ"]).get("HOME") == str(self.home)]

    def programs(self):
        return [process.info["name"] for process in self.processes()]

    def commands(self, holding=""):
        """The command lines of its processes."""
        lines = (" ".join(process.info["cmdline"]) for process in self.processes())
        return [line for line in lines if holding in line]

    # Files

    def repository(self, name):
        folder = self.home / name
        folder.mkdir(parents=True)
        (folder / "README.md").write_text("hello\n")
        self.run("sh", "-c", "git init -qb main; git add .; git commit -qm Start", cwd=folder)
        return folder

    def configure(self, toml):
        path = self.home / ".config/forkmux/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(toml)
        return path

    def script(self, name, body):
        """Put a shell script on PATH."""
        path = self.bin / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def wrap_tmux(self, body):
        """Put a shell script in front of tmux. In `body`, $real is the program that is returned."""
        real = (self.bin / "tmux").resolve()
        (self.bin / "tmux").unlink()
        self.script("tmux", f"real={real}\n{body}")
        return real

    def install(self, *agents):
        """Put agents on PATH, set up for the scripted model and trusting the project."""
        for agent in set(agents) - self._installed:
            if agent != "practice":
                if not self.runs_real_agents:
                    pytest.skip("runs a real agent CLI")
                if not (program := shutil.which(agent, path=TOOLS)):
                    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
                    give_up(f"{agent} is not installed; run `make agents`")
                (self.bin / agent).symlink_to(program)
                # Or else an agent that runs on Node is compiled again at each start.
                self.env["NODE_COMPILE_CACHE"] = str(REPOSITORY / ".agents/compile-cache")
            self.env |= scripted_setup(agent).configure(self.home, self.model.url(agent))
            scripted_setup(agent).trust(self.home, self.project)
            self._installed.add(agent)

    # Commands

    def run(self, *argv, code=0, cwd=None, env=None, stdin="", timeout=TIMEOUT * 2):
        """Run with no terminal, outside tmux. `code=None` takes any exit code."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            input=stdin.encode(),
            capture_output=True,
            timeout=timeout,
        )
        out, err = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
        assert code in (None, done.returncode), f"{argv} exited {done.returncode}\n{out}\n{err}"
        return Result(done.returncode, out, err)

    def forkmux(self, *arguments, inside=None, env=None, **options):
        """With `inside`, as if from a shell in that pane."""
        where = {"TMUX": f"{self.socket},0,0", "TMUX_PANE": inside.id} if inside else {}
        return self.run("forkmux", *arguments, env={**where, **(env or {})}, **options)

    def set_up(self, *arguments):
        """`forkmux setup`, with each agent's own review of the hooks done."""
        done = self.forkmux("setup", "--yes", *arguments)
        for agent in self._installed:
            scripted_setup(agent).trust_hooks(self.home, self.env)
        return done

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).out

    def tmux(self, *words, stdin="", check=True):
        return self.run("tmux", "-u", *words, stdin=stdin, code=0 if check else None).out

    # Panes

    def open(self, *argv, cwd=None, env=None, session="main", size=(200, 50)):
        """A new window on a program, by default a shell."""
        if session in self.tmux("list-sessions", "-F", "#S", check=False).split("\n"):
            where = ["new-window", "-d", "-t", f"={session}:"]
        else:
            where = ["new-session", "-d", "-s", session, "-x", size[0], "-y", size[1]]
        variables = [f"{k}={v}" for k, v in {**self.env, **(env or {})}.items() if k != "TERM"]
        command = ["env", *variables, *(argv or ["bash", "--norc"])]
        made = self.run("tmux", *where, "-P", "-F", "#{pane_id}", *command, cwd=cwd)
        if where[0] == "new-session":
            self.tmux(*resizing(made.out.strip(), size))
        return self.pane(made.out.strip())

    def pane(self, pane_id):
        return Pane(self.tmux, pane_id)

    def panes(self):
        return self.tmux("list-panes", "-a", "-F", "#{pane_id}", check=False).split()

    def attach(self, session="main", size=(120, 40)):
        before = len(self.tmux("list-clients").splitlines())
        terminal = self.terminal("tmux", "-u", "attach", "-t", f"={session}", size=size)
        eventually(lambda: len(self.tmux("list-clients").splitlines()) > before, terminal.screen)
        return terminal

    def terminal(self, *argv, size=(80, 24)):
        """A program on a terminal of its own, outside tmux."""
        self.terminals.append(Terminal(self, argv, size))
        return self.terminals[-1]

    def focus(self):
        """The id of the pane that the attached client shows."""
        return self.tmux("list-clients", "-F", "#{pane_id}", check=False).strip()

    # Conversations

    def start(self, agent="practice", *arguments, cwd=None, **options):
        """Start an agent as a user would, and wait until it takes input."""
        self.install(agent)
        if cwd:
            scripted_setup(agent).trust(self.home, Path(cwd))
        practice = programs.own("forkmux.agents.practice.program")
        argv = [*(practice if agent == "practice" else [agent]), *scripted_setup(agent).arguments]
        return Chat(self, agent, self.open(*argv, *arguments, cwd=cwd, **options).id).ready()

    def fork(self, verb, parent, *arguments, **options):
        """`forkmux VERB --from PARENT ...`. The parent is a pane or a REF."""
        source = getattr(parent, "id", parent)
        return self.chat(self.forkmux(verb, "--from", source, "--json", *arguments, **options).json)

    def conversations(self):
        return self.forkmux("ls", "--json").json

    def conversation(self, key):
        """The row of `ls --json` with this name, id or pane, or None."""
        rows = self.conversations()
        return next((row for row in rows if key in (row["name"], row["id"], row["pane"])), None)

    def glance(self, pane_id, question):
        """For polling, so in this process: starting `forkmux ls` would slow what is waited for."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            app = App(Call.current())
            with closing(app.database):
                view = Snapshot(app).in_pane(app.tmux, pane_id)
                return view and question(app, view)

    def listed_status(self, pane_id):
        """What `ls` would say, and store. Nearly every test asks, so this starts no Python."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            rows = attending.conversations(call=Call.of(self.project))
        return next((row.status for row in rows if row.pane == pane_id), None)

    def chat(self, conversation):
        """The pane of an open conversation, given by its JSON or a key."""
        row = conversation if isinstance(conversation, dict) else self.conversation(conversation)
        assert row["pane"], row
        return Chat(self, row["agent"], row["pane"], row)

    def request(self, text, after=0):
        """Wait for the first request whose prompt holds `text`, skipping `after` requests."""
        return eventually(
            lambda: next((r for r in self.model.requests[after:] if text in r.prompt), None),
            self.describe,
        )

    def request_for(self, prompt):
        """Wait for the request with this very prompt, which a parent's tool call may quote."""
        return eventually(
            lambda: next((r for r in self.model.requests if r.prompt == prompt), None),
            self.describe,
        )

    def describe(self):
        prompts = [request.prompt[-200:] for request in self.model.requests]
        screens = [f"--- {pane}\n{self.pane(pane).screen().strip()}" for pane in self.panes()]
        refused = [f"refused: {refusal.message}" for refusal in self.model.refusals]
        return "\n".join([f"prompts: {prompts}", *refused, *screens])
