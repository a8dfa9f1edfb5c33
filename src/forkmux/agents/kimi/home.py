"""Kimi Code's own folder: its sessions, its config and the folders that it trusts."""

import json
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from forkmux.agents import Handle, Part, base, parts
from forkmux.agents.kimi import wire
from forkmux.agents.kit import records, stores
from forkmux.model import NamedTuple
from forkmux.model.conversation import Settings
from forkmux.model.turns import Turn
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


class Sessions(stores.FileHistory):
    is_kept_by_folder = True

    def in_folder(self, cwd: str) -> list[Session]:
        return [Session(found) for found in (self.home / "sessions" / _key(cwd)).glob("session_*")]

    def session(self, handle: Handle) -> Session:
        return Session(self.require(handle).parents[2])

    def locate(self, handle: Handle) -> Path | None:
        path = self.home / "sessions" / _key(handle.cwd) / handle.id / _WIRE
        return path if path.is_file() else None

    def transcripts(self) -> Iterable[Path]:
        return self.home.glob(f"sessions/*/*/{_WIRE}")

    def identify(self, path: Path) -> Handle | None:
        session = Session(path.parents[2])
        cwd = records.name(session.state().get("cwd"))
        return Handle(session.id, cwd) if cwd else None

    def read_file(self, path: Path) -> list[Turn] | None:
        return wire.read(path)


class Backend(Part, parts.Backend):
    def context_window(self, settings: Settings, cwd: str) -> int | None:
        if self.environ.get("KIMI_MODEL_NAME") and not settings.model:
            size = self.environ.get("KIMI_MODEL_MAX_CONTEXT_SIZE", "").strip()
            return int(size) if size.isdecimal() else None
        config = config_in(self.home)
        described = config.get("models", {}).get(settings.model or config.get("default_model"), {})
        window: int | None = described.get("max_context_size")
        return window

    def login_state(self) -> base.Login:
        """Only the presence of a key is looked at."""
        if self.environ.get("KIMI_MODEL_NAME"):
            has_key = bool(self.environ.get("KIMI_MODEL_API_KEY"))
            return base.Login(has_key, "a model from the environment")
        config = config_in(self.home)
        name = config.get("models", {}).get(config.get("default_model"), {}).get("provider")
        if not name:
            return base.Login(False, "no model is set")
        provider = config.get("providers", {}).get(name, {})
        if "oauth" in provider:
            return base.Login(any(self.home.glob("credentials/*.json")), name)
        return base.Login(True if provider.get("api_key") else None, name)


def config_in(home: Path) -> records.Record:
    path = home / "config.toml"
    return records.load_toml(path) if path.is_file() else {}


def trust_file(home: Path, cwd: str) -> Path:
    """It is there if the folder is trusted."""
    return home / "workspace-trust" / _key(cwd)


def trust(home: Path, cwd: str) -> None:
    record = {"root": os.path.realpath(cwd), "trustedAt": int(time.time() * 1000)}
    files.write(trust_file(home, cwd), json.dumps(record))


def _key(cwd: str) -> str:
    """What Kimi Code calls a working folder."""
    root = os.path.realpath(cwd).rstrip("/")
    name = re.sub(r"[^a-z0-9._-]+", "-", os.path.basename(root).lower()).strip("-")[:40].strip("-")
    slug = "workspace" if name in ("", ".", "..") else name
    return f"wd_{slug}_{files.sha256(os.fsencode(root))[:12]}"
