"""Changing what a conversation's options allow, and keeping what they forbid."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from forkmux.agents.gemini.arguments import TRUSTING
from forkmux.agents.kit import option_files
from forkmux.agents.kit.records import Record
from forkmux.model.settings import Permission, Settings

FLAGS = ("--policy", "--admin-policy")
_GRANTS = ("--include-directories", "--no-sandbox", "--skip-trust")
# It leaves out the other servers, but it also lets every tool of these run unasked.
_SERVERS = "--allowed-mcp-server-names"
_EXTENSIONS = "--extensions"


def check(settings: Settings) -> None:
    """Gemini CLI starts without a policy that it cannot read."""
    for flag, _, path in (option.partition("=") for option in settings.options):
        if flag in FLAGS:
            list(_policies(flag, Path(path)))


def narrowed(settings: Settings, level: Permission) -> Settings:
    options: list[str] = []
    for option in settings.options:
        flag, _, value = option.partition("=")
        if flag in FLAGS:
            options += [f"{flag}={_asking(policy)}" for policy in _policies(flag, Path(value))]
        elif flag == _SERVERS:
            options.append(f"{flag}=none")
        elif flag not in _GRANTS and option != TRUSTING:
            options.append(option)
    return settings.with_permission(level)._replace(options=tuple(options))


def with_limits_of(settings: Settings, other: Settings, users_policies: Path) -> Settings:
    options = list(settings.options)
    limits = [option for option in other.options if option.partition("=")[0] in FLAGS]
    # Any --policy takes the place of the user's own folder.
    if _values(other, "--policy") and not _values(settings, "--policy") and users_policies.exists():
        limits.append(f"--policy={users_policies}")
    options += narrowed(Settings(options=tuple(limits)), Permission.ASK).options
    if "--sandbox" in other.options:
        options = [option for option in options if option != "--no-sandbox"] + ["--sandbox"]
    for flag in (_SERVERS, _EXTENSIONS):
        if theirs := _values(other, flag):
            both = theirs & (_values(settings, flag) or theirs)
            options = [option for option in options if option.partition("=")[0] != flag]
            options += [f"{flag}={name}" for name in sorted(both) or ["none"]]
    return settings._replace(options=tuple(dict.fromkeys(options)))


def _values(settings: Settings, flag: str) -> set[str]:
    given = (option.partition("=") for option in settings.options)
    return {item for name, _, value in given if name == flag for item in value.split(",")}


def _policies(flag: str, path: Path) -> Iterator[Record]:
    for file in sorted(path.glob("*.toml")) if path.is_dir() else [path]:
        try:
            yield tomllib.loads(option_files.read(file, flag))
        except tomllib.TOMLDecodeError:
            raise option_files.unusable(file, flag, "is not valid TOML") from None


def _asking(policy: Record) -> str:
    """The path of a copy that asks wherever the policy allows."""
    import tomlkit

    for rule in policy.get("rule", ()):
        if rule.get("decision") == "allow":
            rule["decision"] = "ask_user"
    return option_files.private(tomlkit.dumps(policy).encode(), ".toml")
