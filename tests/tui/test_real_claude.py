import pytest

from rig import eventually

EXCERPT = """a\\; 'it' "is" $(touch ran) #(touch ran) [/bold] 漢字;"""


def prompts(request):
    return [text.strip() for text in request.texts("user")]


@pytest.mark.extended
def test_side_quests_by_the_keys_alone(world, attach, screen):
    root = world.start("claude", size=(100, 29))
    # conda-forge's tmux 3.2a crashes when Claude Code has it set the terminal's clipboard.
    world.tmux("set", "-sa", "terminal-overrides", ",*:Ms@")
    client = attach()
    root.ask(f"remember: {EXCERPT} and so on")
    client.shows("ECHO: remember")

    client.select(root, "a\\; 'it'", len(EXCERPT))
    client.popup("B", "● selection")
    client.shows("Branch from proj")
    client.type("why?\r")
    first_prompt = f'Re "{EXCERPT}": why?'
    assert prompts(world.request("why?")) == [f"remember: {EXCERPT} and so on", first_prompt]
    assert world.request("why?").prompt == first_prompt
    client.popup_closes()
    first = world.chat(world.focus()).becomes("idle")
    assert first.get("window_panes") == "1"
    assert root.get("pane_in_mode") == "0"
    assert not (world.project / "ran").exists()

    # Claude Code takes the mouse, and puts what is dragged over in a tmux buffer.
    world.script("xclip", "echo stale")
    client.shows('ECHO: Re "a')
    y, line = next((y, s) for y, s in enumerate(client.screen().split("\n")) if 'ECHO: Re "a' in s)
    start, end = line.index("ECHO") + 1, line.index("ECHO") + 8
    client.type(f"\x1b[<0;{start};{y + 1}M\x1b[<32;{end};{y + 1}M\x1b[<0;{end};{y + 1}m")
    eventually(lambda: world.tmux("show-buffer", check=False) == "ECHO: Re", client.screen)
    client.popup("B", "● tmux buffer")
    client.type("and then?\r")
    assert prompts(world.request("and then?"))[1:] == [first_prompt, 'Re "ECHO: Re": and then?']
    client.popup_closes()
    second = world.chat("echo-re").becomes("idle")
    client.is_on(second)

    client.popup("T", "you are here")
    client.shows("Question: and then?")
    client.type("proj\r")
    client.is_on(root)
    client.popup_closes()
    client.popup("T", "you are here")
    client.type("echo\r")
    client.is_on(second)
    client.popup_closes()

    second.enter("/exit")
    client.is_on(first)

    client.popup("X", "and the 1 fork below it?")
    client.shows("echo-re (claude, closed)")
    client.keys("y")
    client.is_on(root)
    client.popup_closes()
    assert [row["name"] for row in world.conversations()] == ["proj"]

    client.popup("T", "1 conversation,")
    client.keys("C-z")
    client.shows("Undo the deletion of")
    client.keys("y")
    client.row("echo-re", "closed")

    world.tmux("kill-server")
    eventually(lambda: {row["status"] for row in world.conversations()} == {"closed"})
    tree = screen("tree", "proj")
    tree.row("echo-re", "closed")
    tree.type("echo\r")
    tree.shows("and then?")
    eventually(world.focus)
    revived = world.chat("echo-re").ready()
    assert prompts(revived.say("what do you know?")) == [
        f"remember: {EXCERPT} and so on",
        first_prompt,
        'Re "ECHO: Re": and then?',
        "what do you know?",
    ]
