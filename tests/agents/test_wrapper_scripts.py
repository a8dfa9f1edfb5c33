"""What is read from a wrapper's text."""

import shutil

import pytest

from forkmux.agents.registry import specs
from forkmux.agents.wrapping import wrapper_scripts

NODENV = """\
program="${0##*/}"
for arg; do
  case "$arg" in
  -e* | -- ) break ;;
  */* ) if [ -f "$arg" ]; then export NODENV_DIR="${arg%/*}"; fi ;;
  esac
done
exec "/opt/nodenv/libexec/nodenv" exec "$program" "$@"
"""


@pytest.fixture
def read(tmp_path):
    def write(name, body):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/bash\n{body}\n")
        path.chmod(0o755)
        return str(path)

    shutil.copy(shutil.which("true"), tmp_path / "claude")
    write("keys", "export ANTHROPIC_API_KEY=dummy")
    write("limits", "ulimit -n 64")
    write("jailed/claude", 'exec jail ~/claude "$@"')
    environ = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}
    return lambda body: wrapper_scripts.read(write("bin/claude", body), specs()["claude"], environ)


@pytest.mark.parametrize(
    "body",
    [
        'echo "$(date): $*" >>~/log 2>&1  # it\'s a log\nexec ~/claude "$@"',
        'command -v docker >/dev/null && export HAVE_DOCKER=1\n"$HOME/claude" \\\n --verbose "$@"',
        'ANTHROPIC_API_KEY=$(pass "work/$(whoami)") env -u DEBUG ~/claude "$@"\necho bye',
        '. ~/keys\nreal=~/claude\nexec "$real" "$@"',
        'real=$(which -a claude | tail -1)\nexec "$real" "$@"',
        'here="$(cd "$(dirname "$0")" && pwd)"\nexec "$here/../claude" "$@"',
        'exec asdf exec "claude" "$@"',
        'exec npx -y @anthropic-ai/claude-code@2.1.0 "$@"',
        NODENV,
    ],
)
def test_an_ordinary_wrapper_is_plain_and_passes_everything_on(read, body):
    script = read(body)
    assert script.plain
    assert (script.moves, script.drops, script.splits) == (False, False, False)


@pytest.mark.parametrize(
    "body",
    [
        '~/jail ~/claude "$@"',
        '$JAIL ~/claude "$@"',
        '"$JAIL" --ro / "$REAL" "$@"',
        '[ -n "$INSIDE" ] || exec jail "$0" "$@"\n~/claude "$@"',
        'exec ~/jailed/claude "$@"',
        'sh -c "~/claude $*"',
        'ulimit -n 64\n~/claude "$@"',
        '. ~/limits\n~/claude "$@"',
        '. "$LIMITS"\n~/claude "$@"',
        'eval "$(jail init)"\n~/claude "$@"',
    ],
)
def test_whatever_may_confine_the_agent_is_not_plain(read, body):
    assert not read(body).plain


@pytest.mark.parametrize(
    ("body", "effect"),
    [
        ("~/claude $@", "splits"),
        ('~/claude "$*"', "splits"),
        ('echo "$@" >>log; ~/claude ${*}', "splits"),
        ('shift\n~/claude "$@"', "drops"),
        ('~/claude "$1"', "drops"),
        ('pushd ~/proj\n~/claude "$@"', "moves"),
        ('[ -d ~/proj ] && cd ~/proj; ~/claude "$@"', "moves"),
        ('env -C /tmp ~/claude "$@"', "moves"),
        ('env --chdir=/tmp ~/claude "$@"', "moves"),
    ],
)
def test_changes_to_the_arguments_and_the_folder_are_seen(read, body, effect):
    script = read(body)
    assert script.plain
    assert getattr(script, effect)


def test_only_the_agents_own_flags_and_variables_count(read, tmp_path):
    script = read('. ~/keys\nmore="--model opus"\nA=$(date) jail --sandbox ~/claude $more "$@" -c')
    assert script.flags == ("--model", "opus", "-c")
    assert script.variables == {"ANTHROPIC_API_KEY": "dummy", "A": None}
