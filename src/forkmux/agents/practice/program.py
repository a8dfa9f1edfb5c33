"""The practice agent itself: a prompt, a shell tool and a permission dialog.

Like the real ones, it takes Enter at a dialog as approval, and Ctrl-S sets a draft aside.
"""

import argparse
import codecs
import os
import queue
import re
import signal
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator

from forkmux.agents.kit import records
from forkmux.agents.practice import replies, store
from forkmux.model import one_line, printable
from forkmux.system import files, paths, processes, programs

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"


class Session:
    def __init__(self, options: argparse.Namespace) -> None:
        self.store = store.Store(os.environ)
        self.id: str = options.resume or options.id or files.new_uuid()
        self.model: str = options.model
        self.mode: str = options.mode
        self.draft: str = options.prefill
        self.stash = ""
        self.status = "idle"
        self.asks = ""  # its latest dialog
        self.limit: records.Record | None = None  # the API's error, while it waits for the reset
        self.given_up = threading.Event()
        self.approvals: queue.Queue[bool] = queue.Queue()
        self.drawing = threading.RLock()
        self.identity = processes.myself().identity
        if not options.resume:
            self.store.begin(self.id, os.getcwd())
        elif not self.store.transcript(self.id).exists():
            sys.exit(f"No conversation {self.id}")

    def history(self) -> list[records.Record]:
        return store.entries(self.store.transcript(self.id))[1:]

    def show(self, text: str = "", status: str | None = None) -> None:
        """Print above the input line, and publish the state."""
        with self.drawing:
            self.status = status or self.status
            line = {
                "idle": f"\x1b[36m>\x1b[0m {one_line(self.draft, os.get_terminal_size()[0] - 3)}",
                "busy": "\x1b[2mworking…\x1b[0m",
                "waiting": "\x1b[33mRun it? Enter approves, Esc refuses\x1b[0m",
            }[self.status]
            published = ("id", "status", "draft", "model", "mode", "limit")
            state = {name: getattr(self, name) for name in published}
            state |= {"process": self.identity, "cwd": os.getcwd(), "asks": self.asks}
            files.write(self.store.live(os.getpid()), records.line(state))
            above = f"{text}\n\n" if text else ""
            print(f"\r\x1b[K{above}{line}", end="", flush=True)

    def record(self, record: records.Record, status: str | None = None) -> None:
        self.store.append(self.id, record)
        self.show(_drawn(record), status)

    def submit(self, prompt: str) -> None:
        self.checkpoint("start")
        self.record(store.entry("user", prompt, model=self.model, mode=self.mode), "busy")
        threading.Thread(target=self.answer, daemon=True).start()

    def answer(self) -> None:
        while command := (step := self.next_step()).get("run"):
            self.record(self.run(command), "busy")
        self.checkpoint("end")
        if error := step.get("error"):
            facts = {"status": step["status"], "type": error.get("type")}
            failed = store.entry("error", error["message"], resets=error.get("resets_at"), **facts)
            self.record(failed, "idle")
        else:
            self.record(store.entry("assistant", step["say"]), "idle")

    def next_step(self) -> records.Record:
        while True:
            step = replies.next_step(self.history(), self.model)
            error = step.get("error", {})
            if "resets_at" not in error or not self.store.waits_out_limits():
                return step
            self.given_up.clear()
            self.limit = error
            self.show(f"{printable(error['message'])}. Esc stops waiting.")
            is_given_up = self.given_up.wait(error["resets_at"] - time.time())
            self.limit = None
            self.show()
            if is_given_up:
                return step

    def checkpoint(self, moment: str) -> None:
        """It has no hooks to install, and takes checkpoints once `setup` has been run."""
        if (paths.state_location() / "setup.json").exists():
            self.show(status="busy")
            hook = programs.own("forkmux.runtime.checkpoint", "practice", moment)
            programs.run(hook, stdin=records.line({"session_id": self.id}))

    def run(self, command: str) -> records.Record:
        if self.mode == "ask":
            self.asks = f"$ {printable(command)}"
            self.show(self.asks, "waiting")
        if self.mode == "read-only" or (self.mode == "ask" and not self.approvals.get()):
            return store.entry("tool", "Refused.", command=command, code=1)
        self.show(status="busy")
        result = programs.run(["sh", "-c", f"exec 2>&1; {command}"], env=self.tool_environ())
        return store.entry("tool", records.whole(result.text), command=command, code=result.code)

    def tool_environ(self) -> dict[str, str]:
        return {**os.environ, "PRACTICE_CONVERSATION": self.id}

    def press(self, key: str) -> None:
        if self.status == "waiting":
            if key in ("\r", "\x1b"):
                self.show(status="busy")
                self.approvals.put(key == "\r")
            return
        if key == "\r" and self.status == "idle" and self.draft:
            typed, self.draft, self.stash = self.draft, self.stash, ""
            self.enter(typed)
        elif key == "\x1b":
            self.given_up.set()
        elif key == "\x13":
            self.draft, self.stash = self.stash, self.draft
        elif key in ("\x7f", "\x15"):
            self.draft = self.draft[:-1] if key == "\x7f" else ""
        elif key.startswith(_PASTE_START):
            self.draft += key.removeprefix(_PASTE_START).replace("\r", "\n")
        elif key.isprintable():
            self.draft += key
        self.show()

    def enter(self, typed: str) -> None:
        if typed == "/quit":
            sys.exit(0)
        if typed == "/clear":
            self.id = files.new_uuid()
            self.store.begin(self.id, os.getcwd())
        elif typed.split()[:1] == ["/child"]:
            call = records.line({"text": typed[len("/child") :].lstrip(), "id": self.id})
            hook = programs.own("forkmux.runtime.hook", "practice")
            reply = programs.run(hook, stdin=call, env=self.tool_environ())
            self.show(printable(reply.text.strip()))
        else:
            self.submit(typed)


def _drawn(record: records.Record) -> str:
    text = printable(record["text"][-2000:].strip())
    return {
        "user": f"\x1b[1m> {text}\x1b[0m",
        "assistant": text,
        "error": f"\x1b[31m{text}\x1b[0m",
        "tool": f"\x1b[2m$ {printable(record.get('command', ''))}\x1b[0m",
    }.get(record["role"], "")


def _keys() -> Iterator[str]:
    """Keys, escape sequences, and whole pastes less their end marker."""
    decoder, pending = codecs.getincrementaldecoder("utf-8")("replace"), ""
    while data := os.read(0, 1 << 16):
        pending += decoder.decode(data)
        while pending:
            if pending.startswith(_PASTE_START):
                if _PASTE_END not in pending:
                    break
                key, _, pending = pending.partition(_PASTE_END)
            else:
                sequence = re.match(r"\x1b\[[\d;]*[A-Za-z~]", pending)
                key = sequence[0] if sequence else pending[0]
                pending = pending[len(key) :]
            yield key


def main() -> None:
    parser = argparse.ArgumentParser(prog="practice")
    parser.add_argument("--version", action="version", version="practice 1")
    parser.add_argument("--id")
    parser.add_argument("--resume")
    parser.add_argument("--model", default="novice")
    parser.add_argument("--mode", choices=store.MODES, default="edit")
    parser.add_argument("--prefill", default="")
    parser.add_argument("prompt", nargs="?")
    options = parser.parse_args()
    session = Session(options)
    cooked = termios.tcgetattr(0)
    tty.setcbreak(0)
    raw = termios.tcgetattr(0)
    raw[0] &= ~(termios.ICRNL | termios.IXON)
    termios.tcsetattr(0, termios.TCSANOW, raw)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to quit, as the real ones do
    try:
        print("\x1b[?2004h\x1b[2mThe practice agent. /child TASK forks, /quit leaves.\x1b[0m\n")
        print(*(f"{text}\n\n" for text in map(_drawn, session.history()) if text), sep="", end="")
        session.submit(options.prompt) if options.prompt else session.show()
        for key in _keys():
            session.press(key)
    except KeyboardInterrupt:
        pass
    finally:
        print("\x1b[?2004l")
        termios.tcsetattr(0, termios.TCSANOW, cooked)
        session.store.live(os.getpid()).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
