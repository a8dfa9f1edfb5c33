"""What the practice agent says next."""

import json
import os
import re
from collections.abc import Sequence

from forkmux.agents.kit import records
from forkmux.model import counted, one_line

_ADVICE = (
    "Three things could make uploads fail: the proxy drops idle connections,\n"
    "retries are not idempotent, and the chunk size is too large."
)
# The demo's tasks, with how a novice and an expert go about them.
_CHORES = {
    "write the upload guide": ("mkdir -p docs && echo '# Uploading' > docs/upload.md",) * 2,
    "make the upload resumable": (
        "echo '# TODO: resume' >> upload.py",
        "printf 'def upload(file, send, at=0):\\n    file.seek(at)\\n    send(file.read())\\n'"
        " > upload.py",
    ),
}


def next_step(history: Sequence[records.Record], model: str) -> records.Record:
    """{"say": text}, {"run": command}, or {"error": the API's, "status": HTTP's}."""
    if url := os.environ.get("PRACTICE_URL"):
        return _from_model(url, history, model)
    prompts = [record["text"] for record in history if record["role"] == "user"]
    if history[-1]["role"] == "tool":
        return {"say": f"Done. {history[-1]['text']}".strip()}
    if command := re.search(r"RUN: ?(.+)\s*\Z", prompts[-1]):
        return {"run": command[1]}
    if chore := _CHORES.get(prompts[-1]):
        return {"run": chore[model == "expert"]}
    if len(prompts) == 1:
        return {"say": _ADVICE}
    earlier = counted(len(prompts) - 1, "earlier turn")
    return {"say": f'On it. I remember {earlier}, starting with "{one_line(prompts[0], 40)}"'}


def _from_model(url: str, history: Sequence[records.Record], model: str) -> records.Record:
    from http.client import HTTPConnection

    host, _, path = url.removeprefix("http://").partition("/")
    connection = HTTPConnection(host)
    body = json.dumps({"model": model, "history": history})
    connection.request("POST", f"/{path}", body, {"key": os.environ.get("PRACTICE_KEY", "")})
    response = connection.getresponse()
    reply: records.Record = json.load(response)
    if "error" not in reply:
        return reply
    if reply["error"].get("code") == 400:  # the request's own fault, which it only reports
        return {"say": f"Error: {reply['error']['message']}"}
    return {"error": reply["error"], "status": response.status}
