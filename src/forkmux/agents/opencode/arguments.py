"""OpenCode's command line, and the permissions that go with it."""

import json
from collections.abc import Mapping, Sequence

from forkmux.agents import Part, names, parts
from forkmux.agents.kit import records
from forkmux.agents.kit.flags import FlagTable
from forkmux.model import Environ, NamedTuple, UsageError
from forkmux.model.conversation import Permission, Settings

# On a message that names no real agent, so that a resume keeps the user's default agent and model.
NO_AGENT = "imported"
RULES = "OPENCODE_PERMISSION"  # has no flag, so it is stored as an option NAME=JSON

# By default OpenCode asks for nothing, and `plan` still runs any command. "*_*" is MCP tools.
_ASK = {"bash": {"*": "ask"}, "webfetch": "ask", "*_*": "ask"}
# Each pattern matches every file. If the last were "*", OpenCode would also take the editing tools
# out of the prompt, and the fork could not use its parent's prompt cache.
_NO_EDITS = {"*": "deny", "***": "deny"}
_RULES = {
    Permission.READ_ONLY: _ASK | {"edit": _NO_EDITS},
    Permission.ASK: _ASK | {"edit": "ask"},
    Permission.EDIT: _ASK,
}
_VALUES = names(
    "--model --session --prompt --agent --log-level --port --hostname --mdns-domain --cors "
    "--replay-limit"
)

FLAGS = FlagTable(
    aliases={"-c": "--continue", "-m": "--model", "-s": "--session"}
    | {"--yolo": "--auto", "--dangerously-skip-permissions": "--auto"},
    values=_VALUES,
    subcommands=names(
        "acp agent auth completion console db debug export generate github import mcp models plug "
        "plugin providers run serve session stats uninstall upgrade web"
    ),
    no_conversation=("-h", "--help", "-v", "--version"),
    subcommand_after_dashes=True,
    conversation_only=(*_VALUES, "--auto"),
    login=("auth", "login"),
    levels={Permission.READ_ONLY: ("--agent=plan",), Permission.BYPASS: ("--auto",)},
    bypass="--auto",
    modes=("--agent",),
    rules_variable=RULES,
)


class Choice(NamedTuple):
    """What a prompt is sent with."""

    agent: str | None = None
    model: str | None = None  # provider/model
    auto: bool = False  # whatever would be asked is approved
    rules: Sequence[records.Record] = ()  # the agent's, in order, if they are known


def given(words: Sequence[str]) -> Choice:
    flags = FLAGS.given(words)
    return Choice(flags.get("--agent"), flags.get("--model"), "--auto" in flags)


def model_of(message: records.Record) -> str | None:
    given = records.inside(message, "model")
    provider, model = (records.name(given.get(key)) for key in ("providerID", "modelID"))
    return f"{provider}/{model}" if model else None


def choice(settings: Settings) -> Choice:
    provider, _, model = (settings.model or "/").partition("/")
    if settings.model and not (provider and model):
        cause = f"OpenCode names a model as provider/model, and {settings.model} is not one."
        raise UsageError(cause, "`opencode models` lists them.")
    return given(FLAGS.mode_of(settings))._replace(model=settings.model)


def as_settings(chosen: Choice, words: Sequence[str], environ: Environ) -> Settings:
    mode: tuple[str, ...] = (f"--agent={chosen.agent}",) if chosen.agent else ()
    if chosen.auto:
        mode += ("--auto",)
    options: tuple[str, ...] = ("--pure",) if "--pure" in words else ()
    if environ.get(RULES):
        options += (f"{RULES}={environ[RULES]}",)
    is_unknown = not chosen.rules and chosen.agent not in (None, "build", "plan")
    return Settings(chosen.model, _level(chosen), mode, options, assumed=is_unknown)


def variables(settings: Settings, environ: Environ) -> dict[str, str]:
    choice(settings)  # refuses a model that OpenCode would not find
    rules = _stored_rules(settings) or environ.get(RULES, "")
    if not settings.mode and settings.permission in _RULES:
        rules = json.dumps(_narrowed(records.parse(rules.encode()), _RULES[settings.permission]))
    return {RULES: rules} if rules else {}


class Rules(Part, parts.Rules):
    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        """Asking takes the place of allowing, so that an exception to a denial has a way."""

        def asking(rule: object) -> object:
            if isinstance(rule, dict):
                return {pattern: asking(action) for pattern, action in rule.items()}
            return "ask" if rule == "allow" else rule

        rules = {name: asking(rule) for name, rule in _rules(settings).items()}
        return _with_rules(settings.with_permission(level), rules)

    def widened(self, settings: Settings, level: Permission) -> Settings:
        """A level that we gave it is a set of rules, which would otherwise pass for the user's."""
        rules = _rules(settings)
        is_level = isinstance(rules.get("edit"), str) or rules.get("edit") == _NO_EDITS
        if is_level and all(name in rules for name in _ASK):
            del rules["edit"]
        return _with_rules(settings.with_permission(level), rules)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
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


def _stored_rules(settings: Settings) -> str:
    return next(reversed(settings.values(RULES)), "")


def _rules(settings: Settings) -> records.Record:
    return records.parse(_stored_rules(settings).encode())


def _with_rules(settings: Settings, rules: records.Record) -> Settings:
    return settings.without(RULES).adding(f"{RULES}={json.dumps(rules)}") if rules else settings


def _narrowed(rules: records.Record, limits: Mapping[str, object]) -> records.Record:
    """`rules` under `limits`, with their denials kept. The last rule that matches wins."""
    narrowed = {name: rule for name, rule in rules.items() if name not in limits}
    for name, limit in limits.items():
        rule = rules.get(name, rules.get("*"))
        if rule == "deny":
            narrowed[name] = "deny"
        elif isinstance(rule, dict) and limit != _NO_EDITS:
            narrowed[name] = {"*": "ask"} | {key: "deny" for key in rule if rule[key] == "deny"}
        else:
            narrowed[name] = limit
    return narrowed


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


def _actions(rules: Sequence[records.Record], tool: str) -> list[str]:
    """What happens by default, and then each exception."""
    actions = ["ask"]
    for rule in rules:
        if rule["permission"] in ("*", tool):
            actions = [*(actions if rule["pattern"] != "*" else []), rule["action"]]
    return actions
