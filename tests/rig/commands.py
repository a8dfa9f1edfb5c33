"""The real agents' own ways to compact a history and to take a turn back."""

import re

from rig.waiting import eventually

_COMPACTED = {
    "claude": "Compacted",
    "codex": "Context compacted",
    "gemini": "history compressed",
    "opencode": re.compile(r"▣ +Compaction.*s"),
    "kimi": "Compaction complete (",
    "pi": "Compacted from",
    "copilot": "A new checkpoint has been added",
}


def compact(chat):
    chat.enter("/compress" if chat.agent == "gemini" else "/compact")
    chat.shows(_COMPACTED[chat.agent])
    chat.becomes("idle")


def take_back(chat, prompt):
    """The last turn, which has this prompt."""
    if chat.agent == "claude":
        chat.enter("/rewind")
        chat.shows("(current)")
        chat.keys("Up")
        chat.answer("Enter", "(current)")
        chat.answer("Enter", "Restore conversation")
    elif chat.agent == "codex":
        chat.keys("Escape")
        chat.shows("again to edit")
        chat.keys("Escape")
        chat.shows("Browsing transcript")
        chat.keys("Enter")
        chat.shows("reverted")
    elif chat.agent == "gemini":
        chat.enter("/rewind")
        chat.shows("Stay at current position")
        chat.press_until("Up", f"● {prompt}")
        chat.press_until("Enter", "Rewind conversation")
        chat.answer("Enter", "Rewind conversation")
    else:
        chat.type("/undo")
        eventually(lambda: chat.screen().count("/undo") > 1, chat.screen)
        chat.keys("Enter")
        chat.shows("reverted")
    chat.clear_draft(prompt)
