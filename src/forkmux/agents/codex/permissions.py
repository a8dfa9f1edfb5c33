"""What a Codex conversation may do, as arguments that give another one the same."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.agents import Handle, Instance, Part, parts
from forkmux.agents.codex import arguments, rollouts
from forkmux.agents.codex.arguments import BYPASS, FLAGS
from forkmux.agents.kit import flags, option_files, records
from forkmux.agents.kit.records import inside, string
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Permission, Settings

_NOT_REPEATED = (*FLAGS.mode_flags, "model", "model_reasoning_effort", "tui.terminal_title")
_OF_A_VENDOR = ("--local-provider", "--oss", "--profile", "chatgpt_", "model", "openai_", "oss_")
_LIMITING_KEYS = ("features", "sandbox_workspace_write", "tools", "web_search")
_READ_ONLY, _WORKSPACE, _FULL = "read-only", "workspace-write", "danger-full-access"


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        started_with = arguments.split(instance.process.argv)[1] if instance else []
        cwd = (instance and instance.process.cwd()) or "/"
        options = FLAGS.words(_repeated(started_with, cwd))
        path = rollouts.Rollouts(self.home).live(handle.id) if handle else None
        if state := path and rollouts.state(path):
            return recorded(state, options)
        return given(started_with, options)

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        from forkmux.agents.codex import history  # a listing does without the reader

        if not (path := history.History(self.agent).changed_since(handle, since)):
            return None
        kind, lines = "thread_settings_applied", rollouts.lines(path)
        changes = (records.parse(line) for line in lines if rollouts.kind(line) == kind)
        if any((records.seconds(change.get("timestamp")) or 0) > since for change in changes):
            return recorded(rollouts.state(path), ())
        return None

    def level_given(self, settings: Settings) -> Permission | None:
        cannot_edit = not settings.mode or _READ_ONLY in settings.mode
        if settings.permission is Permission.ASK and cannot_edit:
            return Permission.READ_ONLY
        return settings.permission


class Rules(Part, parts.Rules):
    def for_other_provider(self, settings: Settings) -> Settings:
        given = FLAGS.parse(settings.options)
        kept = (option for option in given if not (option.key or "").startswith(_OF_A_VENDOR))
        profile = arguments.value(given, "--profile")
        limits = _limits_in(self.home / f"{profile}.config.toml") if profile else ()
        return settings._replace(model=None, options=(*limits, *FLAGS.words(kept)))

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        _refuse_named_profile(settings)
        kept = (option for option in FLAGS.parse(settings.options) if not is_grant(option))
        # These also override what a profile or the config gives.
        options = (*FLAGS.words(kept), *_setting("sandbox_workspace_write.writable_roots", []))
        never_asks = "never" in settings.mode and settings.permission is level
        sandbox = _WORKSPACE if level is Permission.EDIT else _READ_ONLY
        mode = _mode(sandbox, "never" if never_asks else "on-request")
        mode += _setting("sandbox_workspace_write.network_access", False)
        return settings.with_permission(level)._replace(mode=mode, options=options)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        _refuse_named_profile(other)
        limits = filter(_is_limit, FLAGS.parse(other.options))
        return settings.adding(*FLAGS.words(limits))


def mode_for(permission: Permission) -> tuple[str, ...]:
    """Codex has no mode that asks before each edit, other than a sandbox that forbids edits."""
    if permission is Permission.BYPASS:
        return _mode(_FULL, "never")
    return _mode(_WORKSPACE if permission is Permission.EDIT else _READ_ONLY, "on-request")


def recorded(state: records.Record, options: tuple[str, ...]) -> Settings:
    """From a thread's settings, or a turn's context."""
    is_planning = inside(state, "collaboration_mode").get("mode") == "plan"
    # Plan mode has no flag, so only the sandbox keeps every kind of fork from editing.
    sandbox = _READ_ONLY if is_planning else _sandbox(state)
    approval = state.get("approval_policy", "on-request")
    mode = _mode(sandbox, approval, state.get("approvals_reviewer") or "user")
    # A named profile may also hide files, which no `--sandbox` does.
    profile = string(inside(state, "active_permission_profile").get("id")) or ":"
    if not profile.startswith(":") and sandbox == _sandbox(state):
        mode = (*_setting("default_permissions", profile), *mode[2:])
    elif sandbox == _WORKSPACE:
        mode += _setting("sandbox_workspace_write.network_access", _has_network(state))
    if (effort := state.get("reasoning_effort") or state.get("effort")) and not is_planning:
        options += _setting("model_reasoning_effort", effort)
    model = records.name(state.get("model")) or None
    return Settings(model, _level(sandbox, approval), mode, options)


def given(started_with: Sequence[flags.Option], options: tuple[str, ...]) -> Settings:
    """From the command line, for a conversation that has recorded nothing yet."""
    sandbox = arguments.value(started_with, "--sandbox")
    approval = arguments.value(started_with, "--ask-for-approval")
    if arguments.has(started_with, [BYPASS]):
        sandbox, approval = _FULL, "never"
    mode = FLAGS.words(argument for argument in started_with if argument.key in FLAGS.mode_flags)
    level = _level(sandbox, approval) if sandbox else None
    return Settings(arguments.value(started_with, "--model"), level, mode, options)


def is_grant(argument: flags.Option) -> bool:
    if argument.flag in ("--add-dir", "--search"):
        return True
    key = argument.key or ""
    may_grant = key.startswith(("sandbox_workspace_write", "web_search")) or "approval" in key
    return may_grant and "exclude_" not in key and not _is_limit(argument)


def _is_limit(argument: flags.Option) -> bool:
    value = (argument.value or "").partition("=")[2].strip().strip("\"'")
    is_switch = (argument.key or "").startswith((*_LIMITING_KEYS, "mcp_servers."))
    return argument.flag == "--disable" or (is_switch and value in ("false", "disabled"))


def _refuse_named_profile(settings: Settings) -> None:
    if chosen := arguments.value(FLAGS.parse(settings.mode), "default_permissions"):
        cause = f"Codex's {chosen} may hide files and allow others, so it cannot be narrowed."
        raise ForkmuxError(cause, "Have the user make this fork, in its parent's own mode.")


def _limits_in(profile: Path) -> tuple[str, ...]:
    """What a profile says about tools and the sandbox. The rest of it may be one vendor's."""
    if not profile.is_file():
        raise option_files.unusable(profile, "--profile", "is gone")
    words: list[str] = []
    for key, value in records.load_toml(profile).items():
        if key == "permissions":
            words += _setting(key, value)
        elif key in _LIMITING_KEYS and isinstance(value, dict):
            for name, item in value.items():
                if f"{key}.{name}" not in FLAGS.mode_flags:
                    words += _setting(f"{key}.{name}", item)
        elif key in _LIMITING_KEYS:
            words += _setting(key, value)
    return tuple(words)


def _repeated(started_with: Sequence[flags.Option], folder: str) -> Iterator[flags.Option]:
    for argument in started_with:
        if argument.flag == "--add-dir":
            yield argument._replace(value=os.path.join(folder, argument.value or ""))
        elif argument.flag in FLAGS.repeated and argument.key not in _NOT_REPEATED:
            yield argument


def _mode(sandbox: str, approval: object, reviewer: str = "user") -> tuple[str, ...]:
    if approval in ("on-request", "never", "on-failure"):
        asking = ("--ask-for-approval", "never" if approval == "never" else "on-request")
    else:
        asking = _setting("approval_policy", approval)
    # Some accounts default to a model that reviews requests in the user's place.
    return ("--sandbox", sandbox, *asking, *_setting("approvals_reviewer", reviewer))


def _level(sandbox: str, approval: object) -> Permission:
    if sandbox not in (_WORKSPACE, _FULL):
        return Permission.READ_ONLY
    if approval == "untrusted":
        return Permission.ASK
    return Permission.BYPASS if (sandbox, approval) == (_FULL, "never") else Permission.EDIT


def _sandbox(state: records.Record) -> str:
    """Anything that is not understood is read-only."""
    if not state.get("permission_profile"):
        policy = inside(state, "sandbox_policy")
        name = policy.get("type") or policy.get("mode")
        return name if name in (_WORKSPACE, _FULL) else _READ_ONLY
    if (profile := inside(state, "permission_profile")).get("type") == "disabled":
        return _FULL
    entries = records.objects(inside(profile, "file_system").get("entries"))
    places = [inside(entry, "path") for entry in entries if entry.get("access") == "write"]
    writable = {string(place.get("path") or inside(place, "value").get("kind")) for place in places}
    own = string(state.get("cwd")) or "/"
    return _WORKSPACE if {own, "project_roots"} & writable else _READ_ONLY


def _has_network(state: records.Record) -> bool:
    if profile := state.get("permission_profile"):
        return bool(profile.get("network") == "enabled")
    return state["sandbox_policy"].get("network_access") is True


def _setting(key: str, value: object) -> tuple[str, str]:
    return "--config", records.whole(f"{key}={_toml(value)}")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_key(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
