"""Adding, listing and removing providers, and opening their own login and resume."""

import re
from collections.abc import Iterator, Sequence

from forkmux.agents import Agent, base, catalog, command_line, provider as configuration
from forkmux.agents.command_line import program_name
from forkmux.core import App
from forkmux.core.runs import focus, panes
from forkmux.model import ForkmuxError, NamedTuple, NeedsUser, NotFound, UsageError, few
from forkmux.model.conversation import Place, Settings
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.store import config_editor
from forkmux.system import files, paths, programs
from forkmux.system.probe import Probe, probe
from forkmux.system.tmux import Pane
from forkmux.workflows.providers import provider_health

_TRIAL_PROMPT = "Reply with the one word: ok"


class Row(NamedTuple):
    name: str
    provider: Provider | None  # None for an agent that is built in
    family: str | None  # None if no adapter understands it
    health: provider_health.Health | None  # as last checked


class Added(NamedTuple):
    row: Row
    warnings: list[str]


def rows(app: App) -> list[Row]:
    """The providers, and the built-in agents that are installed. This starts no program."""
    agents = (app.agents.get(name, app.environ) for name in app.agents.names())
    return [_row(app, a) for a in agents if a.name in app.config.providers or a.program()]


def add(
    app: App, name: str, provider: Provider, *, replace: bool = False, try_it: bool = True
) -> Added:
    _check(app, name, provider, replace=replace)
    agent = catalog.Catalog({name: provider}).get(name, app.agents.neutral(app.environ))
    warnings, seen = list(_advice(name, provider, agent)), None
    if isinstance(agent.obstacle, NeedsUser):  # the key is not needed until it runs
        warnings.append(f"{agent.obstacle.cause} {agent.obstacle.hint}")
    elif agent.obstacle:
        raise agent.obstacle
    elif try_it:
        agent.require_installed()
        if provider_health.needs_start(catalog.Catalog({name: provider}), agent):
            app.progress(f"Starting {name} on a throwaway tmux server.")
            seen = provider_health.start(agent)
            provider = provider._replace(process=provider.process or _process(name, provider, seen))
        warnings += _try_prompt_flag(app, provider, agent, seen)
    config_editor.set_entry(paths.config_file(), "providers", name, provider._asdict())
    app.reload_config()
    if try_it and not agent.obstacle:
        health = provider_health.judge(app.agents, agent, seen)
        provider_health.remember(app, agent, health)
        warnings += _problems(health)
    return Added(_row(app, agent), warnings)


def login_question(name: str, provider: Provider) -> str | None:
    """What to ask the user before adding a provider that has an endpoint and no key."""
    if provider.use_login is not None or not configuration.needs_login(name, provider):
        return None
    spec = configuration.spec_of(name, provider)
    endpoint = command_line.parse(provider.argv, name).assigned[spec.login_endpoint or ""]
    return f"{name} has no key. Send your {spec.title} login to {mask(endpoint).text}?"


def remove(app: App, name: str) -> Provider:
    provider = _configured(app, name)
    config_editor.remove_entry(paths.config_file(), "providers", name)
    provider_health.forget(app, name)
    app.reload_config()
    if users := [row.name for row in app.conversations.all() if row.agent == name]:
        app.notice(f"Add it again to revive {few(users, 5)}.")
    return provider


def login(app: App, name: str) -> Pane:
    """Open the vendor's own login. Whatever it stores, forkmux does not see."""
    agent, provider = known_agent(app, name), app.config.providers.get(name)
    provider_health.forget(app, name)
    command = provider.login if provider else None
    return _open(app, agent, command or agent.login_command(), app.call.cwd, f"{name}-login")


def go_to_login(app: App, name: str) -> tuple[Pane, str | None]:
    """Its pane, and the command to attach if the user could not be taken there."""
    pane = login(app, name)
    return pane, focus.go_to(app, pane)


def resume(app: App, name: str, folder: str) -> Pane:
    """Open a provider's own way back into its past conversations."""
    if not (command := _configured(app, name).resume):
        cause = f"The provider {name} has no command to resume with."
        raise ForkmuxError(cause, f'Add `resume = "..."` under [providers.{name}] in the config.')
    return _open(app, known_agent(app, name), command, folder, name)


def known_agent(app: App, name: str) -> Agent:
    if name not in app.agents.names():
        raise _unknown(name, app.agents.names())
    return app.agents.get(name, app.environ)


def _row(app: App, agent: Agent) -> Row:
    spec = agent.spec.name if agent.spec.adapter else None
    provider = app.config.providers.get(agent.name)
    return Row(agent.name, provider, spec, provider_health.cached(app, agent))


def _check(app: App, name: str, provider: Provider, *, replace: bool) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        cause = f"{name[:60]!r} cannot be a provider's name."
        raise UsageError(cause, "Use up to 40 letters, digits, dots, dashes and underscores.")
    if name in app.config.providers and not replace:
        raise ForkmuxError(f"There is a provider {name} already.", "Add --replace to change it.")
    spec = configuration.spec_of(name, provider)
    if provider.use_login and not spec.login_endpoint:
        cause = f"{spec.title} cannot be told to send its stored login to a provider."
        raise UsageError(cause, "Leave out --use-login.")
    for command in filter(None, [provider.resume, provider.login]):
        if objection := configuration.objection(name, command_line.parse(command, name), spec):
            raise objection
    if home := configuration.home_of(name, provider, app.environ):
        for other, theirs in app.config.providers.items():
            if other != name and configuration.home_of(other, theirs, app.environ) == home:
                cause = f"{paths.short(home)} is the folder of the provider {other}."
                raise UsageError(cause, "Give each provider its own.")


def _advice(name: str, provider: Provider, agent: Agent) -> Iterator[str]:
    if agent.caveat:
        yield agent.caveat
    known = configuration.known_spec(name, provider)
    if agent.spec.adapter and provider.prompt_flag:
        yield f"The prompt flag is not used, as the {agent.spec.title} adapter gives prompts."
    elif known and known.adapter and not agent.spec.adapter:
        yield (
            f"With a prompt flag, {name} runs without forkmux's adapter for {known.title}. "
            f"Give `--family {known.name}` in its place for forks with their history."
        )


def _process(name: str, provider: Provider, seen: Probe) -> str | None:
    """The name to know it by, unless it is known as it is."""
    if any(map(catalog.Catalog({name: provider}).recognise, seen.processes)):
        return None
    names = (program_name(name) for p in seen.processes for name in (catalog.script_of(p), p.name))
    return next(filter(configuration.is_distinctive, names), None)


def _try_prompt_flag(app: App, entry: Provider, agent: Agent, seen: Probe | None) -> Iterator[str]:
    flag = entry.prompt_flag
    if not flag or agent.spec.adapter or not seen:
        return
    app.progress(f"Trying {flag} with a short prompt, which may be one model call.")
    argv = agent.launcher.launch(base.LaunchRequest(None, ".", Settings(), _TRIAL_PROMPT)).argv
    tried = probe(argv, agent.environ, still=5, longest=30)
    if tried.exit_code == 0:
        yield (
            f"With {flag}, {agent.name} exits after one answer, so a fork with a prompt closes "
            "at once. Use a flag that keeps it open, if it has one."
        )
    elif tried.exit_code is not None:
        last_words = provider_health.last_words(tried)
        yield f"With {flag}, {agent.name} exits at once, with code {tried.exit_code}. {last_words}"


def _problems(health: provider_health.Health) -> Iterator[str]:
    if health.logged_in is False:
        yield f"{health.name} is not logged in. Run `forkmux provider login {health.name}`."
    if health.detected is None:
        yield f"{health.name} was started, and {health.detail}"
    elif not health.detected:
        yield (
            f"The process of {health.name} has no name of its own, so `child` cannot tell that "
            "it is the caller. Forks can still open in it."
        )


def _open(app: App, agent: Agent, command: str | Sequence[str], folder: str, title: str) -> Pane:
    agent.require_installed()
    environ = dict(agent.environ)
    if isinstance(command, str):
        line = command_line.parse(command, agent.name)
        variables = line.variables(environ)
        objection = configuration.objection(agent.name, line, agent.spec)
        if obstacle := objection or configuration.unset(agent.name, line, variables):
            raise obstacle
        environ |= variables
        command = line.argv(environ)
    if not programs.which(command[0], environ):
        raise programs.missing(command[0])
    anchor = app.tmux.pane(app.call.pane) if app.call.pane else None
    placement = panes.Placement(Place.WINDOW, title, title, anchor)
    program = panes.PaneCommand(command, environ, folder)
    return panes.open_pane(app, files.new_id(), program, placement)


def _configured(app: App, name: str) -> Provider:
    if name not in app.config.providers:
        raise _unknown(name, list(app.config.providers))
    return app.config.providers[name]


def _unknown(name: str, known: Sequence[str]) -> NotFound:
    hint = f"There are: {', '.join(known)}." if known else "Add one with `forkmux provider add`."
    return NotFound(f"There is no provider {name[:60]!r}.", hint)
