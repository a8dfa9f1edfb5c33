"""Gemini CLI's command line: what opens a conversation, and what a fork must repeat."""

import os
from collections.abc import Iterator, Mapping, Sequence

from forkmux.model.settings import Permission, Settings

MODES = {
    "plan": Permission.READ_ONLY,
    "default": Permission.ASK,
    "auto_edit": Permission.EDIT,
    "yolo": Permission.BYPASS,
}

# Among a conversation's options, these stand for the variable that it was started with.
TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
TRUSTING, UNTRUSTING = f"{TRUST_VARIABLE}=true", f"{TRUST_VARIABLE}=false"

_SHORT = {
    "e": "extensions",
    "h": "help",
    "i": "prompt-interactive",
    "l": "list-extensions",
    "m": "model",
    "o": "output-format",
    "p": "prompt",
    "r": "resume",
    "s": "sandbox",
    "v": "version",
    "w": "worktree",
    "y": "yolo",
}
_PATH_LISTS = {"admin-policy", "include-directories", "policy"}
_NAME_LISTS = {"allowed-mcp-server-names", "extensions"}
_REPEATED_SWITCHES = {"no-sandbox", "sandbox", "screen-reader", "skip-trust"}
_OPTIONAL_VALUES = {"delete-session", "resume", "worktree"}
_VALUES = {
    *_PATH_LISTS,
    *_NAME_LISTS,
    *("allowed-tools", "approval-mode", "model", "output-format", "prompt"),
    *("prompt-interactive", "session-file", "session-id"),
}
_NO_CONVERSATION = {
    *("acp", "delete-session", "experimental-acp", "help", "list-extensions", "list-models"),
    *("list-sessions", "prompt", "version"),
}
_SUBCOMMANDS = {
    *("extension", "extensions", "gemma", "hook", "hooks"),
    *("mcp", "model", "models", "skill", "skills"),
}


def of_process(argv: Sequence[str]) -> Sequence[str]:
    """The arguments that follow node, its own flags and the script."""
    if not argv or not os.path.basename(argv[0]).startswith(("node", "bun")):
        return argv[1:]
    script = next((n for n, word in enumerate(argv) if n and not word.startswith("-")), len(argv))
    return argv[script + 1 :]


def parse(arguments: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each option's long name and value. A word that belongs to no option has the name ""."""
    pending = list(reversed(arguments))
    while pending and (word := pending.pop()) != "--":
        if not word.startswith("-"):
            yield "", word
            continue
        flag, equals, value = word.partition("=")
        names = [flag[2:]] if flag.startswith("--") else [_SHORT.get(c, c) for c in flag[1:] or "-"]
        yield from ((name, None) for name in names[:-1])
        name = names[-1]
        if equals:
            yield name, value
        elif pending and (name in _VALUES or (name in _OPTIONAL_VALUES and pending[-1][:1] != "-")):
            yield name, pending.pop()
        else:
            yield name, None


def is_interactive(arguments: Sequence[str]) -> bool:
    options = list(parse(arguments))
    first_word = next((value for name, value in options if not name), None)
    return first_word not in _SUBCOMMANDS and not _NO_CONVERSATION & dict(options).keys()


def session(arguments: Sequence[str]) -> str | None:
    """The conversation that they name. `--resume latest` and `--resume 3` name none."""
    given = dict(parse(arguments))
    resumed = given.get("resume") or ""
    return given.get("session-id") or (resumed if resumed.count("-") == 4 else None)


def starting_mode(arguments: Sequence[str]) -> str | None:
    given = dict(parse(arguments))
    mode = given.get("approval-mode") or ("yolo" if "yolo" in given else None)
    return mode if mode in MODES else None


def inherited(arguments: Sequence[str], cwd: str, mode: str, model: str | None) -> Settings:
    """What a fork repeats, each option as one word that cannot swallow the next."""
    own_mode, options = [f"--approval-mode={mode}"], []
    for name, value in parse(arguments):
        if name == "allowed-tools":  # it widens, so it goes when the mode is narrowed
            own_mode.append(f"--{name}={value}")
        elif name in _PATH_LISTS and value:
            paths = (os.path.expanduser(path.strip()) for path in value.split(","))
            options += [f"--{name}={os.path.join(cwd, path)}" for path in paths]
        elif name in _NAME_LISTS | _REPEATED_SWITCHES:
            options.append(f"--{name}" if value is None else f"--{name}={value}")
    return Settings(model, MODES[mode], tuple(own_mode), tuple(options))


def with_trust_of(settings: Settings, environ: Mapping[str, str]) -> Settings:
    option = f"{TRUST_VARIABLE}={environ.get(TRUST_VARIABLE)}"
    if option not in (TRUSTING, UNTRUSTING):
        return settings
    return settings._replace(options=(*settings.options, option))


def for_settings(settings: Settings) -> list[str]:
    mapped = [f"--approval-mode={m}" for m, level in MODES.items() if level is settings.permission]
    model = [f"--model={settings.model}"] if settings.model else []
    flags = [option for option in settings.options if option not in (TRUSTING, UNTRUSTING)]
    return [*flags, *model, *(settings.mode or mapped)]
