import codecs
import json

import pytest

from forkmux.model.providers import Provider
from forkmux.store import config
from forkmux.store.config import Workspace

KEY = "sk-0123456789abcdef0123"


def node(key, parent, name, folder, **more):
    fields = {"excerpt": "", "question": "", "lines": 3, "created": 1, "window": "@1", "pane": "%0"}
    return {"id": key, "parent": parent, "name": name, "dir": str(folder), **fields, **more}


def transcript(world, put, key):
    slug = "".join(c if c.isalnum() else "-" for c in str(world.project))
    record = {"type": "user", "uuid": key, "sessionId": key, "cwd": str(world.project)}
    record |= {"parentUuid": None, "message": {"role": "user", "content": "hello"}}
    return put(
        f".claude/projects/{slug}/{key}.jsonl", json.dumps(record, separators=(",", ":")) + "\n"
    )


def uuid(number):
    return f"00000000-0000-4000-a000-{number:012}"


def test_a_lemux_branch_can_be_revived_with_its_history(world, put):
    chat = world.start("claude")
    chat.ask("remember the plum")
    branch = chat.now()["agent_id"]
    world.tmux("kill-pane", "-t", chat.id)
    root_file = transcript(world, put, uuid(1))
    tree = [
        node(branch, uuid(1), "plums", world.project),
        node(uuid(1), "", "fruit", world.project),
    ]
    put(".lemux/tree.json", json.dumps(tree))
    world.forkmux("import", "--yes")
    assert world.conversation("plums")["parent"] == world.conversation("fruit")["id"]
    world.forkmux("send", "plums", "which fruit?")
    assert world.request("which fruit?").texts("user")[0].strip() == "remember the plum"

    world.forkmux("rm", "fruit", "--yes")
    assert list(root_file.parent.glob("*.jsonl")) == [root_file]
    assert "Nothing new" in world.forkmux("import").out


def test_an_untidy_tree_is_imported_as_far_as_it_makes_sense(world, app, put, snapshot):
    here = world.project
    for number in range(2, 7):
        transcript(world, put, uuid(number))
    tree = [
        node(uuid(1), "", "root", here),
        node(uuid(2), uuid(1), "same", here, excerpt="a\nb \ud83d", question="why;", colour="red"),
        node(uuid(3), uuid(2), "same", here, created="soon"),
        node(uuid(4), uuid(5), "--flag", here),
        node(uuid(5), uuid(4), "two\nlines\x1b", here),
        node(uuid(6), "nobody", "orphan", ""),
        node(uuid(7), uuid(1), "cleaned out", here),
        node("../../escape", "", "bad", here),
        node(uuid(1), "", "again", here),
        7,
    ]
    put("elsewhere/tree.json", json.dumps(tree))
    world.env["LEMUX_DIR"] = str(world.home / "elsewhere")
    before = snapshot()
    assert "└─ same" in world.forkmux("import", "--dry-run").out
    world.forkmux("import", code=3)
    assert app.conversations.all() == []

    remarks = "\n".join(world.forkmux("import", "--yes", "--json").json["remarks"])
    for part in ("colour", "`created`", "cleaned out", "entry 8", "entry 9", "entry 10", "orphan"):
        assert part in remarks
    rows = {row.name: row for row in app.conversations.all()}
    names = {row.id: row.name for row in rows.values()}
    assert {name: names.get(row.parent) for name, row in rows.items()} == {
        "root": None,
        "same": "root",
        "same-2": "same",
        "orphan": None,
        "flag": "two lines␛",
        "two lines␛": None,
    }
    assert {name for name, row in rows.items() if row.owned} == {"same", "same-2", "flag"}
    assert (rows["same"].excerpt, rows["same"].question) == ("a\nb ?", "why;")
    assert rows["orphan"].cwd == str(here)
    assert "Nothing new" in world.forkmux("import").out
    assert snapshot() == before


@pytest.mark.parametrize("shape", ["map", "list"])
def test_forklane_is_merged_into_the_config_and_no_key_is_copied(world, put, shape):
    def entries(by_name):
        return by_name if shape == "map" else [{"name": k, **v} for k, v in by_name.items()]

    workspaces = {
        "api": {"cwd": "~/proj", "command": "claude", "description": "日本", "pinned": True},
        "mine": {"cwd": "/theirs"},
        "nowhere": {},
        "demo": {"cwd": "~"},
    }
    places = {
        "workspaces": entries(workspaces),
        "scan_paths": ["~/projects/", "~/src"],
        "descriptions": {"site": "The site"},
        "aliases": {"a": "api", "b": "nothing"} if shape == "map" else {"api": ["a"], "b": []},
    }
    providers = {
        "glm": {"argv": ["env", "ANTHROPIC_AUTH_TOKEN=$GLM", "claude"], "family": "claude"},
        "aider": {"argv": "aider", "prompt-flag": "--message", "login": ["aider", "log in"]},
        "claude": {"argv": "claude", "prompt_flag": "-p"},
        "leaky": {"argv": f"env ANTHROPIC_AUTH_TOKEN={KEY} claude"},
    }
    saved = json.dumps(places, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    put(".config/cmux/workspaces.json", codecs.BOM_UTF8 + saved.encode())
    put(".config/cmux/providers.json", json.dumps(entries(providers)))
    path = world.configure('# Mine.\n[workspaces.mine]\nfolder = "~"\n')

    printed = world.forkmux("import", "--yes").out
    for part in ("pinned", "workspace mine is left out", "nowhere", "alias b", "provider leaky"):
        assert part in printed
    assert "`forkmux demo` is a command" in printed
    text, loaded = path.read_text(), config.load(path)
    assert KEY not in printed + text
    assert "# Mine.\n" in text
    assert loaded.workspaces == {
        "mine": Workspace("~"),
        "demo": Workspace("~"),
        "api": Workspace("~/proj", "claude", "日本", ("a",)),
    }
    assert loaded.providers == {
        "glm": Provider("env 'ANTHROPIC_AUTH_TOKEN=$GLM' claude", "claude"),
        "claude": Provider("claude"),
        "aider": Provider("aider", prompt_flag="--message", login="aider 'log in'"),
    }
    assert (loaded.scan_paths, loaded.labels) == (("~/projects", "~/src"), {"site": "The site"})
    assert "Nothing new" in world.forkmux("import").out
    assert path.read_text() == text


def test_one_broken_file_is_named_and_holds_back_no_other(world, put):
    assert "Nothing to import" in world.forkmux("import").out
    put(".lemux/tree.json", "[\n{}\n{}]")
    put(".config/forklane/workspaces.json", '{"workspaces": {"api": {"cwd": "~"}}}')
    put(".tmux.conf", "# >>> lemux >>>\n")
    result = world.forkmux("import", "--yes", code=1)
    assert "~/.lemux/tree.json, line 3" in result.err
    assert "Added 1 workspace." in result.out
    assert "lemux's keys are still there" in result.out
