"""Copilot CLI's command line, and the mode and restrictions that a conversation has."""

import os

from forkmux.agents import Handle, Instance, Part, names, parts
from forkmux.agents.copilot import events, screen
from forkmux.agents.copilot.sessions import Sessions
from forkmux.agents.kit import option_files, records
from forkmux.agents.kit.flags import FlagTable, Option
from forkmux.agents.kit.records import Record, inside
from forkmux.agents.wrapping import launchers
from forkmux.model.conversation import Permission, Settings
from forkmux.system.processes import Process, Table

ALL, ALL_VARIABLE = "--allow-all", "COPILOT_ALLOW_ALL"
_ALL_TOOLS, _EDITS = "--allow-all-tools", "--allow-tool=write"
_PLAN, _INTERACTIVE = "--mode=plan", "--mode=interactive"
_PARTS_OF_ALL = (_ALL_TOOLS, "--allow-all-paths", "--allow-all-urls")
_ONLY, _SERVERS = "--available-tools", "--additional-mcp-config"
_GRANTS = ("--allow-tool", "--allow-url", "--add-dir", "--assisted-approval", *_PARTS_OF_ALL)
_LIMITS = names(
    "--deny-tool --deny-url --excluded-tools --secret-env-vars --disallow-temp-dir "
    "--disable-mcp-server --disable-builtin-mcps --no-remote --no-remote-export --sandbox"
)
_OTHERS = names(
    "--agent --plugin-dir --enable-mcp-server --max-ai-credits --no-ask-user --no-auto-update "
    "--no-custom-instructions --disable-client-telemetry"
)
FLAGS = FlagTable(
    aliases={
        "-i": "--interactive",
        "-n": "--name",
        "-p": "--prompt",
        "-r": "--resume",
        "--yolo": ALL,
    },
    values=names(
        "-C --add-dir --add-github-mcp-tool --add-github-mcp-toolset --additional-mcp-config "
        "--agent --auto-tier --context --disable-mcp-server --dynamic-retrieval "
        "--enable-mcp-server --interactive --log-dir --log-level --max-ai-credits "
        "--max-autopilot-continues --mcp-github-auth --mode --model --name --plugin-dir --prompt "
        "--reasoning-effort --session-id --stream"
    ),
    optional=names("--bash-env --connect --mouse --resume"),
    lists=names(
        "--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools "
        "--secret-env-vars"
    ),
    subcommands=names(
        "app completion config help init instruction login lsp mcp memories plugin sandbox "
        "sessions skill update version workflow"
    ),
    no_conversation=names(
        "-h --help -v --version --prompt --silent --acp --server --environment-host"
    ),
    login=("login",),
    levels={
        Permission.READ_ONLY: (_PLAN,),
        Permission.ASK: (_INTERACTIVE,),
        Permission.EDIT: (_INTERACTIVE, _EDITS),
        Permission.BYPASS: (_INTERACTIVE, ALL),
    },
    bypass=ALL,
    modes=("--mode", "--plan", "--autopilot", _ALL_TOOLS),
    grants=(*_GRANTS, "--no-sandbox"),  # which only a provider's command gives a fork
    repeated=(*_GRANTS, *_LIMITS, *_OTHERS, _ONLY),
    last_wins=("--mode", "--model"),
)


def innermost(process: Process) -> Process:
    """npm's launcher waits for the native program. After /restart, that waits for another."""
    table = Table()

    def is_copilot(child: Process) -> bool:
        is_named = os.path.basename("".join(child.argv[:1])) == "copilot"
        # A tool has its parent's arguments from its fork until its exec.
        return is_named and child.argv != process.argv and FLAGS.is_interactive(child.argv[1:])

    while inner := next(filter(is_copilot, table.children(process.pid)), None):
        process = inner
    return process


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        process = innermost(instance.process) if instance else None
        options = FLAGS.parse(launchers.arguments(process)) if process else []
        given = {option.joined for option in options}
        if process and _allows_all_tools(process):
            given.add(_ALL_TOOLS)
        # This takes back those flags, and only the list of recent prompts has a trace of it.
        if "/reset-allowed-tools" in str(records.load(self.home / "command-history-state.json")):
            given -= set(_PARTS_OF_ALL)
        plans, allows_all = bool(given & {_PLAN, "--plan"}), ALL in given
        model = dict(options).get("--model")
        if handle and (path := Sessions(self.agent).locate(handle)):
            if change := events.latest(path, "session.mode_changed"):
                plans = inside(change, "data").get("newMode") == "plan"
            change = events.latest(path, "session.permissions_changed")
            allows_all |= is_allow_all(change)
            if process and events.time_of(change) > process.started and not is_allow_all(change):
                allows_all, given = False, given - set(_PARTS_OF_ALL)
            chosen = inside(events.latest(path, "session.model_change"), "data")
            model = records.name(chosen.get("newModel")) or model
        # It saves nothing before its first prompt, and /rewind can cut a change from the file.
        footer = (screen.of(instance).footer if instance else None) or ""
        plans |= " Plan ·" in footer
        allows_all = (allows_all or given.issuperset(_PARTS_OF_ALL)) and "· Manual" not in footer
        unasked = [ALL] if allows_all else [f for f in (*_PARTS_OF_ALL, _EDITS) if f in given]
        settings = _repeating(options, process.cwd() if process else None)
        return settings._replace(model=model).in_mode_of(_mode(plans, unasked))

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        path = Sessions(self.agent).changed_since(handle, since)
        changed = path and events.latest(
            path, "session.mode_changed", "session.permissions_changed"
        )
        return self.current(handle, None) if changed and events.time_of(changed) > since else None


class Rules(Part, parts.Rules):
    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        return settings.without(*_GRANTS).with_permission(level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        added = [option for option in other.given(*_LIMITS) if option not in settings.options]
        own, theirs = (_tools_in(one) for one in (settings, other))
        if theirs:  # two lists would add up
            shared = sorted(own & theirs if own else theirs) or ["none"]
            settings = settings.without(_ONLY).adding(*(f"{_ONLY}={tool}" for tool in shared))
        return settings.adding(*added)


def is_allow_all(change: Record) -> bool:
    return inside(change, "data").get("allowAllPermissionMode") == "on"


def _allows_all_tools(process: Process) -> bool:
    return process.environ().get(ALL_VARIABLE, "").strip().lower() in names("true 1 yes on y")


def _tools_in(settings: Settings) -> set[str]:
    return {tool for listed in settings.values(_ONLY) for tool in listed.split(",")}


def _mode(plans: bool, unasked: list[str]) -> Settings:
    """With all tools allowed it still asks about other folders and URLs, so that is no bypass."""
    level = Permission.EDIT if {_ALL_TOOLS, _EDITS} & set(unasked) else Permission.ASK
    if plans:
        level = Permission.READ_ONLY
    elif ALL in unasked:
        level = Permission.BYPASS
    return Settings(permission=level, mode=(_PLAN if plans else _INTERACTIVE, *unasked))


def _repeating(options: list[Option], cwd: str | None) -> Settings:
    settings = Settings()
    for option in options:
        flag, value = option
        if flag == _SERVERS and value and not value.startswith("@"):  # JSON, which may hold a key
            private = option_files.with_private(Settings(), _SERVERS, value.encode()).files
            settings = settings.adding(f"{flag}=@{private[0][0]}")
            settings = settings._replace(files=(*settings.files, *private))
        elif flag in ("--add-dir", "--plugin-dir", _SERVERS) and value:
            mark = "@" if flag == _SERVERS else ""
            path = os.path.join(cwd or "/", os.path.expanduser(value.removeprefix(mark)))
            settings = settings.adding(f"{flag}={mark}{path}")
        elif flag in FLAGS.repeated and option.joined not in (*_PARTS_OF_ALL, _EDITS):
            settings = settings.adding(option.joined)
    return settings
