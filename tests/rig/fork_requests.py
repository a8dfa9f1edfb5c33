"""Forks of every kind, each as a pair: its parent's last request, and its own first one."""

import itertools
import json

from rig.waiting import eventually

TASK = "carry on"
_LAST_PROMPT = "and the pear"
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_NOTES = "".join(f"Line {number} of the notes on this project.\n" for number in range(200))
READ_ONLY = {
    "claude": ("--permission-mode", "plan"),
    "codex": ("--sandbox", "read-only"),
    "gemini": ("--approval-mode=plan",),
    "opencode": ("--agent=plan",),
}


class Parent:
    """A conversation that the user started after `forkmux setup`, in a project that has changed.

    It has read a file of 8 KB `reads` times. Its forks are stopped before a method returns.
    """

    def __init__(self, world, agent, *arguments, reads=1):
        self.world, self.agent = world, agent
        self._names = (f"fork-{number}" for number in itertools.count())
        world.install(agent)
        _prepare(world, agent)
        self.chat = world.start(agent, *arguments)
        self.turns = []  # the last request of each
        self.ask("remember the plum")
        for _ in range(reads):
            self.ask("RUN: cat notes.txt")
        (world.project / "README.md").write_text("changed\n")
        (world.project / "added.txt").write_text("new\n")
        self.ask(_LAST_PROMPT)

    def ask(self, prompt):
        self.turns.append(self.chat.ask(prompt))

    def fork(self, verb="child", *options, name=None):
        name, first = self._open(verb, self.chat, *options, name=name)
        self.world.forkmux("stop", name)
        return self.turns[-1], first

    def fork_before_last_turn(self):
        return self.turns[-2], self.fork("child", "--at", "-1")[1]

    def fork_of_fork(self):
        name, last = self._closed_fork()
        second, first = self._open("branch", name)
        self.world.forkmux("stop", second)
        return last, first

    def revival(self):
        name, last = self._closed_fork()
        first = self._request_after(lambda: self.world.forkmux("send", name, TASK))
        self.world.forkmux("stop", name)
        return last, first

    def typed_command(self):
        name, command = next(self._names), "!child" if self.agent == "codex" else "/child"
        first = self._request_after(lambda: self.chat.enter(f"{command} --name {name} {TASK}"))
        self._stop_once_open(name)
        return self.turns[-1], first

    def tool_call(self):
        """The parent's last request is the one that the model answered with the call."""
        name = next(self._names)
        prompt = f"RUN: child --name {name} {TASK} # outside"

        def call():
            self.chat.say(prompt)
            if self.agent != "opencode":
                self.chat.answer("Enter")

        first = self._request_after(call)
        self._stop_once_open(name)
        return self.world.request(prompt), first

    def agents_own_fork(self, *arguments, cwd=None):
        """With no part of forkmux in it."""
        session = self.chat.now()["agent_id"]
        if self.agent == "gemini":
            (file,) = self.world.home.glob(f".gemini/tmp/*/chats/*{session[:8]}.jsonl")
            forking = ["--session-file", file]
        else:
            forking = {
                "claude": ["--resume", session, "--fork-session"],
                "codex": ["fork", session, "--cd", cwd or self.world.project],
                "opencode": ["--session", session, "--fork"],
            }[self.agent]
        return self.turns[-1], self._by_hand(*forking, *arguments, cwd=cwd)

    def agents_own_resume(self):
        name, last = self._closed_fork()
        word = {"codex": "resume", "opencode": "--session"}.get(self.agent, "--resume")
        return last, self._by_hand(word, self.world.conversation(name)["agent_id"])

    def _by_hand(self, *arguments, cwd=None):
        chat = self.world.start(self.agent, *arguments, cwd=cwd)
        chat.shows(f"ECHO: {_LAST_PROMPT}")  # a prompt is lost until the history has loaded
        first = self._request_after(lambda: chat.enter(TASK))
        self.world.tmux("kill-pane", "-t", chat.id)
        return first

    def _open(self, verb, source, *options, name=None):
        name = name or next(self._names)
        prompt = [TASK] if verb == "child" else ["--prompt", TASK]
        words = "--name", name, *options, *prompt
        return name, self._request_after(lambda: self.world.fork(verb, source, *words))

    def _closed_fork(self):
        """Its name and its only request, which was answered."""
        name, request = self._open("child", self.chat)
        self.world.forkmux("wait", name)
        self.world.forkmux("stop", name)
        return name, request

    def _stop_once_open(self, name):
        """The command that made it may still be waiting for it to start."""
        self.chat.shows(f"Opened {name}")
        self.chat.becomes("idle")
        self.world.forkmux("stop", name)

    def _request_after(self, action):
        requests = self.world.model.requests
        before = len(requests)
        action()
        return eventually(
            lambda: next((r for r in requests[before:] if r.prompt.strip() == TASK), None),
            self.world.describe,
        )


def _prepare(world, agent):
    for name in _INSTRUCTIONS:
        (world.project / name).write_text("Indent with tabs.\n")
    (world.project / "notes.txt").write_text(_NOTES)
    world.git("add", ".")
    world.git("commit", "-qm", "Add instructions and notes")
    if agent == "gemini":
        # It lists the skills of one folder in no fixed order, and two of them are built in.
        path = world.home / ".gemini/settings.json"
        one_skill = {"skills": {"disabled": ["skill-creator"]}}
        path.write_text(json.dumps(json.loads(path.read_text()) | one_skill))
    world.set_up()
