from rig import eventually


def test_with_no_terminal_the_demo_plays_itself_and_leaves_nothing(world):
    before = set(world.home.rglob("*"))
    played = world.forkmux("demo").out
    assert 'I remember 1 earlier turn, starting with "why do uploads fail?"' in played
    assert "docs/upload.md" in played
    assert "$ forkmux pick resume--practice-expert" in played
    assert set(world.home.rglob("*")) == before
    assert world.panes() == []


def test_on_a_terminal_each_step_waits_for_a_key(world):
    terminal = world.terminal("sh", "-c", "forkmux demo; echo exit $?", size=(100, 30))
    for waiting, shown in [
        ("plays this", "> why do"),
        ("goes on", "2/7"),
        ("plays this", "Opened"),
    ]:
        terminal.shows(f"Ctrl-N {waiting}")
        assert shown not in terminal.screen()
        terminal.keys("C-n")
        terminal.shows(shown)
    eventually(lambda: terminal.screen().count("remember 1 earlier") == 2, terminal.screen)
    terminal.keys("C-q")
    terminal.shows("exit 0")
