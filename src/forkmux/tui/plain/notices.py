"""Text that stays on the screen until the user has answered it."""

from collections.abc import Sequence

from forkmux.model import printable
from forkmux.present.failures import explained
from forkmux.tui.plain.terminal import DOWN, UP, Frame, Line, Terminal, wrapped

_MOST_LINES = 200  # of one paragraph


def show(terminal: Terminal, title: tuple[str, str], body: Sequence[str], keys: str) -> str:
    """Returns the key that was pressed. The arrows scroll a body that does not fit."""
    top = hidden = 0

    def frame(width: int, height: int) -> Frame:
        nonlocal hidden
        heading, style = title
        head: list[Line] = [[(t, style)] for t in wrapped(printable(heading), width, height // 2)]
        text = [t for part in body for t in wrapped(printable(part), width, _MOST_LINES)]
        room = max(height - len(head) - 3, 1)
        hidden = max(len(text) - room, 0)
        lines = [*head, [], *([line] for line in text[top : top + room])]
        lines += [[]] * (height - len(lines) - 2)
        more = f"↓ {hidden - top} more" if top < hidden else ""
        return [*lines, [(more, "yellow")], [(keys, "dim")]], None

    terminal.forget_typing()
    while True:
        terminal.draw(frame)
        key = terminal.key()
        if not hidden or key not in (*UP, *DOWN):
            return key
        top = min(max(top + (1 if key in DOWN else -1), 0), hidden)


def show_failure(terminal: Terminal, error: Exception, keys: str = "Press any key.") -> str:
    failure = explained(error)
    body = [*failure.detail.splitlines(), failure.hint]
    try:
        return show(terminal, (failure.cause, "red"), body, keys)
    except (KeyboardInterrupt, EOFError):
        return ""
