import codecs
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from forkmux.model.errors import ForkmuxError
from forkmux.store import config
from forkmux.store.config_editor import remove_entry, rename_entry, set_entry, set_value

BY_HAND = """\
# Mine.
tidy = 'off'  # quiet

[workspaces.api]
folder = '~/api'  # the server
description = "by hand"

# About the site.
[workspaces.site]
folder = "~/site"

# About the keys.
[keys]
tree = "t"
"""
SHAPES = {
    "tables": BY_HAND,
    "inline": 'workspaces = { api = { folder = "a" }, site = { folder = "s" } }\n',
    "inline entries": '[workspaces]\napi = { folder = "a" }\nsite = { folder = "s" }\n',
    "dotted": 'workspaces.api.folder = "a"\nworkspaces.site.folder = "s"\ntidy = "off"\n',
    "dotted entries": '[workspaces]\napi.folder = "a"\napi.command = "c"\nsite.folder = "s"\n',
    "apart": '[workspaces.api]\nfolder = "a"\n[keys]\n[workspaces.site]\nfolder = "s"',
}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "config.toml"


def test_the_first_entry_makes_the_file(path):
    name = 'a.b "c" 日本'
    set_entry(path, "workspaces", name, {"folder": "x\n'y'", "command": None, "aliases": ("a",)})
    set_entry(path, "labels", "api", "The server")
    loaded = config.load(path)
    assert loaded.workspaces == {name: config.Workspace("x\n'y'", aliases=("a",))}
    assert loaded.labels == {"api": "The server"}


def test_changing_a_key_leaves_every_other_byte(path):
    path.write_text(BY_HAND)
    set_entry(path, "workspaces", "api", {"folder": "~/api", "description": "new"})
    assert path.read_text() == BY_HAND.replace("by hand", "new")


def test_removing_an_entry_keeps_the_comment_above_the_next(path):
    path.write_text(BY_HAND)
    assert remove_entry(path, "workspaces", "site")
    assert path.read_text() == BY_HAND.replace('[workspaces.site]\nfolder = "~/site"\n\n', "")
    assert not remove_entry(path, "workspaces", "site")
    assert not remove_entry(path, "providers", "site")


def test_what_is_added_does_not_part_a_comment_from_its_table(path):
    path.write_text(BY_HAND)
    set_entry(path, "workspaces", "api", {"description": "new", "command": "make"})
    set_entry(path, "workspaces", "new", {"folder": "n"})
    set_value(path, "max_open", 3)
    assert path.read_text() == (
        BY_HAND.replace('"by hand"\n', '"new"\ncommand = "make"\n')
        .replace('"~/site"\n', '"~/site"\n\n[workspaces.new]\nfolder = "n"\n')
        .replace("# quiet\n", "# quiet\nmax_open = 3\n")
    )


def test_a_line_of_a_long_string_is_no_comment(path):
    path.write_text('[workspaces.api]\nfolder = """a\n# b"""\n[keys]\n')
    set_entry(path, "workspaces", "api", {"command": "make"})
    assert config.load(path).workspaces == {"api": config.Workspace("a\n# b", "make")}


def test_a_list_keeps_its_comments(path):
    text = 'scan_paths = [\n  "~/a",  # mine\n  # "~/old",\n  "~/b",  # work\n]\n'
    path.write_text(text)
    set_value(path, "scan_paths", ("~/a", "~/b", "~/c"))
    assert path.read_text() == text.replace("\n]", '\n  "~/c",\n]')
    set_value(path, "scan_paths", ("~/a", "~/b"))
    assert path.read_text() == text


def test_renaming_changes_only_the_heading(path):
    path.write_text(BY_HAND)
    rename_entry(path, "workspaces", "api", "v2.api")
    assert path.read_text() == BY_HAND.replace("workspaces.api", 'workspaces."v2.api"')


@pytest.mark.parametrize("shape", SHAPES)
def test_any_way_of_writing_the_table_can_be_edited(path, shape):
    path.write_text(SHAPES[shape])
    expected = tomllib.loads(SHAPES[shape])
    set_entry(path, "workspaces", "new", {"folder": "n"})
    set_entry(path, "workspaces", "site", {"command": "make"})
    rename_entry(path, "workspaces", "api", "server")
    assert tomllib.loads(path.read_text())["workspaces"]["server"] == expected["workspaces"]["api"]
    remove_entry(path, "workspaces", "server")
    set_value(path, "scan_paths", ("~/src",))
    site = {**expected["workspaces"]["site"], "command": "make"}
    expected |= {"workspaces": {"site": site, "new": {"folder": "n"}}, "scan_paths": ["~/src"]}
    assert tomllib.loads(path.read_text()) == expected


def test_a_link_a_byte_order_mark_and_crlf_survive(path):
    def as_saved(text):
        return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()

    real = path.with_name("real.toml")
    real.write_bytes(as_saved(BY_HAND))
    path.symlink_to(real)
    set_entry(path, "keys", "next", "n")
    assert path.is_symlink()
    assert real.read_bytes() == as_saved(BY_HAND + 'next = "n"\n')


@pytest.mark.parametrize(
    ("text", "mode", "values", "cause"),
    [
        ("[keys\n", 0o644, {"folder": "x"}, "line 1: this is not valid TOML"),
        ("", 0o444, {"folder": "x"}, "is read-only"),
        ("", 0o644, {"command": "x"}, "would break"),
        ("", 0o644, {"folder": "x" * config.LARGEST}, "would break"),
    ],
)
def test_a_refused_change_leaves_the_file(path, text, mode, values, cause):
    path.write_text(text)
    path.chmod(mode)
    with pytest.raises(ForkmuxError, match=cause):
        set_entry(path, "workspaces", "api", values)
    assert path.read_text() == text


def test_edits_at_the_same_time_all_land(path):
    names = [f"w{number}" for number in range(12)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: set_entry(path, "workspaces", name, {"folder": "x"}), names))
    assert set(config.load(path).workspaces) == set(names)
