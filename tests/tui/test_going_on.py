from rig.limits import hit_limit


def test_a_limited_row_shows_its_reset_and_goes_on_in_another_agent(world, screen):
    world.env |= {"PRACTICE_KEY": "main", "SPARE_KEY": "spare"}
    home, url = world.home / "spare", world.env["PRACTICE_URL"]
    variables = f"PRACTICE_KEY=$SPARE_KEY PRACTICE_HOME={home} PRACTICE_URL={url}"
    world.configure(f'[providers.spare]\nargv = "env {variables} practice"\nfamily = "practice"')
    world.set_up()
    hit_limit(world.start(), seconds=2.5 * 3600, key="main")
    dashboard = screen(size=(80, 24))
    dashboard.row("proj", "limited →2h")
    dashboard.shows("> go on")
    dashboard.type(">")
    dashboard.shows("spends there")
    dashboard.type("\tand be brief\tr\r")
    dashboard.is_at("proj--spare")
    request = world.request("and be brief")
    assert ("cut short" in request.prompt, request.outage) == (True, None)
    assert "read-only" in world.chat("proj--spare").program.cmdline()
