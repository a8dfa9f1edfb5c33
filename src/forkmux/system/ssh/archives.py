"""Plain files in one stream, for another machine."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from forkmux.system.ssh.channel import scratch_file


def pack(top: Path, names: Iterable[str]) -> IO[bytes]:
    stream = scratch_file()
    how = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(stream, "w", how, compresslevel=1, strict_timestamps=False) as archive:
        for name in names:
            archive.write(top / name, name)
    return stream


def unpack(stream: IO[bytes], top: Path) -> list[str]:
    """Those that are not there yet, with their modes. Returns their names."""
    with zipfile.ZipFile(stream) as archive:
        lacked = [entry for entry in archive.infolist() if not (top / entry.filename).exists()]
        for entry in lacked:
            Path(archive.extract(entry, top)).chmod(entry.external_attr >> 16 & 0o777)
    return [entry.filename for entry in lacked]
