"""Agents that the user configures: another endpoint for a known CLI, or a CLI of its own."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from forkmux.agents import Agent, AgentSpec, command_line
from forkmux.agents.command_line import CommandLine, is_runtime, program_name, script_in
from forkmux.agents.registry import build, specs
from forkmux.agents.spec import matches
from forkmux.model import Environ, ForkmuxError, NeedsUser, UsageError
from forkmux.model.providers import Provider
from forkmux.system import paths

# Set for what we start, since two providers may differ in nothing but their arguments.
MARKER = "FORKMUX_PROVIDER"
_COMMON = (
    *("bunx", "docker", "env", "npm", "npx", "pipx", "pnpm", "ssh", "sudo", "uv", "uvx", "yarn"),
    *("MainThread", "__main__", "app", "cli", "index", "main", "run", "server", "start"),
    *("cat", "fish", "less", "sleep", "tail", "zsh"),
)
_KEY_NAME = r"(?i)(^|[_-])(api_?key|key|token|secret|password)$"


def configured(name: str, provider: Provider, environ: Environ) -> Agent:
    """The provider's agent. What keeps it from starting is raised by `require_installed`."""
    line, spec = command_line.parse(provider.argv, name), spec_of(name, provider)
    # A key may have been exported after the parent started.
    variables = line.variables({**os.environ, **environ})
    if is_running := _is_running_as(name, provider, environ):
        variables |= {key: environ[key] for key in line.assigned if key in environ}
    elif _has_own_account(name, line, spec):
        environ = {k: v for k, v in environ.items() if not _chooses_account(k, spec)}
    choosing = (value for key, value in variables.items() if _chooses_account(key, spec))
    if spec.endpoint_switch and any("://" in value for value in choosing):
        # One that runs on the stored login already was started so by the user.
        had_login = is_running and not environ.get(spec.endpoint_switch)
        on_login = provider.use_login or (had_login and needs_login(name, provider))
        variables[spec.endpoint_switch] = "" if on_login else "1"
    others = {key: value for key, value in environ.items() if key not in line.assigned}
    environ = {**others, **variables, MARKER: name}
    agent = build(name, spec, line.argv(environ), environ)
    agent.prompt_flag = provider.prompt_flag
    agent.obstacle = (
        agent.obstacle
        or objection(name, line, spec)
        or unset(name, line, variables)
        or _default_home(name, provider, line, environ)
        or _overridden(agent, provider)
    )
    if needs_login(name, provider) and variables.get(spec.endpoint_switch or ""):
        agent.caveat = (
            f"The provider {name} has no key, so {spec.title} starts logged out. Give it one, "
            "or add it again with --use-login to send your own login to its endpoint."
        )
    return agent


def needs_login(name: str, provider: Provider) -> bool:
    """Whether it names an endpoint and no key, so that only the stored login could serve."""
    assigned, spec = command_line.parse(provider.argv, name).assigned, spec_of(name, provider)
    keys = [key for key in assigned if matches(key, spec.key_variables)]
    return spec.login_endpoint in assigned and all(key.endswith("_HEADERS") for key in keys)


def spec_of(name: str, provider: Provider) -> AgentSpec:
    """The family that it names, else its program's. A prompt flag describes a harness."""
    if provider.family:
        if provider.family not in specs():
            families = (known for known, spec in specs().items() if spec.tested)
            cause = f"The provider {name} has the family {provider.family!r}, which is not known."
            hint = f"Use one of {', '.join(families)}, or none for a program with its own harness."
            raise UsageError(cause, hint)
        return specs()[provider.family]
    known = None if provider.prompt_flag else known_spec(name, provider)
    return known or AgentSpec(name, name, ())


def mistakes(providers: Mapping[str, Provider]) -> Iterator[tuple[str, str, ForkmuxError]]:
    """Each provider's name and key that would keep any process from being recognised."""
    for name, provider in providers.items():
        try:
            key = "argv"
            command_line.parse(provider.argv, name)
            key = "family"
            spec_of(name, provider)
        except ForkmuxError as error:
            yield name, key, error


def known_spec(name: str, provider: Provider) -> AgentSpec | None:
    program = _program(name, provider)
    by_program = (spec for spec in specs().values() if program in spec.programs)
    return next(by_program, None) or specs().get(name)


def own_programs(providers: Mapping[str, Provider]) -> dict[str, str]:
    """Providers by the name that their process goes by."""
    programs = {_program(name, provider): name for name, provider in providers.items()}
    return {program: name for program, name in programs.items() if is_distinctive(program)}


def chosen_by(name: str, providers: Mapping[str, Provider], environ: Environ) -> str:
    """The provider that a process recognised as `name` runs as, or else `name`."""
    programs = specs()[name].programs if name in specs() else (_program(name, providers[name]),)
    for other, provider in providers.items():
        is_alike = spec_of(other, provider).name == name or _program(other, provider) in programs
        if is_alike and _is_running_as(other, provider, environ):
            return other
    return name


def neutral(providers: Mapping[str, Provider], environ: Environ) -> dict[str, str]:
    """An environment less the endpoint and key of the provider that it was made for."""
    dropped = {MARKER}
    if provider := providers.get(name := environ.get(MARKER, "")):
        line, spec = command_line.parse(provider.argv, name), spec_of(name, provider)
        given = {**environ, **line.variables(environ)}
        # `PATH=~/bin:$PATH` gives another value each time, and stays.
        dropped |= {key for key in line.assigned if given.get(key) == environ.get(key)}
        dropped |= {spec.endpoint_switch} if spec.endpoint_switch else set()
        if _has_own_account(name, line, spec) and _is_running_as(name, provider, environ):
            dropped |= {key for key in environ if _chooses_account(key, spec)}
    return {key: value for key, value in environ.items() if key not in dropped}


def home_of(name: str, provider: Provider, environ: Environ) -> str | None:
    """Its folder, in a family where each provider needs its own."""
    if not (own_home := spec_of(name, provider).own_home):
        return None
    folder = command_line.parse(provider.argv, name).variables(environ).get(own_home[0])
    return os.path.realpath(folder) if folder else None


def is_distinctive(program: str) -> bool:
    """Whether a process of this name can be taken for one agent."""
    return bool(program) and not is_runtime(program) and program.split()[0] not in _COMMON


def objection(name: str, line: CommandLine, spec: AgentSpec) -> ForkmuxError | None:
    """Why a command must not be stored or run. The error never repeats a key."""
    for key, value in line.assigned.items():
        text = command_line.as_written(value)
        is_literal = text.strip() and not command_line.named_in(value)
        if is_literal if _is_key(key, spec) else _holds_secret(text):
            return UsageError(
                f"The provider {name} has a key written out in {key}, and forkmux stores no key.",
                f"Export it as a variable and name that, in single quotes: 'env {key}=$MY_KEY ...'",
            )
    if _passes_key(line.words):
        cause = f"The provider {name} passes a key as an argument, which anyone can read with `ps`."
        hint = "Pass it in the variable that the program reads: 'env ITS_KEY=$MY_KEY PROGRAM'."
        return UsageError(cause, hint)
    for word in line.words:
        if re.fullmatch(r"[|&;<>]+|(--?[\w-]+=)?\$\{?(?!HOME\b)[A-Za-z_]\w*\}?", word):
            return UsageError(
                f"The provider {name} has `{word}` among its arguments, but no shell reads them.",
                "Put it in a script, or in `sh -c '...'`.",
            )
    return None


def unset(name: str, line: CommandLine, variables: Mapping[str, str]) -> NeedsUser | None:
    for key, value in line.assigned.items():
        if key not in variables:
            sources = " and ".join(f"${source}" for source in command_line.named_in(value))
            cause = f"The provider {name} takes {key} from {sources}, which is not set."
            hint = "Export it in the shell that runs forkmux, or that starts the parent agent."
            return NeedsUser(cause, hint)
    return None


def _overridden(agent: Agent, provider: Provider) -> ForkmuxError | None:
    """The switch that shuts the user's settings out would shut the login out too."""
    if not provider.use_login or not (path := agent.backend.endpoint_overridden_by()):
        return None
    cause = f"{paths.short(path)} chooses an endpoint, which would override that of {agent.name}."
    hint = "Take it out of that file, or give the provider a key in place of your login."
    return ForkmuxError(cause, hint)


def _default_home(
    name: str, provider: Provider, line: CommandLine, environ: Environ
) -> UsageError | None:
    """In the user's own folder, another endpoint would be sent the user's own login."""
    spec = spec_of(name, provider)
    has_account = any(_chooses_account(key, spec) for key in line.assigned)
    if not spec.own_home or name == spec.name or not has_account:
        return None
    variable, default = spec.own_home
    users = os.path.realpath(os.path.join(environ.get("HOME", ""), default))
    if home_of(name, provider, environ) not in (None, users):
        return None
    cause = f"The provider {name} would share ~/{default}, and its login, with {spec.title} itself."
    hint = f"Give it a folder of its own: 'env {variable}=~/{default}-{name} ...'"
    return UsageError(cause, hint)


def _is_running_as(name: str, provider: Provider, environ: Environ) -> bool:
    """Whether this is the environment of a process that we, or the user, started as `name`."""
    line, spec = command_line.parse(provider.argv, name), spec_of(name, provider)
    telling = [key for key in line.assigned if matches(key, spec.account_variables)]
    wanted = line.variables(environ)
    if MARKER in environ:
        return environ[MARKER] == name and all(key in environ for key in telling)
    return bool(telling) and all(k in wanted and environ.get(k) == wanted[k] for k in telling)


def _has_own_account(name: str, line: CommandLine, spec: AgentSpec) -> bool:
    """False for another way to start the user's own agent, such as `claude --model opus`."""
    is_wrapper = name != spec.name and program_name(line.words[0]) not in spec.programs
    return is_wrapper or any(_chooses_account(key, spec) for key in line.assigned)


def _chooses_account(variable: str, spec: AgentSpec) -> bool:
    return matches(variable, spec.account_variables + spec.key_variables)


def _program(name: str, provider: Provider) -> str:
    words = command_line.parse(provider.argv, name).words
    return provider.process or program_name(script_in(words))


def _is_key(variable: str, spec: AgentSpec) -> bool:
    return matches(variable, spec.key_variables) or bool(re.search(_KEY_NAME, variable))


def _holds_secret(text: str) -> bool:
    from forkmux.model.secrets import mask

    return bool(mask(text).secrets or re.search(r"://[^/@\s:]*:[^/@\s]+@", text))


def _passes_key(words: Sequence[str]) -> bool:
    flags = (word.partition("=")[0] for word in words if word.startswith("--"))
    # Inside `sh -c`, a variable is the shell's to fill in.
    texts = (command_line.as_written(word) for word in words)
    return any(re.search(_KEY_NAME, flag) for flag in flags) or any(map(_holds_secret, texts))
