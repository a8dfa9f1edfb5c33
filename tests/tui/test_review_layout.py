"""The review screen remembers a file's layout, but never past a change of what is shown."""

from forkmux.model.changes import Change
from forkmux.model.diff.hunks import FileDiff, Version
from forkmux.tui.review import layout
from forkmux.tui.review.document import Document


def document_to_expand():
    version = Version("100644", "1" * 40)
    patch = "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-old\n+new\n"
    file = FileDiff(Change("notes.txt", "modified", 1, 1), version, version, patch)
    document = Document("notes.txt", file)
    document.is_expanded = True
    return document


def test_a_file_drawn_while_its_lines_are_read_is_shown_whole_once_they_are():
    drawn_early, drawn_late = document_to_expand(), document_to_expand()
    before = layout.of(drawn_early, [], False, 80)
    drawn_early.lines = drawn_late.lines = ["new", "second", "third"]

    after = layout.of(drawn_early, [], False, 80)

    assert len(after.items) > len(before.items)
    assert after == layout.of(drawn_late, [], False, 80)
