"""Text that the user has selected or copied. Reading it changes none of it."""

import shlex

from forkmux.model import NamedTuple, TimedOut
from forkmux.system import files, paths, programs, tmux, waiting

_READERS = (
    ("pbpaste",),
    ("wl-paste", "--no-newline", "--type", "text"),
    ("xclip", "-selection", "clipboard", "-o"),
)
_READER_TIMEOUT = 1  # seconds; xclip waits for ever on a clipboard whose owner is stuck
_SELECTION_TIMEOUT = 10


class Buffer(NamedTuple):
    text: str
    created: int  # epoch seconds


def selection(pane: tmux.Pane) -> str:
    """What is selected in copy-mode. It stays selected, and no buffer is made."""
    present = ("display-message", "-p", "-t", pane.id, "#{selection_present}")
    if not pane.in_mode or pane.server.call(*present).strip() != "1":
        return ""
    path = paths.state_dir() / f"selection-{files.new_id()}"
    whole, part = shlex.quote(str(path)), shlex.quote(f"{path}.part")
    command = tmux.literal(f"cat > {part} && mv {part} {whole}")
    try:
        pane.server.call("send-keys", "-X", "-t", pane.id, "pipe-no-clear", command)
        arrived = waiting.until(path.exists, _SELECTION_TIMEOUT, first=0.002)
        return _text(path.read_bytes()) if arrived else ""
    finally:
        path.unlink(missing_ok=True)


def newest_buffer(server: tmux.Server) -> Buffer | None:
    for name, created in server.rows(["list-buffers"], ["buffer_name", "buffer_created"]):
        if not name.startswith("forkmux-"):  # a message of ours, on its way into a pane
            shown = server.run(["show-buffer", "-b", name])
            return Buffer(_text(shown.output), int(created))
    return None


def system_text() -> str:
    for reader in _READERS:
        if programs.which(reader[0]):
            try:
                result = programs.run(reader, timeout=_READER_TIMEOUT)
            except TimedOut:
                continue
            if result.code == 0:
                return _text(result.output)
    return ""


def _text(data: bytes) -> str:
    """Nothing for a copied image."""
    return "" if b"\0" in data else data.decode(errors="replace")
