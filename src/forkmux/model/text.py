"""Keeping text text: on a terminal, in a line, and in the notes that agents read."""

import re
from collections.abc import Iterable, Sequence

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MOST_LINES = 200


def printable(text: str) -> str:
    """Text that cannot steer a terminal. Newlines and tabs stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_CONTROLS, _picture, re.sub(r"\r\n?", "\n", text))


def as_last_drawn(line: str) -> str:
    """A line of a program's output, without its colours and what a progress bar drew over."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", line).rstrip().rpartition("\r")[2]


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, width: int = 80) -> str:
    """The start of `text` on one line of at most `width` characters."""
    line = " ".join(printable(text.lstrip()[: width * 8]).split())
    return line if len(line) <= width else line[: max(width - 1, 0)] + "…"


def clipped(text: str, size: int) -> str:
    """At most `size` characters, from the start and the end of `text`."""
    if len(text) <= size:
        return text
    gap = "\n[... {:,} characters left out ...]\n"
    room = size - len(gap.format(len(text)))
    if room < 2:
        return text[: max(size, 0)]
    return text[: room - room // 2] + gap.format(len(text) - room) + text[-(room // 2) :]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def few(names: Sequence[str], most: int = 12) -> str:
    """Names on one line, with a count of those that are left out."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def by_kind(paths: Sequence[str], most: int = 12) -> str:
    """Paths on one line. If they are many, like ones are counted, so that none hides another."""
    kinds: dict[str, list[str]] = {}
    for path in paths:
        name = re.sub(r".*/(?=.)", "", path, flags=re.S)
        kind = path if len(paths) <= most else re.sub(r".+(?=\.[^./]+$)", "*", name)
        kinds.setdefault(kind, []).append(path)
    return few([f"{kind} ({len(p):,})" if len(p) > 1 else p[0] for kind, p in kinds.items()], 60)


def listing(lines: Sequence[str], most: int = 50) -> str:
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n".join([*lines[:most], *rest])


def section(title: str, body: str, intro: str = "") -> str:
    """Nothing, if there is no body."""
    return body and "\n" + "\n\n".join(filter(None, [f"## {title}", intro, body])) + "\n"


def block(lines: Iterable[str], language: str = "") -> str:
    """Lines that stay text, whatever they hold."""
    text = listing([line.replace("\n", "\\n") for line in lines], _MOST_LINES)
    return text and fenced(text, language)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(text: str) -> str:
    """Someone else's words, whose headings and commands must not pass for ours."""
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())


def is_older(version: str, needed: tuple[int, int]) -> bool:
    """A build with no number, such as "master", is taken to be new."""
    found = re.search(r"(\d+)\.(\d+)", version)
    return found is not None and (int(found[1]), int(found[2])) < needed
