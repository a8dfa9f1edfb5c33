"""Kimi Code's own folder: its sessions, its config and the folders that it trusts."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from forkmux.agents.base import Handle, Login, Stored
from forkmux.agents.kit import listing, records
from forkmux.model.errors import NotFound
from forkmux.system import files

_WIRE = "agents/main/wire.jsonl"


class Session(NamedTuple):
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def wire(self) -> Path:
        """The log of all that happened in it."""
        return self.folder / _WIRE

    def state(self) -> records.Record:
        return records.load(self.folder / "state.json")


class Home(NamedTuple):
    folder: Path

    def sessions(self, cwd: str) -> list[Session]:
        found = (self.folder / "sessions" / _key(cwd)).glob("session_*")
        return [Session(folder) for folder in found]

    def session(self, handle: Handle) -> Session | None:
        session = Session(self.folder / "sessions" / _key(handle.cwd) / handle.id)
        return session if session.wire.is_file() else None

    def require(self, handle: Handle) -> Session:
        if session := self.session(handle):
            return session
        raise no_history(handle)

    def stored(self, known: Mapping[str, Handle]) -> Iterator[Stored]:
        def identify(wire: Path) -> Handle | None:
            session = Session(wire.parents[2])
            cwd = session.state().get("cwd")
            return Handle(session.id, cwd) if isinstance(cwd, str) else None

        return listing.stored_in(self.folder.glob(f"sessions/*/*/{_WIRE}"), identify, known)

    def trusts(self, cwd: str) -> bool:
        return (self.folder / "workspace-trust" / _key(cwd)).exists()

    def trust(self, cwd: str) -> None:
        record = {"root": os.path.realpath(cwd), "trustedAt": int(time.time() * 1000)}
        files.write(self.folder / "workspace-trust" / _key(cwd), json.dumps(record))

    def config(self) -> dict[str, Any]:
        path = self.folder / "config.toml"
        return records.load_toml(path) if path.is_file() else {}

    def context_window(self, model: str | None, environ: Mapping[str, str]) -> int | None:
        if environ.get("KIMI_MODEL_NAME") and not model:
            size = environ.get("KIMI_MODEL_MAX_CONTEXT_SIZE", "").strip()
            return int(size) if size.isdecimal() else None
        config = self.config()
        described = config.get("models", {}).get(model or config.get("default_model"), {})
        window: int | None = described.get("max_context_size")
        return window

    def login_state(self, environ: Mapping[str, str]) -> Login:
        """Only the presence of a key is looked at."""
        if environ.get("KIMI_MODEL_NAME"):
            return Login(bool(environ.get("KIMI_MODEL_API_KEY")), "a model from the environment")
        config = self.config()
        name = config.get("models", {}).get(config.get("default_model"), {}).get("provider")
        if not name:
            return Login(False, "no model is set")
        provider = config.get("providers", {}).get(name, {})
        if "oauth" in provider:
            return Login(any(self.folder.glob("credentials/*.json")), name)
        return Login(True if provider.get("api_key") else None, name)


def no_history(handle: Handle) -> NotFound:
    return NotFound(
        f"Kimi Code has no history for the conversation {handle.id}.",
        "Send it a message first. If it has some, run `forkmux doctor --selftest`.",
    )


def _key(cwd: str) -> str:
    """What Kimi Code calls a working folder."""
    from hashlib import sha256

    root = os.path.realpath(cwd).rstrip("/")
    name = re.sub(r"[^a-z0-9._-]+", "-", os.path.basename(root).lower()).strip("-")[:40].strip("-")
    slug = "workspace" if name in ("", ".", "..") else name
    return f"wd_{slug}_{sha256(os.fsencode(root)).hexdigest()[:12]}"
