"""Which account a fork to a provider reaches, and how much history it is sent."""

import json
import mmap
import re
from pathlib import Path

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.agents.registry import specs
from forkmux.agents.spec import matches
from forkmux.model.conversation import Settings
from forkmux.model.providers import Provider
from rig.waiting import asked

CLAUDE = specs()["claude"]
LOGIN = "the-stored-login"


def without_endpoint_in_settings(world):
    world.install("claude")
    path = world.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    path.write_text(json.dumps({key: settings[key] for key in settings if key != "env"}))


def names_in(program, start):
    """The program keeps many names end to end, with nothing between them."""
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        found = re.findall(rb"(%s[A-Z0-9_]*?)(?=CLAUDE_|[^A-Z0-9_])" % start.encode(), data)
    return {name.decode() for name in found}


def test_every_cloud_switch_of_the_installed_claude_code_is_known(world):
    without_endpoint_in_settings(world)
    switches = names_in(Path(world.bin / "claude").resolve(), "CLAUDE_CODE_USE_")

    def chooses_a_cloud(name):
        env = {name: "1", "AWS_EC2_METADATA_DISABLED": "true"}
        status = world.run("claude", "auth", "status", env=env, code=None).json
        return status["apiProvider"] != "firstParty"

    known = {name for name in switches if matches(name, CLAUDE.account_variables)}
    assert {"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE"} <= known
    assert chooses_a_cloud("CLAUDE_CODE_USE_MANTLE")
    assert "CLAUDE_CODE_USE_NATIVE_FILE_SEARCH" in switches - known
    assert [name for name in sorted(switches - known) if chooses_a_cloud(name)] == []


def test_no_clouds_switch_endpoint_or_key_reaches_a_provider_or_the_database():
    choices = (
        *("CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_GATEWAY"),
        *("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_SKIP_MANTLE_AUTH"),
        *("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_UNIX_SOCKET"),
        *("ANTHROPIC_AWS_WORKSPACE_ID", "ANTHROPIC_GOOGLE_CLOUD_PROJECT"),
    )
    keys = "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_IDENTITY_TOKEN"
    environ = dict.fromkeys([*choices, *keys, "KEY", "CLAUDE_CODE_USE_NATIVE_FILE_SEARCH"], "1")
    line = "env ANTHROPIC_BASE_URL=https://a.test ANTHROPIC_AUTH_TOKEN=$KEY claude"
    catalog = Catalog({"gateway": Provider(line)})

    left = catalog.get("gateway", environ).environ.keys() & environ.keys()
    account = catalog.get("claude", environ).account()

    assert left == {"KEY", "CLAUDE_CODE_USE_NATIVE_FILE_SEARCH"}
    assert (set(account.variables), set(account.key_names)) == (set(choices), set(keys))


@pytest.fixture
def proxy(world, vendor):
    """The command of an endpoint with no key, for a Claude Code that has a stored login."""
    without_endpoint_in_settings(world)
    login = {"accessToken": LOGIN, "refreshToken": "made-up", "expiresAt": 4102444800000}
    stored = {"claudeAiOauth": login | {"scopes": ["user:inference"], "subscriptionType": "max"}}
    (world.home / ".claude/.credentials.json").write_text(json.dumps(stored))
    return f"env ANTHROPIC_BASE_URL={vendor.url('claude')} claude"


def add(world, proxy, *flags, **options):
    return world.forkmux(
        "provider", "add", "proxy", "--no-probe", "--argv", proxy, *flags, **options
    )


def test_a_fork_is_logged_in_as_its_parent_is_also_when_revived(world, vendor, proxy):
    parent = world.start("claude", env={"ANTHROPIC_BASE_URL": vendor.url("claude")})
    parent.enter("hello there")
    parent.shows("ECHO: hello there")
    add(world, proxy)

    side = world.fork("branch", parent.becomes("idle"), "--name", "side", "--prompt", "a fork")
    assert LOGIN in asked(vendor, "a fork", world).headers["authorization"]
    world.forkmux("wait", "side")
    world.fork("branch", side, "--prompt", "its own fork")
    assert LOGIN in asked(vendor, "its own fork", world).headers["authorization"]
    world.forkmux("stop", "side")
    world.forkmux("send", "side", "revived")
    assert LOGIN in asked(vendor, "revived", world).headers["authorization"]


def test_the_login_goes_to_a_new_endpoint_only_by_the_users_choice(world, vendor, proxy, root):
    assert "--use-login" in add(world, proxy).err
    flags = "--to", "proxy", "--context", "none", "--prompt"
    opened = world.forkmux("branch", "--from", root.id, "--name", "side", *flags, "not chosen")
    assert "--use-login" in opened.err
    world.chat("side").shows("Not logged in")
    world.forkmux("stop", "side")
    world.forkmux("send", "side", "still not chosen")
    world.chat("side").shows(re.compile("(?s)still not chosen.*Not logged in"))
    assert vendor.requests == []

    asking = world.terminal(
        "forkmux",
        "provider",
        "add",
        "proxy",
        "--no-probe",
        "--replace",
        "--argv",
        proxy,
        size=(200, 24),
    )
    asking.shows("[y/N]")
    asking.keys("y", "Enter")
    assert asking.exit_code() == 0
    world.fork("branch", root, *flags, "chosen")
    assert LOGIN in asked(vendor, "chosen", world).headers["authorization"]


def test_a_provider_on_the_login_is_refused_if_the_settings_would_send_it_elsewhere(world, vendor):
    world.install("claude")
    command = f"env ANTHROPIC_BASE_URL={vendor.url('claude')} claude"
    assert "settings.json" in add(world, command, "--use-login", code=1).err


# Its history


def talk(world, chat, phrase, size):
    """About `size` characters, in ten turns."""
    for number in range(10):
        world.forkmux("send", chat.id, f"turn {number} " + phrase * (size // 10 // len(phrase)))
        world.forkmux("wait", chat.id)


def history_sent(world, root, agent):
    prompt = f"go on {len(world.model.requests)}"
    flags = "--to", agent, "--context", "history", "--prompt", prompt
    notices = world.forkmux("branch", "--from", root.id, *flags).err
    request = world.request_for(prompt)
    return "".join(request.texts("user") + request.texts("assistant")), notices


def name_a_window(world, agent, tokens):
    world.install(agent)
    if agent == "codex":
        path = world.home / ".codex/config.toml"
        path.write_text(f"model_context_window = {tokens}\n{path.read_text()}")
    elif agent == "opencode":
        config = json.loads((path := world.home / ".config/opencode/opencode.json").read_text())
        config["provider"]["scripted"]["models"]["one"]["limit"] = {"context": tokens, "output": 9}
        path.write_text(json.dumps(config))
    else:
        settings = json.loads((path := world.home / ".claude/settings.json").read_text())
        settings["env"]["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(tokens)
        path.write_text(json.dumps(settings))


@pytest.mark.extended
def test_a_history_fits_the_window_that_the_agents_config_names(world, root):
    talk(world, root, "some plain words ", 100_000)
    for agent in ("codex", "opencode", "claude"):
        name_a_window(world, agent, 40_000)
        sent, notices = history_sent(world, root, agent)
        assert 30_000 < len(sent) <= 61_000
        assert "turn 9" in sent
        assert "context window of 40,000 tokens" in notices


def test_a_provider_has_its_own_budget_and_chinese_takes_more_of_it(world, root):
    talk(world, root, "这是一段中文", 10_000)
    command = f"env PRACTICE_HOME=~/.small PRACTICE_URL={world.model.url('practice')} practice"
    flags = "--argv", command, "--family", "practice", "--history-budget", 20_000, "--no-probe"
    world.forkmux("provider", "add", "small", *flags)

    sent, notices = history_sent(world, root, "small")

    assert 2_000 < len(sent) < 6_000
    assert "`history_budget` of small" in notices


def test_a_brief_is_cut_to_the_window_too(world, root):
    world.forkmux("send", root.id, "Never use " + "这是一段中文" * 500)
    world.forkmux("wait", root.id)
    name_a_window(world, "codex", 2_000)
    notices = world.forkmux("branch", "--from", root.id, "--to", "codex", "--prompt", "go on").err
    assert len(world.request("go on").prompt.encode()) < 3_500
    assert "context window of 2,000 tokens" in notices


@pytest.mark.parametrize(
    ("model", "environ", "tokens"),
    [
        (None, {}, 8000),
        ("big", {}, 900_000),
        (None, {"KIMI_MODEL_NAME": "own", "KIMI_MODEL_MAX_CONTEXT_SIZE": "4096"}, 4096),
    ],
)
def test_kimi_codes_window_is_that_of_the_forks_model(tmp_path, model, environ, tokens):
    (tmp_path / "config.toml").write_text(
        'default_model = "small"\n'
        "models.small.max_context_size = 8000\nmodels.big.max_context_size = 900000\n"
    )
    kimi = Catalog({}).get("kimi", {"KIMI_CODE_HOME": str(tmp_path), **environ})
    assert kimi.backend.context_window(Settings(model), "/") == tokens
