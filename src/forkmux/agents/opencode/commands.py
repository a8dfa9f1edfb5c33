"""OpenCode's own subcommands. Each takes a second or more to start."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from forkmux.agents.base import Agent, Login
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.agents.opencode import arguments, exports
from forkmux.agents.opencode.history import Message, inside
from forkmux.model.errors import ForkmuxError
from forkmux.system import files, paths, programs

_TIMEOUT = 600  # seconds. An import writes each part of a long conversation by itself.
_SELFTEST = "Its format may have changed. Run `forkmux doctor --selftest`."
# An agent's own rules come after all others, so no config can give this one a tool.
_ONE_CALL = {
    "$schema": "https://opencode.ai/config.json",
    "share": "disabled",
    "snapshot": False,
    "agent": {
        "forkmux-once": {
            "mode": "primary",
            "prompt": "Do what the message asks, in text alone.",
            "permission": {"*": "deny"},
        }
    },
}


def program(agent: Agent, *, keep_model: bool = False) -> list[str]:
    """Less the flags that a provider gives for a conversation, which subcommands refuse."""
    options = {*arguments.WITH_VALUE} - ({"-m", "--model"} if keep_model else set())
    return agent.command_without(arguments.AUTO, options)


def add(agent: Agent, session: Record, messages: Iterable[Message], cwd: str) -> int:
    """Import a new session. Return the number of messages that it should have."""
    import tempfile

    with tempfile.NamedTemporaryFile(prefix="forkmux-", suffix=".json") as file:
        count = exports.write(file, session, messages)
        file.flush()
        load(agent, Path(file.name), cwd)
    return count


def load(agent: Agent, export: Path, cwd: str) -> None:
    """The folder that an import runs in is where the session's tools will run."""
    _manage(agent, "import the conversation", "import", str(export.absolute()), cwd=cwd)


def delete(agent: Agent, session_id: str) -> None:
    _manage(agent, "delete the conversation", "session", "delete", session_id, cwd="/")


def _manage(agent: Agent, job: str, *words: str, cwd: str) -> None:
    # The user's plugins have no part in this, and offline they hold up a start for a minute.
    env = {**agent.environ, "OPENCODE_PURE": "1", "PWD": cwd}
    result = programs.run([*program(agent), *words], env=env, cwd=cwd, timeout=_TIMEOUT)
    if result.code:
        raise ForkmuxError(f"OpenCode could not {job}.", _SELFTEST, detail=_plain(result.complaint))


def context_window(agent: Agent, model: str | None, cwd: str) -> int | None:
    """From all the layers of its config. If none names the model, it may pick any: the smallest."""
    env = {**agent.environ, "OPENCODE_PURE": "1", "PWD": cwd}
    printed = programs.run([*program(agent), "debug", "config"], env=env, cwd=cwd, timeout=120)
    config = records.parse(printed.output)
    windows: dict[str, int] = {
        f"{provider}/{name}": window
        for provider, described in inside(config, "provider").items()
        for name, facts in inside(described, "models").items()
        if (window := inside(facts, "limit").get("context"))
    }
    if chosen := model or config.get("model"):
        return windows.get(chosen)
    return min(windows.values(), default=None)


def login_state(agent: Agent) -> Login:
    """With no login OpenCode still answers, from free models that it hosts."""
    models = programs.run([*program(agent), "models"], env=agent.environ, cwd="/", timeout=120)
    if models.code:
        return Login(None, _plain(models.complaint))
    providers = sorted(set(re.findall(r"(?m)^([^/\s]+)/", models.text)))
    if providers == ["opencode"]:
        keys = programs.run([*program(agent), "auth", "list"], env=agent.environ, timeout=120)
        if not re.search(r"[1-9]\d* (credential|environment variable)", keys.text + keys.complaint):
            return Login(False, "only its free hosted models")
    return Login(bool(providers), ", ".join(providers))


def ask_once(agent: Agent, prompt: str, timeout: float) -> str:
    folder = paths.state_dir("opencode-once")
    files.write(folder / "opencode.json", json.dumps(_ONE_CALL))
    own = {"OPENCODE_DB": ":memory:", "OPENCODE_DISABLE_PROJECT_CONFIG": "0", "PWD": str(folder)}
    run = *program(agent, keep_model=True), "run"
    result = programs.run(
        # With a title, it asks the model for none.
        [*run, "--agent=forkmux-once", "--title=forkmux", "--format=json"],
        stdin=prompt.encode(errors="replace"),
        env={**agent.environ, **own},
        cwd=folder,
        timeout=timeout,
    )
    events = [records.parse(line) for line in result.output.splitlines()]
    texts = [
        inside(event, "part").get("text", "") for event in events if event.get("type") == "text"
    ]
    errors = [inside(inside(event, "error"), "data").get("message") for event in events]
    if result.code or any(errors) or not any(texts):
        raise ForkmuxError(
            "OpenCode gave no answer.",
            "Check that `opencode run hello` works.",
            detail=next(filter(None, errors), None) or _plain(result.complaint),
        )
    return records.whole("\n\n".join(texts).strip())


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)
