"""One file's diff, made ready to show. Its colours and its unchanged lines come later."""

from collections.abc import Iterator, Sequence

from forkmux.model.comments import Placed
from forkmux.model.diff.hunks import FileDiff
from forkmux.tui.review import syntax
from forkmux.tui.review.items import Item, Note, of_file, with_comments


class Document:
    def __init__(self, path: str, file: FileDiff | None) -> None:
        """One with no `file` has only comments: the file has no change, or `path` is empty."""
        self.path, self.file = path, file
        self.hunks = file.hunks() if file else []
        self.lines: list[str] | None = None  # all of the new file
        self.is_expanded = False
        self.colours: list[syntax.Colours] = []  # of the new lines, as far as they are known
        self.uncoloured: Iterator[syntax.Colours] = iter(())  # it yields those of the others
        self._items: dict[tuple[bool, bool], list[Item]] = {}
        lines = (line for hunk in self.hunks for line in hunk.lines if line.has_newline)
        # A CR is shown only where it may be the change.
        self.hides_cr = all(line.text.endswith("\r") for line in lines)

    @property
    def last_number(self) -> int:
        ends = [max(hunk.old.stop, hunk.new.stop) - 1 for hunk in self.hunks[-1:]]
        if self.is_expanded and self.lines:
            shift = self.hunks[-1].old.stop - self.hunks[-1].new.stop if self.hunks else 0
            ends.append(len(self.lines) + max(shift, 0))
        return max(ends, default=0)

    def items(self, comments: Sequence[Placed], split: bool) -> list[Item]:
        whole = self.lines if self.is_expanded and self.lines else []
        if (layout := (split, bool(whole))) not in self._items:
            if self.file:
                self._items[layout] = of_file(self.file, self.hunks, whole, split)
            else:
                about = "No change to show here" if self.path else "About the whole change"
                self._items[layout] = [Note(about)]
        return with_comments(self._items[layout], comments, split)
