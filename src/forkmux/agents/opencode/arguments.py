"""OpenCode's command line, and the permissions that go with it."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.model.errors import UsageError
from forkmux.model.settings import Permission, Settings

# On a message that names no real agent, so that a resume keeps the user's default agent and model.
NO_AGENT = "imported"
RULES = "OPENCODE_PERMISSION"  # has no flag, so it is stored as an option NAME=JSON

AUTO = ("--auto", "--yolo", "--dangerously-skip-permissions")
WITH_VALUE = (
    *("-m", "--model", "-s", "--session", "--prompt", "--agent", "--log-level", "--port"),
    *("--hostname", "--mdns-domain", "--cors", "--replay-limit"),
)
_COMMANDS = (
    *("acp", "agent", "auth", "completion", "console", "db", "debug", "export", "generate"),
    *("github", "import", "mcp", "models", "plug", "plugin", "providers", "run", "serve"),
    *("session", "stats", "uninstall", "upgrade", "web"),
)
# By default OpenCode asks for nothing, and `plan` still runs any command. "*_*" is MCP tools.
_ASK = {"bash": {"*": "ask"}, "webfetch": "ask", "*_*": "ask"}
_RULES = {
    Permission.READ_ONLY: _ASK | {"edit": "deny"},
    Permission.ASK: _ASK | {"edit": "ask"},
    Permission.EDIT: _ASK,
}
_MODES = {Permission.READ_ONLY: ("--agent=plan",), Permission.BYPASS: ("--auto",)}


class Choice(NamedTuple):
    """What a prompt is sent with."""

    agent: str | None = None
    model: str | None = None  # provider/model
    auto: bool = False  # whatever would be asked is approved
    rules: Sequence[Record] = ()  # the agent's, in order, if they are known


def is_interactive(words: Sequence[str]) -> bool:
    rest, first = iter(words), None
    for word in rest:
        if word in ("-h", "--help", "-v", "--version"):
            return False
        if word in WITH_VALUE:
            next(rest, None)
        elif not word.startswith("-"):
            first = first or word
    return first not in _COMMANDS


def value_of(words: Sequence[str], *flags: str) -> str | None:
    found = None
    for word, following in zip(words, [*words[1:], None], strict=False):
        flag, equals, value = word.partition("=")
        if flag in flags:
            found = value if equals else following
    return found


def given(words: Sequence[str]) -> Choice:
    auto = any(word in AUTO for word in words)
    return Choice(value_of(words, "--agent"), value_of(words, "-m", "--model"), auto)


def model_of(message: Record) -> str | None:
    model = message.get("model") or {}
    return f"{model['providerID']}/{model['modelID']}" if model.get("modelID") else None


def choice(settings: Settings) -> Choice:
    provider, _, model = (settings.model or "/").partition("/")
    if settings.model and not (provider and model):
        raise UsageError(
            f"OpenCode names a model as provider/model, and {settings.model} is not one.",
            "`opencode models` lists them.",
        )
    return given(_mode(settings))._replace(model=settings.model)


def as_settings(chosen: Choice, words: Sequence[str], environ: Mapping[str, str]) -> Settings:
    mode = (f"--agent={chosen.agent}",) * bool(chosen.agent) + ("--auto",) * chosen.auto
    options = ("--pure",) * ("--pure" in words)
    if environ.get(RULES):
        options += (f"{RULES}={environ[RULES]}",)
    is_unknown = not chosen.rules and chosen.agent not in (None, "build", "plan")
    return Settings(chosen.model, _level(chosen), mode, options, assumed=is_unknown)


def for_settings(
    settings: Settings, environ: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Arguments and variables."""
    model = choice(settings).model
    words = [f"--model={model}"] * bool(model) + list(_mode(settings))
    words += [option for option in settings.options if option.startswith("-")]
    rules = value_of(settings.options, RULES) or environ.get(RULES, "")
    if not settings.mode and settings.permission in _RULES:
        rules = json.dumps(_narrowed(records.parse(rules.encode()), _RULES[settings.permission]))
    return words, {RULES: rules} if rules else {}


def without_grants(settings: Settings) -> Settings:
    """Asking takes the place of allowing, so that an exception to a denial still has a way."""

    def asking(rule: object) -> object:
        if isinstance(rule, dict):
            return {pattern: asking(action) for pattern, action in rule.items()}
        return "ask" if rule == "allow" else rule

    return _with_rules(settings, {name: asking(rule) for name, rule in _rules(settings).items()})


def with_denials_of(settings: Settings, other: Settings) -> Settings:
    rules = _rules(settings)
    for name, rule in _rules(other).items():
        own = rules.pop(name, None)  # so that it goes last, where it wins
        if "deny" in (rule, own):
            rules[name] = "deny"
        elif isinstance(rule, dict):
            denied = {pattern: "deny" for pattern in rule if rule[pattern] == "deny"}
            patterns = {"*": own} if isinstance(own, str) else own or {}
            rules[name] = {k: v for k, v in patterns.items() if k not in denied} | denied
        elif own:
            rules[name] = own
    return _with_rules(settings, rules)


def _rules(settings: Settings) -> Record:
    return records.parse((value_of(settings.options, RULES) or "").encode())


def _with_rules(settings: Settings, rules: Record) -> Settings:
    if not rules:
        return settings
    others = [option for option in settings.options if not option.startswith(RULES)]
    return settings._replace(options=(*others, f"{RULES}={json.dumps(rules)}"))


def _narrowed(rules: Record, limits: Mapping[str, object]) -> Record:
    """`rules` under `limits`, with their denials kept. The last rule that matches wins."""
    narrowed = {name: rule for name, rule in rules.items() if name not in limits}
    for name, limit in limits.items():
        rule = rules.get(name, rules.get("*"))
        if "deny" in (rule, limit):
            narrowed[name] = "deny"
        elif isinstance(rule, dict):
            narrowed[name] = {"*": "ask"} | {key: "deny" for key in rule if rule[key] == "deny"}
        else:
            narrowed[name] = limit
    return narrowed


def _mode(settings: Settings) -> tuple[str, ...]:
    if settings.mode or settings.permission is None:
        return settings.mode
    return _MODES.get(settings.permission, ())


def _level(chosen: Choice) -> Permission:
    if not chosen.rules:
        if chosen.agent not in (None, "build"):  # it may be one that cannot edit
            return Permission.READ_ONLY
        return Permission.BYPASS if chosen.auto else Permission.ASK
    edit, bash = _actions(chosen.rules, "edit"), _actions(chosen.rules, "bash")
    if edit[0] == "deny":
        return Permission.READ_ONLY
    if bash[0] == "deny":
        return Permission.ASK
    if chosen.auto:
        return Permission.BYPASS
    return Permission.EDIT if set(edit) == {"allow"} else Permission.ASK


def _actions(rules: Sequence[Record], tool: str) -> list[str]:
    """What happens by default, and then each exception."""
    actions = ["ask"]
    for rule in rules:
        if rule["permission"] in ("*", tool):
            actions = [*(actions if rule["pattern"] != "*" else []), rule["action"]]
    return actions
