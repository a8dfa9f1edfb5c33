"""Files that an agent's options name."""

from pathlib import Path

from forkmux.model.errors import ForkmuxError
from forkmux.system import files, paths


def private(content: bytes, suffix: str = ".json") -> str:
    """The path of a file of ours with this content, which may hold keys."""
    import hashlib

    path = paths.state_dir("options") / f"{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    files.write(path, content)
    return str(path)


def unusable(path: Path, option: str, problem: str) -> ForkmuxError:
    return ForkmuxError(
        f"{paths.short(path)}, which {option} names, {problem}. It may have held restrictions.",
        "Put the file back as it was, and try again.",
    )


def read(path: Path, option: str) -> str:
    try:
        return files.decode(path.read_bytes(), path)
    except OSError as error:
        raise unusable(path, option, f"cannot be read ({error.strerror})") from None
