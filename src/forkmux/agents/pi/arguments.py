"""Pi's command line. It asks about nothing, so its tools stand for a permission mode."""

import os
from collections.abc import Sequence

from forkmux.agents import Part, names, parts
from forkmux.agents.kit.flags import FlagTable
from forkmux.model.conversation import Permission, Settings

_READING = names("read grep find ls")
_WRITING = {"bash", "edit", "write"}
# With no flag, Pi would take the tools that the transcript last had.
_ALL_TOOLS = ("--tools", "+bash,+edit,+write")
_WITH_PATHS = names("--append-system-prompt --extension --prompt-template --skill --system-prompt")

FLAGS = FlagTable(
    aliases={
        "-a": "--approve", "-c": "--continue", "-e": "--extension", "-n": "--name",
        "-na": "--no-approve", "-nbt": "--no-builtin-tools", "-nc": "--no-context-files",
        "-ne": "--no-extensions", "-np": "--no-prompt-templates", "-ns": "--no-skills",
        "-nt": "--no-tools", "-r": "--resume", "-t": "--tools", "-xt": "--exclude-tools",
    },
    values=(
        *_WITH_PATHS,
        *names("--agent-dir --exclude-tools --fork --mode --model --models --name --provider"),
        *names("--session --session-dir --session-id --theme --thinking --tools --tui-mode"),
        "--use-theme",
    ),
    subcommands=names("auth config install list mcp remove uninstall update"),
    no_conversation=names("-h --help -v --version -p --print --export --list-models"),
    # Its edits are not held to the folder, so even the level "edit" gets none.
    levels=dict.fromkeys(Permission, ("--tools", ",".join(_READING)))
    | {Permission.BYPASS: _ALL_TOOLS},
    modes=("--tools", "--no-tools", "--no-builtin-tools"),
    grants=("--approve",),
    repeated=(
        *_WITH_PATHS,
        *names("--approve --exclude-tools --models --no-approve --no-context-files --no-mcp"),
        *names("--no-extensions --no-prompt-templates --no-skills --offline"),
    ),
    overwritten=True,
)  # fmt: skip


def separated(words: Sequence[str]) -> list[str]:
    """Pi would take `--model=NAME` for an extension's flag."""
    found = []
    for word in words:
        flag, equals, value = word.partition("=")
        found += [flag, value] if equals and flag in FLAGS.values else [word]
    return found


def with_only(tools: Sequence[str], model: str | None = None) -> Settings:
    """Never bypass, as nobody has chosen to turn questions off."""
    level = Permission.EDIT if _WRITING & set(tools) else Permission.READ_ONLY
    return Settings(model, level, ("--tools", ",".join(tools)) if tools else ("--no-tools",))


def as_settings(words: Sequence[str], tools: list[str], model: str | None, cwd: str) -> Settings:
    """For a Pi that was started with these words, and has these tools now."""
    listed = [name.strip() for name in (FLAGS.given(words).get("--tools") or "").split(",")]
    # Scripts can call MCP tools that are not active, unless the list names some.
    servers = [name for name in listed if name.startswith("mcp__") and name not in tools]
    settings = with_only([*tools, *servers], model)
    if {"read", *_WRITING} <= set(tools) and listed[0][:1] in ("", "+", "-"):
        # These change the default selection, as ours do.
        changes = dict.fromkeys([*_ALL_TOOLS[1].split(","), *filter(None, listed)])
        settings = settings._replace(mode=("--tools", ",".join(changes)))
    for option in FLAGS.parse(words):
        path = os.path.join(cwd, option.value or "")
        if option.flag in _WITH_PATHS and option.value and os.path.exists(path):
            option = option._replace(value=os.path.normpath(path))
        if option.flag in FLAGS.repeated:
            settings = settings.adding(option.joined)
    return settings


class Rules(Part, parts.Rules):
    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        settings = settings.without(*FLAGS.grants)
        if settings.permission is not Permission.READ_ONLY or not settings.mode:
            return settings.with_permission(level)
        tools = [name for name in settings.mode[-1].split(",") if name in _READING]
        return settings.in_mode_of(with_only(tools))
