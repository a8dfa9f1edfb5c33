"""Add another endpoint or CLI as an agent, check it, or log in to it.

Commands are run as written. forkmux stores no key: name the variable that holds
it, in single quotes so that your shell leaves it alone.

examples:
  forkmux provider add gateway --family claude --argv \\
    'env ANTHROPIC_BASE_URL=https://llm.example ANTHROPIC_AUTH_TOKEN=$KEY claude'
  forkmux provider add tool --argv tool --prompt-flag=-i --login 'tool login'
  forkmux provider doctor
"""

import argparse
import time

from forkmux.cli import output
from forkmux.cli.parser import add_actions
from forkmux.core.app import App
from forkmux.core.runs import focus
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.model.text import one_line
from forkmux.present import cells
from forkmux.present.providers import health_summary
from forkmux.workflows.providers import provider_health, providers
from forkmux.workflows.providers.provider_health import Health
from forkmux.workflows.providers.providers import Row

_ANSWERS: dict[bool | None, cells.Cell] = {
    True: ("yes", "green"),
    False: ("no", "red"),
    None: ("unknown", "dim"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser, _add, _list, _doctor, _login, _remove)
    for action in ("add", "login", "remove"):
        actions[action].add_argument("name", metavar="NAME")
    actions["doctor"].add_argument("names", metavar="NAME", nargs="*", help="default: all")
    actions["doctor"].add_argument("--refresh", action="store_true", help="use no earlier result")
    _configure_add(actions["add"])


def _configure_add(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--argv", metavar="CMD", help="starts it; may begin `env NAME=VALUE` (default: NAME)")
    add("--family", metavar="AGENT", help="the adapter that understands it, such as claude")
    add("--resume", metavar="CMD", help="opens its past conversations")
    add("--prompt-flag", metavar="FLAG", help="takes a first prompt; write --prompt-flag=-p")
    add("--login", metavar="CMD", help="logs in")
    add("--auth-probe", metavar="TEXT", help="what it shows at the start when logged out")
    add("--process", metavar="NAME", help="its name in `ps` (default: found by starting it)")
    add("--use-login", action="store_true", help="send its endpoint your stored login, for a key")
    add("--history-budget", type=_count, metavar="N", help="characters of history that it gets")
    add("--no-probe", action="store_true", help="do not start it")
    add("--replace", action="store_true", help="replace one of this name")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above zero")
    return int(text)


def run(args: argparse.Namespace, app: App) -> None:
    args.action(args, app)


def _add(args: argparse.Namespace, app: App) -> None:
    """Try a provider, and save it in the config."""
    optional = {field: getattr(args, field) or None for field in Provider._fields[1:]}
    provider = Provider(args.name if args.argv is None else args.argv, **optional)
    if output.has_terminal() and (question := providers.login_question(args.name, provider)):
        provider = provider._replace(use_login=output.confirm(question, yes=False) or None)
    row, warnings = providers.add(
        app, args.name, provider, replace=args.replace, try_it=not args.no_probe
    )
    for warning in warnings:
        output.notice(f"Warning: {warning}")
    if args.json:
        output.say_json({**_as_json(row), "warnings": warnings})
    else:
        output.say(f"Added {row.name}. Fork into it with `child --to {row.name}`.")


def _list(args: argparse.Namespace, app: App) -> None:
    """List the providers, with their health as last checked."""
    rows = [row for row in providers.rows(app) if row.provider]
    if args.json:
        output.say_json([_as_json(row) for row in rows])
    elif rows:
        output.table(["NAME", "FAMILY", "HEALTH", "COMMAND"], [*map(_list_cells, rows)])
    else:
        output.notice("There is no provider yet. Add one with `forkmux provider add`.")


def _doctor(args: argparse.Namespace, app: App) -> None:
    """Check that each is installed, detected and logged in."""
    names = [providers.known_agent(app, name).name for name in args.names]
    found = provider_health.check(
        app, names or [row.name for row in providers.rows(app)], refresh=args.refresh
    )
    if args.json:
        output.say_json([health._asdict() for health in found])
    elif found:
        headings = ["NAME", "INSTALLED", "DETECTED", "LOGGED IN", "CHECKED", "DETAIL"]
        output.table(headings, [*map(_doctor_cells, found)])
    else:
        output.notice("No agent is installed, and there is no provider yet.")


def _login(args: argparse.Namespace, app: App) -> None:
    """Open the vendor's own login in tmux."""
    pane = providers.login(app, args.name)
    if args.json:
        output.say_json({"name": args.name, "pane": pane.id, "attach": pane.attach_command()})
    elif attach := focus.go_to(app, pane):
        output.say(f"The login of {args.name} is open in pane {pane.id}. To see it, run: {attach}")


def _remove(args: argparse.Namespace, app: App) -> None:
    """Take a provider out of the config. Its own files stay."""
    provider = providers.remove(app, args.name)
    if args.json:
        output.say_json(_as_json(Row(args.name, provider, provider.family, None)))
    else:
        output.say(f"Removed {args.name}.")


def _as_json(row: Row) -> dict[str, object]:
    written = row.provider._asdict() if row.provider else {}
    health = row.health._asdict() if row.health else None
    return {"name": row.name, **written, "family": row.family, "health": health}


def _list_cells(row: Row) -> list[cells.Cell]:
    health: cells.Cell = ("not checked", "dim")
    if row.health:
        health = (health_summary(row.health), "green" if row.health.is_good else "yellow")
    command = one_line(mask(row.provider.argv).text, 100) if row.provider else ""
    return [row.name, row.family or "own harness", health, command]


def _doctor_cells(health: Health) -> list[cells.Cell]:
    answers = (_ANSWERS[answer] for answer in (health.installed, health.detected, health.logged_in))
    minutes = int(time.time() - health.checked) // 60
    checked = f"{minutes} min ago" if minutes else "now"
    return [health.name, *answers, (checked, "dim"), one_line(health.detail, 120)]
