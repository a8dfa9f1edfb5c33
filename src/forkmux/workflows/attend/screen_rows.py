"""Comparing two captures of an agent's screen by what they say, whatever spins or ticks."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher

from forkmux.model import NamedTuple

_STYLE_OR_LINK = r"\x1b\[([\d;:]*)m|\x1b\]8;.*?\x1b\\"
_ATTRIBUTE = r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+"
_BACKGROUND = r"48[;:].*|4[0-7]|10[0-7]"
_CLOCK = r"\b\d+(:\d\d)+\b|\b(\d+(\.\d+)?(ms|[hms])\b ?)+"
_CHOSEN = r"[\s│┃]*([❯›]|●\s*\d)"
_CHECKBOX = r"\[[ x✓✔]\]"
_KEY_HINTS = r"(?i)\besc (to|dismiss|cancel)\b|\benter (to|confirm|submit)\b"
_ORNAMENTS = "·•›❯⋯"  # which Unicode does not count among its symbols
ROW_COUNT = -1  # among the places of rows that changed: there are more of them, or fewer


class Row(NamedTuple):
    text: str  # without spaces, borders and spinners
    timeless: str  # and without clocks
    selection: tuple[str, ...]  # its mark, its checkboxes, and the background of each word
    names_keys: bool  # as in "Esc to cancel", which changes with the selection


def rows(captured: str) -> list[Row]:
    """Those that say something, from the bottom up, as a dialog is at the bottom."""
    found = []
    for line, backgrounds in _lines(captured):
        timeless = re.sub(_CLOCK, lambda clock: " " * len(clock[0]), line)
        if text := essence(line):
            marks = ["chosen"] if re.match(_CHOSEN, line) else []
            marks += re.findall(_CHECKBOX, line)
            # By its middle, since a blinking cursor is at one end.
            words = re.finditer(r"\w{3,}", timeless)
            marks += [backgrounds[(word.start() + word.end()) // 2] for word in words]
            names_keys = re.search(_KEY_HINTS, line) is not None
            found.append(Row(text, essence(timeless), tuple(marks), names_keys))
    return found[::-1]


def essence(text: str) -> str:
    return "".join(
        character
        for character in re.sub(rf"{_CHECKBOX}|\s", "", text)
        if character not in _ORNAMENTS and unicodedata.category(character) != "So"
    )


def changed(before: Sequence[Row], after: Sequence[Row]) -> set[int]:
    """The places of the rows that say something else, or are selected otherwise."""
    places = {
        place
        for place, (old, new) in enumerate(zip(before, after, strict=False))
        if (old.timeless, old.selection) != (new.timeless, new.selection)
    }
    return places if len(before) == len(after) else places | {ROW_COUNT}


def without(shown: Sequence[Row], places: Container[int]) -> list[Row]:
    return [row for place, row in enumerate(shown) if place not in places]


def keeps_its_words(before: Sequence[Row], after: Sequence[Row]) -> bool:
    """As when the selection moves or a text field opens, and not when a question is replaced."""
    gone, new = _difference(before, after)
    return all(any(text.startswith(old) for text in new) for old in gone)


def gains_only(before: Sequence[Row], after: Sequence[Row], typed: str) -> bool:
    """Whether the one change is this text, added to a row or in place of its placeholder."""
    gone, new = _difference(before, after)
    if len(gone) > 1 or len(new) != 1:
        return False
    old, text, typed = "".join(gone), new[0], essence(typed)
    places = (found.start() for found in re.finditer(f"(?={re.escape(typed)})", text))
    around = ((text[:place], text[place + len(typed) :]) for place in places)
    return any(old.startswith(start) and old[len(start) :].endswith(end) for start, end in around)


def holds(shown: Sequence[Row], typed: str) -> bool:
    return essence(typed) in "".join(row.text for row in reversed(shown))


def ends_in_a_choice(shown: Sequence[Row]) -> bool:
    """Whether the last row tells what both Enter and Esc do, as no input box's footer does."""
    return bool(shown) and "Enter" in shown[0].text and "Esc" in shown[0].text


def _difference(before: Sequence[Row], after: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The rows that went and those that came, less any that only scrolled off the top."""
    old, new = ([row for row in shown if not row.names_keys] for shown in (before, after))
    texts = [row.timeless for row in old], [row.timeless for row in new]
    matcher = SequenceMatcher(None, *texts, autojunk=False)
    gone, came = [], []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        scrolled_off = change == "delete" and old_start > 0 and old_end == len(old)
        if change != "equal" and not scrolled_off:
            gone += [row.text for row in old[old_start:old_end]]
            came += [row.text for row in new[new_start:new_end]]
    return gone, came


def _lines(captured: str) -> Iterator[tuple[str, list[str]]]:
    """Each as plain text, with the background of each character. A style outlasts its line."""
    background, is_reversed = "", False
    for styled in captured.split("\n"):
        line, backgrounds = "", list[str]()
        for index, part in enumerate(re.split(_STYLE_OR_LINK, styled)):
            if index % 2 == 0:
                line += part
                backgrounds += ["reversed" if is_reversed else background] * len(part)
            elif part is not None:
                for attribute in re.findall(_ATTRIBUTE, part or "0"):
                    if attribute in ("0", "7", "27"):
                        is_reversed = attribute == "7"
                    if attribute in ("0", "49"):
                        background = ""
                    elif re.fullmatch(_BACKGROUND, attribute):
                        background = attribute
        yield line, backgrounds
