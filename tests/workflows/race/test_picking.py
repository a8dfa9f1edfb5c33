from rig.repositories import commit, edit, read, state, traces, write


def everything(world, *folders):
    names = [row["name"] for row in world.conversations()]
    return names, traces(world), [state(world, folder) for folder in (world.project, *folders)]


def test_pick_asks_first_and_one_undo_reverses_all_of_it(world, race):
    a, b, c = race(to="practice:a,practice:b,practice:c")
    edit(world.project, "src/app.py", "line 1", "the parent has moved on")
    commit(world, world.project)
    write(world.project, {"later": "1\n"})
    commit(world, b)
    before = everything(world, a, b, c)
    assert "unapplied work in 1 file" in world.forkmux("pick", "r--practice-b", code=3).out
    assert everything(world, a, b, c) == before

    picked = world.forkmux("pick", "r--practice-b", "--yes", "--json").json
    assert picked["removed"] == ["r--practice-a", "r--practice-c"]
    assert read(world.project) == before[2][0][0] | {"answer": f"{b.name}\n"}
    assert [folder.exists() for folder in (a, b, c)] == [False, True, False]
    told = world.request("was picked")
    assert told.texts("user")[0] == "remember the walrus"
    for fact in "r--practice-b", "answer", "It concluded:\n> DONE":
        assert fact in told.prompt

    world.forkmux("undo")
    assert everything(world, a, b, c) == before
    assert "nothing to undo" in world.forkmux("undo", code=1).err


def test_a_conflict_changes_nothing_and_removes_nobody(world, race):
    a, b = race()
    write(world.project, {"answer": "the parent's own\n"})
    before = everything(world, a, b), world.panes()
    assert "forkmux sync r--practice-a" in world.forkmux("pick", "r--practice-a", "-y", code=3).err
    assert (everything(world, a, b), world.panes()) == before
    assert "mean r--practice-a or r--practice-b?" in world.forkmux("pick", "r-", code=1).err
    assert "not in a race" in world.forkmux("pick", "proj", code=1).err


def test_saying_no_applies_the_winner_and_keeps_the_others(world, race):
    a, b = race()
    terminal = world.terminal("forkmux", "pick", "r--practice-a", size=(120, 24))
    terminal.shows("Remove the 1 other entrant?")
    terminal.shows("The winner is applied on n too.")
    terminal.keys("n", "Enter")
    terminal.shows("Applied r--practice-a")
    assert (read(world.project)["answer"], b.exists()) == (f"{a.name}\n", True)


def test_purging_a_loser_names_the_pick_that_holds_it(world, race):
    race()
    winner, loser = (row["name"] for row in world.conversations() if row["worktree"])
    world.forkmux("pick", winner, "--yes")
    refused = world.forkmux("rm", loser, "--purge", "--yes", code=1).err
    assert f"{loser} went with the pick of {winner}" in refused
    world.forkmux("undo", loser, "--skip", "--yes")
    assert "There is no conversation" in world.forkmux("rm", loser, "--purge", code=1).err
