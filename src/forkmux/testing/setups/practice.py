"""The practice agent on the scripted model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forkmux.testing.scripted import Reply, Request, Response, Said, ScriptedSetup


class Setup(ScriptedSetup):
    ready = r"(?m)^>"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        return {"PRACTICE_URL": url}

    def read(self, path: str, body: Mapping[str, Any]) -> Request:
        history = (Said(r["role"], r["text"]) for r in body["history"] if r["role"] != "error")
        return Request(body["model"], tuple(history))

    def write(self, request: Request, reply: Reply) -> Response:
        return Response.json({"say": reply.say, "run": reply.arguments.get("command")})
