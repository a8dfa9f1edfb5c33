"""Google's generateContent, at its strictest, which is on Vertex AI."""

import re
from collections.abc import Iterator, Sequence

from forkmux.agents.kit.records import Record
from forkmux.testing.api_rules.common import Api, Breach, Posted, is_from, seal, unseal

RULES = {
    "G1": "A turn with a functionCall comes right after a turn of the user's, or of responses.",
    "G2": "A turn with a functionResponse comes right after the turn with the calls.",
    "G3": "There are as many responses as calls.",
    "G4": "No text follows a functionResponse in the same content.",
    "G5": "The last content is not the model's.",
    "G6": "Each content has a part, and no text part is empty.",
    "G7": "In the current turn, the first functionCall of each step has a thoughtSignature.",
    "G8": "A thoughtSignature is unchanged, and from the same API key.",
    "G9": "On Vertex AI, calls and responses have no id.",
    "G10": "The input fits the model's limit.",
}
_ANY_SIGNATURE = "skip_thought_signature_validator"
_VERSION = r"models/gemini-(\d+)(?:\.(\d+))?"
_VERTEX = "/publishers/google/"


def signature(posted: Posted) -> str:
    return seal(account=posted.account)


def check(posted: Posted) -> Iterator[Breach]:
    if not re.search(r":(?:streamG|g)enerateContent", posted.path):
        return
    contents = posted.body.get("contents", [])
    if posted.overflows:
        yield Breach("G10", "contents")
    yield from _calls(contents)
    for place, content in enumerate(contents):
        yield from _parts(posted, content.get("parts") or [], f"contents.{place}")
    if is_from((3, 0), posted.path, _VERSION):
        yield from _unsigned_steps(contents)
    if contents and contents[-1].get("role") == "model" and is_from((3, 6), posted.path, _VERSION):
        yield Breach("G5", f"contents.{len(contents) - 1}")


def _with(key: str, content: Record) -> list[Record]:
    return [part for part in content.get("parts") or () if key in part]


def _calls(contents: Sequence[Record]) -> Iterator[Breach]:
    for place, (before, content) in enumerate(zip([{}, *contents], [*contents, {}], strict=True)):
        calls, responses = _with("functionCall", before), _with("functionResponse", content)
        if _with("functionCall", content) and (not before or before.get("role") == "model"):
            yield Breach("G1", f"contents.{place}")
        if responses and not calls:
            yield Breach("G2", f"contents.{place}")
        elif len(responses) != len(calls):
            yield Breach("G3", f"contents.{place}")


def _parts(posted: Posted, parts: Sequence[Record], where: str) -> Iterator[Breach]:
    if not parts or any(part.get("text") == "" for part in parts):
        yield Breach("G6", where)
    responded = False
    for part in parts:
        if responded and "text" in part and is_from((3, 6), posted.path, _VERSION):
            yield Breach("G4", where)
        responded |= "functionResponse" in part
        signed = part.get("thoughtSignature", _ANY_SIGNATURE)
        if signed != _ANY_SIGNATURE and unseal(signed).get("account") != posted.account:
            yield Breach("G8", where)
        function = part.get("functionCall") or part.get("functionResponse") or {}
        if "id" in function and _VERTEX in posted.path:
            yield Breach("G9", where)


def _unsigned_steps(contents: Sequence[Record]) -> Iterator[Breach]:
    """The current turn starts at the user's last text."""
    for place, content in reversed(list(enumerate(contents))):
        if content.get("role") != "model" and _with("text", content):
            return
        if any(not call.get("thoughtSignature") for call in _with("functionCall", content)[:1]):
            yield Breach("G7", f"contents.{place}")


def _error(breach: Breach, message: str) -> Record:
    return {"error": {"code": breach.status, "message": message, "status": "INVALID_ARGUMENT"}}


API = Api(RULES, check, _error)
