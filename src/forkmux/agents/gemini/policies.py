"""Changing what a conversation's options allow, and keeping what they forbid."""

from collections.abc import Iterator
from pathlib import Path

from forkmux.agents import Part, parts
from forkmux.agents.gemini.arguments import TRUSTING
from forkmux.agents.kit import option_files, records
from forkmux.model.conversation import Permission, Settings
from forkmux.model.formats import toml_values

_POLICIES = ("--policy", "--admin-policy")
_GRANTS = ("--include-directories", "--no-sandbox", "--skip-trust")
# It leaves out the other servers, but it also lets every tool of these run unasked.
_SERVERS = "--allowed-mcp-server-names"
_EXTENSIONS = "--extensions"


class Rules(Part, parts.Rules):
    def check_files(self, settings: Settings) -> None:
        """Gemini CLI starts without a policy that it cannot read."""
        for flag in _POLICIES:
            list(_policies(settings, flag))

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        kept = tuple(option for option in settings.options if option != TRUSTING)
        narrow = settings._replace(options=kept).without(*_GRANTS, *_POLICIES, _SERVERS)
        if settings.given(_SERVERS):
            narrow = narrow.adding(f"{_SERVERS}=none")
        return _with_policies_asking(narrow, settings).with_permission(level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        # Any --policy takes the place of the user's own folder.
        users = self.home / "policies"
        if other.given("--policy") and not settings.given("--policy") and users.exists():
            other = other.adding(f"--policy={users}")
        settings = _with_policies_asking(settings, other)
        if "--sandbox" in other.options:
            settings = settings.without("--no-sandbox").adding("--sandbox")
        for flag in (_SERVERS, _EXTENSIONS):
            if theirs := _items(other, flag):
                both = sorted(theirs & (_items(settings, flag) or theirs)) or ["none"]
                settings = settings.without(flag).adding(*(f"{flag}={name}" for name in both))
        return settings._replace(options=tuple(dict.fromkeys(settings.options)))


def _items(settings: Settings, flag: str) -> set[str]:
    return {item for value in settings.values(flag) for item in value.split(",")}


def _policies(settings: Settings, flag: str) -> Iterator[records.Record]:
    for path in map(Path, settings.values(flag)):
        for file in sorted(path.glob("*.toml")) if path.is_dir() else [path]:
            try:
                yield toml_values.loads(option_files.read(settings, file, flag))
            except ValueError:
                raise option_files.unusable(file, flag, "is not valid TOML") from None


def _with_policies_asking(settings: Settings, source: Settings) -> Settings:
    """Add a copy of each of the source's policies, which asks wherever that one allows."""
    import tomlkit

    for flag in _POLICIES:
        for policy in _policies(source, flag):
            for rule in policy.get("rule", ()):
                if rule.get("decision") == "allow":
                    rule["decision"] = "ask_user"
            content = tomlkit.dumps(policy).encode()
            settings = option_files.with_private(settings, flag, content, ".toml")
    return settings
