"""An agent as the user configures it."""

from forkmux.model import NamedTuple


class Provider(NamedTuple):
    argv: str  # a command line, which may start with `env NAME=VALUE...`
    family: str | None = None  # the adapter that understands it
    resume: str | None = None
    prompt_flag: str | None = None
    login: str | None = None
    auth_probe: str | None = None  # what it shows when logged out
    process: str | None = None  # its name in the process table, if that differs
    use_login: bool | None = None  # its endpoint may be sent the agent's stored login
    history_budget: int | None = None  # in place of the config's
