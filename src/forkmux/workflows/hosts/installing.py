"""Installing this very forkmux on a host, in a Python environment of its own."""

import base64
import shlex
from collections.abc import Callable

from forkmux import __version__
from forkmux.core import App
from forkmux.core.call import Question
from forkmux.core.hosts import known
from forkmux.model import ForkmuxError, printable
from forkmux.system import files, installation
from forkmux.system.ssh.command import Ssh

_TIMEOUT = 900  # seconds
_NO_PYTHON = 97
# Its dependencies come from the package index that the host is set to use.
_INSTALL = f"""
set -e
own="$HOME/{known.OWN_ENVIRONMENT}"
PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
base64 --decode >"$folder/@NAME@" <<'END'
@WHEEL@
END
new='import sys, ensurepip; sys.exit(sys.version_info < (3, 11))'
for python in python3 python3.14 python3.13 python3.12 python3.11 none; do
  if "$python" -c "$new" 2>/dev/null; then break; fi
done
if [ "$python" != none ]; then
  [ -x "$own/bin/pip" ] || "$python" -m venv --clear "$own" </dev/null
  "$own/bin/pip" install --quiet "$folder/@NAME@" </dev/null
  "$own/bin/pip" install --quiet --force-reinstall --no-deps "$folder/@NAME@" </dev/null
elif command -v uv >/dev/null; then
  [ -x "$own/bin/python" ] || uv venv --quiet --python '>=3.11' "$own" </dev/null
  uv pip install --quiet --python "$own" --reinstall-package forkmux "$folder/@NAME@" </dev/null
else
  exit {_NO_PYTHON}
fi
echo @DIGEST@ >"$own/forkmux-wheel"
mkdir -p "$HOME/.local/bin"
for program in forkmux child childmux; do
  [ -e "$HOME/.local/bin/$program" ] || ln -sf "$own/bin/$program" "$HOME/.local/bin/"
done
"""
_INSTALLED = f"""
[ "@PROGRAM@" -ef "$HOME/{known.OWN_ENVIRONMENT}/bin/forkmux" ] &&
  echo && echo forkmux-wheel "$(cat "$HOME/{known.OWN_ENVIRONMENT}/forkmux-wheel")"
exit 0
"""
Agree = Callable[[Question], None]


def install(app: App, name: str, ssh: Ssh, agree: Agree) -> None:
    place = f"~/{known.OWN_ENVIRONMENT}"
    agree(Question(f"{name} has no forkmux. Install this one ({__version__}) there, in {place}?"))
    _run(app, name, ssh)


def refresh(app: App, host: known.Host, agree: Agree) -> None:
    """Offer to replace one that we have installed, if it differs. Any other is the user's."""
    script = _INSTALLED.replace('"@PROGRAM@"', shlex.quote(host.known.program))
    printed = known.run_script(app, host.name, host.ssh, script, _TIMEOUT).text
    if "\nforkmux-wheel " in printed and files.sha256(installation.wheel()[1]) not in printed:
        agree(
            Question(f"{host.name} has another forkmux. Replace it with this one ({__version__})?")
        )
        _run(app, host.name, host.ssh)


def _run(app: App, name: str, ssh: Ssh) -> None:
    file_name, wheel = installation.wheel()
    script = _INSTALL.replace("@NAME@", file_name).replace("@DIGEST@", files.sha256(wheel))
    script = script.replace("@WHEEL@", base64.encodebytes(wheel).decode().rstrip())
    with app.progress_if_slow(f"Installing forkmux on {name}"):
        result = known.run_script(app, name, ssh, script, _TIMEOUT)
    if result.code == _NO_PYTHON:
        cause = f"{name} has neither Python 3.11 or later with `venv`, nor uv."
        raise ForkmuxError(cause, "Install one of them there, and try again.")
    if result.code:
        cause, hint = f"forkmux could not be installed on {name}.", "Fix that there, and try again."
        raise ForkmuxError(cause, hint, detail=printable(result.complaint))
