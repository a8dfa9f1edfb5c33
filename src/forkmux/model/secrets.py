"""Masking likely secrets in text that is stored, or goes to another vendor.

Each pattern is compiled only when the text holds one of its cues, as a fork has no time to
compile them all. Each starts at the edge of a word and never backtracks far, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from forkmux.model import NamedTuple
from forkmux.model.turns import Turn

MASK = "[masked]"
_Span = tuple[int, int]
_SHORTEST = 7  # characters of a secret that is known by its look: more than a name such as `sha256`

_BREAK = r"""(?:[\s"']++|\\{1,2}[nr])"""  # between a key's lines, in a file, JSON or source code
# Atomic groups, because Python before 3.11.5 matches a possessive repeat of a group wrongly.
_GAP, _ANY_GAP = f"(?>{_BREAK}+)", f"(?>{_BREAK}*)"
# Output is often cut, so either end of the armour is enough.
_PRIVATE_KEY = rf"""(?x)
    (?P<begin> -----BEGIN[A-Z0-9 ]{{1,30}}PRIVATE\ KEY(?:\ BLOCK)?-----
        (?> (?: {_GAP} (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,200}}+ )* ) {_ANY_GAP} )?
    (?P<secret> [A-Za-z0-9+/=]{{16,}}+ (?> (?: {_GAP} [A-Za-z0-9+/=]{{16,}}+ )* )
        (?: (?: {_GAP} [A-Za-z0-9+/=]{{1,15}}+ ){{1,2}} (?={_ANY_GAP}-----END) )? )
    (?P<end> {_ANY_GAP} -----END[A-Z0-9 ]{{1,30}}PRIVATE\ KEY )?
"""
# What issuers put before their keys, and what follows it.
_ISSUED = {
    "sk-": r"(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}",  # Anthropic, OpenAI, and those who copy them
    "k_live_": r"\w{16,}",  # Stripe
    "k_test_": r"\w{16,}",
    "whsec_": r"[\w+/=]{24,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{30,}"),
    **dict.fromkeys(("glpat-", "glrt-", "gldt-"), r"[\w-]{20,}"),  # GitLab
    **dict.fromkeys(("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxe-", "xapp-"), r"\d[\w-]{10,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),  # AWS
    **dict.fromkeys(("AIza", "ya29.", "GOCSPX-"), r"[\w-]{24,}"),  # Google
    **dict.fromkeys(("hf_", "gsk_", "xai-", "pplx-", "r8_", "npm_"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("shpat_", "dop_v1_", "sbp_", "lin_api_", "ntn_"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("pypi-Ag", "hvs.", "dckr_pat_", "nvapi-", "tskey-"), r"[\w-]{24,}"),
    "SG.": r"[\w-]{22}\.[\w-]{43}",  # SendGrid
    "AGE-SECRET-KEY-1": r"\w{58}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-]",  # a JSON web token
}
_WEBHOOK = r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>[\w/-]{24,})"
_URL_PASSWORD = r"""://[^\s/:@"']{0,100}+:(?P<secret>[^\s/"']{1,200})@"""
_CURL_PASSWORD = r"""(?x) curl\b (?: \\\r?\n | [^\n] ){0,300}? (?<=\s) (?:-u|--user) [ =]["']?
    [\w.@-]*+ : (?P<secret> [^\s"']++ )"""
_HEADER = r"""(?ix) (?: \bbearer | authorization\\?["']?[:=]\ *\\?["']?(?P<scheme>basic|token) ) \ +
    (?P<secret> [\w.+/~=-]{7,}[\w+/=] )"""
_COOKIE = r"""(?i)\bcookie\\?["']?: *\\?["']?(?P<secret>[\w.-]++=[^\n"'\\]{16,})"""
_NAMES = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_NAME = r"""(?i:
    (?P<name> (?P<flag>--)? [\w-]{0,60}
        (?: pass(?:word|wd|phrase)? | pwd | secret | token | key(?:_base)? | credentials? | auth ) )
    (?P<suffix>) )"""
# For a second pass. In the first, `auth_url=...?token=...` would hide the assignment inside it.
_SUFFIX = r"(?P<suffix> (?: [_-] [a-z\d]{1,15}+ ){1,2}"
_ASSIGNMENT = rf"""(?x) (?<![\w-]) {_NAME}
    (?P<sign> :[ \t] [\w\[\]| ]{{1,30}}+ = [ \t]{{0,20}}+ (?=["'])  # with a type
      | (?: \\?["']?\]? | \*\* ) [ \t]{{0,20}}+ (?: :=|=>|:\*\*|[:=] ) [ \t]{{0,20}}+
      | > (?= [^<\s]{{4,200}}+ </ )
      | (?(flag) \  | (?i:\ is\ ) ) )
    (?: (?= \\?(?P<quote>["'`]) (?P<quoted> [^\n"'`]{{4,}}? ) \\?(?P=quote) )
      | (?![=:-]) (?P<bare> [^\s"'`,;&\\(){{}}\[\]<>]{{4,}}+ ) (?P<call> [(\[] )? )
"""
# In a .env file, a value runs to the end of its line, whatever it holds.
_ENV_LINE = rf"""(?xm) (?<![\w?&-]) (?=[A-Z\d_]{{1,90}}+=) {_NAME} (?P<sign>=)
    (?! [\w.]++ [(\[] \S{{0,200}} [)\]],? \r?$ )  # a call
    (?P<bare> [^\s"'`\\]{{8,200}}+ ) (?<![,;]) (?= [ \t\r]*+ $ )
"""
_ASSIGNMENTS = [_ASSIGNMENT, _ENV_LINE]
_ASSIGNMENTS += [pattern.replace("(?P<suffix>", _SUFFIX) for pattern in _ASSIGNMENTS]
# After a telling name, these say which one it is. Others, as in TOKEN_TYPE, say something about it.
_WHICH = (
    r"(?i)(?:[_-](?:prod(?:uction)?|dev(?:elopment)?|test|stag(?:e|ing)|live|local|old|new"
    r"|primary|secondary|backup|value|v?\d+))*"
)
_NOT_THE_SECRET = r"(?i).*[_-](?:id|file|path|dir|ur[il]|name|arn|hash|sha\d*|fingerprint)"
_SIGIL = r"[<{%*/~\[]\D|\.\.?/"  # of a placeholder or a path
_PLACEHOLDER = (
    r"(?i)\$\D|.*(?:\$\{|\{\{|xxxx|\*\*\*|\.\.\.|…|://)|your[_ -]"
    r"|(?:true|false|none|null|undefined|required|string|password|secret|token)$"
)
_REFERENCE = r"[A-Za-z_]+\d{0,3}(?:[._]+[A-Za-z]+\d{0,3})+|[A-Z_]+"  # to a variable
_PASSWORD_NAME = r"(?i).*(?:password|passwd|passphrase|[_-]pass|[_-]pwd)"
_VAGUE_NAME = r"(?i)(?!.*(?:api|access|secret|private|auth|sign|crypt|master|account)).*key|auth"


class Masked(NamedTuple):
    text: str
    secrets: int  # different ones: a key that is there twice counts once


class MaskedTurns(NamedTuple):
    turns: list[Turn]
    secrets: int


def mask(text: str, known: Iterable[str] = ()) -> Masked:
    """`known` are values to mask too, however they look."""
    found = {value for value in known if value in text}
    for value in sorted(found, key=len, reverse=True):
        text = text.replace(value, MASK)
    text = _mask_new(text, found)
    return Masked(_masker_of_repeats(found)(text), len(found))


def mask_turns(turns: Sequence[Turn]) -> MaskedTurns:
    """A password that is named as one in any turn is masked in all of them."""
    found: set[str] = set()
    masked = [turn.with_texts(lambda text: _mask_new(text, found)) for turn in turns]
    if found:
        mask_repeats = _masker_of_repeats(found)
        masked = [turn.with_texts(mask_repeats) for turn in masked]
    return MaskedTurns(masked, len(found))


def masker_for(texts: Iterable[str], values: Iterable[str]) -> Callable[[str], str] | None:
    """A function that masks any of these texts, also of the known `values`. None if all are clean.

    It searches each text once, however often it comes, and keeps only those that have a secret.
    """
    found: set[str] = set()
    known, searched, changed = {value for value in values if value}, set(), {}
    for text in texts:
        if hash(text) not in searched:
            searched.add(hash(text))
            if (clean := _mask_new(text, found)) != text:
                changed[text] = clean
            found.update(value for value in known if value in text)
    if not found:
        return None
    # A password such as "postgres" is also a word, and stays where it is used as one.
    repeated = sorted((s for s in found if s in known or _is_jumbled(s)), key=len, reverse=True)

    def masked(text: str) -> str:
        text = changed.get(text, text)
        for secret in repeated:
            text = text.replace(secret, MASK)
        return text

    return masked


def in_variables(environs: Iterable[Mapping[str, str]]) -> set[str]:
    """The values of those that are named like a secret."""
    items = (item for environ in environs for item in environ.items())
    return {v for name, v in items if len(v) >= 8 and re.search("KEY|TOKEN|SECRET|PASS", name)}


def _mask_new(text: str, found: set[str]) -> str:
    return _masked(text, _spans(text), found)


def _masked(text: str, spans: Iterable[_Span], found: set[str]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], MASK]
            found.add(text[start:end])
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _masker_of_repeats(found: set[str]) -> Callable[[str], str]:
    # A password such as "postgres" is also a word, and stays where it is used as one.
    wanted = set(filter(_is_jumbled, found))
    lengths: dict[str, set[int]] = {}  # by how they start
    for secret in wanted:
        lengths.setdefault(secret[:_SHORTEST], set()).add(len(secret))

    def spans(text: str) -> Iterator[_Span]:
        for word in re.finditer(rf"\S{{{_SHORTEST},}}", text) if wanted else ():
            for start in range(word.start(), word.end() - _SHORTEST + 1):
                for length in lengths.get(text[start : start + _SHORTEST], ()):
                    if text[start : start + length] in wanted:
                        yield start, min(start + length, len(text))

    return lambda text: _masked(text, spans(text), set())


def _spans(text: str) -> list[_Span]:
    lower = text.lower()

    def matches(pattern: str, *cues: str) -> list[re.Match[str]]:
        return list(re.finditer(pattern, text)) if any(cue in lower for cue in cues) else []

    hits = [m for m in matches(_PRIVATE_KEY, "private key") if m["begin"] or m["end"]]
    hits += matches(_WEBHOOK, "hooks") + matches(_COOKIE, "cookie")
    headers = matches(_HEADER, "bearer", "authorization")
    hits += [m for m in headers if m["scheme"] or _is_token(m["secret"])]
    logins = matches(_URL_PASSWORD, "://") + matches(_CURL_PASSWORD, "curl")
    hits += [m for m in logins if not _stands_in(m["secret"])]
    spans = [hit.span("secret") for hit in hits]
    for prefix, rest in _ISSUED.items():
        if prefix in text:
            start = r"(?a)(?:(?<![\w-])|(?<=\\n))"
            if prefix.startswith("k_"):  # Stripe's secret and restricted keys
                start += "[sr]"
            spans += [m.span() for m in re.finditer(start + re.escape(prefix) + rest, text)]
    if any(name in lower for name in _NAMES):
        spans += filter(None, map(_assigned, _assignments(text)))
    return spans


def _assignments(text: str) -> Iterator[re.Match[str]]:
    """Each is within one line. Few lines have a telling name, so the others are not searched."""
    patterns = [re.compile(pattern) for pattern in _ASSIGNMENTS]
    name, start = re.compile("|".join(_NAMES)), 0
    for line in text.split("\n"):
        if name.search(line.lower()):
            for pattern in patterns:
                yield from pattern.finditer(text, start, start + len(line))
        start += len(line) + 1


def _assigned(match: re.Match[str]) -> _Span | None:
    """Where the value is, if it is a secret and not code or prose about one."""
    name, sign, quoted = match["name"], match["sign"], match.groupdict().get("quoted")
    value = quoted or match["bare"].rstrip(".:?")
    if match.groupdict().get("call") or _stands_in(value):
        return None
    in_shell = sign == "=" and bool(match["flag"] or name.isupper())
    is_literal = bool(quoted) or in_shell or sign == ">"
    is_reference = len(value) < 100 and re.fullmatch(_REFERENCE, value)
    if is_reference and (not is_literal or value.isupper()):
        return None
    if not re.fullmatch(_WHICH, match["suffix"]):
        suffix = match["suffix"]
        is_public = "pub" in (name + suffix).lower() or re.fullmatch(_NOT_THE_SECRET, suffix)
        secret = not is_public and _is_random(value)
    elif re.fullmatch(_PASSWORD_NAME, name):
        secret = is_literal or _is_jumbled(value) or value.isdigit()
    elif re.fullmatch(_VAGUE_NAME, name) or name.lower().endswith("pass"):
        secret = "pub" not in name.lower() and _is_random(value)
    else:
        secret = len(value) >= 8 and " " not in value and (in_shell or _is_token(value))
    start = match.start("quoted" if quoted else "bare")
    return (start, start + len(value)) if secret else None


def _stands_in(value: str) -> bool:
    """A placeholder or a path. A random value may start like one by chance."""
    changes = len(re.findall(r"(?=[a-z][A-Z]|\d[A-Za-z]|[A-Za-z]\d)", value))
    is_path = value[0] in "/~." and not re.fullmatch(r"[A-Za-z\d/+=]{32,}", value)
    is_scrambled = len(value) >= _SHORTEST and changes * 5 > len(value) and not is_path
    return bool(re.match(_PLACEHOLDER, value) or (re.match(_SIGIL, value) and not is_scrambled))


def _is_jumbled(value: str) -> bool:
    is_long = len(value) >= _SHORTEST
    return is_long and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _is_token(value: str) -> bool:
    changes_of_case = len(re.findall(r"[a-z][A-Z]", value))
    return _is_jumbled(value) or changes_of_case * 5 > len(value)


def _is_random(value: str) -> bool:
    return len(value) >= 16 and " " not in value and len(re.findall(r"\d[A-Za-z]", value)) >= 3
