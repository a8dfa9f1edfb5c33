"""Changing what a conversation's options allow, and keeping what they forbid."""

import json
import re
from pathlib import Path

from forkmux.agents import Part, parts
from forkmux.agents.claude import arguments
from forkmux.agents.kit import option_files, records
from forkmux.model.conversation import Permission, Settings

# The keys of a settings file, and the options, that choose an endpoint, a key or a vendor's model.
_VENDORS_SETTINGS = ("env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model")
_VENDORS_OPTIONS = ("--fallback-model", "--betas")

_GRANTING_OPTIONS = (*arguments.FLAGS.grants, "--allow-dangerously-skip-permissions")
_GRANTING_RULES = ("allow", "additionalDirectories", "defaultMode")
_LIMITING_OPTIONS = (
    *("--disallowedTools", "--disallowed-tools", "--restricted", "--safe-mode"),
    *("--strict-mcp-config", "--disable-slash-commands"),
)
# These can bring hooks, and nothing tells a hook that approves calls from one that guards them.
_MAY_HOLD_HOOKS = ("--plugin-dir", "--plugin-url", "--agent", "--agents")
_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
_OTHER_TOOLS = ("Bash", "WebFetch", "mcp__*")


class Rules(Part, parts.Rules):
    def check_files(self, settings: Settings) -> None:
        settings_file(settings)

    def for_other_provider(self, settings: Settings) -> Settings:
        """The rest of `--settings` stays: it may hold restrictions."""
        kept = {k: v for k, v in settings_file(settings).items() if k not in _VENDORS_SETTINGS}
        return _with_file(settings.without(*_VENDORS_OPTIONS), kept)._replace(model=None)

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        content = settings_file(settings)
        given = content.get("permissions", {})
        rules = {k: v for k, v in given.items() if k not in _GRANTING_RULES}
        hooks = content.get("hooks", {})
        hooks.pop("PermissionRequest", None)  # it answers in the user's place
        brings_hooks = content.get("enabledPlugins") or settings.given(*_MAY_HOLD_HOOKS)
        if "PreToolUse" in hooks or brings_hooks:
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
        return _with_file(settings.without(*_GRANTING_OPTIONS), content)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        content, theirs = settings_file(settings), settings_file(other)
        for kind in ("deny", "ask"):
            if added := theirs.get("permissions", {}).get(kind):
                content.setdefault("permissions", {}).setdefault(kind, []).extend(added)
        if guards := theirs.get("hooks", {}).get("PreToolUse"):
            content.setdefault("hooks", {}).setdefault("PreToolUse", []).extend(guards)
        if theirs.get("sandbox", {}).get("enabled"):
            content["sandbox"] = theirs["sandbox"]
        limits = other.given(*_LIMITING_OPTIONS)
        if (allowed := _tools(other)) is not None:
            own = _tools(settings)
            both = allowed if own is None else allowed & own
            settings = settings.without("--tools")
            limits.append(f"--tools={','.join(sorted(both))}")
        return _with_file(settings.adding(*limits), content)


def settings_file(settings: Settings) -> records.Record:
    """What `--settings` holds. If it is given twice, the last one counts."""
    if not (given := settings.values("--settings")) or not given[-1]:
        return {}
    path = Path(given[-1]).expanduser()
    text = option_files.read(settings, path, "--settings")
    try:
        content = json.loads(text) if text.strip() else {}  # as Claude Code takes an empty file
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise option_files.unusable(path, "--settings", "does not hold a JSON object")
    return content


def _tools(settings: Settings) -> set[str] | None:
    """The built-in tools that `--tools` leaves. None stands for all."""
    lists = settings.values("--tools")
    tools = set(re.findall(r"[^,\s]+", " ".join(lists)))
    return tools if lists and "default" not in tools else None


def _with_file(settings: Settings, content: records.Record) -> Settings:
    if not content and not settings.given("--settings"):
        return settings
    others = settings.without("--settings")
    return option_files.with_private(others, "--settings", records.line(content))
