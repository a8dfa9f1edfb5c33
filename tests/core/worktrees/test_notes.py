from forkmux.core.worktrees import notes
from rig.repositories import Fork, commit, read, write


def untracked(world, folder):
    return world.git("ls-files", "--others", "--exclude-standard", cwd=folder).split()


def test_notes_enter_no_commit_snapshot_or_diff(world, app, project, fork):
    assert str(fork.path / "HANDOFF.md") in fork.hand_over("the brief")
    write(project, {"news": "1\n"})
    fork.sync()
    notes.write(app, project, "RETURN", "a report")
    for folder in project, fork.path:
        commit(world, folder)
    assert not {"HANDOFF.md", "SYNC.md", "RETURN.md"} & set(
        world.git("log", "--all", "--name-only", "--format=").split()
    )
    world.git("add", "--force", "HANDOFF.md", cwd=fork.path)
    assert fork.changed() == []
    assert not (Fork(app, project, "second").path / "RETURN.md").exists()


def test_a_users_file_of_the_same_name_is_neither_overwritten_nor_hidden(world, app, project):
    write(project, {"HANDOFF.md": "mine\n", "RETURN.md": "mine too\n"})
    fork = Fork(app, project)
    assert "HANDOFF-2.md" in fork.hand_over("the brief")
    reports = [notes.write(app, project, "RETURN", text).name for text in ("one", "two")]
    assert reports == ["RETURN-2.md", "RETURN-3.md"]
    assert untracked(world, project) == ["HANDOFF.md", "RETURN.md", "new/untracked.txt"]
    write(fork.path, {"HANDOFF.md": "edited\n"})
    assert fork.apply() == ["HANDOFF.md"]
    assert read(project)["RETURN.md"] == "mine too\n"


def test_a_file_that_the_user_makes_later_is_seen_and_the_note_makes_way(world, app, project, fork):
    fork.hand_over("the brief")
    notes.write(app, project, "RETURN", "a report")
    write(project, {"HANDOFF.md": "the parent's\n"})
    write(fork.path, {"RETURN.md": "the fork's\n"})
    fork.work()
    assert "HANDOFF.md" in untracked(world, project)
    assert "RETURN.md" in untracked(world, fork.path)
    fork.sync()
    assert fork.apply() == ["RETURN.md"]
    assert read(fork.path)["HANDOFF.md"] == "the parent's\n"
    assert "the brief" in (fork.path / "HANDOFF-2.md").read_text()
    assert "a report" in (project / "RETURN-2.md").read_text()
    assert untracked(world, project) == ["HANDOFF.md", "RETURN.md", "new/untracked.txt"]


def test_the_users_own_ignore_rules_are_kept_as_they_were(world, app, project):
    write(world.home, {".config/git/ignore": "*.swp"})
    exclude = project / ".git/info/exclude"
    exclude.write_bytes(b"# mine\r\n*.bak")
    folder = project / "odd [name]*"
    write(folder, {"a.bak": ""})
    fork = Fork(app, project)
    fork.hand_over("the brief")
    note = notes.write(app, folder, "RETURN", "a report")
    write(fork.path, {"a.swp": "", "a.bak": ""})
    assert untracked(world, fork.path) == []
    assert untracked(world, project) == ["new/untracked.txt"]
    note.unlink()
    fork.remove()
    assert exclude.read_bytes() == b"# mine\r\n*.bak"
