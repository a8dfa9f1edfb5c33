"""What the shell alias asks about an agent, with no time to load the registry or an adapter."""

from collections.abc import Iterable, Sequence

# Each is started by its own name, and has its `FLAGS` in its module `arguments`.
AGENTS = ("claude", "codex", "gemini", "opencode", "kimi", "pi", "copilot")
# The usual first argument of a run with no conversation. With it, `FLAGS` need not be loaded.
HEADLESS = dict.fromkeys(AGENTS, "-p") | {"codex": "exec", "opencode": "run"}
# How the names of `registry.COMMAND` and `provider.MARKER` begin.
_CHOOSING = ("FORKMUX_COMMAND_", "FORKMUX_PROVIDER")


def chooses_command(variables: Iterable[str]) -> bool:
    """Whether this environment may give an agent's name another command or account."""
    return any(name.startswith(_CHOOSING) for name in variables)


def opens_conversation(agent: str, arguments: Sequence[str]) -> bool:
    if arguments and arguments[0] == HEADLESS[agent]:
        return False
    from forkmux.agents.spec import load

    return bool(load(f"forkmux.agents.{agent}.arguments:FLAGS").is_interactive(arguments))
