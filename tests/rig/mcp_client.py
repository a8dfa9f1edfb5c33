"""A test's own end of `forkmux mcp`, as a server of the practice agent or of no agent."""

import json
import os
import shlex
import subprocess
import threading
from itertools import count

from forkmux.system import programs
from forkmux.system.files import new_id
from rig.chat import Chat
from rig.waiting import eventually


class Client:
    """It speaks JSON-RPC through two pipes, and keeps every message of the server's."""

    def __init__(self, world, *options):
        self.world = world
        self._pipes = [world.root / f"{new_id()}.{end}" for end in ("in", "out")]
        for pipe in self._pipes:
            os.mkfifo(pipe)
        self.command = shlex.join(["forkmux", "mcp", *options]) + " <{} >{}".format(*self._pipes)
        self.heard, self._ids = [], count(1)

    def under_practice(self, mode="edit", *, before="", **options):
        """The server is the agent's child, and `before` comes in front of its command."""
        agent = shlex.join([*programs.own("forkmux.agents.practice.program"), "--mode", mode])
        # The shell opens the pipes first, so the server starts only once the agent has.
        pane = self.world.open("sh", "-c", f"{before} {self.command} & exec {agent}", **options)
        self.chat = Chat(self.world, "practice", pane.id).ready()
        self.chat.ask("remember the plum")
        return self.connect()

    def under(self, chat):
        """The agent's tool call starts it, and stays at work while it runs."""
        self.chat = chat
        self.world.forkmux("send", chat.id, f"RUN: {self.command}")
        return self.connect()

    def alone(self):
        world = self.world
        self.process = subprocess.Popen(self.command, shell=True, cwd=world.project, env=world.env)
        return self.connect()

    def connect(self):
        self._input = self._pipes[0].open("w", buffering=1)
        threading.Thread(target=self._listen, daemon=True).start()
        about = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
        self.greeting = self.reply(self.request("initialize", hello))
        self.notify("notifications/initialized", {})
        return self

    def close(self):
        self._input.close()

    def _listen(self):
        with self._pipes[1].open() as output:
            for line in output:
                self.heard.append(json.loads(line))

    def notify(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        print(json.dumps(message), file=self._input)

    def request(self, method, params):
        self.notify(method, params, id=(number := next(self._ids)))
        return number

    def reply(self, number):
        def found():
            return next((one for one in self.heard if one.get("id") == number), None)

        return eventually(found, self.world.describe)["result"]

    def begin(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}}
        return self.request("tools/call", params)

    def progress(self):
        return [one["params"] for one in self.heard if one.get("method", "").endswith("progress")]

    def call(self, tool, **arguments):
        result = self.reply(self.begin(tool, **arguments))
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        assert not result["isError"], result["structuredContent"]
        return result["structuredContent"]

    def refused(self, tool, **arguments):
        """The error's cause."""
        result = self.reply(self.begin(tool, **arguments))
        assert result["isError"], result["structuredContent"]
        return result["structuredContent"]["error"]["cause"]


# What each real agent calls our tools.
NAMES = {
    "claude": "mcp__forkmux__{}",
    "codex": "mcp__forkmux.{}",
    "gemini": "mcp_forkmux_{}",
    "opencode": "forkmux_{}",
    "kimi": "mcp__forkmux__{}",
    "pi": "mcp__forkmux__{}",
    "copilot": "forkmux-{}",
    "qwen": "mcp__forkmux__{}",
}


def call(chat, tool, **arguments):
    """Have a real agent's model call a tool, approve that if it asks, and return the result."""
    text = told(chat, tool, **arguments)
    return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


def told(chat, tool, **arguments):
    """As `call`, but as the text that the model gets, which each agent words its own way."""

    def result():
        text = _result_of_call(chat, tool, arguments)
        # Copilot CLI starts a server for each session, and begins turns before that is up.
        return None if text.startswith(f"Tool 'forkmux-{tool}' does not exist") else text

    return eventually(result, chat.world.describe)


def _result_of_call(chat, tool, arguments):
    given = json.dumps(arguments).replace("RUN:", r"RUN\u003a")  # that is not for this model
    world, prompt = chat.world, f"TOOL: {NAMES[chat.agent].format(tool)} {given}"
    before = len(world.model.requests)
    chat.say(prompt)

    def result():
        if world.glance(chat.id, lambda app, view: view.status) == "waiting":
            chat.answer("Enter")
        answered = (r for r in world.model.requests[before:] if r.last.role == "tool")
        return next((r.last.text for r in answered if r.prompt.strip() == prompt), None)

    text = eventually(result, world.describe)
    chat.becomes("idle")
    return text
