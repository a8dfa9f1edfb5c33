"""Whether Gemini CLI would resume a transcript. It refuses one that has no message left."""

from pathlib import Path

from forkmux.agents.gemini import words
from forkmux.agents.gemini.transcript import History
from forkmux.agents.kit import forms, records
from forkmux.model.turns import Turn

_NO_ANSWER = "(This request failed or was cancelled, and nothing was done about it.)"


def read(path: Path) -> History:
    history = History(path)
    if not history.recognised:
        raise forms.UnknownForm(str(path), "it does not start as Gemini CLI's transcripts do")
    return history


def is_possible(path: Path, history: History) -> bool:
    first_prompt = history.cut_after(0)
    if first_prompt and first_prompt.id:  # one that was taken back has no id
        return True
    # Our note is no turn, but it is a message.
    return any(words.NOTE.encode() in line for line in records.lines(path))


def taken_back(history: History) -> list[Turn]:
    """Its only prompt, with an answer that keeps the model from acting on it now.

    Gemini CLI deletes such a transcript at its next start, so a new one must hold the user's words.
    """
    return [turn._replace(steps=(_NO_ANSWER,)) for turn in history.turns()]
