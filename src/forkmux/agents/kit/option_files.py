"""Files that an agent's options name.

What could hold a key, such as inline JSON, goes into a private file that is named after its
content. Until a conversation needs that file, its content travels in `Settings.files`.
"""

from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.model.conversation import Settings
from forkmux.system import files, paths


def with_private(settings: Settings, flag: str, content: bytes, suffix: str = ".json") -> Settings:
    """Settings with one more option, which names a file with this content."""
    path = str(paths.state_location() / "options" / f"{files.sha256(content)[:16]}{suffix}")
    return settings.adding(f"{flag}={path}")._replace(files=(*settings.files, (path, content)))


def read(settings: Settings, path: Path, flag: str) -> str:
    try:
        return files.decode(dict(settings.files).get(str(path)) or files.read(path), path)
    except OSError as error:
        raise unusable(path, flag, f"cannot be read ({error.strerror})") from None


def unusable(path: Path, flag: str, problem: str) -> ForkmuxError:
    cause = f"{paths.short(path)}, which {flag} names, {problem}. It may have held restrictions."
    return ForkmuxError(cause, "Put the file back as it was, and try again.")
