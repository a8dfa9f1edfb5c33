"""Whom Codex calls, and whether it is logged in there."""

import os
import re
from collections.abc import Sequence
from typing import IO

from forkmux import __version__
from forkmux.agents import Part, base, parts
from forkmux.agents.codex import arguments, rollouts
from forkmux.agents.codex.arguments import FLAGS
from forkmux.agents.kit import flags, records
from forkmux.agents.kit.records import Record
from forkmux.model import Environ, ForkmuxError, TimedOut
from forkmux.model.conversation import Settings
from forkmux.system import programs, waiting

_Call = tuple[str, Record]  # a method and its parameters
_TIMEOUT = 60  # seconds
_TOOLS = ("shell_tool", "multi_agent", "view_image", "goals", "hooks", "apps", "plugins")


class Backend(Part, parts.Backend, parts.Asker):
    def model_provider(self, settings: Settings, cwd: str) -> str:
        """A rollout must name it, and Codex then calls that one whatever its config says."""
        (config,) = self._config(settings.options, {"cwd": cwd})
        return self._chosen(config, settings.options)

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        (config,) = self._config(settings.options, {"cwd": cwd})
        return config.get("model_context_window")

    def login_state(self) -> base.Login:
        """`codex login status` says "Not logged in" even when the provider needs no login."""
        try:
            config, account = self._config((), {}, ("account/read", {}))
        except ForkmuxError as error:
            return base.Login(None, f"{error.cause} {error.detail}".strip())
        provider = self._chosen(config, ())
        described = (config.get("model_providers") or {}).get(provider, {})
        if variable := described.get("env_key"):
            is_set = bool(self.environ.get(variable))
            return base.Login(is_set, f"with ${variable}" if is_set else f"${variable} is not set")
        if provider != "openai" and not described.get("requires_openai_auth"):
            return base.Login(True, f"{provider} needs no login")
        kind = (account.get("account") or {}).get("type")
        how = {"apiKey": "with an API key", "chatgpt": "with ChatGPT"}
        return base.Login(bool(kind), how.get(str(kind), ""))

    def ask_once(self, prompt: str, timeout: float) -> str:
        program, given = arguments.split(self.agent.command)
        kept = (option for option in given if option.flag in ("--config", "--model", "--profile"))
        argv = [*program, "exec", *FLAGS.words(kept), "--ephemeral", "--skip-git-repo-check"]
        argv += [word for tool in _TOOLS for word in ("--disable", tool)]
        config = self.home / "config.toml"
        for server in records.load_toml(config).get("mcp_servers", ()) if config.exists() else ():
            argv += ["--config", f"mcp_servers.{server}.enabled=false"]
        argv += ["--sandbox", "read-only", "--config", 'web_search="disabled"', "-"]
        result = self.run(argv, text=prompt, timeout=timeout)
        if result.code or not result.text.strip():
            # It repeats the whole prompt before its errors.
            problems = re.findall(r"(?im)^error\b.*", result.complaint)[-1:]
            raise self.no_answer("codex exec hello", "".join(problems) or result.complaint[-300:])
        return result.text.strip()

    def _given(self, options: Sequence[str]) -> list[flags.Option]:
        return arguments.split(self.agent.command)[1] + FLAGS.parse(options)

    def _config(self, options: Sequence[str], where: Record, *calls: _Call) -> list[Record]:
        """What all the layers of config add up to, and then the result of each further call."""
        command = arguments.subcommand(self.agent.command, options=options)
        read, *results = ask_server(command, self.environ, ("config/read", where), *calls)
        config, given = read["config"], self._given(options)
        # The server takes no `--profile`. That layer lies under `--config`.
        if name := arguments.value(given, "--profile"):
            profile = records.load_toml(self.home / f"{name}.config.toml")
            config |= {k: v for k, v in profile.items() if not arguments.has(given, [k])}
        return [config, *results]

    def _chosen(self, config: Record, options: Sequence[str]) -> str:
        given = self._given(options)
        if not arguments.has(given, ["--oss"]):
            return str(config.get("model_provider") or "openai")
        if not (local := arguments.value(given, "--local-provider") or config.get("oss_provider")):
            hint = "Add `--local-provider ollama` or `--local-provider lmstudio` to its command."
            raise ForkmuxError("Codex was given `--oss` with no local provider.", hint)
        return str(local)


def ask_server(command: Sequence[str], environ: Environ, *calls: _Call) -> list[Record]:
    hello = ("initialize", {"clientInfo": {"name": "forkmux", "version": __version__}})
    results = []
    with programs.converse([*command, "app-server"], env=environ, cwd="/") as (requests, replies):
        for number, (method, parameters) in enumerate([hello, *calls]):
            request = records.line({"id": number, "method": method, "params": parameters})
            reply = _exchange(requests, replies, request, number)
            if "result" not in reply:
                problem = reply.get("error", {}).get("message", "It stopped without an answer.")
                hint = f"Check that `codex` starts. {rollouts.SELFTEST}"
                raise ForkmuxError("Codex could not read its settings.", hint, detail=problem)
            results.append(reply["result"])
    return results[1:]


def _exchange(requests: IO[bytes], replies: IO[bytes], request: bytes, number: int) -> Record:
    try:
        os.write(requests.fileno(), request)
    except BrokenPipeError:
        return {}
    received = b""
    while waiting.for_input(replies.fileno(), _TIMEOUT):
        if not (data := os.read(replies.fileno(), 1 << 16)):
            return {}
        *lines, received = (received + data).split(b"\n")
        for reply in map(records.parse, lines):
            if reply.get("id") == number and "method" not in reply:
                return reply
    raise TimedOut(f"`codex app-server` did not answer in {_TIMEOUT} s.", rollouts.SELFTEST)
