"""Whom Codex calls, and whether it is logged in there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from forkmux.agents.base import Login
from forkmux.agents.codex import arguments, server
from forkmux.agents.codex.arguments import Argument
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.model.errors import ForkmuxError

Environ = Mapping[str, str]


def model_provider(
    program: Sequence[str], given: Sequence[Argument], environ: Environ, home: Path, cwd: str
) -> str:
    """A rollout must name it, and Codex then calls that one whatever its config says."""
    (read,) = server.ask(_command(program, given), environ, ("config/read", {"cwd": cwd}))
    return _chosen(_with_profile(read["config"], given, home), given)


def context_window(
    program: Sequence[str], given: Sequence[Argument], environ: Environ, home: Path, cwd: str
) -> int | None:
    (read,) = server.ask(_command(program, given), environ, ("config/read", {"cwd": cwd}))
    window: int | None = _with_profile(read["config"], given, home).get("model_context_window")
    return window


def login_state(
    program: Sequence[str], given: Sequence[Argument], environ: Environ, home: Path
) -> Login:
    """`codex login status` says "Not logged in" even when the provider needs no login."""
    calls: list[tuple[str, Record]] = [("config/read", {}), ("account/read", {})]
    try:
        read, account = server.ask(_command(program, given), environ, *calls)
        config = _with_profile(read["config"], given, home)
    except ForkmuxError as error:
        return Login(None, f"{error.cause} {error.detail}".strip())
    provider = _chosen(config, given)
    described = (config.get("model_providers") or {}).get(provider, {})
    if variable := described.get("env_key"):
        is_set = bool(environ.get(variable))
        return Login(is_set, f"with ${variable}" if is_set else f"${variable} is not set")
    if provider != "openai" and not described.get("requires_openai_auth"):
        return Login(True, f"{provider} needs no login")
    kind = (account.get("account") or {}).get("type")
    return Login(
        bool(kind), {"apiKey": "with an API key", "chatgpt": "with ChatGPT"}.get(str(kind), "")
    )


def _command(program: Sequence[str], given: Sequence[Argument]) -> list[str]:
    return [*program, *arguments.words(a for a in given if a.flag in arguments.CONFIG_FLAGS)]


def _with_profile(config: Record, given: Sequence[Argument], home: Path) -> Record:
    """The server takes no `--profile`. That layer lies under `--config`."""
    if not (name := arguments.value(given, "--profile")):
        return config
    profile = records.load_toml(home / f"{name}.config.toml")
    return config | {k: v for k, v in profile.items() if not arguments.has(given, [k])}


def _chosen(config: Record, given: Sequence[Argument]) -> str:
    if not arguments.has(given, ["--oss"]):
        return str(config.get("model_provider") or "openai")
    if not (local := arguments.value(given, "--local-provider") or config.get("oss_provider")):
        raise ForkmuxError(
            "Codex was given `--oss` with no local provider.",
            "Add `--local-provider ollama` or `--local-provider lmstudio` to its command.",
        )
    return str(local)
