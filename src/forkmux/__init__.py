"""Fork a running AI coding conversation into tmux. docs/python.md describes the functions."""

__version__ = "0.2.0"

# Every supervisor imports this package, so it imports nothing until asked: not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from forkmux.api.public import *  # noqa: F403
else:

    def __getattr__(name):
        from forkmux.api import public

        offered = {key: value for key, value in vars(public).items() if not key.startswith("_")}
        if name == "__all__":
            return list(offered)
        if name in offered:
            return offered[name]
        raise AttributeError(f"module 'forkmux' has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
