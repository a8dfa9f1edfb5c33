"""A transcript in its agent's own form, less its secrets, ready to leave this machine."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.model import secrets
from forkmux.system.ssh import blocks

Masker = Callable[[str], str]
# The vendor refuses a block that has one of these and has been changed. Anthropic also refuses a
# block of thinking once anything before it has changed, so those are left out if anything is.
_SIGNATURES = {"signature", "thoughtSignature", "thinkingSignature"}
_OPAQUE = {*_SIGNATURES, "encrypted_content"}
_SHORTEST_SECRET = 8  # characters
_ENCODED_FILE = re.compile(r"(?:data:[\w/+.;=-]{1,100},)?[\w+/=-]{20000,}+", re.ASCII)  # in Base64
_LARGEST = 500_000_000  # bytes, all of which are held in memory
_COMPRESSED = (".zst", ".gz")


class _CannotMask(Exception):
    pass


def known_secrets(app: App, parent: ConversationState) -> set[str]:
    return secrets.in_variables([app.call.environ, parent.agent.environ])


def exported(app: App, parent: ConversationState) -> blocks.Blocks | None:
    """None if only its turns can go."""
    if not parent.agent.can(Ability.DELETE):
        return None
    with (
        app.progress_if_slow("Looking for secrets in the history"),
        tempfile.TemporaryDirectory(prefix="forkmux-") as name,
    ):
        folder = Path(name)
        parent.agent.archive.export(transcripts.stored(app, parent), folder)
        found = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
        if any(path.suffix in _COMPRESSED for path in found):
            return None
        if sum(path.stat().st_size for path in found) > _LARGEST:
            return None
        texts = (text for path in found for piece in _pieces(path) for text in _texts(_read(piece)))
        try:
            if mask := secrets.masker_for(texts, known_secrets(app, parent)):
                for path in found:
                    path.write_bytes(b"".join([_masked(piece, mask) for piece in _pieces(path)]))
                app.notice("Masked the likely secrets in the history.")
        except (_CannotMask, RecursionError):
            return None
        return blocks.split(folder, found)


def _pieces(path: Path) -> Iterator[bytes]:
    """Each is one JSON value, or else plain text."""
    with open(path, "rb") as file:
        yield from file if path.suffix == ".jsonl" else [file.read()]


def _read(piece: bytes) -> Any:
    with suppress(ValueError):
        if piece.lstrip().startswith((b"{", b"[")):
            return json.loads(piece)
    return piece.decode(errors="surrogateescape")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and _has_words(value):
        yield value
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, dict):
        yield from (t for key, item in value.items() if key not in _OPAQUE for t in _texts(item))


def _has_words(text: str) -> bool:
    return len(text) >= _SHORTEST_SECRET and not _ENCODED_FILE.fullmatch(text)


def _masked(piece: bytes, mask: Masker) -> bytes:
    """JSON keeps its length, as Codex finds its records by their offsets."""
    value = _read(piece)
    if (changed := _changed(value, mask)) == value:
        return piece
    if isinstance(changed, str):
        return changed.encode(errors="surrogateescape")
    text = json.dumps(changed, ensure_ascii=False, separators=(",", ":"))
    data, end = text.encode(errors="backslashreplace"), piece[len(piece.rstrip()) :]
    if len(data) + len(end) > len(piece):
        data = data.replace(secrets.MASK.encode(), b"*")
    return data.ljust(len(piece) - len(end)) + end


def _is_signed_thinking(item: Any) -> bool:
    kind = item.get("type") if isinstance(item, dict) else None
    if kind == "reasoning":  # as OpenCode keeps it
        return isinstance(about := item.get("metadata"), dict) and "anthropic" in about
    return kind in ("thinking", "redacted_thinking")


def _changed(value: Any, mask: Masker) -> Any:
    if isinstance(value, str):
        return mask(value) if _has_words(value) else value
    if isinstance(value, list):
        return [_changed(item, mask) for item in value if not _is_signed_thinking(item)]
    if not isinstance(value, dict):
        return value
    changed = {k: item if k in _OPAQUE else _changed(item, mask) for k, item in value.items()}
    if changed != value and any(value.get(key) for key in _SIGNATURES):
        raise _CannotMask
    return changed
