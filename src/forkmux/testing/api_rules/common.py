"""What the rules of every API share: the request that they judge, their verdict, signatures."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from forkmux.agents.kit import records
from forkmux.model import NamedTuple

WINDOW = 1_048_576  # tokens
_CHARACTERS_PER_TOKEN = 4
_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")


class Posted(NamedTuple):
    """A request as it came."""

    path: str
    headers: Mapping[str, str]  # with lower-case names
    body: Mapping[str, Any]
    window: int = WINDOW

    @property
    def account(self) -> str:
        """Stands for whoever owns the API key."""
        return fingerprint([self.headers.get(name) for name in _KEY_HEADERS])

    @property
    def overflows(self) -> bool:
        return tokens(self.body) > self.window


class Breach(NamedTuple):
    rule: str
    where: str  # the place in the request, such as "messages.3"
    refused: bool = True  # or else the API answers all the same
    status: int = 400
    code: str | None = None  # the API's own name for the error, if it has a special one


class Api(NamedTuple):
    rules: Mapping[str, str]  # what each demands, by its name
    check: Callable[[Posted], Iterable[Breach]]
    error: Callable[[Breach, str], records.Record]  # the body of a refusal, given its message

    def explain(self, breaches: Sequence[Breach]) -> str:
        first = {breach.rule: breach for breach in reversed(breaches)}
        broken = (first[rule] for rule in self.rules if rule in first)
        return " ".join(f"Rule {b.rule}, at {b.where}: {self.rules[b.rule]}" for b in broken)


def tokens(body: Mapping[str, Any]) -> int:
    return len(json.dumps(body)) // _CHARACTERS_PER_TOKEN


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def seal(**facts: object) -> str:
    """A signature. It holds what it vouches for, so the model needs no memory to check it."""
    sealed = {"facts": facts, "check": fingerprint(facts)}
    return base64.b64encode(json.dumps(sealed).encode()).decode()


def unseal(signature: object) -> records.Record:
    """Empty for a signature that was changed, or that the scripted model did not make."""
    try:
        facts = records.parse(base64.b64decode(str(signature))).get("facts")
    except ValueError:
        return {}
    return facts if isinstance(facts, dict) and seal(**facts) == signature else {}


def is_from(version: tuple[int, int], model: str, pattern: str) -> bool:
    """Whether a model is of this version or later. A name with no version is of the latest."""
    found = re.search(pattern, model)
    return not found or (int(found[1]), int(found[2] or 0)) >= version
