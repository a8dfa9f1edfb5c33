"""The command lines of ssh. The user's own config decides how a host is reached and verified."""

import os
import re
import zlib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forkmux.model import Environ, ForkmuxError, NamedTuple
from forkmux.system import paths, programs

_LONGEST_SOCKET = 103 - 17  # macOS allows 103 bytes, and ssh adds 17 while it sets the socket up
_NEEDED = r"LANG|LC_(ALL|CTYPE)|HOME|PATH|TERM|SSH_(AUTH_SOCK|ASKPASS\w*|SK_\w+|PKCS11_HELPER)"
_CONNECTING, _TYPING = 10, 120  # seconds for a host to greet us, without and with the user's help
_OPTIONS = (
    "ControlMaster=auto",
    "ControlPersist=10m",
    # At the start of a line, "~." would end the session and "~~" would lose a character.
    "EscapeChar=none",
    # So that a connection which has lost its network ends, and does not hang.
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    # What the user's config gives their own logins is not for an agent there.
    "ForwardAgent=no",
    "ForwardX11=no",
    "GSSAPIDelegateCredentials=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
)


class Ssh(NamedTuple):
    destination: str
    options: tuple[str, ...] = ()  # the user's, such as -p 2222

    @property
    def socket(self) -> str:
        """Of the connection that calls share. Its name is also of this state folder."""
        about = [str(paths.state_location()), self.destination, *self.options]
        name = f"{zlib.crc32(os.fsencode(chr(0).join(about))):08x}"
        path = paths.state_dir("ssh") / name
        if len(os.fsencode(path)) > _LONGEST_SOCKET:
            path = _short_folder() / name
        return str(path)

    def is_connected(self) -> bool:
        return os.path.exists(self.socket)

    def running(
        self, command: str, environ: Environ, *, may_ask: bool, terminal: bool = False
    ) -> tuple[list[str], Environ]:
        """The arguments and environment for a command that the login shell there is to run.

        With `may_ask`, ssh may ask for a password.
        """
        # The time-out goes on while a jump host or a proxy asks the user something.
        is_first = may_ask and not self.is_connected()
        has_proxy = is_first and self.setting("proxyjump|proxycommand", environ)
        options = [*_OPTIONS, f"ConnectTimeout={_TYPING if has_proxy else _CONNECTING}"]
        if not may_ask:
            options.append("BatchMode=yes")
            # A jump host's ssh does not get that option, and would ask in a desktop window.
            environ = {**environ, "SSH_ASKPASS_REQUIRE": "never"}
        flags = [word for option in options for word in ("-o", option)]
        flags += ["-t", "-o", "LogLevel=ERROR"] if terminal else ["-T"]
        flags += self.options
        return ["ssh", *self._sharing(), *flags, "--", self.destination, command], environ

    def sent_variables(self, environ: Environ) -> tuple[str, ...]:
        """The patterns of the config's `SendEnv`, which no option can switch off."""
        return self.setting("sendenv", environ)

    def setting(self, pattern: str, environ: Environ) -> tuple[str, ...]:
        """The values that the config gives the keywords which match, for running a command."""
        argv = ["ssh", "-G", "-o", "RemoteCommand=none", *self.options, "--", self.destination]
        settings = programs.run([*argv, "sh"], env=environ, timeout=20).text
        return tuple(re.findall(rf"(?m)^(?:{pattern}) (.*)", settings))

    def control(self, order: str, environ: Environ, *arguments: str) -> programs.Result:
        """Tell the shared connection something. With the user's config, it would add forwards."""
        argv = ["ssh", "-F", "none", *self._sharing(), "-O", order, *arguments, "host"]
        return programs.run(argv, env=environ, timeout=20)

    def _sharing(self) -> tuple[str, str]:
        return "-S", self.socket.replace("%", "%%")


def without_sent(environ: Environ, patterns: Sequence[str]) -> dict[str, str]:
    """An environment of which ssh sends only the locale, and what it cannot do without."""

    def is_sent(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    return {k: v for k, v in environ.items() if re.fullmatch(_NEEDED, k) or not is_sent(k)}


def words(argv: Sequence[str]) -> str:
    """A command line that sh, zsh, fish and csh read alike. It is never given a user's text."""
    if unsafe := next((word for word in argv if set(word) & set("'\\!\n\0")), None):
        cause = f"Shells do not agree on how to quote {unsafe[:200]!r}."
        raise ForkmuxError(cause, "Install forkmux there in a folder with a plainer name.")
    return " ".join(f"'{word}'" for word in argv)


def _short_folder() -> Path:
    folder = Path(f"/tmp/forkmux-ssh-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise ForkmuxError(f"{folder} is not yours alone.", "Have it deleted, and try again.")
    return folder
