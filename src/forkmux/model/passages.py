"""Text as the search index holds it, and the queries that find it."""

import re
import unicodedata
from collections.abc import Sequence

from forkmux.model import NamedTuple, forkmux_words
from forkmux.model.text import printable
from forkmux.model.turns import Decided, Decision, Turn

# `printable` leaves none of these in the text itself.
OPEN, CLOSE, _NEXT_TURN = "\x02", "\x03", "\x1e"
# Thai, Lao, Myanmar, Khmer, Chinese, Japanese and Korean do not end a word with a space. So each
# character is indexed as a word, and a word is searched for as a phrase.
_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af])"
)
_GAP = "\u200b"
_SHORTEST_PREFIX = 3
_BEFORE, _AFTER = 50, 130  # characters around a match


class Query(NamedTuple):
    expression: str  # for FTS5
    symbols: tuple[str, ...]  # words with no letter or digit, which FTS5 does not index


class Match(NamedTuple):
    turn: int  # counted from 1
    parts: tuple[str, ...]  # one line, in which every second part is a word that was asked for

    @property
    def text(self) -> str:
        return "".join(self.parts)


def searched(turn: Turn) -> Turn:
    """With only the steps that a search looks at, as text."""
    said = []
    for step in turn.steps:
        if isinstance(step, Decision):
            is_answer = step.kind is Decided.ANSWER
            said.append(f"{step.about} {step.words}" if is_answer else step.words)
        elif isinstance(step, str):
            said.append(step)
    return Turn(forkmux_words.split(turn.prompt).users, tuple(said))


def document(turns: Sequence[Turn]) -> str:
    said = ([turn.prompt, *map(str, turn.steps)] for turn in map(searched, turns))
    return _NEXT_TURN.join(_indexable("\n".join(texts)) for texts in said)


def query(text: str) -> Query:
    """Every word must be there, whole or as the start of a longer one."""
    phrases, symbols = [], []
    for word in dict.fromkeys(_indexable(text).split()):
        if any(character.isalnum() for character in word):
            is_prefix = len(word) >= _SHORTEST_PREFIX and word[-_SHORTEST_PREFIX:].isalnum()
            phrase = '"' + word.replace('"', '""') + '"'
            phrases.append(f"{phrase}*" if is_prefix else phrase)
        else:
            symbols.append(word)
    return Query(" ".join(phrases), tuple(symbols))


def best_match(marked: str, symbols: Sequence[str]) -> Match:
    """From a document with OPEN and CLOSE around each hit, the line with the most of the words."""
    if OPEN not in marked and symbols:
        marked = marked.replace(symbols[0], OPEN + symbols[0] + CLOSE)
    found_in = ((n, turn) for n, turn in enumerate(marked.split(_NEXT_TURN), 1) if OPEN in turn)
    lines = [(n, line) for n, turn in found_in for line in turn.split("\n") if OPEN in line]
    number, line = max(lines, key=lambda found: _different_words(found[1]), default=(1, OPEN))
    before, _, after = " ".join(line.replace(_GAP, "").split()).partition(OPEN)
    before = before if len(before) <= _BEFORE else "…" + before[-_BEFORE:]
    after = after if len(after) <= _AFTER else after[:_AFTER] + "…"
    return Match(number, (before, *after.replace(OPEN, CLOSE).split(CLOSE)))


def _different_words(line: str) -> int:
    return len({part.partition(CLOSE)[0].lower() for part in line.split(OPEN)[1:]})


def _indexable(text: str) -> str:
    text = printable(text)
    if text.isascii():
        return text
    return _GAP.join(re.split(_UNSPACED, unicodedata.normalize("NFC", text)))
