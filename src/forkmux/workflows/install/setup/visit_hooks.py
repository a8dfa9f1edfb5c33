"""The tmux hooks that note when a pane was last in sight, for `core/attention/seen.py`.

Each compares the panes that are in sight with those that were, and runs `touch` if they differ.
"""

import shlex

from forkmux.core.attention import seen
from forkmux.system import tmux
from forkmux.system.tmux_config import quote

_SLOT = "[7302]"
_HOOKS = (
    "client-attached",
    "client-detached",
    "client-session-changed",
    "session-window-changed",
    "window-layout-changed",  # a split, a zoom, or a pane that closes
    "window-pane-changed",  # `select-pane -Z` moves the zoom
)
_IS_IN_SIGHT = "#{&&:#{window_active_clients},#{?window_zoomed_flag,#{pane_active},1}}"
_PIDS = "#{S:#{W:#{P:#{?" + _IS_IN_SIGHT + ",#{pane_pid} ,}}}}"
_BEFORE = "@forkmux-last-in-sight"
_NOW = f"#{{E:{seen.IN_SIGHT}}}"


def lines() -> list[str]:
    remember = f"set -gF {_BEFORE} '{_NOW}'"
    folder = tmux.literal(shlex.quote(str(seen.folder())))
    touch = f"cd {folder} 2>/dev/null && touch #{{{_BEFORE}}} {_NOW} 2>/dev/null || true"
    has_changed = f"#{{!=:#{{{_BEFORE}}},{_NOW}}}"
    action = f"if-shell -F '{has_changed}' {{ run-shell -b {quote(touch)}; {remember} }}"
    hooks = (f"set-hook -g {name}{_SLOT} {{ {action} }}" for name in _HOOKS)
    return [f"set -g {seen.IN_SIGHT} '{_PIDS}'", remember, *hooks]


def removal() -> list[str]:
    hooks = (f"set-hook -gu {name}{_SLOT}" for name in _HOOKS)
    return [*hooks, f"set -gqu {seen.IN_SIGHT}", f"set -gqu {_BEFORE}"]


def are_loaded(server: tmux.Server) -> bool:
    """A line such as `set-hook -g client-attached ...` after our block drops our entry."""
    listed = server.chain(["show-hooks", "-g"], ["show-hooks", "-gw"])
    return all(f"{name}{_SLOT}" in listed for name in _HOOKS)
