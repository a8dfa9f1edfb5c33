"""Reading another tool's JSON file, and keeping track of what was not understood."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeGuard

from forkmux.model import ForkmuxError, few, one_line
from forkmux.system import files, paths

_LARGEST = 20_000_000


def is_text(value: object) -> TypeGuard[str]:
    """No path or command can hold a NUL, and so nothing in the config may."""
    return isinstance(value, str) and "\0" not in value


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._remarks: list[str] = []
        self._unknown: dict[str, None] = {}

    def load(self) -> object:
        name, hint = paths.short(self.path), "Correct it, and run `forkmux import` again."
        if self.path.stat().st_size > _LARGEST:
            raise ForkmuxError(f"{name} is over 20 MB.", "Check that it is the right file.")
        text = files.decode(self.path.read_bytes(), name)
        try:
            data = json.loads(text, object_pairs_hook=self._object) if text.strip() else None
        except json.JSONDecodeError as error:
            cause = f"{name}, line {error.lineno}: not valid JSON ({error.msg})."
            raise ForkmuxError(cause, hint) from None
        except (RecursionError, ValueError):
            cause = f"{name} is nested too deeply, or holds a huge number."
            raise ForkmuxError(cause, hint) from None
        # A text that was cut inside an emoji holds half of it, which cannot be stored.
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def expect_only(self, record: Mapping[str, object], known: Collection[str]) -> None:
        self._unknown |= dict.fromkeys(one_line(key, 40) for key in record if key not in known)

    def text(self, record: Mapping[str, object], key: str, owner: str) -> str | None:
        """The value, if it is text that says something."""
        value = record.get(key)
        if value is not None and not is_text(value):
            self.remark(f"`{key}` of {owner} is not text, so it is left out.")
        return value if is_text(value) and value.strip() else None

    def remarks(self) -> list[str]:
        lines = list(self._remarks)
        if self._unknown:
            lines.append(f"keys that were not understood: {few(list(self._unknown), 20)}.")
        return [f"{paths.short(self.path)}: {line}" for line in dict.fromkeys(lines)]

    def _object(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        record: dict[str, object] = {}
        for key, value in pairs:
            if key in record and record[key] != value:
                self.remark(f"`{one_line(key, 40)}` is given twice, and the last one counts.")
            record[key] = value
        return record
