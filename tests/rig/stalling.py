"""A host whose connection is sound, and whose answers do not come."""

from contextlib import contextmanager


@contextmanager
def stalled(world, host):
    """Nothing gives up on it meanwhile, so whatever waits for it fails the test."""
    config, hold = world.home / ".config/forkmux/config.toml", host.root / "hold"
    config.write_text(config.read_text().replace("host_timeout = 60", "host_timeout = 900"))
    hold.touch()
    host.wrap_tmux(f'while [ -e {hold} ]; do sleep 0.2; done; exec $real "$@"')
    try:
        yield
    finally:
        hold.unlink()
