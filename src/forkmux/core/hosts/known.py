"""A host by its name: how it is reached, and where its forkmux is."""

import re

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, NotFound, few
from forkmux.model.hosts import Unreachable
from forkmux.store.hosts.tables import Hosts, KnownHost
from forkmux.system import programs
from forkmux.system.ssh.command import Ssh, without_sent

OWN_ENVIRONMENT = ".local/share/forkmux/venv"  # in the host's home, if we install it there
SSH_FAILED = 255
_SEARCH_TIMEOUT = 60  # seconds
# For sh, whatever the login shell. That may print a banner, and may set PATH only for a login.
# csh takes -l only as its one argument.
_SEARCH = f"""
offer() {{
  [ "${{1#/}}" != "$1" ] && [ -f "$1" ] && [ -x "$1" ] && printf '\\nforkmux-at %s\\n' "$1"
}}
first() (while read -r line; do offer "$line" && exit; done; false)
in_shell() {{
  "${{SHELL:-sh}}" "$@" -c 'echo; command -v forkmux' </dev/null 2>/dev/null | first
}}
in_csh() {{
  echo 'sh -c "echo; command -v forkmux"' | "${{SHELL:-sh}}" -l 2>/dev/null | first
}}
offer "$(command -v forkmux)" || in_shell -l || offer "$HOME/.local/bin/forkmux" ||
  in_shell -l -i || in_csh || offer "$HOME/{OWN_ENVIRONMENT}/bin/forkmux"
exit 0
"""


class NoSuchHost(NotFound):
    pass


class NotInstalled(ForkmuxError):
    def __init__(self, name: str) -> None:
        hint = f"`forkmux host add {name}` offers to install it."
        super().__init__(f"forkmux is not installed on {name}.", hint)


class Host(NamedTuple):
    name: str
    ssh: Ssh
    known: KnownHost

    def environ(self, app: App) -> dict[str, str]:
        """For ssh."""
        return without_sent(app.environ, self.known.withheld)


def ssh_to(app: App, name: str) -> Ssh:
    if entry := app.config.hosts.get(name):
        return Ssh(entry.destination or name, entry.ssh_options)
    names = list(app.config.hosts)
    hint = f"The hosts are {few(names)}." if names else "Add it with `forkmux host add`."
    if any(fork.host == name for fork in app.conversations.on_hosts()):
        hint = f"It has forks. `forkmux host add {name} DESTINATION` finds them again."
    raise NoSuchHost(f"There is no host {name[:100]!r}.", hint)


def learnt(app: App, name: str) -> Host | None:
    """None for one that was written into the config by hand, and has not been reached yet."""
    ssh, known = ssh_to(app, name), Hosts(app.database).get(name)
    return Host(name, ssh, known) if known and known.destination == ssh.destination else None


def search(app: App, name: str, ssh: Ssh) -> Host:
    """Find its forkmux. Nothing is stored."""
    result = run_script(app, name, ssh, _SEARCH, _SEARCH_TIMEOUT)
    printed = result.output.decode(errors="replace")
    if not (found := re.search(r"(?m)^forkmux-at (/.{1,1000})$", printed)):
        raise NotInstalled(name)
    return Host(
        name, ssh, KnownHost(name, ssh.destination, found[1], ssh.sent_variables(app.environ))
    )


def run_script(app: App, name: str, ssh: Ssh, script: str, timeout: float) -> programs.Result:
    """With the user there, ssh may ask about the host's key or for a password."""
    may_ask = app.call.lends_terminal
    kept = without_sent(app.environ, ssh.sent_variables(app.environ))
    argv, environ = ssh.running("sh", kept, may_ask=may_ask)
    limit = None if may_ask else timeout
    result = programs.run(argv, stdin=script.encode(), env=environ, timeout=limit)
    if result.code == SSH_FAILED:
        raise unreachable(name, ssh, result.complaint)
    return result


def unreachable(name: str, ssh: Ssh, detail: str = "") -> Unreachable:
    import shlex

    trial = shlex.join(["ssh", *ssh.options, ssh.destination])
    return Unreachable(f"{name} cannot be reached.", f"Check that `{trial}` works.", detail=detail)
