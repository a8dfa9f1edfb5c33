"""A child's pane shows its name, and the window's borders are the user's again afterwards."""

from rig import eventually


def own_options(world, pane):
    return world.tmux("show-options", "-w", "-t", pane.id)


def test_each_child_is_named_on_its_border_while_there_is_one(world, root):
    before, client = own_options(world, root), world.attach(size=(200, 50))
    children = [world.fork("child", root, "--name", name) for name in ("plum", "pear", "fig")]
    for name in ("plum", "pear", "fig"):
        client.shows(f"─ {name} ─")
    world.forkmux("rename", "fig", "quince")
    client.shows("─ quince ─")

    world.forkmux("stop", "plum")
    children[1].enter("/quit")
    client.hides("─ pear ─")
    client.shows("─ quince ─")
    world.tmux("kill-pane", "-t", children[2].id)
    eventually(lambda: own_options(world, root) == before, lambda: own_options(world, root))


def test_children_that_end_together_leave_no_border(world, root):
    before = own_options(world, root)
    for name in ("plum", "pear", "fig"):
        world.fork("child", root, "--name", name)
    world.tmux("split-window", "-t", root.id)
    keeper = world.pane(world.tmux("display", "-p", "-t", root.get("window_id"), "#D").strip())
    root.enter("/quit")
    eventually(lambda: len(world.panes()) == 1)
    assert own_options(world, keeper) == before


def test_the_users_own_border_stays_after_the_name(world, root):
    world.tmux("set", "-g", "pane-border-status", "bottom")
    world.tmux("set", "-g", "pane-border-format", "mine #{pane_index};")
    client = world.attach()
    world.fork("child", root, "--name", "plum")
    client.shows("─ plum mine 1")
    client.shows("─mine 0")
    assert root.get("pane-border-status") == "bottom"


def test_an_option_turns_labels_off(world, root):
    before = own_options(world, root)
    world.tmux("set", "-g", "@forkmux-labels", "off")
    world.fork("child", root)
    assert own_options(world, root) == before
