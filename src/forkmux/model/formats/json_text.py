"""Adding a list's item or an object's member to a JSON file, and taking it out, with every other
byte left alone.

Comments are allowed, as some agents allow them. A mistake raises ValueError with its line.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.model import NamedTuple

Keys = tuple[str, ...]
# The containers that `add` made (None) or found empty (their text). () is the whole file.
Hollows = Mapping[Keys, str | None]

_STRING_OR_COMMENT = re.compile(r'(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/')
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Node(NamedTuple):
    key: str | None
    start: int  # of the key, if it has one
    value_start: int
    end: int
    value: Any


def items(text: str, keys: Keys) -> list[object]:
    line = _descend(text, keys) if text.strip() else []
    return list(line[-1].value) if len(line) > len(keys) else []


def member(text: str, keys: Keys) -> object:
    """None if it is not there."""
    line = _descend(text, keys[:-1], dict) if text.strip() else []
    return line[-1].value.get(keys[-1]) if len(line) == len(keys) else None


def add(text: str, keys: Keys, item: object) -> tuple[str, Hollows]:
    return _add(text, keys, None, item)


def add_member(text: str, keys: Keys, value: object) -> tuple[str, Hollows]:
    return _add(text, keys[:-1], keys[-1], value)


def _add(text: str, keys: Keys, name: str | None, value: object) -> tuple[str, Hollows]:
    """To the object at `keys` under `name`, or with no name to the list there."""
    if not text.strip():
        added, hollows = _add("{}\n", keys, name, value)
        return added, {**hollows, (): text}
    line = _descend(text, keys, list if name is None else dict)
    holder, depth = line[-1], len(line) - 1
    hollows = {keys[: n + 1]: None for n in range(depth, len(keys))}
    for key in reversed(keys[depth:]):
        name, value = key, [value] if name is None else {name: value}
    label = "" if name is None else f"{json.dumps(name)}: "
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    spread = label + json.dumps(value, indent=step, ensure_ascii=False)

    if members := _members(text, holder):
        if "\n" in text[holder.value_start : members[0].start]:
            margin = "\n" + _margin(text, members[-1].start)
            new = "," + margin + spread.replace("\n", margin)
        else:
            new = ", " + label + json.dumps(value, ensure_ascii=False)
        return text[: members[-1].end] + new + text[members[-1].end :], hollows

    margin = "\n" + _margin(text, holder.start)
    comments = text[holder.value_start + 1 : holder.end - 1].rstrip()
    inside = comments + f"\n{spread}".replace("\n", margin + step) + margin
    hollows = {**hollows, keys[:depth]: text[holder.value_start : holder.end]}
    return text[: holder.value_start + 1] + inside + text[holder.end - 1 :], hollows


def remove(text: str, keys: Keys, item: object, hollows: Hollows) -> str:
    """Take out `item`, and leave each container that this empties as `hollows` says it was."""
    if item not in items(text, keys):
        return text
    return _remove(text, keys, list, items(text, keys).index(item), hollows)


def remove_member(text: str, keys: Keys, hollows: Hollows) -> str:
    """The same for a member that is there."""
    names = [node.key for node in _members(text, _descend(text, keys[:-1], dict)[-1])]
    return _remove(text, keys[:-1], dict, names.index(keys[-1]), hollows)


def _remove(text: str, keys: Keys, kind: type, index: int, hollows: Hollows) -> str:
    for depth in range(len(keys), -1, -1):
        text = _drop(text, _descend(text, keys, kind)[depth], index)
        *above, holder = _descend(text, keys, kind)[: depth + 1]
        if holder.value or keys[:depth] not in hollows:
            break
        was, now = hollows[keys[:depth]], text[holder.value_start : holder.end]
        if was is None and not now[1:-1].strip():
            index = _members(text, above[-1]).index(holder)
            continue
        if was is not None and not was.strip():
            return was if "".join(text.split()) == "{}" else text
        if was is not None and "".join(was.split()) == "".join(now.split()):
            text = text[: holder.value_start] + was + text[holder.end :]
        break
    return text


def _drop(text: str, holder: _Node, index: int) -> str:
    members = _members(text, holder)
    gone, plain = members[index], without_comments(text)
    start = len(text[: gone.start].rstrip())
    if plain[start - 1] == " " and text[gone.end] not in "\r\n":
        start = gone.start  # the line break before it ends a comment
    if index:
        comma = plain.rindex(",", 0, gone.start)
        return text[:comma] + text[comma + 1 : start] + text[gone.end :]
    if len(members) > 1:
        comma = plain.index(",", gone.end)
        return text[:start] + text[gone.end : comma] + text[comma + 1 :]
    return text[:start] + text[gone.end :]


def _descend(text: str, keys: Keys, last: type = list) -> Sequence[_Node]:
    """The containers from the top down to the one at `keys`, as far as they exist."""
    plain = without_comments(text)
    try:
        value = json.loads(plain)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
    start = len(plain) - len(plain.lstrip())
    line = [_Node(None, start, start, len(plain.rstrip()), value)]
    for depth, key in enumerate([*keys, None]):
        kind = last if key is None else dict
        noun = "a list" if kind is list else "an object"
        if not isinstance(line[-1].value, kind):
            name = f"`{'.'.join(keys[:depth])}`" if depth else "the top level"
            number = text.count("\n", 0, line[-1].start) + 1
            raise ValueError(f"line {number}: {name} is not {noun}")
        # Of a key that is given twice, the last counts.
        below = [node for node in _members(text, line[-1]) if key is not None and node.key == key]
        if not below:
            break
        line.append(below[-1])
    return line


def _members(text: str, holder: _Node) -> list[_Node]:
    plain, members = without_comments(text), []
    position = _skip(plain, holder.value_start + 1)
    while position < holder.end - 1:
        key, start = None, position
        if isinstance(holder.value, dict):
            key, position = _DECODER.raw_decode(plain, position)
            position = _skip(plain, position)
        value, end = _DECODER.raw_decode(plain, position)
        members.append(_Node(key, start, position, end, value))
        position = _skip(plain, end)
    return members


def _skip(plain: str, position: int) -> int:
    found = _SEPARATORS.match(plain, position)
    assert found is not None
    return found.end()


def without_comments(text: str) -> str:
    """With spaces in their place, so that positions stay the same."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]
