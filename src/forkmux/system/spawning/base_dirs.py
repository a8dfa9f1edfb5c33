"""The XDG base directories, as strings, since `pathlib` is slow to import."""

import os


def xdg(variable: str, default: str) -> str:
    # The XDG specification says to ignore a relative path.
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(os.path.expanduser("~"), default)


def config_file() -> str:
    usual = os.path.join(xdg("XDG_CONFIG_HOME", ".config"), "forkmux")
    return os.path.join(os.environ.get("FORKMUX_CONFIG_DIR") or usual, "config.toml")
