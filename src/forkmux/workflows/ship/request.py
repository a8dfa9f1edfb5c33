"""What can be asked of `land`."""

from forkmux.model import NamedTuple


class LandRequest(NamedTuple):
    branch: str | None = None
    onto: str | None = None
    message: str | None = None
    edit: bool = False  # open the default message in the user's editor
    push: bool = False
    pull_request: bool = False
    draft: bool = False
    verify: bool = True  # run the user's commit hooks
    timeout: float | None = None  # how long to wait for a busy agent
