"""`setup --mcp`, and taking it out again."""

import json
import shutil
import tomllib

import pytest

FILES = {
    "claude": (".claude.json", '{\n  "projects": {"/x": {"mcpServers": {}}}\n}'),
    "codex": (".codex/config.toml", '# mine\nmodel = "m"\n\n[mcp_servers.own]\ncommand = "x"\n'),
    "gemini": (".gemini/settings.json", '{\r\n\t// mine\r\n\t"mcpServers": {"own": {}}\r\n}\r\n'),
    "opencode": (".config/opencode/opencode.jsonc", '\ufeff{ /* mine */ "mcp": {} }\n'),
    "kimi": (".kimi-code/mcp.json", ""),
    "pi": (".pi/agent/mcp.json", '{"mcpServers":{}}'),
    "copilot": (".copilot/mcp-config.json", "{}\n"),
}


@pytest.fixture
def files(world, put):
    for agent in FILES:
        world.script(agent, "")
    return {agent: put(name, text) for agent, (name, text) in FILES.items()}


def contents(files):
    return {agent: path.read_bytes() for agent, path in files.items()}


def has_server(files):
    return {agent for agent, content in contents(files).items() if b'"-Xutf8"' in content}


@pytest.mark.parametrize("removal", ["--uninstall", "--no-mcp"])
def test_it_is_added_on_request_remembered_and_removed_to_the_byte(world, files, removal):
    before = contents(files)
    world.set_up()
    without = contents(files)
    assert not has_server(files)

    world.set_up("--mcp")
    assert has_server(files) == set(FILES)
    assert "Already set up" in world.set_up().out
    assert not (world.home / ".config/opencode/opencode.json").exists()

    world.set_up(removal)
    assert contents(files) == (before if removal == "--uninstall" else without)


def test_an_entry_goes_whole_after_the_agent_has_added_to_it(world, files):
    """Codex does not start with a server that has approvals and no command."""
    world.set_up("--mcp")
    with files["codex"].open("a") as config:
        config.write('\n[mcp_servers.forkmux.tools.fork]\napproval_mode = "approve"\n')
    rewritten = json.loads(files["claude"].read_text()) | {"numStartups": 3}
    rewritten["mcpServers"]["forkmux"]["env"] = {}
    files["claude"].write_text(json.dumps(rewritten, indent=2))
    assert "Already set up" in world.set_up().out

    world.set_up("--uninstall")

    assert tomllib.loads(files["codex"].read_text()) == tomllib.loads(FILES["codex"][1])
    assert set(json.loads(files["claude"].read_text())) == {"projects", "numStartups"}


def test_it_is_removed_even_after_the_state_folder_is_lost(world, files):
    world.set_up("--mcp")
    shutil.rmtree(world.state)
    world.set_up("--uninstall")
    assert not has_server(files)


def test_a_server_of_that_name_which_the_user_has_made_stays(world, files):
    files["claude"].write_text(own := '{"mcpServers": {"forkmux": {"command": "mine"}}}')
    assert "`mcpServers.forkmux` of yours" in world.set_up("--mcp").out
    world.set_up("--uninstall")
    assert files["claude"].read_text() == own


def test_a_damaged_file_is_named_and_the_other_agents_are_set_up(world, files):
    files["claude"].write_text(damaged := '{\n"mcpServers": []}')
    said = world.forkmux("setup", "--yes", "--mcp", code=1).err
    assert "~/.claude.json, line 2: `mcpServers` is not an object" in said
    assert files["claude"].read_text() == damaged
    assert has_server(files) == set(FILES) - {"claude"}


def test_claude_codes_file_follows_its_config_folder(world, files):
    world.env["CLAUDE_CONFIG_DIR"] = str(world.home / "work")
    world.set_up("--mcp")
    assert "forkmux" in json.loads((world.home / "work/.claude.json").read_text())["mcpServers"]
    assert "claude" not in has_server(files)
