"""What the practice agent says next."""

import json
import os
import re
from collections.abc import Sequence

from forkmux.agents.kit import records
from forkmux.agents.practice import chores
from forkmux.model import counted, forkmux_words, one_line

_ADVICE = (
    "Three things could make uploads fail: the proxy drops idle connections,\n"
    "retries are not idempotent, and the chunk size is too large."
)
_LIMIT = {"type": "usage_limit_reached", "message": "You have hit your usage limit."}


def next_step(history: Sequence[records.Record], model: str) -> records.Record:
    """{"say": text}, {"run": command}, or {"error": the API's, "status": HTTP's}."""
    if url := os.environ.get("PRACTICE_URL"):
        return _from_model(url, history, model)
    prompts = [record["text"] for record in history if record["role"] == "user"]
    chore = _chore(prompts, model)
    if history[-1]["role"] == "tool":
        return {"say": f"{chore.answer if chore else 'Done.'} {history[-1]['text']}".strip()}
    if command := re.search(r"RUN: ?(.+)\s*\Z", prompts[-1]):
        return {"run": command[1]}
    if chore == chores.TOO_MUCH_FOR_A_NOVICE and model != "expert":
        return {"error": _LIMIT, "status": 429}
    if chore:
        return {"run": chore.command}
    if len(prompts) == 1:
        return {"say": _ADVICE}
    earlier = counted(len(prompts) - 1, "earlier turn")
    return {"say": f'On it. I remember {earlier}, starting with "{one_line(prompts[0], 40)}"'}


def _chore(prompts: Sequence[str], model: str) -> chores.Chore | None:
    # After `continue`, forkmux only asks it to finish the turn that met the limit.
    if len(prompts) > 1 and not forkmux_words.split(prompts[-1]).users:
        before = chores.asked_for(prompts[-2], model)
        return before if before == chores.TOO_MUCH_FOR_A_NOVICE else None
    return chores.asked_for(prompts[-1], model)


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
