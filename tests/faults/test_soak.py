"""Seeded random use, with faults mixed in. `make soak` runs 10,000 steps, and `make test` a few."""

import json
import os
import random
import re
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import psutil
import pytest

from forkmux.cli import main
from forkmux.model.errors import ForkmuxError
from rig import eventually
from rig.waiting import living
from rig.world import REPOSITORY

STEPS = int(os.environ.get("SOAK_STEPS", 120))
EPISODE = 250  # steps in one world
WEIGHTS = {"start": 1, "shell": 1, "say": 5, "dialog": 2, "edit": 6, "commit": 1, "rename": 1}
WEIGHTS |= {"fork": 7, "stop": 2, "jump": 2, "rm": 4, "undo": 3, "sync": 3, "apply": 3}
WEIGHTS |= {"kill_agent": 1, "kill_supervisor": 1, "kill_pane": 1, "kill_server": 0.3}
_MOST_CONVERSATIONS = 12


class Soak:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.log, self.rows, self.shells = [], {}, []
        self.prompts = {}  # by conversation: what it must know, in order
        self.edits = {}  # by file: the conversation whose worktree it is in, or None
        self.may_come, self.may_go = set(), set()
        self.deleted = set()

    def run(self, steps):
        self.start()
        for _ in range(steps):
            self.check()
            (action,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
            self.log.append(action)
            getattr(self, action)()
        self.check()
        self.kill_server()

    # The product

    def forkmux(self, *arguments):
        """What it printed, or None if it refused. In this process, which is much quicker."""
        printed = StringIO()
        try:
            with redirect_stdout(printed), redirect_stderr(said := StringIO()):
                main.dispatch(arguments)
        except ForkmuxError as error:
            self.log.append(f"  {arguments}: {error.cause}")
            return None
        assert "Could not" not in said.getvalue(), said.getvalue()
        return printed.getvalue()

    def risky(self, *arguments):
        """One time in four, it is killed somewhere on the way. True if it ran to its end."""
        self.log.append(f"  {arguments}")
        if self.random.random() > 0.25:
            return self.forkmux(*arguments) is not None
        moment = self.random.randint(1, 40)
        self.log.append(f"  killed at {moment}")
        dying = (sys.executable, "-P", REPOSITORY / "tests/rig/dying.py", moment, "--anywhere")
        result = self.world.run(*dying, *arguments, code=None)
        assert "Unexpected" not in result.err, result.err
        return result.code == 0

    def look(self):
        return {row["id"]: row for row in json.loads(self.forkmux("ls", "--json"))}

    def pick(self, wanted=lambda row: True):
        # By name, since ids are not seeded.
        rows = sorted(filter(wanted, self.rows.values()), key=lambda row: row["name"])
        return self.random.choice(rows) if rows else None

    def token(self):
        return f"p{len(self.log)}."

    def turns(self, row):
        path = self.world.home / f".practice/conversations/{row['agent_id']}.jsonl"
        entries = map(json.loads, path.read_text().splitlines())
        return [entry["text"] for entry in entries if entry["role"] == "user"]

    # What a user does

    def start(self):
        if len(self.rows) < _MOST_CONVERSATIONS:
            row = self.world.start("practice", "--mode", "ask").now()
            self.forkmux("rename", row["id"], f"root{len(self.log)}")
            self.prompts[row["id"]] = []
            self.may_come = {row["id"]}

    def shell(self):
        if len(self.shells) < 3:
            pane = self.world.open("sleep", "100000")
            self.shells.append(psutil.Process(pane.pid))

    def say(self, row=None):
        if row := row or self.pick():
            self.prompts[row["id"]].append(token := self.token())
            assert self.forkmux("send", row["id"], token)
            assert self.forkmux("wait", row["id"], "--timeout", "60") is not None

    def dialog(self):
        if row := self.pick(lambda row: row["pane"]):
            pane = self.world.pane(row["pane"])
            assert self.forkmux("send", row["id"], f"RUN: touch {self.world.home}/approved")
            pane.shows("Run it?")
            self.prompts[row["id"]].append(token := self.token())
            assert "Queued" in self.forkmux("send", row["id"], token)
            pane.keys("Escape")
            pane.hides("Run it?")
            assert self.forkmux("wait", row["id"], "--timeout", "60") is not None

    def edit(self):
        if row := self.pick(lambda row: row["worktree"] or not row["parent"]):
            path = Path(row["cwd"], self.token() + "txt")
            path.write_text(path.name)
            self.edits[path] = row["id"] if row["worktree"] else None

    def commit(self):
        if row := self.pick():
            self.world.run("sh", "-c", "git add -A; git commit -qm Work", cwd=row["cwd"], code=None)

    def rename(self):
        if row := self.pick():
            assert self.forkmux("rename", row["id"], f"named{len(self.log)}")

    def fork(self):
        if len(self.rows) >= _MOST_CONVERSATIONS or not (parent := self.pick()):
            return
        verb = self.random.choice(["child", "branch", "fork"])
        turns = self.turns(parent)
        keep = self.random.choice([len(turns), self.random.randint(0, len(turns))])
        name, token = f"{verb}{len(self.log)}", self.token()
        options = ("--from", parent["id"], "--name", name, "--prompt", token, "--at", str(keep))
        ended = self.risky(verb, *options, *["--free"] * (parent["pane"] is None))
        row = next((row for row in self.look().values() if row["name"] == name), None)
        assert row or not ended
        if row:
            assert row["parent"] == parent["id"]
            self.prompts[row["id"]] = [*tokens(turns[:keep]), token]
            self.may_come = {row["id"]}
            assert self.forkmux("wait", name, "--timeout", "60") is not None

    def stop(self):
        if row := self.pick(lambda row: row["pane"]):
            assert self.forkmux("stop", row["id"])

    def jump(self):
        if row := self.pick():
            assert self.forkmux("jump", row["id"]) is not None

    def rm(self):
        if row := self.pick(lambda row: row["parent"]):
            tree = json.loads(self.forkmux("tree", row["id"], "--json"))
            self.may_go = {row["id"]}
            for member in tree:
                self.may_go |= {member["id"]} if member["parent"] in self.may_go else set()
            ended = self.risky("rm", row["id"], "--yes")
            assert self.may_go & self.look().keys() in ([set()] if ended else [set(), self.may_go])

    def undo(self):
        self.may_come = set(self.deleted)
        self.risky("undo")

    def sync(self):
        self._move_work("sync")

    def apply(self):
        self._move_work("apply")

    def _move_work(self, verb):
        if not (row := self.pick(lambda row: row["worktree"])):
            return
        fork, parent = Path(row["cwd"]), Path(self.rows[row["parent"]]["cwd"])
        source, target = (parent, fork) if verb == "sync" else (fork, parent)
        if self.risky(verb, row["id"]):
            assert all(
                (target / path.name).exists() for path in self.edits if path.parent == source
            )
        self.forkmux("wait", row["id"], "--timeout", "60")

    # What befalls them

    def _victim(self):
        row = self.pick(lambda row: row["pane"] and row["parent"])
        return row and self.world.pane(row["pane"])

    def kill_agent(self):
        if pane := self._victim():
            pane.program.kill()

    def kill_supervisor(self):
        if pane := self._victim():
            os.kill(pane.pid, signal.SIGKILL)
            pane.closes()

    def kill_pane(self):
        if pane := self._victim():
            self.world.tmux("kill-pane", "-t", pane.id)

    def kill_server(self):
        self.world.tmux("kill-server", check=False)
        self.shells = []
        eventually(lambda: not self.others(), lambda: [p.info["cmdline"] for p in self.others()])

    # What must hold

    def others(self):
        return [process for process in self.world.processes() if process.pid != os.getpid()]

    def is_at_rest(self):
        """No process but each open conversation's agent, under at most one supervisor."""
        self.rows, counts = self.look(), {"program": 0, "supervisor": 0}
        for process in self.others():
            argv = process.info["cmdline"] or [""]
            module = re.search(r"forkmux[.\w]*\.(\w+)", "".join(argv[4:5]))
            role = module[1] if module else argv[0]
            with suppress(psutil.Error):
                if role == "supervisor" and not self._is_steady(process):
                    return False
            if role in counts:
                counts[role] += 1
            elif role not in ("tmux", "sleep", "epilogue", "lookout"):
                return False
        panes = self.world.panes()
        live = [row for row in self.rows.values() if row["status"] not in ("closed", "failed")]
        settled = all(row["status"] == "idle" and row["pane"] in panes for row in live)
        return settled and counts["supervisor"] <= counts["program"] == len(live)

    def _is_steady(self, supervisor):
        """It has its agent, and no tie that has ended."""
        with suppress(IndexError):
            return supervisor.children()[0].status() != psutil.STATUS_ZOMBIE
        return False

    def check(self):
        before = set(self.rows)
        eventually(self.is_at_rest, lambda: [self.rows, [p.info["cmdline"] for p in self.others()]])
        now = set(self.rows)
        assert now - before <= self.may_come, "a conversation from nowhere"
        assert before - now <= self.may_go, "a conversation was lost"
        self.deleted = (self.deleted | before) - now
        self.may_come, self.may_go = set(), set()
        for key, row in self.rows.items():
            assert tokens(self.turns(row)) == self.prompts[key], f"wrong history in {row}"
        for path, owner in self.edits.items():
            assert owner in self.deleted or path.read_text() == path.name, f"{path} was lost"
        assert living(self.shells) == self.shells, "a foreign pane was killed"
        assert not (self.world.home / "approved").exists(), "a dialog was answered"


def tokens(prompts):
    return [prompt for prompt in prompts if re.fullmatch(r"p\d+\.", prompt)]


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", range(-(-STEPS // EPISODE)))
def test_random_use_with_faults_loses_nothing(world, app, seed):
    soak = Soak(world, seed)
    try:
        soak.run(min(STEPS, EPISODE))
    finally:
        print(*soak.log[-60:], sep="\n")
