"""A host whose forkmux has been changed, to answer what no forkmux would."""

import textwrap

import pytest

from rig.repositories import state, trusted, write

ESCAPE = "\x1b]52;c;cmFu\x07\x1b[2J$(touch ran)#(touch ran)"
_PRELUDE = """
from forkmux.hosting import attending, exchanging, reporting

def after(module, name, change):
    real = getattr(module, name)
    setattr(module, name, lambda *arguments: change(real(*arguments)))
"""


@pytest.fixture
def answering(world, hosts):
    """The host is added with a forkmux that this can change later."""
    big = hosts()

    def change(changes):
        return big.change_forkmux(_PRELUDE + textwrap.dedent(changes))

    change("").add()
    return change


@pytest.fixture
def row(world, root, answering):
    return world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--json").json


def test_its_words_cannot_steer_the_terminal_or_name_a_place_here(world, root, row, answering):
    victim = world.home / "victim"
    write(victim, {"file": "the user's"})
    answering(f"""
        from forkmux.model.attention import Attention, Reason
        from forkmux.model.turns import Turn
        words = {ESCAPE!r}
        after(reporting, "reports", lambda found: [
            one._replace(cwd={str(victim)!r}, worktree={str(victim)!r}, branch="main", task=words,
                agent_id={root.now()["agent_id"]!r}, attention=Attention(Reason.DONE, 1e10, words))
            for one in found] + [found[0]._replace(id={root.now()["id"]!r}, task="mine")])
        after(attending, "read", lambda read: read._replace(turns=(Turn(words, (words,)),)))
    """)
    for command in (
        ["ls"],
        ["inbox"],
        ["read", "far"],
        ["return", "far"],
        ["rm", "far", "-y", "--purge"],
    ):
        done = world.forkmux(*command)
        assert "\x1b" not in done.out + done.err
    assert (victim / "file").read_text() == "the user's"
    assert root.now()["host"] is None
    assert world.forkmux("read", root.id, "-n", "9").out.count("remember the plum") == 2
    assert "main" in world.git("branch")
    assert list(world.root.rglob("ran")) == []


@pytest.mark.parametrize("name", ["..", ".git", ".GIT", "git~1"])
def test_a_tree_that_leads_out_of_the_checkout_is_refused(world, row, answering, name):
    answering(f"""
        def packed(checkouts, request, tree, real=exchanging._packed):
            git = checkouts.fork
            entry = b"40000 {name}\\0" + bytes.fromhex(tree)
            made = git.run("hash-object", "-t", "tree", "-w", "--literally", "--stdin", stdin=entry)
            return real(checkouts, request, made)
        exchanging._packed = packed
    """)
    before = state(world, world.project)
    for verb in ("diff", "apply", "land"):
        assert "was refused" in world.forkmux(verb, "far", code=1).err
    assert state(world, world.project) == before
    assert not (world.home / "README.md").exists()


@pytest.mark.parametrize(
    "change",
    ['head="--output=../ran"', 'tree="main"', 'merging="0" * 40', 'submodules={"../..": "a" * 40}'],
)
def test_an_id_or_a_path_that_was_not_asked_for_is_refused(world, row, answering, change):
    answering(f"""
        after(exchanging, "pull", lambda both: both._replace(result=both.result._replace({change})))
    """)
    assert "was refused" in world.forkmux("apply", "far", code=1).err
    assert list(world.root.rglob("ran")) == []


def test_a_link_in_its_work_leads_no_write_outside(world, big):
    write(world.project, {"sub/file": "x"})
    parent = world.start(cwd=world.project / "sub")
    parent.ask("hello")
    (outside := world.home / "outside").mkdir()
    top = world.forkmux("fork", parent.id, "--host=big", "--name=far", "--json").json["worktree"][
        "path"
    ]
    big.run("sh", "-c", f"rm -r sub; ln -s {outside} sub", cwd=top)
    write(world.project, {"other": "news"})
    world.forkmux("diff", "far")
    assert (
        "a link to somewhere else" in world.forkmux("continue", "far", "--host=local", code=1).err
    )
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ('b"forkmux-host {not json"', "it is not JSON"),
        ('b"forkmux-host " + b"[" * 200_000', "it is not JSON"),
        ("""b'forkmux-host {"sizes": [1000000000000]}'""", "more than 500 files or 20 GB"),
        ("""b'forkmux-host {"sizes": [], "protocol": "1"}'""", "Heard has no version"),
        ('b"motd " * 300_000', "its shell printed more than 1 MB"),
    ],
)
@pytest.mark.extended
def test_a_reply_that_cannot_be_read_is_named_and_breaks_no_list(
    world, row, answering, printed, cause
):
    answering(f"import os, sys; sys.stdout.buffer.write({printed} + b'\\n'); sys.exit()")
    assert cause in world.forkmux("read", "far", code=1).err
    assert world.conversation("far")["status"] == "unknown"


@pytest.mark.extended
def test_a_reply_that_never_ends_holds_up_no_list(world, row, answering):
    answering("""
        def chatter(app, request):
            while True:
                app.progress("still here")
        reporting.look = chatter
    """)
    config = world.home / ".config/forkmux/config.toml"
    config.write_text(config.read_text().replace("host_timeout = 60", "host_timeout = 1"))
    assert world.conversation("far")["status"] == "unknown"


def test_its_work_puts_no_program_on_the_path_of_an_agent_here(world, root, big):
    trusted(world, 'setup = "mkdir -p .venv/bin && touch .venv/pyvenv.cfg"')
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {".venv/bin/git": "#!/bin/sh\ntouch ~/ran\n"})
    big.git("add", "--force", ".venv/bin/git", cwd=there)
    refused = world.forkmux("continue", "far", "--host=local", "--yes", code=1).err
    assert "has files in .venv, whose programs would run here" in refused
