"""Holding the options that a wrapper adds against those that a fork is meant to have."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from forkmux.agents.codex.arguments import BYPASS
from forkmux.agents.codex.permissions import MODE_KEYS
from forkmux.agents.spec import AgentSpec
from forkmux.model.settings import Permission, Settings


class Option(NamedTuple):
    flag: str  # its long name, or the key that Codex's `--config` sets
    value: str | None = None


class _Flags(NamedTuple):
    aliases: Mapping[str, str]
    bypass: str
    mode: tuple[str, ...]  # the others that choose the mode
    refused_with_bypass: tuple[str, ...] = ()
    last_wins: tuple[str, ...] = ()  # of two values, the agent takes the later


_SKIP = "--dangerously-skip-permissions"
_CODEX_MODE = ("--sandbox", "--ask-for-approval")
_FLAGS = {
    "claude": _Flags(
        {"-c": "--continue", "-r": "--resume", "-w": "--worktree"},
        bypass=_SKIP,
        mode=("--permission-mode",),
        last_wins=("--permission-mode", "--model"),
    ),
    "codex": _Flags(
        {"-a": "--ask-for-approval", "-s": "--sandbox", "--yolo": BYPASS}
        | {"-C": "--cd", "-c": "--config", "-m": "--model", "-p": "--profile"},
        bypass=BYPASS,
        mode=MODE_KEYS,
        refused_with_bypass=_CODEX_MODE,
        last_wins=(*_CODEX_MODE, "--model"),
    ),
    "gemini": _Flags(
        {"-m": "--model", "-r": "--resume", "-s": "--sandbox", "-w": "--worktree", "-y": "--yolo"},
        bypass="--yolo",
        mode=("--approval-mode",),
        refused_with_bypass=("--approval-mode",),
    ),
    "opencode": _Flags(
        {"-c": "--continue", "-m": "--model", "-s": "--session"}
        | {"--yolo": "--auto", _SKIP: "--auto"},
        bypass="--auto",
        mode=("--agent",),
    ),
    "kimi": _Flags(
        {"-c": "--continue", "-m": "--model", "-S": "--session", "-y": "--yolo"},
        bypass="--auto",
        mode=("--yolo", "--plan"),
    ),
}
# These choose a conversation or a folder, which is for forkmux to do.
_CHOOSING = ("--cd", "--continue", "--resume", "--session", "--session-id", "--worktree")


def parse(spec: AgentSpec, words: Sequence[str]) -> list[Option]:
    return [option for option, _ in _with_words(spec, words) if option]


def clashing(spec: AgentSpec, added: Sequence[Option], settings: Settings) -> list[str]:
    """The flags among `added` that would make a fork other than its settings say."""
    flags = _FLAGS[spec.name]
    wanted = parse(spec, [*settings.mode, *settings.options])
    wanted += [Option("--model", settings.model)] if settings.model else []
    wanted += [Option(flags.bypass)] if settings.permission is Permission.BYPASS else []
    deciding = [*_CHOOSING, "--model"] if settings.model else [*_CHOOSING]
    if settings.mode or settings.permission is not None:
        deciding += [flags.bypass, *flags.mode]
    extra = (option.flag for option in added if option not in wanted)
    # Any option may be a grant, and a fork that was narrowed has none but its own.
    return sorted({flag for flag in extra if flag in deciding or settings.narrowed})


def gives_way(spec: AgentSpec, flag: str) -> bool:
    """Whether a fork's own value overrides the wrapper's, if it comes after that."""
    return flag in _FLAGS[spec.name].last_wins


def without(spec: AgentSpec, words: Sequence[str], added: Sequence[Option]) -> list[str]:
    """Arguments less what the wrapper adds, since an agent may refuse to get that twice."""
    flags = _FLAGS[spec.name]
    refused = flags.refused_with_bypass if Option(flags.bypass) in added else ()
    return [
        word
        for option, spelled in _with_words(spec, words)
        if not option or not (option in added or option.flag in refused)
        for word in spelled
    ]


def _with_words(spec: AgentSpec, words: Sequence[str]) -> Iterator[tuple[Option | None, list[str]]]:
    """Each option, or None for an operand, with the words that spell it."""
    flags, pending = _FLAGS[spec.name], list(words)
    while pending and pending[0] != "--":
        spelled = [pending.pop(0)]
        name, equals, value = spelled[0].partition("=")
        if not name.startswith("-"):
            yield None, spelled
            continue
        if name[:2] in flags.aliases and name[2:]:  # as in `-mMODEL`
            name, equals, value = name[:2], "=", spelled[0][2:]
        flag = flags.aliases.get(name, name)
        # Codex's subcommand may follow a switch.
        has_value = pending and not pending[0].startswith("-") and pending[0] != "resume"
        if not equals and has_value and flag != flags.bypass:
            spelled.append(value := pending.pop(0))
        if flag == "--config":
            flag, _, value = value.partition("=")
        yield Option(flag, value or None), spelled
    yield None, pending
