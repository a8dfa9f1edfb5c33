"""Reading Copilot CLI's screen, and typing into it."""

import re

from forkmux.agents import Instance
from forkmux.agents.base import Dialog, Handover
from forkmux.agents.copilot import words
from forkmux.agents.kit import dialogs
from forkmux.agents.kit.terminal import DraftKeys, PasteInput
from forkmux.model import NamedTuple

# The input box lies between the last two rules. The sidebar may stand to the left of it.
_RULE = r"(.*│)?─{10,}"
_SPINNER = r"(?m)^ [○◎◉●∙] "
_FOLDED = r"\[(Paste #\d|Saved pasted content)"


class Screen(NamedTuple):
    footer: str | None = None  # None if there is no input box
    draft: str | None = None  # None also in shell mode, and while the sidebar takes the keys
    dialog: Dialog | None = None

    @property
    def is_working(self) -> bool:
        return bool(re.search(_SPINNER, self.footer or ""))


def of(instance: Instance) -> Screen:
    return read(instance.pane.capture()) if instance.pane else Screen()


def read(shown: str) -> Screen:
    rows = [row.rstrip() for row in shown.rstrip().splitlines()]
    if rows and rows[-1].endswith("─╯"):
        column = rows[-1].rfind("╰")
        top = max((n for n, row in enumerate(rows) if row[column:].startswith("╭")), default=-1)
        return Screen(dialog=_asked([row[column + 1 : -1] for row in rows[top + 1 : -1]]))
    rules = [n for n, row in enumerate(rows) if re.fullmatch(_RULE, row)]
    if len(rules) < 2:
        return Screen()
    column = rows[rules[-1]].rfind("│") + 1
    box = [row[column:] for row in rows[rules[-2] + 1 : rules[-1]]]
    if not box or not box[0].startswith(("❯", "!")):
        is_form = rules[-1] == len(rows) - 1  # which has no footer under it
        return Screen(dialog=_asked(box) if is_form else None)
    footer = "\n".join(row[column:] for row in rows[rules[-1] + 1 :])
    takes_text = box[0].startswith("❯") and "focus timeline" not in footer
    return Screen(footer, "\n".join(row[2:] for row in box).strip() if takes_text else None)


def _asked(rows: list[str]) -> Dialog:
    text = "\n".join(rows)
    framed = re.search(r"╭─+╮\s*\n((?:.*│.*\n)+)", text)
    if framed and "run this command?" in text:
        return Dialog("$ " + " ".join(row.strip(" │") for row in framed[1].splitlines()))
    rows = [re.sub(r"[─│╭╮╰╯]|Copilot needs information\.", "", row) for row in rows]
    return Dialog(dialogs.question(dialogs.before_answers(rows)))


class Input(PasteInput):
    def draft(self, instance: Instance) -> str | None:
        return of(instance).draft

    def as_words(self, instance: Instance, text: str) -> str:
        """The space, which is trimmed, keeps Enter from completing a name."""
        return words.guarded(text, instance.process.cwd() or "/", self.home) + " "

    def deliver(self, instance: Instance, text: str) -> Handover:
        shown, message = of(instance), self.as_words(instance, text)
        # Ctrl+S does not stash a folded paste, and it overwrites an earlier stash.
        if shown.draft and (re.search(_FOLDED, shown.draft) or "stashed" in (shown.footer or "")):
            return Handover.NOT_NOW
        # Ctrl+U cuts a line or a line break. Sending brings the stash back.
        erase = "\x15" * min(2 * message.count("\n") + 1, 200)
        return self.submit(instance, message, DraftKeys("\x13", "\x13", "press Ctrl+S", erase))

    def holds_unsent(self, instance: Instance) -> bool:
        shown = of(instance)
        return shown.draft != "" or "stashed" in (shown.footer or "")
