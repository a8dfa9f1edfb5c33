"""What this machine and a host say to each other."""

from forkmux.model.errors import ForkmuxError

LOCAL, AUTO = "local", "auto"  # values of --host that are no host's name
# It goes up when a request or a reply changes so that an older forkmux would misread it.
PROTOCOL = 3


class Unreachable(ForkmuxError):
    """No answer came from a host. It may or may not have done what it was asked."""

    code = "unreachable"
