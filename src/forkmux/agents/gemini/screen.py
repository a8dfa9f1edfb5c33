"""Gemini CLI's screen and window title: reading them, and typing into its input box."""

import re
import time
from itertools import pairwise

from forkmux.agents import Instance
from forkmux.agents.base import Dialog, Handover
from forkmux.agents.gemini import store, words
from forkmux.agents.kit import dialogs
from forkmux.agents.kit.terminal import DraftKeys, PasteInput
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

_TITLES = {"◇": Status.IDLE, "✦": Status.BUSY, "⏲": Status.BUSY, "✋": Status.WAITING}
_MODES = {
    r"plan \S+ to manual|● plan$": "plan",
    r"\S+ to accept edits": "default",
    r"auto-accept edits|● auto edit$": "auto_edit",
    r"YOLO \S+|● YOLO$": "yolo",
}
_PLACEHOLDER = r"Type your message|Press '(Esc|i)' for (NORMAL|INSERT) mode"
# A prompt that was sent looks just like the input box. What stands around it tells them apart.
_PROMPT = r"(?m)^ ([>*!])(?:(?: |\n+   )(.*(?:\n   .*)*))?$"
_SAID_SINCE = r"(?m)^ ?[✦╭│╰ℹ✕⚠❯]|\(esc to cancel|^ \S+ to accept edits|^ (auto-accept|plan|YOLO) "
_ENDS_IN_FRAME = r"╯\s*(\n.*){0,2}\Z"
_SESSION_PICKER = r"(?m)^ Chat Sessions \("
# The frame of a call that is pending, running, done, cancelled or failed. A question has "?".
_TOOL_CALL = r"─*╮\n ?│ [o⊶⊷✓x-]  \S"
_RESET = r" Access resets at .*?\.(?= |$)"
# It words the limit of a Google login as an overload. Only the time of a reset tells them apart.
_LIMIT = (
    rf"Usage limit reached for .*?\.(?= |$)(?:{_RESET})?"
    rf"|We are currently experiencing high demand for .*?{_RESET}"
)
# Plan mode refuses commands and edits, so it never asks about one.
_NOT_PLANNING = r"Allow execution of|Apply this change\?"

# It starts again after a trust or login dialog, below all that it drew the first time.
_RESTART = r"(?m)^ *(?:Gemini CLI is restarting to apply|Logging in with Google\.{3} Restarting).*"
_CLEAR = "\x03"  # Ctrl+C
_ABOUT_TO_QUIT = "Press Ctrl+C again"  # shown for the 3 s in which a second one ends Gemini CLI
_UNDO = "\x1bz"  # Alt+Z
_TIMEOUT = 10  # seconds
# Three undos after Enter reach the draft, with its folded pastes.
_KEYS = DraftKeys(_CLEAR, _UNDO, "press Alt+Z until it shows", _UNDO, after_enter=_UNDO * 3)


class Screen(NamedTuple):
    status: Status
    draft: str | None = None  # None if there is no input box, or it is in shell mode
    mode: str | None = None
    model: str | None = None
    above: str = ""  # what stands over the input box, or everything if there is none
    restarted: bool = False


def of(pane: Pane | None, *, history: bool = False) -> Screen:
    return read(pane.capture(history=history), pane.title) if pane else Screen(Status.UNKNOWN)


def read(shown: str, title: str) -> Screen:
    *earlier, latest = re.split(_RESTART, shown)
    return _read(latest, title)._replace(restarted=bool(earlier))


def _read(shown: str, title: str) -> Screen:
    shown = re.sub(r"(?m) +$", "", shown).rstrip()
    titled = _TITLES.get(title[:1])
    box = next(reversed(list(re.finditer(_PROMPT, shown))), None)
    if box is None or re.search(_SAID_SINCE, shown[box.end() :]):
        frame = shown.rpartition("\n╭")[2]
        # A half-drawn screen can end in a tool's frame, as it would in a dialog's.
        is_dialog = re.search(_ENDS_IN_FRAME, shown) and not re.match(_TOOL_CALL, frame)
        if titled is Status.WAITING or is_dialog or re.search(_SESSION_PICKER, shown):
            asks_to_act = re.search(_NOT_PLANNING, frame)
            return Screen(Status.WAITING, mode="default" if asks_to_act else None, above=shown)
        return Screen(Status.BUSY if titled is Status.BUSY else Status.UNKNOWN, above=shown)

    above = shown[: box.start()]
    status_lines = [line.strip() for line in above.splitlines() if line.strip("▄ ")][-4:]
    working = any("(esc to cancel" in line for line in status_lines)
    typed = re.sub(r"\n   ", "\n", box[2] or "").strip()
    return Screen(
        status=titled or (Status.BUSY if working else Status.IDLE),
        draft=None if box[1] == "!" else "" if re.match(_PLACEHOLDER, typed) else typed,
        mode="yolo" if box[1] == "*" else _mode(status_lines[-2:]),
        model=_model(shown[box.end() :]),
        above=above,
    )


def prompts(above: str) -> list[str]:
    """The first paragraph of each prompt that was sent, oldest first."""
    return [found[2] for found in re.finditer(_PROMPT, above) if found[1] == ">" and found[2]]


def dialog_in(shown: str) -> Dialog:
    """A dialog is the last frame. What it would run or write is in a frame inside that."""
    frame = re.split(r"(?m)^ ?╭.*\n", shown)[-1]
    inside = "\n".join(re.findall(r"(?m)^ ?│ ?(.*?) *│ *$", frame))
    head, *framed = re.split(r"(?m)^ *[╭╰]─.*\n?", inside)
    if framed and head.startswith("? Shell"):
        return Dialog("$ " + " ".join(re.sub(r"(?m)^ *│|│$", "", framed[0]).split()))
    if framed and head.startswith("? "):
        return Dialog(" ".join(head[2:].split()))
    rows = dialogs.before_answers(inside.splitlines())
    if limit := re.match(_LIMIT, " ".join(dialogs.paragraphs(rows))):
        return Dialog(limit[0], is_limit=True)
    return Dialog(dialogs.question(rows))


def _mode(lines: list[str]) -> str | None:
    found = (mode for label, mode in _MODES.items() for line in lines if re.match(label, line))
    return next(found, None)


def _model(footer: str) -> str | None:
    """The footer's cell under "/model", which is aligned to the left or, if last, to the right."""
    for labels, values in pairwise(footer.splitlines()):
        if label := re.search(r"(?<!\S)/model\b", labels):
            for cell in re.finditer(r"\S+(?: \S+)*", values):
                if cell.start() < label.end() and label.start() < cell.end():
                    name = "auto" if cell[0].startswith("Auto") else cell[0]
                    return name if re.fullmatch(r"[\w./:-]+", name) else None
    return None


class Input(PasteInput):
    settle = 0.15  # Enter within 40 ms of a paste only adds a line. On a busy machine, later too.
    turn_lag = 0.3

    def draft(self, instance: Instance) -> str | None:
        return of(instance.pane).draft

    def as_words(self, instance: Instance, text: str) -> str:
        return words.guarded(text, instance.process.cwd() or "/")

    def deliver(self, instance: Instance, text: str) -> Handover:
        if not instance.pane or not self.is_idle(instance):
            return Handover.NOT_NOW
        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = self.as_words(instance, text.lstrip()) + " "
        if self.draft(instance):
            return self._past_draft(instance, instance.pane, message)
        if not self.submit(instance, message):
            return Handover.NOT_NOW
        for patience in (2, _TIMEOUT):
            if until(lambda: self.has_taken_message(instance), patience):
                return Handover.DONE
            self.enter(instance)  # the line that the last one added is trimmed
        return Handover.UNSURE

    def _past_draft(self, instance: Instance, pane: Pane, text: str) -> Handover:
        if _ABOUT_TO_QUIT in pane.capture():
            return Handover.NOT_NOW
        began, project = time.time(), store.Store(self.agent).project(instance.process.cwd() or "/")
        if not self.submit(instance, text, _KEYS):
            return Handover.NOT_NOW

        def taken() -> bool:
            logged = project and any(entry.time >= began for entry in project.typed())
            return logged or self.is_in_turn(instance) or "Queued (" in pane.capture()

        # Enter may only have added a line, which the undos took back. Or it has not been read yet.
        return Handover.DONE if until(taken, _TIMEOUT) else Handover.UNSURE
