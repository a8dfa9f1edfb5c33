"""The host of a remote, which an ssh URL may call by an alias."""

import re

from forkmux.model import Environ
from forkmux.system import programs
from forkmux.system.ssh.command import Ssh

_FOR_PORT_443 = r"\A(alt)?ssh\."  # as in ssh.github.com and altssh.gitlab.com


def names_of(host: str, environ: Environ) -> set[str]:
    """As it is written, and as the user's ssh config resolves it. gh and glab do that too."""
    resolved = Ssh(host).setting("hostname", environ) if programs.which("ssh", environ) else ()
    return {re.sub(_FOR_PORT_443, "", name) for name in (host, *resolved)}
