import pytest

from forkmux.workflows.workspaces import sessions, workspaces
from rig.waiting import eventually


def listed(world):
    return {row["name"]: row for row in world.forkmux("workspace", "list", "--json").json}


def session_names(world):
    return sorted(world.tmux("list-sessions", "-F", "#S", check=False).splitlines())


def add(world, name, *arguments, command="sleep 600", **options):
    return world.forkmux("workspace", "add", name, *arguments, "--command", command, **options)


def test_adding_changing_and_removing_keep_hand_edits(world):
    before = '# Mine.\nmax_open   = 5  # enough\n\n[workspaces.old]\nfolder = "proj" # short\n'
    config = world.configure(before)
    add(world, "api", "--alias", "a", "--description", "The [bold]API")
    assert "exists" in add(world, "api", code=1).err
    add(world, "api", "--replace", command="make dev")
    rows = listed(world)
    assert rows["api"] == {
        "name": "api",
        "kind": "registered",
        "state": "stopped",
        "session": None,
        "folder": str(world.project),
        "command": "make dev",
        "description": "The [bold]API",
        "aliases": ["a"],
    }
    assert rows["old"]["folder"] == str(world.project)
    world.forkmux("workspace", "remove", "a")
    assert config.read_text().rstrip() == before.rstrip()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["ls"], "is a command"),
        (["new", "--alias", "a"], "clashes with the workspace api.2"),
        (["api_2"], "clashes with the workspace api.2"),
        (["%7"], "like a pane id"),
        (["new", "nowhere"], "is not a folder"),
    ],
)
def test_a_workspace_that_could_not_be_reached_is_refused(world, arguments, complaint):
    config = world.configure(text := '[workspaces."api.2"]\nfolder = "~"\naliases = ["a"]\n')
    result = add(world, *arguments, code=None)
    assert (bool(result.code), complaint in result.err, config.read_text()) == (True, True, text)


def test_a_name_starts_its_workspace_once_with_this_shells_variables(world):
    folder = world.repository("a b#(touch ran);")
    world.open(session="api_2-old")
    add(world, "api.2", folder, "--alias", "a", command='echo "$LATE" >> started; sleep 600')
    assert "tmux attach -t api_2\n" in world.forkmux("a", env={"LATE": "yes"}).out
    world.forkmux("api.2")
    assert world.forkmux("workspace", "start", "a", "--json").json["state"] == "running"
    eventually((folder / "started").exists)
    assert (folder / "started").read_text() == "yes\n"
    assert session_names(world) == ["api_2", "api_2-old"]


def test_a_command_that_ends_at_once_is_an_error_and_leaves_no_session(world):
    add(world, "api", command="echo no such target; exit 2")
    assert "no such target" in world.forkmux("api", code=1).err
    assert session_names(world) == []


def test_a_name_attaches_on_a_terminal_and_switches_inside_tmux(world):
    add(world, "one", command="bash --norc")
    add(world, "two", command="practice")
    world.terminal("forkmux", "one")
    shell = world.pane(eventually(lambda: world.tmux("list-clients", "-F", "#D", check=False))[:-1])
    world.forkmux("two", inside=shell)
    agent = world.chat(world.focus()).ready()
    assert agent.get("session_name") == "two"
    assert agent.now()["cwd"] == str(world.project)

    fork = world.fork("child", "two", "--name", "side")
    world.forkmux("one", inside=agent)
    assert world.focus() == shell.id
    world.forkmux("side", inside=shell)
    assert world.focus() == fork.id


def test_a_mistyped_name_gets_suggestions(world):
    add(world, "backend")
    assert "Did you mean backend?" in world.forkmux("bakend", code=1).err
    assert "Did you mean backend?" in world.forkmux("workspace", "start", "Back", code=1).err
    assert "Did you mean search" in world.forkmux("serach", "words", code=2).err


def test_the_first_run_registers_live_sessions_and_no_later_one_does(world):
    other = world.repository("other")
    world.start(session="work")
    world.open(session="notes", cwd=other)
    rows = listed(world)
    assert {name: (row["kind"], row["folder"], row["command"]) for name, row in rows.items()} == {
        "work": ("registered", str(world.project), "practice"),
        "notes": ("registered", str(other), "$SHELL"),
    }
    world.forkmux("workspace", "remove", "notes")
    assert [listed(world)["notes"][key] for key in ("kind", "state")] == ["session", "running"]


def test_scanned_folders_are_candidates_that_start_by_name(world, app):
    for folder in ("projects/shop", "projects/my.site", "projects/.cache", "work/shop", "work/own"):
        (world.home / folder).mkdir(parents=True)
    (world.home / "projects/notes.txt").touch()
    world.configure(
        'default_agent = "practice"\nscan_paths = ["~/projects", "~/work", "~/gone"]\n'
        '[labels]\nshop = "The shop"\n[workspaces.mine]\nfolder = "~/work/own"\n'
    )
    assert [(row.name, row.state, row.description) for row in workspaces.rows(app)] == [
        ("mine", "stopped", ""),
        ("my.site", "candidate", ""),
        ("shop", "candidate", "The shop"),
        ("shop-work", "candidate", "The shop"),
    ]
    world.forkmux("my.site")
    (row,) = eventually(world.conversations)
    assert (row["agent"], row["cwd"]) == ("practice", str(world.home / "projects/my.site"))
    assert workspaces.find(app, "my.site").state == "running"
    assert len(workspaces.rows(app)) == 4

    world.chat(row).ready().ask("hello")
    world.fork("branch", row["pane"])
    sessions.stop(app, "my.site")
    assert session_names(world) == []
    assert world.forkmux("restore", "--json").json == []


def test_with_no_terminal_and_no_arguments_it_lists(world):
    world.start().becomes("idle")
    assert "practice" in world.forkmux().out
    assert world.forkmux().out == world.forkmux("ls").out
