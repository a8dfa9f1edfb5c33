"""Changing config.toml so that comments, order and hand edits survive."""

import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Table

from forkmux.model import ForkmuxError
from forkmux.model.formats import toml_text
from forkmux.store import config
from forkmux.system import files, paths
from forkmux.system.editing import dotfiles, rewriting

_DROPPED = f"dropped-{files.new_id()}"


def set_entry(path: Path, table: str, name: str, values: Mapping[str, object] | str) -> None:
    """Add or change `[table.name]`. None removes a key, and keys that are not named stay.

    Text in place of a mapping sets `name = "text"` in `[table]`.
    """
    with _editing(path) as draft:
        if isinstance(values, str):
            with draft.change() as document:
                _assign(document.setdefault(table, tomlkit.table()), name, values)
        elif name in tomllib.loads(draft.text).get(table, {}):
            for key, value in values.items():
                with draft.change() as document:
                    _assign(document[table][name], key, value)
        else:
            with draft.change() as document:
                _add_entry(document, table, name, values)


def remove_entry(path: Path, table: str, name: str) -> bool:
    """Remove `name` from `[table]`, and say whether it was there."""
    with _editing(path) as draft:
        return _remove_entry(draft, table, name)


def rename_entry(path: Path, table: str, old: str, new: str) -> None:
    with _editing(path) as draft:
        heading = rf"""(?m)^([ \t]*\[ *{table} *\. *)(["']?){re.escape(old)}\2(?= *\])"""
        key = tomlkit.key(new).as_string()
        draft.text, renamed = re.subn(heading, lambda found: found[1] + key, draft.text)
        if not renamed:  # it is written inline, or with dotted keys
            with draft.change() as document:
                _add_entry(document, table, new, document[table][old].unwrap())
            _remove_entry(draft, table, old)


def set_value(path: Path, key: str, value: object) -> None:
    """Set a key that is in no table."""
    with _editing(path) as draft, draft.change() as document:
        _assign(document, key, value)


class _Draft:
    def __init__(self, text: str) -> None:
        self.text = text

    @contextmanager
    def change(self) -> Iterator[Any]:
        document = tomlkit.parse(self.text)
        yield document
        self.text = toml_text.above_comments(self.text, document.as_string())


def _add_entry(document: Any, table: str, name: str, values: Mapping[str, object]) -> None:
    if table not in document:
        document[table] = tomlkit.table(is_super_table=True)
    # Among dotted keys, a heading would capture the lines that follow it.
    dotted = any(key and key.key == table and key.is_dotted() for key, _ in document.body)
    inline = dotted or isinstance(document[table], InlineTable)
    entry = tomlkit.inline_table() if inline else tomlkit.table()
    for key, value in values.items():
        _assign(entry, key, value)
    document[table][name] = entry


def _remove_entry(draft: _Draft, table: str, name: str) -> bool:
    with draft.change() as document:
        entry = document.get(table, {}).get(name)
        if isinstance(entry, Table) and not entry.is_super_table():
            # tomlkit would also drop the comments below it, which introduce whatever comes next.
            # So empty the table, and mark its heading to be taken out.
            for key in list(entry):
                del entry[key]
            entry.comment(_DROPPED)
        elif entry is not None:
            del document[table][name]
    draft.text = re.sub(rf"(?m)^.*{_DROPPED}.*\n?(?:\r?\n)?", "", draft.text)
    return entry is not None


def _assign(table: MutableMapping[str, Any], key: str, value: object) -> None:
    value = list(value) if isinstance(value, tuple) else value
    if isinstance(value, list) and isinstance(items := table.get(key), Array):
        # Item by item, as a new list would have none of the comments.
        for unwanted in [item for item in items if item not in value]:
            items.remove(unwanted)
        items.extend([item for item in value if item not in items])
    if value is None:
        table.pop(key, None)
    elif table.get(key) != value:  # an equal value keeps the user's way of writing it
        table[key] = value


@contextmanager
def _editing(path: Path) -> Iterator[_Draft]:
    with files.locked(paths.state_dir("locks") / "config"):
        rewriting.recover()
        config.load(path)
        saved = dotfiles.read(path)
        yield (draft := _Draft(saved.text or ""))
        if draft.text == (saved.text or ""):
            return
        try:
            config.read(draft.text.encode(), path)
        except ForkmuxError as error:
            cause = f"That change would break {paths.short(path)}, so it was not made."
            raise ForkmuxError(cause, error.hint, detail=error.cause) from None
        dotfiles.write(saved, draft.text)
