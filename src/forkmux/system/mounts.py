"""Where file systems are mounted. What is in one is not ours to move or delete."""

import os
import re
from pathlib import Path

_TABLE = Path("/proc/self/mountinfo")  # only it knows a bind mount from the same disk


def within(folder: Path) -> list[Path]:
    """The mount points at or below a folder, on Linux."""
    real = folder.resolve()
    lines = _TABLE.read_bytes().splitlines() if _TABLE.exists() else []
    points = (Path(os.fsdecode(_unescaped(line.split()[4]))) for line in lines)
    return [folder / point.relative_to(real) for point in points if point.is_relative_to(real)]


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), path)
