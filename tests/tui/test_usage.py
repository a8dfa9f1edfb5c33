import re


def test_the_dashboard_shows_tokens_cost_and_context_as_they_grow(world, screen):
    chat = world.start("claude")
    dashboard = screen(size=(140, 30))
    dashboard.row("proj", "idle")
    assert "COST" not in dashboard.screen()
    chat.ask("remember the plum")
    spent = sum(used.total for _, used in world.model.reported)
    dashboard.shows(re.compile(rf"TOKENS +COST +CTX.*\n.*proj .* {spent} +~\$0\.\d+ +0%"))
    narrow = screen(size=(80, 24))
    narrow.shows(re.compile(rf"{spent} tokens, ~\$0\.\d+, context 0%"))
