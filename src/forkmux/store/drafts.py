"""Replies that the user has begun and not sent, a file for each conversation."""

from forkmux.system import files, paths

_FOLDER = "drafts"


def read(conversation_id: str) -> str:
    try:
        return (paths.state_dir() / _FOLDER / conversation_id).read_text("utf-8", "replace")
    except FileNotFoundError:
        return ""


def keep(conversation_id: str, text: str) -> None:
    if text.strip():
        files.write(paths.state_dir(_FOLDER) / conversation_id, text.encode(errors="replace"))
    else:
        (paths.state_dir() / _FOLDER / conversation_id).unlink(missing_ok=True)
