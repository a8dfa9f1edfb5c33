"""Claude Code's command line: what opens a conversation, and what a fork must repeat."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forkmux.model.settings import Permission, Settings


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SUBCOMMANDS = _set_of(
    "accept-program agents attach auth auto-mode daemon doctor gateway import install kill logs "
    "mcp plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade"
)
_NO_CONVERSATION = _set_of(
    "-p --print -v --version -h --help --bg --background --desktop --cloud --tmux "
    "--bg-pty-host --bg-spare --chrome-native-host --claude-in-chrome-mcp"
)

_REPEATED_LISTS = _set_of(
    "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools "
    "--mcp-config --betas"
)
_REPEATED_VALUES = _set_of(
    "--agent --agents --append-system-prompt --append-system-prompt-file --system-prompt "
    "--system-prompt-file --system-prompt-snapshot --autocompact --effort --fallback-model "
    "--plugin-dir --plugin-url --setting-sources --settings"
)
_REPEATED_SWITCHES = _set_of(
    "--allow-dangerously-skip-permissions --bare --restricted --safe-mode --strict-mcp-config "
    "--disable-slash-commands --chrome --no-chrome --verbose --brief --ide --ax-screen-reader"
)
_LISTS = _REPEATED_LISTS | {"--file"}
_VALUES = _REPEATED_VALUES | _set_of(
    "--model --permission-mode --session-id -n --name --prefill --debug-file --input-format "
    "--output-format --json-schema --max-budget-usd --max-turns"
)
_OPTIONAL_VALUES = _set_of(
    "-r --resume -d --debug -w --worktree --from-pr --remote-control --teleport"
)

# A classifier approves commands in auto mode, and no other agent has the like. dontAsk refuses
# where the default would ask, and another agent can come no closer than to ask.
_PERMISSIONS = {
    "plan": Permission.READ_ONLY,
    "default": Permission.ASK,
    "dontAsk": Permission.ASK,
    "acceptEdits": Permission.EDIT,
    "auto": Permission.EDIT,
    "bypassPermissions": Permission.BYPASS,
}


GRANTS = ("--add-dir", "--allowedTools", "--allowed-tools")


class Option(NamedTuple):
    name: str  # empty for a word that belongs to no option
    values: tuple[str, ...] = ()


def parse(arguments: Sequence[str]) -> Iterator[Option]:
    pending = list(reversed(arguments))
    while pending and (word := pending.pop()) != "--":
        name, equals, value = word.partition("=")
        if not word.startswith("-"):
            yield Option("", (word,))
        elif equals:
            yield Option(name, (value,))
        else:
            values = [pending.pop()] if pending and name in _VALUES | _LISTS else []
            while pending and not pending[-1].startswith("-"):
                if name not in _LISTS and (values or name not in _OPTIONAL_VALUES):
                    break
                values.append(pending.pop())
            yield Option(name, tuple(values))
    yield from (Option("", (word,)) for word in reversed(pending))


def value_of(name: str, arguments: Sequence[str]) -> str | None:
    values = [
        value for option in parse(arguments) if option.name == name for value in option.values
    ]
    return values[-1] if values else None


def is_interactive(arguments: Sequence[str]) -> bool:
    names = {option.name for option in parse(arguments)}
    return not names & _NO_CONVERSATION and not _SUBCOMMANDS & set(_operands(arguments)[:1])


def viewed_job(arguments: Sequence[str]) -> str | None:
    """For a viewer of the daemon's jobs, the one that it opens with, or "" for their list."""
    match _operands(arguments):
        case ["attach", job, *_]:
            return job
        case ["agents", *_]:
            return ""
    return None


def _operands(arguments: Sequence[str]) -> list[str]:
    return [option.values[0] for option in parse(arguments) if not option.name]


def repeated(arguments: Sequence[str]) -> list[Option]:
    """The options that a fork must be given again."""
    known = _REPEATED_SWITCHES | _REPEATED_LISTS | _REPEATED_VALUES
    return [option for option in parse(arguments) if option.name in known]


def starting_mode(arguments: Sequence[str]) -> str | None:
    if Option("--dangerously-skip-permissions") in parse(arguments):
        return "bypassPermissions"
    return value_of("--permission-mode", arguments)


def in_mode(mode: str) -> Settings:
    """Settings for one of Claude Code's modes. One that is not known here only reads."""
    mode = "default" if mode == "manual" else mode
    if mode not in _PERMISSIONS:
        return in_mode("plan")._replace(assumed=True)
    return Settings(permission=_PERMISSIONS[mode], mode=("--permission-mode", mode))


def for_settings(settings: Settings) -> list[str]:
    mode = settings.mode
    if not mode and settings.permission is not None:
        mode = in_mode(next(m for m in _PERMISSIONS if _PERMISSIONS[m] == settings.permission)).mode
    model = [f"--model={settings.model}"] if settings.model else []
    return [*settings.options, *model, *mode]
