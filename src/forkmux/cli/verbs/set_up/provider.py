"""Add another endpoint or CLI as an agent, check it, or log in.

Commands are run as written. forkmux stores no key: name the variable that holds
it, in single quotes so that your shell leaves it alone.

examples:
  forkmux provider add gateway --family claude --argv \\
    'env ANTHROPIC_BASE_URL=https://ai.example ANTHROPIC_AUTH_TOKEN=$KEY claude'
  forkmux provider add tool --argv tool --prompt-flag=-i --login 'tool login'
  forkmux provider doctor
"""

from forkmux.cli import output
from forkmux.cli.parser import count
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model.providers import Provider
from forkmux.present.providers import as_json, health_json, health_table, login_json, table
from forkmux.workflows.providers import provider_health, providers

HAS_JSON = False  # each action has it


def configure(parser: Parser) -> None:
    actions = parser.add_actions(_add, _list, _doctor, _login, _remove)
    for action in ("add", "login", "remove"):
        actions[action].add_argument("name", metavar="NAME")
    actions["doctor"].add_argument("names", metavar="NAME", nargs="*", help="default: all")
    actions["doctor"].add_argument("--refresh", action="store_true", help="use no earlier result")
    _configure_add(actions["add"])


def _configure_add(parser: Parser) -> None:
    add = parser.add_argument
    add("--argv", metavar="CMD", help="starts it; may begin `env NAME=VALUE` (default: NAME)")
    add("--family", metavar="AGENT", help="the adapter that understands it, such as claude")
    add("--resume", metavar="CMD", help="opens its past conversations")
    add("--prompt-flag", metavar="FLAG", help="takes a first prompt; write --prompt-flag=-p")
    add("--login", metavar="CMD", help="logs in")
    add("--auth-probe", metavar="TEXT", help="what it shows at the start when logged out")
    add("--process", metavar="NAME", help="its name in `ps` (default: found by starting it)")
    add("--use-login", action="store_true", help="send its endpoint your stored login, for a key")
    add("--history-budget", type=count, metavar="N", help="characters of history that it gets")
    add("--no-probe", action="store_true", help="do not start it")
    add("--replace", action="store_true", help="replace one of this name")


def run(args: Args, app: App) -> object:
    return args.action(args, app)


def _add(args: Args, app: App) -> Report:
    """Try a provider, and save it in the config."""
    optional = {key: getattr(args, key) or None for key in Provider._fields if key != "argv"}
    provider = Provider(args.name if args.argv is None else args.argv, **optional)
    if output.has_terminal() and (question := providers.login_question(args.name, provider)):
        provider = provider._replace(use_login=output.confirm(args, question) or None)
    try_it = not args.no_probe
    row, warnings = providers.add(app, args.name, provider, replace=args.replace, try_it=try_it)
    for warning in warnings:
        app.warn(warning)
    line = f"Added {row.name}. Fork into it with `child --to {row.name}`."
    return Report({**as_json(row), "warnings": warnings}, [line])


def _list(args: Args, app: App) -> Report:
    """List the providers, with their health as last checked."""
    rows = [row for row in providers.rows(app) if row.provider]
    return Report([as_json(row) for row in rows], [table(rows)])


def _doctor(args: Args, app: App) -> Report:
    """Check that each is installed, detected and logged in."""
    names = [providers.known_agent(app, name).name for name in args.names]
    names = names or [row.name for row in providers.rows(app)]
    found = provider_health.check(app, names, refresh=args.refresh)
    return Report([health_json(health) for health in found], [health_table(found)])


def _login(args: Args, app: App) -> Report:
    """Open the vendor's own login in tmux."""
    if args.json:
        return Report(login_json(args.name, providers.login(app, args.name)))
    pane, attach = providers.go_to_login(app, args.name)
    line = f"The login of {args.name} is open in pane {pane.id}. To see it, run: {attach}"
    return Report(None, [line] if attach else [])


def _remove(args: Args, app: App) -> Report:
    """Take a provider out of the config. Its own files stay."""
    provider = providers.remove(app, args.name)
    row = providers.Row(args.name, provider, provider.family, health=None)
    return Report(as_json(row), [f"Removed {args.name}."])
