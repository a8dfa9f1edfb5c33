"""Our lines in tmux.conf, and the same for a server that is already running."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.edits import Block, Feature
from forkmux.model.formats import blocks
from forkmux.store.config import Keys
from forkmux.system import paths, programs, tmux, tmux_config
from forkmux.system.editing import dotfiles
from forkmux.system.tmux_config import quote
from forkmux.workflows.install.setup import visit_hooks

PURPOSE = "tmux: keys, mouse and Shift+Enter"
_NOTES = {
    "branch": "Branch on the selection",
    "tree": "Show the tree of forks",
    "delete": "Delete this conversation",
    "fork": "Fork this conversation",
    "next": "Go to the next conversation in the inbox",
    "dashboard": "Show the dashboard",
}
# An index of our own leaves the user's entries alone, and a reload does not add a second copy.
_SLOT = "[7301]"
_OPTIONS = {
    "mouse": "set -g mouse on",
    "extended-keys": "set -s extended-keys on",
    "extended-keys-format": "set -sq extended-keys-format csi-u",  # -q, as it came with 3.5
    f"terminal-features{_SLOT}": f"set -s terminal-features{_SLOT} 'xterm*:extkeys'",
}
_HOOKS = ("session-window-changed", "client-session-changed", "client-detached")
_ANY_FORK_OPEN = "#{m:*forkmux.runtime.supervisor*,#{S:#{W:#{P:#{pane_start_command}}}}}"
_KEYS = "forkmux.runtime.keys"


class TmuxSetup(NamedTuple):
    lines: tuple[str, ...]
    keys: Mapping[str, str]  # the action for each key that we bind
    yielded: Mapping[str, str]  # the same, for those that the user has bound
    taken: tuple[str, ...]  # those of them that were seen only in a running server

    def feature(self) -> Feature:
        keys = ", ".join(f"prefix+{key} {action}" for key, action in self.keys.items())
        afterwards = keys and f"In tmux: {keys}."
        return Feature(PURPOSE, (Block(_file(), self.lines),), afterwards=afterwards)

    def clashes(self) -> list[tuple[str, str]]:
        """For each key that we gave way on, a line that says so and a line on what to do."""
        where = f"under [keys] in {paths.short(paths.config_file())}"
        return [
            (f"prefix+{key} is yours, so it is left alone.", f"Give `{to}` another key {where}.")
            for key, to in self.yielded.items()
        ]


def wanted(keys: Keys, server: tmux.Server, taken_before: Sequence[str]) -> TmuxSetup:
    actions = _by_key(keys)
    written = _users_commands()
    # A plugin's keys show only in a running server, so the last look at one is remembered.
    taken = _users_keys(server) if server.sessions() else taken_before
    in_files = tmux_config.prefix_keys(written)
    theirs = {*taken, *in_files}
    ours = {key: action for key, action in actions.items() if key not in theirs}
    always = any(re.search(r"\bextended-keys always", command) for command in written)
    lines = (
        *(line for name, line in _OPTIONS.items() if not (always and name == "extended-keys")),
        *(_binding(key, action) for key, action in ours.items()),
        *(_hook(name) for name in _HOOKS),
        *visit_hooks.lines(),
    )
    yielded = {key: action for key, action in actions.items() if key in theirs}
    only_live = tuple(key for key in actions if key in taken and key not in in_files)
    return TmuxSetup(lines, ours, yielded, only_live)


def all_places() -> Feature:
    """Every place where the block may be, for taking it out."""
    return Feature(PURPOSE, tuple(Block(path, ()) for path in tmux_config.candidates()))


def is_loaded(server: tmux.Server, setup: TmuxSetup | None) -> bool:
    """Whether a running server has exactly our keys and hooks. With None, whether it has none."""
    if not server.sessions():
        return True
    if visit_hooks.are_loaded(server) != (setup is not None):
        return False
    expected = tmux_config.bound_afresh(setup.lines, like=server) if setup else {}
    return _ours(tmux_config.bound(server)) == _ours(expected)


def load(server: tmux.Server, setup: TmuxSetup | None) -> None:
    """Run only our own lines, since the user's file may not be safe to run twice."""
    defaults = tmux_config.bound_afresh(like=server)
    bound = _ours(tmux_config.bound(server))
    lines = [defaults.get(key) or f"unbind {quote(key)}" for key in bound]
    if setup:
        lines += setup.lines
    else:
        lines += [f"set -gqu {name}" for name in _OPTIONS]
        lines += [f"set-hook -gu {name}{_SLOT}" for name in _HOOKS]
        lines += visit_hooks.removal()
        theirs = re.compile(r"set-option (-\w+ )*(mouse|extended-keys)")
        with suppress(ForkmuxError):  # a file that tmux cannot read has set nothing
            lines += filter(theirs.match, _users_commands())
    script = "\n".join([*lines, ""]).encode(errors="surrogateescape")
    server.chain(["source-file", "-"], stdin=script)


def _file() -> Path:
    """The file with our block, else the one that tmux reads last, else a new ~/.tmux.conf."""
    places = tmux_config.candidates()
    existing = [path for path in places if path.is_file()]
    marked = [path for path in existing if blocks.BEGIN in (dotfiles.read(path).text or "")]
    return (marked or existing or places[:1])[-1]


def _by_key(keys: Keys) -> dict[str, str]:
    actions: dict[str, str] = {}
    config = paths.short(paths.config_file())
    for action, key in keys._asdict().items():
        if key in actions and action == "dashboard" and key == Keys().dashboard:
            continue  # the user may have chosen that key before the dashboard had one
        if key in actions:
            cause = f"{config} gives the key {key} to both `{actions[key]}` and `{action}`."
            raise ForkmuxError(cause, "Change one of them.")
        if key:
            actions[key] = action
    try:
        tmux_config.bound_afresh([_binding(key, action) for key, action in actions.items()])
    except tmux.TmuxError as error:
        cause = f"tmux refuses a key under [keys] in {config} ({error.complaint})."
        raise ForkmuxError(cause, 'Write it as tmux does: "B", "C-b", "M-b" or "F5".') from None
    return actions


def _users_commands() -> list[str]:
    commands = tmux_config.commands(tmux_config.candidates())
    return [command for command in commands if "forkmux.runtime." not in command]


def _users_keys(server: tmux.Server) -> list[str]:
    defaults = tmux_config.bound_afresh(like=server)
    bound = tmux_config.bound(server)
    return [key for key, line in bound.items() if _KEYS not in line and line != defaults.get(key)]


def _ours(bound: Mapping[str, str]) -> dict[str, str]:
    return {key: line for key, line in bound.items() if _KEYS in line}


def _shell(module: str, *arguments: str) -> str:
    return tmux.literal(shlex.join(programs.own(module, *arguments)))


def _binding(key: str, action: str) -> str:
    command = _shell(_KEYS, action) + " '#{pane_id}' '#{client_name}'"
    return f"bind -N {quote(_NOTES[action])} {quote(key)} run-shell -b {quote(command)}"


def _hook(name: str) -> str:
    """When the user looks away from a fork, start watching for its answer."""
    lookout = quote(_shell("forkmux.runtime.lookout") + " >/dev/null 2>&1 || true")
    action = f"if-shell -F '{_ANY_FORK_OPEN}' {{ run-shell -b {lookout} }}"
    return f"set-hook -g {name}{_SLOT} {{ {action} }}"
