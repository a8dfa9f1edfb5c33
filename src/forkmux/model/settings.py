"""What a fork inherits besides history."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple


class Permission(IntEnum):
    """How much an agent may do unasked, from narrowest to widest."""

    READ_ONLY = 0
    ASK = 1
    EDIT = 2
    BYPASS = 3

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


class Settings(NamedTuple):
    model: str | None = None
    # The level that another agent may be given. None leaves it to the agent's own config.
    permission: Permission | None = None
    # The agent's own arguments for its exact mode. If empty, the adapter maps `permission`.
    mode: tuple[str, ...] = ()
    # Its other arguments that a fork must repeat, such as tool restrictions.
    options: tuple[str, ...] = ()
    # A secret was taken out of an argument before it was stored, so that argument is of no use.
    masked: bool = False
    # It gets none of the grants that its parent has collected, or that a provider's command gives.
    narrowed: bool = False
    # The true mode could not be seen, and this one is taken for it to be safe.
    assumed: bool = False
    # The path and content of each private file that `options` name, until it has been written.
    # They may hold keys, so they are never stored with the rest.
    files: tuple[tuple[str, bytes], ...] = ()

    def values(self, flag: str) -> list[str]:
        """Those of its options of the form FLAG=VALUE."""
        given = (option.partition("=") for option in self.options)
        return [value for name, _, value in given if name == flag]

    def given(self, *flags: str) -> list[str]:
        return [option for option in self.options if option.partition("=")[0] in flags]

    def without(self, *flags: str) -> "Settings":
        dropped = self.given(*flags)
        return self._replace(options=tuple(o for o in self.options if o not in dropped))

    def adding(self, *options: str) -> "Settings":
        return self._replace(options=(*self.options, *options))

    def with_permission(self, permission: Permission) -> "Settings":
        return self._replace(permission=permission, mode=(), assumed=False)

    def in_mode_of(self, other: "Settings") -> "Settings":
        return self._replace(permission=other.permission, mode=other.mode, assumed=other.assumed)

    def no_wider_than(self, limit: Permission) -> "Settings":
        if self.permission is None:
            return self.with_permission(min(limit, Permission.ASK))
        return self if self.permission <= limit else self.with_permission(limit)


class Account(NamedTuple):
    """Enough to reach the same account again. It holds no secret."""

    variables: Mapping[str, str] = {}  # the config folder and the endpoint
    key_names: tuple[str, ...] = ()  # variables that held a secret
