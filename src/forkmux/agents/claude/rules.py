"""Changing what a conversation's options allow, and keeping what they forbid."""

import json
import re
from pathlib import Path

from forkmux.agents.claude import arguments
from forkmux.agents.kit import option_files, records
from forkmux.agents.kit.records import Record
from forkmux.model.settings import Permission, Settings

# The keys of a settings file, and the options, that choose an endpoint, a key or a vendor's model.
_VENDORS_SETTINGS = ("env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model")
_VENDORS_OPTIONS = ("--fallback-model", "--betas")

_GRANTING_OPTIONS = (*arguments.GRANTS, "--allow-dangerously-skip-permissions")
_GRANTING_RULES = ("allow", "additionalDirectories", "defaultMode")
_LIMITING_OPTIONS = (
    *("--disallowedTools", "--disallowed-tools", "--restricted", "--safe-mode"),
    *("--strict-mcp-config", "--disable-slash-commands"),
)
# These can bring hooks, and nothing tells a hook that approves calls from one that guards them.
_MAY_HOLD_HOOKS = ("--plugin-dir", "--plugin-url", "--agent", "--agents")
_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
_OTHER_TOOLS = ("Bash", "WebFetch", "mcp__*")


def settings_file(settings: Settings) -> Record:
    """What `--settings` holds. If it is given twice, the last one counts."""
    if not (name := arguments.value_of("--settings", settings.options)):
        return {}
    path = Path(name).expanduser()
    text = option_files.read(path, "--settings")
    try:
        content = json.loads(text) if text.strip() else {}  # as Claude Code takes an empty file
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise option_files.unusable(path, "--settings", "does not hold a JSON object")
    return content


def without_vendor(settings: Settings) -> Settings:
    """For a fork to another provider. The rest of `--settings` stays: it may hold restrictions."""
    kept = {k: v for k, v in settings_file(settings).items() if k not in _VENDORS_SETTINGS}
    return _with_file(_without(settings, _VENDORS_OPTIONS), kept)._replace(model=None)


def narrowed(settings: Settings, level: Permission) -> Settings:
    content = settings_file(settings)
    rules = {k: v for k, v in content.get("permissions", {}).items() if k not in _GRANTING_RULES}
    hooks = content.get("hooks", {})
    hooks.pop("PermissionRequest", None)  # it answers in the user's place
    if "PreToolUse" in hooks or content.get("enabledPlugins") or _given(settings, _MAY_HOLD_HOOKS):
        # A rule to ask outranks a hook's approval, and leaves its refusal standing.
        asked = _OTHER_TOOLS if level is Permission.EDIT else _OTHER_TOOLS + _EDITING_TOOLS
        rules["ask"] = [*rules.get("ask", ()), *asked]
    if rules or "permissions" in content:
        content["permissions"] = rules
    if "sandbox" in content:
        content["sandbox"] |= {"autoAllowBashIfSandboxed": False}
    # Auto mode runs commands, which the other mode of its level does not.
    if settings.permission is not level or "auto" in settings.mode:
        settings = settings.with_permission(level)
    return _with_file(_without(settings, _GRANTING_OPTIONS), content)


def with_limits_of(settings: Settings, other: Settings) -> Settings:
    content, theirs = settings_file(settings), settings_file(other)
    for kind in ("deny", "ask"):
        if added := theirs.get("permissions", {}).get(kind):
            content.setdefault("permissions", {}).setdefault(kind, []).extend(added)
    if guards := theirs.get("hooks", {}).get("PreToolUse"):
        content.setdefault("hooks", {}).setdefault("PreToolUse", []).extend(guards)
    if theirs.get("sandbox", {}).get("enabled"):
        content["sandbox"] = theirs["sandbox"]
    limits = _given(other, _LIMITING_OPTIONS)
    if (allowed := _tools(other)) is not None:
        own = _tools(settings)
        both = allowed if own is None else allowed & own
        settings = _without(settings, ("--tools",))
        limits.append(f"--tools={','.join(sorted(both))}")
    return _with_file(settings._replace(options=(*settings.options, *limits)), content)


def _tools(settings: Settings) -> set[str] | None:
    """The built-in tools that `--tools` leaves. None stands for all."""
    lists = [option.partition("=")[2] for option in _given(settings, ("--tools",))]
    names = set(re.findall(r"[^,\s]+", " ".join(lists)))
    return names if lists and "default" not in names else None


def _given(settings: Settings, names: tuple[str, ...]) -> list[str]:
    return [option for option in settings.options if option.partition("=")[0] in names]


def _without(settings: Settings, names: tuple[str, ...]) -> Settings:
    dropped = _given(settings, names)
    return settings._replace(options=tuple(o for o in settings.options if o not in dropped))


def _with_file(settings: Settings, content: Record) -> Settings:
    old = _given(settings, ("--settings",))
    if not content and not old:
        return settings
    new = f"--settings={option_files.private(records.line(content))}"
    options = [new if option in old else option for option in settings.options]
    return settings._replace(options=tuple(options if old else [*options, new]))
