import shutil
import sqlite3
import stat

import pytest

from forkmux.model.conversation import Account, Conversation, Kind, Permission, Settings, Worktree
from forkmux.model.errors import ForkmuxError
from forkmux.store import config, database


def test_a_conversation_comes_back_as_it_was_stored(app):
    conversation = Conversation(
        *("id", "名前'; --", "agent", "its id", "/a b", 1.5, "parent", Kind.FORK),
        Settings("model", Permission.READ_ONLY, ("--mode",), ("--tool", "x")),
        Account({"HOME_OF_IT": "/h"}, ("KEY",)),
        *(True, 2, "excerpt", "question", 3, "command"),
        *(Worktree("/w", "branch", "base", "/o"), ("docs/",), "race"),
    )
    app.conversations.add(conversation)
    assert app.conversations.all() == [conversation]


def test_the_state_folder_is_private_and_the_database_uses_wal(world, app):
    assert app.database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert stat.S_IMODE(world.state.stat().st_mode) == 0o700


def test_a_database_from_a_newer_forkmux_is_refused_untouched(world):
    world.forkmux("ls")
    path = world.state / "forkmux.db"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    before = path.read_bytes()
    assert "newer forkmux" in world.forkmux("ls", code=1).err
    assert path.read_bytes() == before


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    """A database of today's format with one row, and the file of a migration still to come."""
    connection = database.connect(tmp_path / "test.db")
    connection.execute("INSERT INTO operations VALUES (1, 'rm', 'kept', 'done', '', 0)")
    connection.close()
    shutil.copytree(database._MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(database, "_MIGRATIONS", tmp_path / "migrations")
    return tmp_path / "migrations/999_next.sql"


def summaries(path):
    return sqlite3.connect(path).execute("SELECT summary FROM operations").fetchall()


def test_a_migration_keeps_a_backup(tmp_path, next_migration):
    next_migration.write_text("UPDATE operations SET summary = 'migrated';")
    database.connect(tmp_path / "test.db")
    (backup,) = tmp_path.glob("*.backup")
    assert (summaries(tmp_path / "test.db"), summaries(backup)) == ([("migrated",)], [("kept",)])


def test_a_migration_that_fails_changes_nothing(tmp_path, next_migration):
    next_migration.write_text("UPDATE operations SET summary = 'half'; NOT SQL;")
    with pytest.raises(sqlite3.OperationalError):
        database.connect(tmp_path / "test.db")
    assert summaries(tmp_path / "test.db") == [("kept",)]


def test_config_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "config.toml"
    assert config.load(path) == config.Config()
    path.write_bytes(b'\xef\xbb\xbfmax_open = 4\r\n[keys]\r\ntree = "t"\r\n')
    assert config.load(path) == config.Config(max_open=4, keys=config.Keys(tree="t"))


@pytest.mark.parametrize(
    ("text", "cause", "hint"),
    [
        ("\nmax_opne = 3", "line 2: `max_opne` is not a key", "`max_open`"),
        ('tidy = "some"', "line 1: `tidy` is 'some'", '"branches"'),
        ("max_open = true", "`max_open` is True", "whole number"),
        ("max_open = -1", "`max_open` is -1", "zero or more"),
        ('spare = "tmux"', "`spare` is 'tmux'", "a list"),
        ("\n\n[workspaces.web]\n", "line 3: `workspaces.web` has no `folder`", "Add it"),
        ("tidy = off", "line 1", "Correct"),
    ],
)
def test_a_mistake_in_the_config_is_named_with_its_line(tmp_path, text, cause, hint):
    (path := tmp_path / "config.toml").write_text(text)
    with pytest.raises(ForkmuxError) as raised:
        config.load(path)
    assert cause in raised.value.cause
    assert hint in raised.value.hint


def test_the_config_folder_can_be_moved(world):
    (world.root / "config.toml").write_text("mistake = 1")
    moved = {"FORKMUX_CONFIG_DIR": str(world.root)}
    assert "Traceback" not in world.forkmux("ls", env=moved, code=1).err
    assert "Traceback" in world.forkmux("ls", env={**moved, "FORKMUX_DEBUG": "1"}, code=1).err
