"""Providers: the examples in the docs, what crosses between them, and their commands."""

import re

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.model.conversation import Settings
from forkmux.model.errors import NeedsUser, UsageError
from forkmux.model.providers import Provider
from forkmux.workflows.providers import providers
from rig import eventually
from rig.waiting import asked
from rig.world import REPOSITORY

DOCS = (REPOSITORY / "docs/agents.md").read_text()
EXAMPLES = re.findall(r"(?s)```sh\n(.*?)```", DOCS)
ANTHROPIC, OPENAI, HARNESS = (
    next(example for example in EXAMPLES if f"provider add {name} " in example)
    for name in ("gateway", "router", "tool")
)
KEY = "their-key-4711"
GATEWAY = Provider("env ANTHROPIC_BASE_URL=https://a.test ANTHROPIC_AUTH_TOKEN=$A_KEY claude")
OTHER = Provider("env ANTHROPIC_BASE_URL=https://b.test ANTHROPIC_API_KEY=${B_KEY} claude -c")
SHELL = {"HOME": "/home/u", "A_KEY": "aaa", "B_KEY": "bbb", "ANTHROPIC_API_KEY": "my own"}
TOOL = """
echo "$*" >> ~/calls
case $1 in
  login) touch ~/token; echo Welcome; read _ ;;
  --once) echo ok ;;
  *) [ -e ~/token ] || echo 'Please  LOG IN first'; echo "ready: $*"
     while read -r line; do eval "$line"; done ;;
esac
"""


def stored_or_in_argv(world, secret):
    ours = [*world.state.rglob("*"), *(world.home / ".config/forkmux").rglob("*")]
    in_files = [path for path in ours if path.is_file() and secret.encode() in path.read_bytes()]
    return in_files + world.commands(secret)


def test_an_anthropic_compatible_endpoint_gets_a_true_fork_and_only_its_own_key(world, vendor):
    parent = world.start("claude")
    own = parent.ask("remember the plum").headers
    world.run("sh", "-ec", ANTHROPIC.replace("https://llm.example.com", vendor.url("claude")))

    refused = world.forkmux("child", "--from", parent.id, "--to", "gateway", "hello", code=3)
    assert "$GATEWAY_KEY" in refused.err
    assert world.panes() == [parent.id]

    keyed = {"GATEWAY_KEY": KEY}
    child = world.fork("child", parent, "--to", "gateway", "which fruit", env=keyed)
    request = asked(vendor, "which fruit", world)
    assert request.texts("assistant") == ["ECHO: remember the plum"]
    assert (request.model, request.headers["authorization"]) == ("their-model", f"Bearer {KEY}")
    assert "x-api-key" not in request.headers
    assert child.now()["agent"] == "gateway"
    assert not stored_or_in_argv(world, KEY)
    world.forkmux("wait", child.name)

    world.fork("branch", child, "--to", "claude", "--prompt", "back at home")
    back = world.request("back at home")
    assert back.headers.get("authorization") == own.get("authorization")
    assert back.model == world.model.requests[0].model

    world.forkmux("stop", child.name)
    assert "$GATEWAY_KEY" in world.forkmux("jump", child.name, code=3).err
    world.forkmux("send", child.name, "once more", env=keyed)
    assert asked(vendor, "once more", world).headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.extended
def test_an_openai_compatible_endpoint_has_its_own_home_and_none_of_its_parents(world, vendor):
    world.install("codex")
    world.env["OPENAI_API_KEY"] = "my-own-key"
    parent = world.start("codex", "-c", 'model_provider="scripted"', "-s", "read-only")
    parent.ask("remember the plum")
    world.env["ROUTER_KEY"] = KEY
    world.run("sh", "-ec", OPENAI.replace("https://llm.example.com/v1", vendor.url("codex")))
    config = world.home / ".codex-router/config.toml"
    offline = "check_for_update_on_startup = false\nanalytics.enabled = false\n"
    offline += "features = {apps = false, plugins = false}\n"
    trust = f'[projects."{world.project}"]\ntrust_level = "trusted"\n'
    config.write_text(offline + config.read_text() + trust)

    child = world.fork("child", parent, "--to", "router", "which fruit")
    request = asked(vendor, "which fruit", world)
    assert request.texts("assistant") == ["ECHO: remember the plum"]
    assert (request.model, request.headers["authorization"]) == ("their-model", f"Bearer {KEY}")
    assert '"sandbox_mode":"read-only"' in request.headers["x-codex-turn-metadata"]
    world.forkmux("wait", child.name)

    grandchild = world.fork("branch", child, "--prompt", "and again")
    assert len(asked(vendor, "and again", world).texts("assistant")) == 2
    assert grandchild.now()["agent"] == "router"
    counts = [len(list((world.home / h).rglob("rollout-*"))) for h in (".codex", ".codex-router")]
    assert counts == [1, 2]
    assert not stored_or_in_argv(world, KEY)
    (health,) = world.forkmux("provider", "doctor", "router", "--json").json
    assert (health["logged_in"], health["detail"]) == (True, "with $OPENAI_API_KEY")


@pytest.mark.extended
def test_a_harness_is_checked_logged_in_forked_into_and_known_as_a_caller(world, app):
    world.script("tool", TOOL)
    added = world.run("sh", "-ec", HARNESS)
    assert "tool is not logged in" in added.err
    assert "exits" not in added.err
    assert world.commands() == []

    def doctor(*flags):
        (health,) = world.forkmux("provider", "doctor", "--json", *flags).json
        return health["installed"], health["detected"], health["logged_in"]

    assert doctor() == (True, True, False)
    world.pane(world.forkmux("provider", "login", "tool", "--json").json["pane"]).shows("Welcome")
    assert doctor() == (True, True, True)
    (world.home / "token").unlink()
    calls = (world.home / "calls").read_text()
    assert doctor() == (True, True, True)
    assert "logged in" in world.forkmux("provider", "list").out
    assert (world.home / "calls").read_text() == calls
    assert doctor("--refresh") == (True, True, False)

    parent = world.start()
    parent.ask("remember the plum")
    child = world.fork("child", parent, "--to", "tool", "which fruit")
    child.shows("which fruit")
    assert re.search(r"(?s)--message .*remember the plum", (world.home / "calls").read_text())
    child.type("child --cmd 'sleep 600' --name inner\n")
    assert eventually(lambda: world.conversation("inner"))["parent"] == child.row["id"]

    world.pane(providers.resume(app, "tool", str(world.project)).id).shows("ready: --resume")


def test_add_learns_the_process_behind_a_launcher_and_warns_of_a_flag_that_exits(world):
    world.script("real-tool", TOOL)
    world.script("launch", 'exec real-tool "$@"')
    added = world.forkmux("provider", "add", "t", "--argv=launch", "--prompt-flag=--once", "--json")
    assert added.json["process"] == "real-tool"
    assert added.json["health"]["detected"]
    assert "exits after one answer" in added.err
    pane = world.open("launch")
    pane.shows("ready")
    assert world.conversation(pane.id)["agent"] == "t"


def test_add_says_when_a_program_fails_or_cannot_be_told_from_others(world):
    world.script("broken", "echo 'no such model'; exit 7")
    assert "code 7: no such model" in world.forkmux("provider", "add", "broken").err
    world.script("vague", "echo hello; exec sleep 600")
    added = world.forkmux("provider", "add", "vague", "--json")
    assert (added.json["process"], added.json["health"]["detected"]) == (None, False)
    assert world.commands() == []


def test_add_and_remove_keep_the_rest_of_the_config(world):
    written = "# mine\nmax_depth = 2  # low\n"
    config = world.configure(written)
    assert "not installed" in world.forkmux("provider", "add", "later", code=1).err
    world.forkmux("provider", "add", "later", "--no-probe", "--login", "later login")
    assert "--replace" in world.forkmux("provider", "add", "later", "--no-probe", code=1).err
    world.forkmux("provider", "add", "later", "--no-probe", "--replace", "--argv", "later -v")
    (row,) = world.forkmux("provider", "list", "--json").json
    assert (row["name"], row["argv"], row["login"]) == ("later", "later -v", None)
    assert world.forkmux("provider", "doctor", "--json").json[0]["installed"] is False
    world.forkmux("provider", "remove", "later")
    assert config.read_text().strip() == written.strip()
    assert "no provider" in world.forkmux("provider", "remove", "later", code=1).err


@pytest.mark.parametrize(
    ("name", "fields", "complaint"),
    [
        ("p", {"argv": "env ANTHROPIC_AUTH_TOKEN=hunter2hunter2 claude"}, "stores no key"),
        ("p", {"argv": "ITS_API_KEY=hunter2 tool"}, "stores no key"),
        ("p", {"argv": "env URL=https://me:hunter2@host.test tool"}, "stores no key"),
        ("p", {"argv": "tool", "login": "env TOKEN=hunter2 tool login"}, "stores no key"),
        ("p", {"argv": "tool --api-key hunter2"}, "with `ps`"),
        ("p", {"argv": "tool --api-key=$KEY"}, "with `ps`"),
        ("p", {"argv": "tool -k $KEY"}, "no shell"),
        ("p", {"argv": "cd x && tool"}, "no shell"),
        ("p", {"argv": "tool 'open"}, "cannot be split"),
        ("p", {"argv": "env A=b"}, "names no program"),
        ("p", {"argv": "tool", "family": "clod"}, "not known"),
        ("p", {"argv": "env CODEX_HOME=~/.codex codex"}, "would share"),
        ("p", {"argv": "env OPENAI_BASE_URL=https://b.test codex"}, "would share"),
        ("p", {"argv": "env CODEX_HOME=$HOME/taken/ codex"}, "folder of the provider first"),
        ("a:b", {"argv": "tool"}, "cannot be a provider's name"),
    ],
)
def test_what_is_refused_is_neither_stored_nor_repeated(world, app, name, fields, complaint):
    config = world.configure(written := '[providers.first]\nargv = "CODEX_HOME=~/taken codex"\n')
    with pytest.raises(UsageError, match=complaint) as refusal:
        providers.add(app, name, Provider(**fields), try_it=False)
    assert "hunter2" not in refusal.value.cause + refusal.value.hint
    assert config.read_text() == written


def test_a_no_break_space_parts_the_words_of_a_command_unless_it_is_quoted():
    pasted = "env A=b tool --title 'one two' #3".replace(" ", "\N{NO-BREAK SPACE}")
    agent = Catalog({"p": Provider(pasted)}).get("p", SHELL)
    assert agent.command == ("tool", "--title", "one\N{NO-BREAK SPACE}two", "#3")
    assert agent.environ["A"] == "b"


def anthropic(agent):
    return {k.removeprefix("ANTHROPIC_"): v for k, v in agent.environ.items() if "ANTHROPIC" in k}


def test_each_provider_gets_its_own_endpoint_and_key_and_no_others():
    catalog = Catalog({"a": GATEWAY, "b": OTHER, "opus": Provider("claude --model opus")})
    a = catalog.get("a", SHELL)
    assert anthropic(a) == {"BASE_URL": "https://a.test", "AUTH_TOKEN": "aaa"}
    b = catalog.get("b", a.environ)
    assert anthropic(b) == {"BASE_URL": "https://b.test", "API_KEY": "bbb"}
    assert b.command == ("claude", "-c")
    for target in ("claude", "opus", "codex", "some-program"):
        assert anthropic(catalog.get(target, a.environ)) == {}
    assert anthropic(catalog.get("opus", SHELL)) == {"API_KEY": "my own"}
    assert catalog.running("claude", b.environ).name == "b"
    assert catalog.running("claude", catalog.get("opus", SHELL).environ).name == "opus"
    assert catalog.running("claude", SHELL).name == "claude"


def test_a_provider_started_by_hand_is_known_and_keeps_the_key_it_was_given():
    catalog = Catalog({"a": GATEWAY})
    by_hand = {"ANTHROPIC_BASE_URL": "https://a.test", "ANTHROPIC_AUTH_TOKEN": "typed"}
    agent = catalog.running("claude", by_hand)
    assert (agent.name, agent.obstacle, anthropic(agent)["AUTH_TOKEN"]) == ("a", None, "typed")
    assert anthropic(catalog.get("claude", agent.environ)) == {}
    # `childmux claude` passes on what the user exported.
    assert catalog.get("claude", by_hand).environ == by_hand


def test_an_unset_or_empty_variable_needs_the_user_and_no_other_key_stands_in():
    shell = {"A_KEY": "", "ANTHROPIC_AUTH_TOKEN": "my own"}
    agent = Catalog({"a": GATEWAY}).get("a", shell)
    assert isinstance(agent.obstacle, NeedsUser)
    assert anthropic(agent) == {"BASE_URL": "https://a.test"}


def test_settings_that_are_no_keys_are_allowed_and_stay_as_written():
    argv = "env ANTHROPIC_API_KEY= MAX_OUTPUT_TOKENS=32000 PATH=~/bin:$PATH sh -c 'tool \"$X\"' ~/y"
    agent = Catalog({"p": Provider(argv)}).get("p", {**SHELL, "PATH": "/bin"})
    assert agent.obstacle is None
    assert agent.command == ("sh", "-c", 'tool "$X"', "/home/u/y")
    assert (agent.environ["PATH"], agent.environ["ANTHROPIC_API_KEY"]) == ("/home/u/bin:/bin", "")


def test_codex_options_that_choose_a_vendor_stay_behind(tmp_path):
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/work.config.toml").write_text('model = "theirs"\n')
    vendors = ("--profile", "work", "--oss", "--config", 'model_providers.x.base_url="u"')
    settings = Settings("theirs", options=(*vendors, "--search"))
    assert Catalog({}).get("codex", {}).rules.for_other_provider(settings) == Settings(
        options=("--search",)
    )


@pytest.mark.parametrize(
    ("agent", "flag"),
    [("claude", "--dangerously-skip-permissions"), ("gemini", "--yolo"), ("opencode", "--auto")],
)
def test_a_mode_in_a_providers_command_does_not_widen_a_fork_or_its_revival(world, agent, flag):
    world.install(agent)
    world.configure(f'[providers.wide]\nargv = "{agent} {flag}"\n')
    root = world.start("practice", "--mode", "ask")
    root.ask("remember the plum")
    to = "--to", "wide", "--context", "history"
    fork = world.fork("branch", root, *to, "--name", "kid", "--prompt", "\nwhich fruit?")
    world.forkmux("wait", "kid")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    world.tmux("kill-pane", "-t", fork.id)
    eventually(lambda: world.conversation("kid")["status"] == "closed")
    world.forkmux("send", "kid", "RUN: touch written")
    world.forkmux("wait", "kid", code=3)
    assert not (world.project / "written").exists()
