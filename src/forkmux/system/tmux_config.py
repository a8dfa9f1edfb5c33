"""Reading tmux's configuration with tmux's own parser, without running any of it."""

import getopt
import glob
import itertools
import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.system import paths, programs, tmux, tmux_versions
from forkmux.system.editing import dotfiles


def candidates() -> list[Path]:
    """The user's files that tmux reads, in its order."""
    folders = paths.xdg("XDG_CONFIG_HOME", ".config"), Path.home() / ".config"
    places = [Path.home() / ".tmux.conf", *(folder / "tmux/tmux.conf" for folder in folders)]
    return list(dict.fromkeys(places))


def commands(files: Sequence[Path]) -> list[str]:
    """The commands in these files and those that they source, as tmux spells them."""
    seen = {path.resolve() for path in files}
    found = [line for path in files if dotfiles.read(path).text for line in _parse(path)]
    for line in found:  # which grows on the way
        for path in _sourced(line):
            if path.is_file() and path.resolve() not in seen:
                seen.add(path.resolve())
                with suppress(ForkmuxError):  # it may be meant for another version of tmux
                    found += _parse(path)
    return found


def prefix_keys(lines: Iterable[str]) -> dict[str, str]:
    """The keys that these commands bind after the prefix, each with its line."""
    keys = {}
    for line in lines:
        for flags, words in _calls(line, "bind", "nrN:T:"):
            if words and flags.get("-T", "root" if "-n" in flags else "prefix") == "prefix":
                keys[words[0]] = line
    return keys


def bound(server: tmux.Server) -> dict[str, str]:
    return _listed(server.call("list-keys"))


def bound_afresh(lines: Sequence[str] = (), like: tmux.Server | None = None) -> dict[str, str]:
    """What a tmux with no other configuration binds after running `lines`.

    Each version has its own default keys, so `like` names a server whose version to ask.
    """
    program = tmux_versions.program_of(like.socket) if like else None
    script = "\n".join(["", *lines, ""]).encode(errors="surrogateescape")
    return _listed(_alone(["source-file", "-"], ["list-keys"], stdin=script, program=program))


def version() -> str:
    return programs.run(["tmux", "-V"]).text.strip().removeprefix("tmux ")


def quote(word: str) -> str:
    """One word in a configuration file."""
    if re.fullmatch(r"[\w/.+-]+", word, re.ASCII):
        return word
    return '"' + re.sub(r'([\\"$~])', r"\\\1", word).replace("\n", r"\n") + '"'


def _listed(listing: str) -> dict[str, str]:
    """`list-keys` pads its columns to the longest key, which would make equal lines differ."""
    pattern = r"(?m)^bind-key +(-r )? *-T prefix +(\S+) +(.*)"
    found = re.findall(pattern, listing)
    return prefix_keys(f"bind-key {repeats}{key} {command}" for repeats, key, command in found)


def _sourced(line: str) -> Iterator[Path]:
    for _, patterns in _calls(line, "source", "Fnqvt:"):
        for pattern in patterns:
            whole = os.path.expanduser(os.path.expandvars(pattern))
            yield from (Path.home() / name for name in glob.glob(whole, root_dir=Path.home()))


def _calls(line: str, name: str, flags: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    """The flags and other words of each use of a command, in either arm of an `if-shell` too."""
    with suppress(ValueError, getopt.GetoptError):  # a shell test, or a part of one
        # shlex knows no escape for $, and would read the key `\;` as the end of a command.
        every = shlex.split(line.replace("\\$", "$").replace(" ; ", " \0 "))
        for _, (command, *words) in itertools.groupby(every, lambda word: word == "\0"):
            if command.partition("-")[0] == name:
                given, others = getopt.getopt(words, flags)
                yield dict(given), others
            elif command in ("if", "if-shell"):
                for inner in (part for word in words for part in re.split(r"; |\\n", word)):
                    yield from _calls(inner, name, flags)


def _parse(path: Path) -> list[str]:
    try:
        printed = _alone(["source-file", "-nv", re.sub(r"([][*?\\])", r"\\\1", str(path))])
    except tmux.TmuxError as error:
        where = re.search(r":(\d+): (.*)\Z", error.complaint)
        if not where:
            raise
        cause = f"{paths.short(path)}, line {where[1]}: tmux cannot read it ({where[2]})."
        raise ForkmuxError(cause, "Correct that, and run this again.") from None
    printed = printed.replace("#{d:current_file}", str(path.parent))
    return re.findall(rf"(?m)^{re.escape(str(path))}:\d+: (.*)", printed)


def _alone(*chain: Sequence[str], stdin: bytes = b"", program: str | None = None) -> str:
    """Ask a server that has no configuration and no session, and so ends at once."""
    with tempfile.TemporaryDirectory() as folder:
        start = ["-f", os.devnull, "start-server"]
        usual, *arguments = tmux.Server(f"{folder}/tmux").argv(start, *chain)
        result = programs.run([program or usual, *arguments], stdin=stdin)
    if result.code:
        raise tmux.TmuxError(result.complaint)
    return result.text
