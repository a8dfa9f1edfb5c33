import pytest

PROMPTS = [
    "run the tests;",
    "a\\;",
    'it\'s "quoted" \\ $(touch ran) `touch ran` #(touch ran) #{pid} %Y',
    "two\nlines\tand 漢字 🙂",
    "--version",
    "/status",
    "!touch ran",
    "x" * 25_000,
    "long line\n" * 30_000 + "end",
]


def test_prompts_arrive_byte_for_byte(world, root):
    for prompt in PROMPTS:
        before = len(world.model.requests)
        child = world.fork("child", root, "--prompt-file", "-", stdin=prompt)
        assert world.request(prompt, before).prompt == prompt
        world.forkmux("stop", child.name)
    assert not list(world.root.rglob("ran"))


def test_messages_arrive_byte_for_byte(world, root):
    for prompt in PROMPTS:
        world.forkmux("send", root.id, "--prompt-file", "-", stdin=prompt)
        world.forkmux("wait", root.id)
    assert world.model.requests[-1].texts("user")[1:] == PROMPTS
    assert not list(world.root.rglob("ran"))


@pytest.mark.parametrize(
    ("arguments", "prompt"),
    [
        (["fix", "it", "--name", "kid", "now"], "fix it now"),
        (["--", "--version", "--json"], "--version --json"),
        (["--prompt", "--version"], "--version"),
        (["- a list item"], "- a list item"),
    ],
)
def test_words_and_flags_are_told_apart(world, root, arguments, prompt):
    world.forkmux("child", "--from", root.id, *arguments)
    assert world.request(prompt).prompt == prompt


@pytest.mark.parametrize(
    "arguments",
    [
        ["--no-frok", "task"],
        ["task", "--horizontl"],
        ["--prompt", "one", "two"],
        ["--cmd", "ls", "task"],
        ["--cmd", " "],
        ["--name", "%3"],
        ["--name", "a\x1b[31m"],
        ["--main-pid", "999999999"],
        ["--at", "7"],
        ["--wait"],
        ["--place", "tab"],
    ],
)
def test_bad_usage_exits_2_and_opens_nothing(world, root, arguments):
    result = world.forkmux("child", "--from", root.id, *arguments, code=2)
    assert len(result.err.splitlines()) == 2
    assert world.panes() == [root.id]


def test_a_prompt_file_is_read_as_people_save_it(world, root):
    path = world.home / "task.txt"
    path.write_bytes(b"\xef\xbb\xbfline one\r\nline two\r\n  \r\n")
    world.fork("child", root, "--prompt-file", path)
    assert world.request("line two").prompt == "line one\nline two"
    for content, cause in [
        ("x".encode("utf-16"), "UTF-8"),
        (b"\n", "empty"),
        (b"x" * 3_000_000, "2 MB"),
    ]:
        path.write_bytes(content)
        assert cause in world.forkmux("child", "--prompt-file", path, code=None).err
    assert "No such file" in world.forkmux("child", "--prompt-file", "absent", code=1).err


def test_slash_child_takes_flags_and_then_text_that_is_not_shell(world, root):
    text = 'don\'t "run"  $(touch ran) --json'
    root.enter(f"/child -V --name 'my kid' {text}")
    assert world.request("don't").prompt == text
    root.shows("Opened my kid")
    root.enter("/child --nmae x task")
    root.shows("There is no option --nmae")
    assert len(world.model.requests) == 2


def test_names_and_excerpts_that_look_like_formats_stay_text(world, root):
    terminal = world.attach()
    name, excerpt = "#(touch ran)[/bold];", "#(touch ran) \x1b]2;owned\x07 [/bold]"
    quest = world.fork("branch", root, "--name", name, "--text", excerpt, "--ask", "why?")
    assert world.request("why?").prompt == f'Re "{excerpt}": why?'
    terminal.shows("why?")
    assert name in world.forkmux("ls").out
    assert "\x1b" not in world.forkmux("read", name, "-n", "1").out
    world.forkmux("rename", name, "#(touch ran)#")
    assert quest.now()["name"] == "#(touch ran)#"
    assert not list(world.root.rglob("ran"))


def test_a_cli_with_no_adapter_starts_fresh_with_the_prompt_and_says_so(world, root):
    world.script("other", 'printf "[%s]" "$@"; sleep 600')
    result = world.forkmux("child", "--from", root.id, "--agent", "other", "--json", "do $(this);")
    assert "starts fresh" in result.err
    world.chat(result.json).shows("[do $(this);]")
    refused = world.forkmux(
        "child", "--from", root.id, "--to", "other", "--context", "history", code=1
    )
    assert "cannot take another agent's history" in refused.err


def test_output_is_utf8_in_any_locale(world, root):
    root.ask("café 漢字")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert world.forkmux("read", root.id, env=ascii_only).out == "ECHO: café 漢字\n"
