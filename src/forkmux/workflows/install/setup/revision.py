"""Working out how one file must change to hold exactly the edits that are wanted."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.model.edits import Block, Edit, JsonEntry, JsonItem, OwnFile, TomlEntry, TomlKey
from forkmux.model.formats import blocks, json_text, toml_text
from forkmux.model.formats.splice import Splice
from forkmux.store.setup_record import Receipt
from forkmux.system.editing import dotfiles
from forkmux.system.paths import short

_OUR_CODE = re.compile(r"forkmux[./](runtime|agents)[./]")


class Revision:
    """The texts that a file goes through, one edit apart, and its receipt after the last."""

    def __init__(self, path: Path, receipt: Receipt | None) -> None:
        self.file = dotfiles.read(path)
        self.texts: list[str | None] = [self.file.text]  # None is no file
        self.receipt = receipt or Receipt(str(path))
        self.notices: list[str] = []

    @property
    def changes(self) -> bool:
        return self.texts[0] != self.texts[-1]

    def hold(self, edits: Sequence[Edit]) -> None:
        """Add what is missing, and take out whatever else is ours."""
        own = [edit.content for edit in edits if isinstance(edit, OwnFile)]
        lines = dict.fromkeys(edit.lines for edit in edits if isinstance(edit, Block))
        entries = [edit for edit in edits if isinstance(edit, JsonEntry | TomlEntry)]
        try:
            self._drop_entries(entries)  # first, as what went in last comes out most exactly so
            self._own(own[0] if own else None)
            self._block([line for group in lines for line in group])
            self._items([(edit.keys, edit.item) for edit in edits if isinstance(edit, JsonItem)])
            self._values({edit.keys: edit.value for edit in edits if isinstance(edit, TomlKey)})
            self._add_entries(entries)
        except ValueError as error:
            cause = f"{short(self.file.path)}, {error}."
            raise ForkmuxError(cause, "Correct that, and run this again.") from None
        if not self.receipt.holds_anything and self.receipt.created and self.texts[-1] == "":
            self._change_to(None)

    def claim(self, edits: Sequence[Edit]) -> None:
        """Count as ours what only we would have written. Dotfiles outlive a state folder."""
        for edit in edits:
            if isinstance(edit, OwnFile) and edit.content == self.texts[-1]:
                self.receipt = self.receipt._replace(own=edit.content)
            elif isinstance(edit, Block) and self.receipt.gap is None:
                if blocks.BEGIN in self._text or blocks.END in self._text:
                    self.receipt = self.receipt._replace(gap="\n")
            elif isinstance(edit, JsonItem) and _OUR_CODE.search(json.dumps(edit.item)):
                for item in self._listed(edit.keys):
                    entry = edit.keys, item
                    if _shape(item) == _shape(edit.item) and entry not in self.receipt.items:
                        self.receipt = self.receipt._replace(items=(*self.receipt.items, entry))
            elif isinstance(edit, JsonEntry | TomlEntry) and not self.receipt.entries:
                piece = Splice(0, "", "") if isinstance(edit, TomlEntry) else None
                with suppress(ValueError):  # `hold` says what is wrong
                    if _runs_the_same(self._entry(edit.keys, is_toml=bool(piece)), edit.value):
                        entries = ((edit.keys, edit.value, piece),)
                        self.receipt = self.receipt._replace(entries=entries)

    @property
    def _text(self) -> str:
        return self.texts[-1] or ""

    def _listed(self, keys: json_text.Keys) -> list[object]:
        try:
            return json_text.items(self._text, keys)
        except ValueError:
            return []  # `hold` says what is wrong

    def _change_to(self, text: str | None) -> None:
        if text != self.texts[-1]:
            created = self.receipt.created or self.file.text is None
            self.receipt = self.receipt._replace(created=created)
            self.texts.append(text)

    def _own(self, content: str | None) -> None:
        written, now, name = self.receipt.own, self.texts[-1], short(self.file.path)
        if written is not None and now not in (written, None):
            again = " Delete it to get forkmux's own again." if content else ""
            self.notices.append(f"{name} has been edited, so it is left alone.{again}")
            self.receipt = self.receipt._replace(own=content and written)
        elif content is not None:
            if written is None and now is not None:
                self.notices.append(f"The {name} that was there comes back with --uninstall.")
                self.receipt = self.receipt._replace(displaced=now)
            self._change_to(content)
            self.receipt = self.receipt._replace(own=content)
        elif written is not None:
            self._change_to(self.receipt.displaced)
            self.receipt = self.receipt._replace(own=None, displaced=None)

    def _block(self, lines: Sequence[str]) -> None:
        if lines:
            if not blocks.find(self._text):
                self.receipt = self.receipt._replace(gap=blocks.gap_after(self._text))
            self._change_to(blocks.put(self._text, lines))
        elif self.receipt.gap is not None:
            if blocks.find(self._text):
                self._change_to(blocks.take_out(self._text, self.receipt.gap))
            self.receipt = self.receipt._replace(gap=None)

    def _items(self, wanted: Sequence[tuple[json_text.Keys, object]]) -> None:
        ours, hollows = list(self.receipt.items), dict(self.receipt.hollows)
        for keys, item in wanted:
            if item not in json_text.items(self._text, keys):
                text, found = json_text.add(self._text, keys, item)
                self._change_to(text)
                hollows |= found
                if (keys, item) not in ours:
                    ours.append((keys, item))
        for keys, item in reversed(ours):
            if (keys, item) not in wanted and self._text:
                self._change_to(json_text.remove(self._text, keys, item, hollows))
        kept = tuple(entry for entry in ours if entry in wanted)
        self.receipt = self.receipt._replace(items=kept, hollows=hollows)

    def _values(self, wanted: Mapping[json_text.Keys, object]) -> None:
        ours: list[tuple[json_text.Keys, object, Splice]] = []
        for keys, value, piece in reversed(self.receipt.values):
            if toml_text.get(self._text, keys) != value:
                continue  # the user has changed it, which makes it theirs
            if wanted.get(keys) == value:
                ours.insert(0, (keys, value, piece))
            else:
                self._change_to(toml_text.remove(self._text, keys, piece))
        for keys, value in wanted.items():
            if toml_text.get(self._text, keys) is None:
                text, piece = toml_text.add(self._text, keys, value)
                self._change_to(text)
                ours.append((keys, value, piece))
        self.receipt = self.receipt._replace(values=tuple(ours))

    def _entry(self, keys: json_text.Keys, *, is_toml: bool) -> object:
        return toml_text.get(self._text, keys) if is_toml else json_text.member(self._text, keys)

    def _drop_entries(self, wanted: Sequence[JsonEntry | TomlEntry]) -> None:
        ours, hollows = [], self.receipt.hollows
        for keys, value, piece in self.receipt.entries:
            if not _runs_the_same(self._entry(keys, is_toml=piece is not None), value):
                continue  # it is gone, or the user has made it their own
            if any((edit.keys, edit.value) == (keys, value) for edit in wanted):
                ours.append((keys, value, piece))
            elif piece:
                self._change_to(toml_text.remove(self._text, keys, piece))
            else:
                self._change_to(json_text.remove_member(self._text, keys, hollows))
        self.receipt = self.receipt._replace(entries=tuple(ours))

    def _add_entries(self, wanted: Sequence[JsonEntry | TomlEntry]) -> None:
        ours, hollows = list(self.receipt.entries), dict(self.receipt.hollows)
        for edit in wanted:
            keys, value = edit.keys, edit.value
            if self._entry(keys, is_toml=isinstance(edit, TomlEntry)) is not None:
                if all(keys != own for own, _, _ in ours):
                    name = short(self.file.path)
                    self.notices.append(f"{name} has a `{'.'.join(keys)}` of yours, which stays.")
            elif isinstance(edit, TomlEntry):
                text, piece = toml_text.add(self._text, keys, value)
                self._change_to(text)
                ours.append((keys, value, piece))
            else:
                text, found = json_text.add_member(self._text, keys, value)
                self._change_to(text)
                hollows |= found
                ours.append((keys, value, None))
        self.receipt = self.receipt._replace(entries=tuple(ours), hollows=hollows)


def _runs_the_same(entry: object, ours: Mapping[str, object]) -> bool:
    """Agents add to an entry, as when the user approves a tool for good."""
    return isinstance(entry, dict) and all(entry.get(k) == ours.get(k) for k in ("command", "args"))


def _shape(item: object) -> str:
    """An item less its commands, which differ from one installation to another."""
    text = json.dumps(item, sort_keys=True)
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: '""' if _OUR_CODE.search(m[0]) else m[0], text)
